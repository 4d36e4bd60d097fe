/* What all kernels share: their registration, attrs, inputs, outputs and errors. */
#ifndef PLUGIN_KERNEL_H
#define PLUGIN_KERNEL_H

#include "graph.pb-c.h"
#include "owner.h"

typedef struct Call Call;

typedef enum Needs {
  NEEDS_NOTHING,
  NEEDS_OWNER,
  NEEDS_SYSTEM /* which must agree with the op's `config` attr, if that is set */
} Needs;

typedef struct KernelRow {
  const char *type;
  bool (*run)(Call *call);
  Needs needs;
  int variant; /* for a `run` that serves several types */
} KernelRow;

/* Each ends with a NULL type. */
extern const KernelRow setup_kernels[], enqueue_kernels[], exchange_kernels[], parameter_kernels[];

/* One run of a kernel. */
struct Call {
  const KernelRow *row;
  const Pb__NodeDef *node;
  TF_OpKernelContext *context;
  TF_Status *status;
  TF_Tensor **inputs; /* followed by a NULL */
  size_t input_count;
  Owner *owner;
  System *system;
  Ticket ticket;
  Fault *fault;
};

/* An attr that the node lacks reads as zero, or as empty. */
const Pb__AttrValue *call_attr(const Call *call, const char *name);
const Pb__AttrValue__List *call_list(const Call *call, const char *name);

/* Whether the `config` attr is empty, or describes the tables and outputs of `system`. */
bool call_config_fits(const Call *call, const System *system);

/* Allocates an output, whose elements last until the kernel returns. */
bool call_output(Call *call, int index, TF_DataType dtype, const int64_t *dims, int rank,
                 void **data);

/* Takes over the fault from call->status, if that has one. */
bool call_check_status(Call *call);

/* `what` and `index` name the tensor in the fault. */
bool call_check_shape(Call *call, const TF_Tensor *tensor, const int64_t *dims, int rank,
                      const char *what, size_t index);

bool text_is(ProtobufCBinaryData text, const char *expected);

#endif
