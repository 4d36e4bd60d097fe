/* Calling a signature. Each choice and order of keys is resolved once, into a prepared call. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/call.h>

#include "graph/op.h"
#include "model/model.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { INPUTS_ON_STACK = 16 };

typedef struct Prepared {
  struct Prepared *next;
  TfoCall *call;
  FrozenCall *frozen; /* or NULL */
  TfoPorts inputs;    /* in the caller's order */
  TfoPorts outputs;
  const TfoPort **sources; /* the signature's port for each input */
  TfoSpec *specs;
  size_t (*sparse)[SPARSE_PARTS]; /* positions in `inputs` */
  size_t sparse_count;
  Arena arena;
} Prepared;

static bool key_is(const char *given, const TfoPort *port) {
  return given && strcmp(given, port->key) == 0;
}

static bool matches(const Prepared *prepared, TfoArguments inputs, TfoStrings outputs) {
  if (prepared->inputs.count != inputs.count || prepared->outputs.count != outputs.count)
    return false;
  for (size_t i = 0; i < inputs.count; i++)
    if (!key_is(inputs.data[i].key, &prepared->inputs.data[i])) return false;
  for (size_t i = 0; i < outputs.count; i++)
    if (!key_is(outputs.data[i], &prepared->outputs.data[i])) return false;
  return true;
}

static Prepared *find(Prepared *chain, TfoArguments inputs, TfoStrings outputs) {
  while (chain && !matches(chain, inputs, outputs)) chain = chain->next;
  return chain;
}

static TfoError *resolve_inputs(const TfoSignature *signature, TfoArguments inputs,
                                Prepared *prepared) {
  Arena *arena = &prepared->arena;
  TfoPort *ports = arena_alloc(arena, inputs.count, sizeof *ports);
  prepared->sources = arena_alloc(arena, inputs.count, sizeof *prepared->sources);
  prepared->specs = arena_alloc(arena, inputs.count, sizeof *prepared->specs);
  prepared->sparse = arena_alloc(arena, inputs.count, sizeof *prepared->sparse);
  if (!ports || !prepared->sources || !prepared->specs || !prepared->sparse)
    return error_no_memory();
  for (size_t i = 0; i < inputs.count; i++) {
    TRY(signature_input(signature, inputs.data[i].key, &prepared->sources[i]));
    ports[i] = *prepared->sources[i];
    prepared->specs[i] =
        (TfoSpec){tfo_output_dtype(ports[i].output), tfo_output_shape(ports[i].output)};
  }
  TRY(signature_check_inputs(signature, prepared->sources, inputs.count));
  prepared->inputs = (TfoPorts){ports, inputs.count};
  for (size_t i = 0; i < inputs.count; i++)
    if (ports_find_sparse(prepared->inputs, i, prepared->sparse[prepared->sparse_count]))
      prepared->sparse_count++;
  return NULL;
}

static TfoError *prepare(TfoModel *model, const TfoSignature *signature, TfoArguments inputs,
                         TfoStrings outputs, Prepared *prepared) {
  TRY(resolve_inputs(signature, inputs, prepared));
  TfoPort *ports = arena_alloc(&prepared->arena, outputs.count, sizeof *ports);
  if (!ports) return error_no_memory();
  for (size_t i = 0; i < outputs.count; i++) {
    const TfoPort *port;
    TRY(signature_output(signature, outputs.data[i], &port));
    ports[i] = *port;
  }
  if (!outputs.count)
    return error_invalid(
        "%s: no output is asked for; it has: %s", signature->key,
        keys_text(signature->outputs.data, signature->outputs.count, sizeof *ports).text);
  prepared->outputs = (TfoPorts){ports, outputs.count};
  TfoOutputs feeds = ports_outputs(&prepared->arena, prepared->inputs);
  TfoOutputs fetches = ports_outputs(&prepared->arena, prepared->outputs);
  if (!feeds.data || !fetches.data) return error_no_memory();
  TRY(error_prefix(tfo_call_new(model->session, feeds, fetches, TFO_NO_OPS, &prepared->call), "%s",
                   signature->key));
  if (!model->frozen) return NULL;
  return frozen_call_new(model, prepared->inputs, prepared->outputs, &prepared->frozen);
}

static void prepared_free(Prepared *prepared) {
  frozen_call_free(prepared->frozen);
  tfo_call_free(prepared->call);
  arena_free(&prepared->arena);
  free(prepared);
}

