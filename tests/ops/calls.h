/* A way to call each builder's macro with arguments chosen at run time. write_calls.c generates the
 * functions, in text that is both C and C++. */
#ifndef TESTS_OPS_CALLS_H
#define TESTS_OPS_CALLS_H

#include <tfops/tfops.h>

enum { MAX_ARGS = 96, MAX_PORTS = 256 };

/* Each array is in the order of the manifest. */
typedef struct Arguments {
  TfoScope *scope;
  TfoOutputs inputs[MAX_ARGS];
  TfoAttr required[MAX_ARGS];
  TfoAttr fields[MAX_ARGS];
  const char *name;
  TfoOps control_inputs;
} Arguments;

/* The members of a result or a view, with lists laid end to end. */
typedef struct Ports {
  TfoOutput items[MAX_PORTS];
  size_t item_count;
  size_t lengths[MAX_ARGS];
  size_t count;
} Ports;

void note_input(Ports *ports, TfoInput input);
void note_inputs(Ports *ports, TfoInputs inputs);
void note_output(Ports *ports, TfoOutput output);
void note_outputs(Ports *ports, TfoOutputs outputs);

typedef TfoOp *(*BuilderCall)(const Arguments *a, Ports *out);

typedef struct BuilderCalls {
  BuilderCall plain; /* with no fields */
  BuilderCall full;  /* with every field */
  TfoOp *(*view)(TfoOp *op, Ports *in, Ports *out);
  void (*print_defaults)(FILE *file);
} BuilderCalls;

/* Sorted by op. */
extern const BuilderCalls builder_calls[];

#endif
