/* Calling a signature. */
#include <inttypes.h>
#include <stdlib.h>
#include <tfops/serving.h>

#include "exec/into.h"
#include "model/prepared.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* One call, with its tensors in the callee's order. */
typedef struct Call {
  const Callee *callee;
  const size_t *output_places;
  const Watch *watch;
  TfoTensors inputs;
  TfoTensor **results;
} Call;

/* Runs a call, and hands its results to the caller's list. */
typedef TfoError *(*Delivery)(const Call *call, TfoTensor **results);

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

static TfoError *gather_inputs(const Prepared *prepared, TfoArguments inputs,
                               const TfoTensor **tensors) {
  const Callee *callee = prepared->callee;
  const TfoSignature *signature = callee->signature;
  for (size_t i = 0; i < inputs.count; i++) {
    size_t place = prepared->places[i];
    const TfoTensor *tensor = tensors[callee->slots[place]] = inputs.data[i].tensor;
    if (!tensor) return error_invalid("%s: input '%s' is NULL", signature->key, inputs.data[i].key);
    TfoSpec given = tensor_spec(tensor), wanted = callee->specs[place];
    if (given.dtype != wanted.dtype || !shape_is_compatible(given.shape, wanted.shape))
      return signature_mismatch(signature, callee->sources[place], given);
  }
  for (size_t i = 0; i < callee->sparse_count; i++) {
    const size_t *at = callee->sparse[i], *slots = callee->slots;
    TRY(error_prefix(
        check_sparse(tensors[slots[at[SPARSE_INDICES]]], tensors[slots[at[SPARSE_VALUES]]],
                     tensors[slots[at[SPARSE_SHAPE]]]),
        "%s: input '%s'", signature->key, callee->sources[at[SPARSE_INDICES]]->key));
  }
  return NULL;
}

static TfoError *run(const Call *call) {
  const Callee *callee = call->callee;
  for (size_t i = 0; i < callee->outputs.count; i++) call->results[i] = NULL;
  if (!callee->frozen) return watch_run(call->watch, callee->call, call->inputs, call->results);
  return frozen_call_run(callee->frozen, callee->call, call->inputs, call->watch, call->results);
}

static TfoError *deliver_new(const Call *call, TfoTensor **results) {
  TRY(run(call));
  for (size_t i = 0; i < call->callee->outputs.count; i++)
    results[i] = call->results[call->output_places[i]];
  return NULL;
}

static TfoError *deliver_into(const Call *call, TfoTensor **targets) {
  const Callee *callee = call->callee;
  size_t count = callee->outputs.count;
  if (callee->frozen) {
    bool is_done = false;
    for (size_t i = 0; i < count; i++) call->results[call->output_places[i]] = targets[i];
    TRY(frozen_call_into(callee->frozen, call->inputs, call->watch, call->results, &is_done));
    if (is_done) return NULL;
  }
  TRY(run(call));
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < count; i++) {
    size_t place = call->output_places[i];
    error = error_prefix(into_copy(call->results[place], targets[i]), "%s: output '%s'",
                         callee->signature->key, callee->outputs.data[place].key);
  }
  tensors_clear(call->results, count);
  return error;
}

static inline TfoError *call_signature(TfoModel *model, const char *signature, TfoArguments inputs,
                                       TfoStrings outputs, const Watch *watch, Delivery deliver,
                                       TfoTensor **results) {
  TRY(list_check(inputs, "inputs"));
  const Prepared *prepared;
  TRY(model_prepare(model, signature, inputs, outputs, &prepared));
  TfoTensor *few[PORTS_ON_STACK];
  size_t count = inputs.count + outputs.count;
  TfoTensor **tensors = count <= PORTS_ON_STACK ? few : calloc(count, sizeof(TfoTensor *));
  if (!tensors) return error_no_memory();
  const TfoTensor **given = (const TfoTensor **)tensors;
  Call call = {prepared->callee, prepared->places + inputs.count, watch,
               (TfoTensors){given, prepared->callee->fed.count}, tensors + inputs.count};
  TfoError *error = gather_inputs(prepared, inputs, given);
  if (!error) error = deliver(&call, results);
  if (tensors != few) free(tensors);
  return error;
}

static TfoError *clear_results(TfoStrings outputs, TfoTensor **results) {
  TRY(list_check(outputs, "outputs"));
  if (outputs.count && !results) return error_invalid("the place for the results is NULL");
  for (size_t i = 0; i < outputs.count; i++) results[i] = NULL;
  return NULL;
}

TfoError *tfo_model_call(TfoModel *model, const char *signature, TfoArguments inputs,
                         TfoStrings outputs, TfoTensor **results) {
  TRY(clear_results(outputs, results));
  return call_signature(model, signature, inputs, outputs, NULL, deliver_new, results);
}

TfoError *tfo_model_call_with(TfoModel *model, const char *signature, TfoArguments inputs,
                              TfoStrings outputs, const TfoCallOptions *options,
                              TfoTensor **results) {
  TRY(clear_results(outputs, results));
  Watch watch = {0};
  TRY(limits_start(options, &watch.limits));
  return call_signature(model, signature, inputs, outputs,
                        limits_exist(&watch.limits) ? &watch : NULL, deliver_new, results);
}

TfoError *tfo_model_call_into(TfoModel *model, const char *signature, TfoArguments inputs,
                              TfoStrings outputs, const TfoCallOptions *options,
                              TfoTensor *const *results) {
  TRY(list_check(outputs, "outputs"));
  TRY(into_check(results, outputs.count));
  Watch watch = {0};
  TRY(limits_start(options, &watch.limits));
  return call_signature(model, signature, inputs, outputs,
                        limits_exist(&watch.limits) ? &watch : NULL, deliver_into,
                        (TfoTensor **)results);
}

TfoError *tfo_profile_call(TfoProfile *profile, TfoModel *model, const char *signature,
                           TfoArguments inputs, TfoStrings outputs, TfoTensor **results) {
  TRY(clear_results(outputs, results));
  if (!profile) return error_invalid("the profile is NULL");
  Recording recording = RECORDING_EMPTY;
  Watch watch = {.recording = &recording};
  TfoError *error = call_signature(model, signature, inputs, outputs, &watch, deliver_new, results);
  if (!error) {
    pthread_mutex_lock(&model->lock); /* another thread's first call may build in the scope */
    error = profile_add_recording(profile, model->scope, &recording);
    pthread_mutex_unlock(&model->lock);
  }
  if (error) tensors_clear(results, outputs.count);
  recording_free(&recording);
  return error;
}
