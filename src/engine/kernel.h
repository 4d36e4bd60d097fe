/* Ops of our own, for what the engine has no kernel. Their types start with "_Tfops", and
 * graph/kernel_op.h builds them. */
#ifndef ENGINE_KERNEL_H
#define ENGINE_KERNEL_H

#include <tfops/tensor.h>

#include "base/error.h"
#include "engine/extra_api.h"

enum { KERNEL_MAX_ARGS = 12 };

/* One run of a kernel. Lists of inputs and outputs are laid end to end. */
typedef struct KernelCall {
  void *state; /* what `create` made, or NULL; several threads may run with one state at once */
  const TfoTensor *const *inputs;
  size_t input_count;
  TfoTensor **outputs; /* NULLs, for the kernel to fill; they are freed for it */
  const TfoDType *output_dtypes;
  size_t output_count;
  TF_OpKernelContext *context;
} KernelCall;

/* The intra_op_threads of the session or eager root that runs a call; 0 if it sets none. */
int kernel_thread_limit(const KernelCall *call);

/* The node that an instance of a kernel is made for. It lasts until `create` returns. */
typedef struct KernelNode KernelNode;

TFO_MUST_USE TfoError *kernel_attr_int(const KernelNode *node, const char *name, int64_t *value);
TFO_MUST_USE TfoError *kernel_attr_text(const KernelNode *node, const char *name, TfoBytes *value);

/* Inputs, outputs and attrs are in the registry's notation, and each list ends in NULL. The input
 * "values: Tin" with the attr "Tin: list(type) >= 0" takes any number of values of any dtypes. */
typedef struct Kernel {
  const char *type;
  const char *inputs[KERNEL_MAX_ARGS + 1];
  const char *outputs[KERNEL_MAX_ARGS + 1];
  const char *attrs[KERNEL_MAX_ARGS + 1];
  bool is_stateful;
  TfoError *(*compute)(const KernelCall *call);

  /* Either may be NULL. The engine makes instances as it likes: one or more for each node and
   * session, and in an eager root one for each set of attrs. An error from `create` fails the run
   * that needed the instance, and `destroy` is then not called. */
  TfoError *(*create)(const KernelNode *node, void **state);
  void (*destroy)(void *state);
} Kernel;

/* For a constructor to call, so that a graph with the op loads in any program that links tfops. The
 * struct must last as long as the process. */
void kernel_register(const Kernel *kernel);

/* A hook, which the tensor layer sets: how tensors pass between the engine and a kernel. */
typedef struct KernelTensors {
  TfoError *(*adopt)(TF_Tensor *input, TfoTensor **tensor);
  TfoError *(*set_output)(TF_OpKernelContext *context, int index, const TfoTensor *tensor);
  void (*release)(TfoTensor *tensor);
} KernelTensors;

void kernel_use_tensors(const KernelTensors *hook);

#endif
