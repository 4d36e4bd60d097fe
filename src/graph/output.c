/* What is known of an output: its dtype, shape, consumers and value. */
#include <stdlib.h>
#include <string.h>

#include "engine/status.h"
#include "engine/thread_mode.h"
#include "graph/attr.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/private.h"
#include "graph/scope.h"
#include "handle.pb-c.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { FEW_OUTPUTS = 16 };

static TFE_TensorHandle *handle_of(TfoOutput output) {
  return eager_record(output.op)->values[output.index];
}

static int engine_dtype(TfoOutput output) {
  if (!output_is_valid(output)) return TFO_NO_DTYPE;
  return (int)(output.op->node ? TF_OperationOutputType(output_node(output))
                               : TFE_TensorHandleDataType(handle_of(output)));
}

TfoDType tfo_output_dtype(TfoOutput output) {
  return (TfoDType)(engine_dtype(output) % DTYPE_REF_OFFSET);
}

bool tfo_output_is_ref(TfoOutput output) { return engine_dtype(output) > DTYPE_REF_OFFSET; }

static bool read_shape(TfoOutput output, TfoShape *shape) {
  const TfoOp *op = output.op;
  TF_Status *status = status_clear();
  int rank = op->node ? TF_GraphGetTensorNumDims(op->graph->engine, output_node(output), status)
                      : TFE_TensorHandleNumDims(handle_of(output), status);
  *shape = shape_unknown();
  if (rank < 0 || TF_GetCode(status) != TF_OK) return true;
  int64_t *dims = arena_alloc(op_cache(op), rank, sizeof *dims);
  if (!dims) return false;
  if (op->node) TF_GraphGetTensorShape(op->graph->engine, output_node(output), dims, rank, status);
  for (int i = 0; !op->node && i < rank; i++)
    dims[i] = TFE_TensorHandleDim(handle_of(output), i, status);
  *shape = (TfoShape){dims, rank};
  return true;
}

static TfoShape *read_shapes(TfoOp *op) {
  pthread_mutex_lock(&op->graph->root->lock);
  TfoShape *shapes = arena_alloc(op_cache(op), op->output_count, sizeof *shapes);
  for (int i = 0; shapes && i < op->output_count; i++)
    if (!read_shape(op->outputs[i], &shapes[i])) shapes = NULL;
  op->shapes = shapes;
  pthread_mutex_unlock(&op->graph->root->lock);
  if (!shapes) tfo_scope_fail(&op->graph->root->scope, error_no_memory());
  return shapes;
}

TfoShape tfo_output_shape(TfoOutput output) {
  if (!output_is_valid(output)) return shape_unknown();
  const TfoShape *shapes = output.op->shapes;
  if (!shapes) shapes = read_shapes(output.op);
  return shapes ? shapes[output.index] : shape_unknown();
}

/* A new list leaves the old one whole for its readers, but a long one is not worth reading anew for
 * each of its items. */
static void renew_shape(TfoOutput output) {
  TfoOp *op = output.op;
  TfoShape *shapes = op->shapes, shape;
  if (!shapes) return;
  pthread_mutex_lock(&op->graph->root->lock);
  if (op->output_count > FEW_OUTPUTS && read_shape(output, &shape))
    shapes[output.index] = shape;
  else
    op->shapes = NULL;
  pthread_mutex_unlock(&op->graph->root->lock);
}

bool output_refine_shape(TfoScope *scope, TfoOutput output, TfoShape shape) {
  if (!scope_check_output(scope, output, "the value to give a shape")) return false;
  if (!output.op->node || shape.rank < 0) return true;
  if (!scope_check(scope, shape_check(shape))) return false;
  TF_Status *status = status_clear();
  TF_GraphSetTensorShape(output.op->graph->engine, output_node(output), shape.dims, shape.rank,
                         status);
  TfoError *error = status_error(status);
  renew_shape(output);
  return scope_check(scope, error_prefix(error, "%s", output.op->name));
}

bool output_copy_handle_data(TfoScope *scope, TfoOutput from, TfoOutput to) {
  if (!scope_ok(scope)) return false;
  TfoDType dtype = tfo_output_dtype(from);
  if ((dtype != TFO_RESOURCE && dtype != TFO_VARIANT) || !from.op->node || !output_is_valid(to) ||
      !to.op->node)
    return true;
  TF_Buffer *data = TF_GetHandleShapeAndType(from.op->graph->engine, output_node(from));
  TF_Status *status = status_clear();
  if (data && data->length)
    TF_SetHandleShapeAndType(to.op->graph->engine, output_node(to), data->data, data->length,
                             status);
  TF_DeleteBuffer(data);
  return scope_check(scope, status_error(status));
}

