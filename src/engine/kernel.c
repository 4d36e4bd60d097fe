#include "engine/kernel.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "config.pb-c.h"
#include "engine/status.h"
#include "engine/threads.h"
#include "graph.pb-c.h"

/* The engine passes nothing of ours to a new instance, which finds its kernel here by type. */
static Map kernels;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const KernelTensors *tensors;

struct KernelNode {
  const Pb__NodeDef *message;
};

typedef struct Instance {
  const Kernel *kernel;
  void *state;
} Instance;

void kernel_use_tensors(const KernelTensors *hook) { tensors = hook; }

static const Pb__AttrValue *find_attr(const KernelNode *node, const char *name) {
  for (size_t i = 0; i < node->message->n_attr; i++)
    if (strcmp(node->message->attr[i]->key, name) == 0) return node->message->attr[i]->value;
  return NULL;
}

TfoError *kernel_attr_int(const KernelNode *node, const char *name, int64_t *value) {
  const Pb__AttrValue *attr = find_attr(node, name);
  if (!attr || !attr->has_i) return error_invalid("the node has no int attr '%s'", name);
  *value = attr->i;
  return NULL;
}

TfoError *kernel_attr_text(const KernelNode *node, const char *name, TfoBytes *value) {
  const Pb__AttrValue *attr = find_attr(node, name);
  if (!attr || !attr->has_s) return error_invalid("the node has no string attr '%s'", name);
  *value = (TfoBytes){attr->s.len ? (const void *)attr->s.data : "", attr->s.len};
  return NULL;
}

int kernel_thread_limit(const KernelCall *call) {
  TF_Buffer *bytes = TF_NewBuffer();
  TF_GetSerializedConfigProto(call->context, bytes, status_clear());
  Pb__Config *config = pb__config__unpack(NULL, bytes->length, bytes->data);
  int limit = config ? config->intra_op_parallelism_threads : 0;
  pb__config__free_unpacked(config, NULL);
  TF_DeleteBuffer(bytes);
  return limit ? limit : threads_from_environment();
}

/* Takes the error over. */
static TF_Status *status_of(TfoError *error) {
  TF_Status *status = status_clear();
  TF_SetStatus(status, (TF_Code)tfo_error_code(error), tfo_error_message(error));
  tfo_error_free(error);
  return status;
}

static TfoError *start_instance(const Pb__NodeDef *message, Instance *instance) {
  pthread_mutex_lock(&lock);
  const Kernel *kernel = map_get(&kernels, message->op);
  pthread_mutex_unlock(&lock);
  if (!kernel) return error_new(TFO_INTERNAL, "there is no kernel for %s", message->op);
  *instance = (Instance){kernel, NULL};
  return kernel->create ? kernel->create(&(KernelNode){message}, &instance->state) : NULL;
}

static TfoError *read_node(TF_OpKernelConstruction *construction, Instance *instance) {
  TF_Status *status = status_clear();
  TF_Buffer *buffer = TF_OpKernelConstruction_GetNodeDef(construction, status);
  TRY(status_error(status));
  Pb__NodeDef *message = pb__node_def__unpack(NULL, buffer->length, buffer->data);
  TF_DeleteBuffer(buffer);
  if (!message) return error_no_memory();
  TfoError *error = start_instance(message, instance);
  pb__node_def__free_unpacked(message, NULL);
  return error;
}

static void *create(TF_OpKernelConstruction *construction) {
  Instance *instance = malloc(sizeof *instance);
  TfoError *error = instance ? read_node(construction, instance) : error_no_memory();
  if (!error) return instance;
  free(instance);
  TF_OpKernelConstruction_Failure(construction, status_of(error));
  return NULL;
}

static void destroy(void *object) {
  Instance *instance = object;
  if (instance && instance->kernel->destroy) instance->kernel->destroy(instance->state);
  free(instance);
}

/* `values` has a NULL for each input and then each output, and `dtypes` room for each output. */
static TfoError *run(const Instance *instance, TF_OpKernelContext *context, TfoTensor **values,
                     TfoDType *dtypes) {
  int inputs = TF_NumInputs(context), outputs = TF_NumOutputs(context);
  for (int i = 0; i < inputs; i++) {
    TF_Status *status = status_clear();
    TF_Tensor *input = NULL;
    TF_GetInput(context, i, &input, status);
    TRY(status_error(status));
    TRY(tensors->adopt(input, &values[i]));
  }
  for (int i = 0; i < outputs; i++) dtypes[i] = (TfoDType)TF_ExpectedOutputDataType(context, i);
  KernelCall call = {
      instance->state, (const TfoTensor *const *)values, inputs, values + inputs, dtypes, outputs,
      context};
  TRY(instance->kernel->compute(&call));
  for (int i = 0; i < outputs; i++) TRY(tensors->set_output(context, i, call.outputs[i]));
  return NULL;
}

static void compute(void *instance, TF_OpKernelContext *context) {
  size_t count = (size_t)TF_NumInputs(context) + TF_NumOutputs(context);
  TfoTensor **values = calloc(count + 1, sizeof(TfoTensor *) + sizeof(TfoDType));
  TfoError *error =
      values ? run(instance, context, values, (TfoDType *)(values + count)) : error_no_memory();
  if (error) TF_OpKernelContext_Failure(context, status_of(error));
  for (size_t i = 0; values && i < count; i++) tensors->release(values[i]);
  free(values);
}

/* A failure here leaves the op unknown or without a kernel, which building or running reports. */
void kernel_register(const Kernel *kernel) {
  pthread_mutex_lock(&lock);
  map_put(&kernels, kernel->type, (void *)kernel);
  pthread_mutex_unlock(&lock);
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(kernel->type);
  for (const char *const *input = kernel->inputs; *input; input++)
    TF_OpDefinitionBuilderAddInput(op, *input);
  for (const char *const *output = kernel->outputs; *output; output++)
    TF_OpDefinitionBuilderAddOutput(op, *output);
  for (const char *const *attr = kernel->attrs; *attr; attr++)
    TF_OpDefinitionBuilderAddAttr(op, *attr);
  TF_OpDefinitionBuilderSetIsStateful(op, kernel->is_stateful);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  TF_Status *status = TF_NewStatus();
  TF_RegisterOpDefinition(op, status);
  TF_RegisterKernelBuilder(
      kernel->type, TF_NewKernelBuilder(kernel->type, "CPU", create, compute, destroy), status);
  TF_DeleteStatus(status);
}
