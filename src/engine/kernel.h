/* Ops of our own, for what the engine has no kernel: calling C code, and telling where a file is at
 * fault. Their types start with "_Tfops". */
#ifndef ENGINE_KERNEL_H
#define ENGINE_KERNEL_H

#include <tfops/op.h>
#include <tfops/tensor.h>

#include "engine/extra_api.h"

enum { KERNEL_MAX_INPUTS = 12 };

typedef struct KernelCall {
  const TfoTensor *inputs[KERNEL_MAX_INPUTS];
  TfoTensor **outputs; /* NULLs, for the kernel to fill; they are freed for it */
  const TfoDType *output_dtypes;
  size_t output_count;
} KernelCall;

/* Inputs and outputs are in the registry's notation ("name: dtype"), and each list ends in NULL. */
typedef struct Kernel {
  const char *type;
  const char *inputs[KERNEL_MAX_INPUTS + 1];
  const char *outputs[5];
  const char *dtypes; /* the definition of its one attr, a list of types of that name, or NULL */
  bool is_stateful;
  void (*compute)(void *state, TF_OpKernelContext *context); /* calls kernel_run */
} Kernel;

/* For a constructor to call, so that a graph with the op loads in any program that links tfops. */
void kernel_register(const Kernel *kernel);

void kernel_run(TF_OpKernelContext *context, TfoError *(*compute)(const KernelCall *call));

/* Builds the op, whose inputs are no lists. `dtypes` is the value of its attr, if it has one. */
TfoOutputs kernel_build(TfoScope *scope, const Kernel *kernel, TfoOutputs inputs, TfoDTypes dtypes);

#endif
