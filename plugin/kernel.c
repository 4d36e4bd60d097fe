#include "kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tfops_embedding.h"

static const KernelRow *const tables[] = {setup_kernels, enqueue_kernels, exchange_kernels,
                                          parameter_kernels, NULL};

typedef struct Kernel {
  const KernelRow *row;
  Pb__NodeDef *node;
  Ticket ticket; /* the part that is the same in each run */
  _Atomic(Owner *) owner;
} Kernel;

static const Pb__AttrValue *node_attr(const Pb__NodeDef *node, const char *name) {
  static const Pb__AttrValue none = PB__ATTR_VALUE__INIT;
  for (size_t i = 0; i < node->n_attr; i++)
    if (node->attr[i]->value && strcmp(node->attr[i]->key, name) == 0) return node->attr[i]->value;
  return &none;
}

const Pb__AttrValue *call_attr(const Call *call, const char *name) {
  return node_attr(call->node, name);
}

const Pb__AttrValue__List *call_list(const Call *call, const char *name) {
  static const Pb__AttrValue__List empty = PB__ATTR_VALUE__LIST__INIT;
  const Pb__AttrValue__List *list = call_attr(call, name)->list;
  return list ? list : &empty;
}

bool text_is(ProtobufCBinaryData text, const char *expected) {
  return text.len == strlen(expected) && (!text.len || memcmp(text.data, expected, text.len) == 0);
}

bool call_config_fits(const Call *call, const System *system) {
  ProtobufCBinaryData bytes = call_attr(call, "config")->s;
  if (!bytes.len) return true;
  if (bytes.len == system->bytes.len && memcmp(bytes.data, system->bytes.data, bytes.len) == 0)
    return true;
  Config config = {0};
  Fault ignored;
  bool fits =
      config_parse(&config, bytes, &ignored) && config_same_layout(&config, &system->config);
  config_free(&config);
  return fits;
}

bool call_check_status(Call *call) {
  TF_Code code = TF_GetCode(call->status);
  return code == TF_OK || fault_set(call->fault, (FaultCode)code, "%s", TF_Message(call->status));
}

bool call_output(Call *call, int index, TF_DataType dtype, const int64_t *dims, int rank,
                 void **data) {
  size_t size = dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
  for (int axis = 0; axis < rank; axis++) size *= dims[axis];
  TF_Tensor *tensor =
      TF_AllocateOutput(call->context, index, dtype, dims, rank, size, call->status);
  if (!call_check_status(call)) return false;
  *data = TF_TensorData(tensor);
  TF_DeleteTensor(tensor);
  return true;
}

enum { SHOWN_RANK = MAX_INPUT_RANK + 2 };

typedef struct DimsText {
  char text[SHOWN_RANK * sizeof ",9223372036854775807"];
} DimsText;

static DimsText dims_text(const int64_t *dims, int rank) {
  DimsText result = {""};
  for (int axis = 0, used = 0; axis < rank; axis++)
    used += snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, axis ? "," : "",
                     dims[axis]);
  return result;
}

bool call_check_shape(Call *call, const TF_Tensor *tensor, const int64_t *dims, int rank,
                      const char *what, size_t index) {
  int64_t given[SHOWN_RANK];
  int given_rank = TF_NumDims(tensor) < SHOWN_RANK ? TF_NumDims(tensor) : SHOWN_RANK;
  bool same = given_rank == rank;
  for (int axis = 0; axis < given_rank; axis++) {
    given[axis] = TF_Dim(tensor, axis);
    same = same && given[axis] == dims[axis];
  }
  return same ||
         fault_invalid(call->fault, "%s %zu has the shape [%s], but needs [%s]", what, index,
                       dims_text(given, given_rank).text, dims_text(dims, rank).text);
}

