find_path(TFOPS_microhttpd_INCLUDE_DIR microhttpd.h)
find_library(TFOPS_microhttpd_LIBRARY microhttpd)
if(NOT TFOPS_microhttpd_INCLUDE_DIR OR NOT TFOPS_microhttpd_LIBRARY)
  message(STATUS "examples/serve is left out, since libmicrohttpd was not found")
  return()
endif()
tfops_dependency(microhttpd microhttpd.h)

add_executable(serve main.c base64.c describe.c http.c json_read.c json_write.c predict.c refusal.c
               routes.c served.c)
target_link_libraries(serve PRIVATE tfops::tfops deps::microhttpd deps::jansson Threads::Threads m)
