/* A compiled model with its inputs and the engine's results, as every_step_driver writes them. */
#ifndef TESTS_COMPILE_TARGETS_CASE_H
#define TESTS_COMPILE_TARGETS_CASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct CasePort {
  bool is_input;
  bool has_floats;
  size_t size;
  const unsigned char *bytes;
} CasePort;

typedef struct Case {
  int64_t batch;
  size_t port_count;
  const CasePort *ports;
  size_t (*workspace_bytes)(int64_t batch);
  int (*run)(void **ports, void *workspace);
} Case;

extern const Case net_case, step_case;

#endif