/* With the model's lock held. */
static TfoError *find_or_add(TfoModel *model, const TfoSignature *signature, TfoArguments inputs,
                             TfoStrings outputs, Prepared **found) {
  _Atomic(Prepared *) *chain = &model->prepared[signature - model->signatures.data];
  *found = find(*chain, inputs, outputs);
  if (*found) return NULL;
  Prepared *prepared = calloc(1, sizeof *prepared);
  if (!prepared) return error_no_memory();
  TfoError *error = prepare(model, signature, inputs, outputs, prepared);
  if (error) {
    prepared_free(prepared);
    return error;
  }
  prepared->next = *chain;
  *chain = *found = prepared;
  return NULL;
}

void model_free_calls(TfoModel *model) {
  for (size_t i = 0; model->prepared && i < model->signatures.count; i++)
    for (Prepared *prepared = model->prepared[i], *next; prepared; prepared = next) {
      next = prepared->next;
      prepared_free(prepared);
    }
}

/* Many kernels trust a sparse value's parts to agree. */
static TfoError *check_sparse(const TfoTensor *indices, const TfoTensor *values,
                              const TfoTensor *shape) {
  if (tfo_tensor_shape(indices).rank != 2 || tfo_tensor_shape(values).rank != 1 ||
      tfo_tensor_shape(shape).rank != 1 ||
      tfo_tensor_shape(indices).dims[0] != tfo_tensor_shape(values).dims[0] ||
      tfo_tensor_shape(indices).dims[1] != tfo_tensor_shape(shape).dims[0])
    return error_invalid(
        "has the shape %s, the values %s and the dense shape %s, but they must be [count,rank], "
        "[count] and [rank]",
        shape_text(tfo_tensor_shape(indices)).text, shape_text(tfo_tensor_shape(values)).text,
        shape_text(tfo_tensor_shape(shape)).text);
  int64_t size = 1;
  for (size_t axis = 0; axis < tfo_tensor_count(shape); axis++) {
    int64_t limit = tensor_int(shape, axis);
    if (limit < 0 || __builtin_mul_overflow(size, limit, &size))
      return error_invalid("its dense shape is negative or overflows");
    for (size_t row = 0; row < tfo_tensor_count(values); row++) {
      int64_t index = tensor_int(indices, row * tfo_tensor_count(shape) + axis);
      if (index < 0 || index >= limit)
        return error_invalid("row %zu has %" PRId64 " on axis %zu, whose size is %" PRId64, row,
                             index, axis, limit);
    }
  }
  return NULL;
}

static TfoError *run(const TfoSignature *signature, const Prepared *prepared, TfoArguments inputs,
                     const TfoTensor **tensors, TfoTensor **results) {
  for (size_t i = 0; i < inputs.count; i++) {
    const TfoTensor *tensor = tensors[i] = inputs.data[i].tensor;
    if (!tensor) return error_invalid("%s: input '%s' is NULL", signature->key, inputs.data[i].key);
    TfoSpec given = tensor_spec(tensor), wanted = prepared->specs[i];
    if (given.dtype != wanted.dtype || !shape_is_compatible(given.shape, wanted.shape))
      return signature_mismatch(signature, prepared->sources[i], given);
  }
  for (size_t i = 0; i < prepared->sparse_count; i++) {
    const size_t *at = prepared->sparse[i];
    TRY(error_prefix(check_sparse(tensors[at[SPARSE_INDICES]], tensors[at[SPARSE_VALUES]],
                                  tensors[at[SPARSE_SHAPE]]),
                     "%s: input '%s'", signature->key, inputs.data[at[SPARSE_INDICES]].key));
  }
  TfoTensors given = {tensors, inputs.count};
  if (prepared->frozen) return frozen_call_run(prepared->frozen, prepared->call, given, results);
  return tfo_call_run(prepared->call, given, results);
}

TfoError *tfo_model_call(TfoModel *model, const char *signature, TfoArguments inputs,
                         TfoStrings outputs, TfoTensor **results) {
  TRY(list_check(outputs, "outputs"));
  if (outputs.count && !results) return error_invalid("the place for the results is NULL");
  for (size_t i = 0; i < outputs.count; i++) results[i] = NULL;
  TRY(list_check(inputs, "inputs"));
  const TfoSignature *chosen;
  TRY(tfo_model_signature(model, signature, &chosen));
  Prepared *prepared = find(model->prepared[chosen - model->signatures.data], inputs, outputs);
  if (!prepared) {
    pthread_mutex_lock(&model->lock);
    TfoError *error = find_or_add(model, chosen, inputs, outputs, &prepared);
    pthread_mutex_unlock(&model->lock);
    if (error) return error;
  }
  const TfoTensor *few[INPUTS_ON_STACK];
  const TfoTensor **tensors =
      inputs.count <= INPUTS_ON_STACK ? few : calloc(inputs.count, sizeof *tensors);
  if (!tensors) return error_no_memory();
  TfoError *error = run(chosen, prepared, inputs, tensors, results);
  if (tensors != few) free(tensors);
  return error;
}