TfoSpec output_handle_spec(TfoScope *scope, TfoOutput handle) {
  const TfoOp *op = handle.op;
  TfoSpec spec = {TFO_NO_DTYPE, TFO_UNKNOWN_SHAPE};
  if (!scope_ok(scope) || !op) return spec;
  if (strcmp(op->def->type, "VarHandleOp") == 0)
    return (TfoSpec){tfo_op_attr(op, "dtype").dtype, tfo_op_attr(op, "shape").shape};
  TF_Buffer *data =
      op->node ? TF_GetHandleShapeAndType(op->graph->engine, output_node(handle)) : NULL;
  Pb__HandleData *message = data ? pb__handle_data__unpack(NULL, data->length, data->data) : NULL;
  TF_DeleteBuffer(data);
  if (message && message->n_contents == 1 && message->contents[0]->shape) {
    Pb__AttrValue value = PB__ATTR_VALUE__INIT;
    value.shape = message->contents[0]->shape;
    TfoAttr attr = {0};
    if (scope_check(scope, attr_decode(&scope->region->arena, NULL, &value, TFO_ATTR_SHAPE, &attr)))
      spec = (TfoSpec){(TfoDType)message->contents[0]->dtype, attr.shape};
  }
  pb__handle_data__free_unpacked(message, NULL);
  return spec;
}

typedef struct Consumers {
  TfoInput *inputs;
  size_t capacity;
  size_t count; /* may pass the capacity */
} Consumers;

static void offer(Consumers *found, TfoInput input) {
  if (found->count < found->capacity) found->inputs[found->count] = input;
  found->count++;
}

static int compare_inputs(const void *left, const void *right) {
  const TfoInput *a = left, *b = right;
  if (a->op == b->op) return a->index - b->index;
  return a->op->id < b->op->id ? -1 : 1;
}

static void offer_node_consumers(TfoOutput output, Consumers *found) {
  Graph *graph = output.op->graph;
  int count = TF_OperationOutputNumConsumers(output_node(output));
  TF_Input *inputs = calloc(count + 1, sizeof *inputs);
  if (!inputs) {
    tfo_scope_fail(&graph->root->scope, error_no_memory());
    return;
  }
  TF_OperationOutputConsumers(output_node(output), inputs, count);
  for (int i = 0; i < count; i++) {
    TfoOp *op = map_get(&graph->ops, TF_OperationName(inputs[i].oper));
    if (op) offer(found, (TfoInput){op, inputs[i].index});
  }
  free(inputs);
}

static const Region *next_region(const Region *region) {
  if (region->children) return region->children;
  while (region && !region->next) region = region->parent;
  return region ? region->next : NULL;
}

static void offer_eager_consumers(TfoOutput output, Consumers *found) {
  for (const Region *at = &output.op->graph->root->region; at; at = next_region(at))
    for (TfoOp *op = at->first; op; op = op->next)
      for (int i = 0; i < op->input_count; i++)
        if (output_equal(op->inputs[i], output)) offer(found, (TfoInput){op, i});
}

static size_t find_consumers(TfoOutput output, TfoInput *inputs, size_t capacity) {
  Consumers found = {inputs, capacity, 0};
  if (output.op->node)
    offer_node_consumers(output, &found);
  else
    offer_eager_consumers(output, &found);
  if (found.count && found.count <= capacity)
    qsort(inputs, found.count, sizeof *inputs, compare_inputs);
  return found.count;
}

size_t tfo_output_consumers(TfoOutput output, TfoInput *consumers, size_t capacity) {
  if (!output_is_valid(output)) return 0;
  if (!consumers) capacity = 0;
  size_t count = find_consumers(output, consumers, capacity);
  if (count <= capacity || !capacity) return count;
  /* They are found in no order, so the first few are known only when all are. */
  TfoInput *all = calloc(count, sizeof *all);
  if (all && find_consumers(output, all, count) == count)
    memcpy(consumers, all, capacity * sizeof *all);
  else
    tfo_scope_fail(&output.op->graph->root->scope, error_no_memory());
  free(all);
  return count;
}

/* Leaves *value NULL if the output is no constant. */
static TfoError *try_value(TfoOutput output, TfoTensor **value) {
  output = function_origin(output);
  const TfoOp *op = output.op;
  if (op->node && strcmp(op->def->type, "Const") == 0) {
    TRY(op_complete_attrs(op));
    return tfo_tensor_copy(tfo_op_attr(op, "value").tensor, value);
  }
  TF_Tensor *engine = NULL;
  TF_Status *status = status_clear();
  if (op->node) {
    ThreadMode mode = thread_mode_enter();
    TF_TryEvaluateConstant(op->graph->engine, output_node(output), &engine, status);
    thread_mode_restore(mode);
  } else {
    engine = TFE_TensorHandleResolve(handle_of(output), status);
  }
  TRY(status_error(status));
  if (!engine) return NULL;
  TRY(tensor_adopt(engine, value));
  if (!op->node) tensor_keep_open(*value, &op->graph->root->owner);
  return NULL;
}

TfoTensor *output_constant(TfoOutput output) {
  TfoTensor *value = NULL;
  if (output_is_valid(output)) tfo_error_free(try_value(output, &value));
  return value;
}

TfoError *tfo_output_value(TfoOutput output, TfoTensor **value) {
  if (!value) return error_invalid("the pointer to receive the value is NULL");
  *value = NULL;
  if (!output.op && output.index == OF_EMPTY_LIST)
    return error_invalid("this value was taken from an empty list");
  if (!output.op) return error_invalid("this is a failed value; tfo_scope_error has the cause");
  if (!output_is_valid(output))
    return error_invalid("%s has no output %d", output.op->name, output.index);
  TRY(error_prefix(try_value(output, value), "%s", output.op->name));
  if (*value) return NULL;
  return error_new(TFO_FAILED_PRECONDITION,
                   "%s:%d is not a constant: its value comes from running a session",
                   output.op->name, output.index);
}