static bool get_inputs(Call *call) {
  size_t count = TF_NumInputs(call->context);
  call->inputs = calloc(count + 1, sizeof *call->inputs);
  if (!call->inputs) return fault_no_memory(call->fault);
  for (; call->input_count < count; call->input_count++) {
    TF_GetInput(call->context, (int)call->input_count, &call->inputs[call->input_count],
                call->status);
    if (!call_check_status(call)) return false;
  }
  return true;
}

static bool get_state(Call *call, Kernel *kernel) {
  if (call->row->needs == NEEDS_NOTHING) return true;
  if (!owner_join(&kernel->owner, call->context, call->fault)) return false;
  call->owner = kernel->owner;
  if (call->row->needs == NEEDS_OWNER) return true;
  call->system = owner_system(call->owner);
  if (!call->system)
    return fault_set(call->fault, FAULT_NOT_READY,
                     "the embedding is not configured: run "
                     "ConfigureTPUEmbedding, or call tfo_var_initialize, first");
  return call_config_fits(call, call->system) ||
         fault_invalid(call->fault, "the op's config differs from the one that was configured");
}

static void compute(void *argument, TF_OpKernelContext *context) {
  Kernel *kernel = argument;
  Fault fault;
  Call call = {.row = kernel->row,
               .node = kernel->node,
               .context = context,
               .status = TF_NewStatus(),
               .ticket = kernel->ticket,
               .fault = &fault};
  call.ticket.step = TF_GetStepId(context);
  if (call.ticket.paired) {
    call.ticket.frame = TF_GetFrameId(context);
    call.ticket.iteration = TF_GetIterId(context);
  }
  if (!get_inputs(&call) || !get_state(&call, kernel) || !call.row->run(&call)) {
    TF_SetStatus(call.status, (TF_Code)fault.code, fault.text);
    TF_OpKernelContext_Failure(context, call.status);
  }
  system_release(call.system);
  for (size_t i = 0; i < call.input_count; i++) TF_DeleteTensor(call.inputs[i]);
  free(call.inputs);
  TF_DeleteStatus(call.status);
}

/* FNV-1a, of the name up to its last slash. Inlining a function twice gives two name scopes. */
static uint64_t hash_name_scope(const char *name) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  for (const char *end = strrchr(name, '/'); end && name < end; name++)
    hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
  return hash;
}

static const KernelRow *find_row(const char *type) {
  for (const KernelRow *const *table = tables; *table; table++)
    for (const KernelRow *row = *table; row->type; row++)
      if (strcmp(row->type, type) == 0) return row;
  return NULL;
}

static void destroy(void *argument) {
  Kernel *kernel = argument;
  if (!kernel) return;
  owner_leave(kernel->owner);
  pb__node_def__free_unpacked(kernel->node, NULL);
  free(kernel);
}

static void *create(TF_OpKernelConstruction *construction) {
  TF_Status *status = TF_NewStatus();
  TF_Buffer *bytes = TF_OpKernelConstruction_GetNodeDef(construction, status);
  Kernel *kernel = calloc(1, sizeof *kernel);
  if (kernel && bytes) kernel->node = pb__node_def__unpack(NULL, bytes->length, bytes->data);
  if (kernel && kernel->node) {
    kernel->row = find_row(kernel->node->op);
    kernel->ticket.paired = node_attr(kernel->node, EMBEDDING_PAIRED_ATTR)->b;
    if (kernel->ticket.paired) kernel->ticket.name_scope = hash_name_scope(kernel->node->name);
  } else {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
    TF_OpKernelConstruction_Failure(construction, status);
  }
  TF_DeleteBuffer(bytes);
  TF_DeleteStatus(status);
  return kernel;
}

__attribute__((constructor)) static void register_kernels(void) {
  TF_Status *status = TF_NewStatus();
  for (const KernelRow *const *table = tables; *table; table++)
    for (const KernelRow *row = *table; row->type; row++)
      TF_RegisterKernelBuilder(
          row->type, TF_NewKernelBuilder(row->type, "CPU", create, compute, destroy), status);
  TF_DeleteStatus(status);
}
