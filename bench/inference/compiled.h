/* Between compiled.c and the adapter that programs.py writes for each model's net.h. */
#ifndef BENCH_COMPILED_H
#define BENCH_COMPILED_H

#include <stddef.h>

/* For one example. `input_bytes` ends with 0. */
extern const size_t input_bytes[], output_count;

size_t workspace_bytes(int batch, int threads);
int run_net(int batch, void *const *inputs, float *output, void *workspace, int threads);

/* The caller does part 0, and then any part that no other thread has begun. */
void pool_each(void *user, void (*task)(void *argument, int part), void *argument, int parts);

#endif
