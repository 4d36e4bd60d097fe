# The arithmetic, which knows nothing of TensorFlow.
add_library(tfops_embedding_math STATIC math/bags.c math/compute.c math/fault.c math/hits.c
            math/path.c math/path_avx2.c math/path_avx512.c math/path_portable.c math/table.c)
# A fused multiply-add would round differently from path to path. Sums stay in registers only if
# their loops are unrolled, which -O2 does not do.
target_compile_options(tfops_embedding_math PRIVATE -ffp-contract=off -fno-math-errno
                       $<$<NOT:$<CONFIG:Debug>>:-O3>)
target_include_directories(tfops_embedding_math PUBLIC . PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(tfops_embedding_math PUBLIC tfops_pool m)

# The kernels. Linking more of TensorFlow than the framework would abort Python. The engine keeps
# pointers into the library, so it is never unloaded.
add_library(tfops_embedding SHARED config.c enqueue.c exchange.c kernel.c optimizer.c owner.c
            parameters.c queue.c setup.c system.c)
target_include_directories(tfops_embedding INTERFACE include
                           PRIVATE include "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(tfops_embedding PRIVATE tfops_embedding_math tfops_proto TensorFlow::Framework)
target_link_options(tfops_embedding PRIVATE LINKER:-z,nodelete)
add_dependencies(product tfops_embedding)
