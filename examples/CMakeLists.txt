add_executable(first_graph first_graph.c)
target_link_libraries(first_graph PRIVATE tfops::tfops)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
