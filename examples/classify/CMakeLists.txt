add_executable(classify classify.c corpus.c lines.c)
target_link_libraries(classify PRIVATE tfops::tfops)

# The default classes are files that came with the dependencies: Abseil's headers, which the engine
# needs, and CMake's own modules and manual.
find_path(TFOPS_DEMO_HEADERS absl/base/config.h)
target_compile_definitions(classify PRIVATE "HEADER_FOLDER=\"${TFOPS_DEMO_HEADERS}/absl\""
                           "CMAKE_FOLDER=\"${CMAKE_ROOT}\"")

add_custom_target(demo COMMAND classify --cache "${CMAKE_CURRENT_BINARY_DIR}/cache" USES_TERMINAL
                  COMMENT "Running examples/classify")
