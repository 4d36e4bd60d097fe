/* Replacing a model while it is being called. Each user of a model is counted in it, and the last
 * one frees it. */
#include <pthread.h>
#include <stdlib.h>
#include <tfops/serving.h>

#include "graph/op.h"
#include "model/model.h"
#include "tensor/shape.h"

struct TfoModelHandle {
  TfoModel *model;
  pthread_mutex_t lock;     /* guards `model`, and is never held for long */
  pthread_mutex_t changing; /* so that a model is compared with the one that it replaces */
};

TfoError *tfo_model_handle_new(TfoModelHandle **handle) {
  if (!handle) return error_invalid("the place for the handle is NULL");
  TfoModelHandle *made = *handle = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  pthread_mutex_init(&made->lock, NULL);
  pthread_mutex_init(&made->changing, NULL);
  return NULL;
}

void tfo_model_handle_free(TfoModelHandle *handle) {
  if (!handle) return;
  tfo_model_free(handle->model);
  pthread_mutex_destroy(&handle->lock);
  pthread_mutex_destroy(&handle->changing);
  free(handle);
}

TfoModel *tfo_model_handle_get(TfoModelHandle *handle) {
  if (!handle) return NULL;
  pthread_mutex_lock(&handle->lock);
  TfoModel *model = handle->model;
  if (model) model->other_users++;
  pthread_mutex_unlock(&handle->lock);
  return model;
}

/* With `changing` held. */
static void replace(TfoModelHandle *handle, TfoModel *model) {
  if (model) model->other_users++;
  pthread_mutex_lock(&handle->lock);
  TfoModel *old = handle->model;
  handle->model = model;
  pthread_mutex_unlock(&handle->lock);
  tfo_model_free(old);
}

TfoError *tfo_model_handle_set(TfoModelHandle *handle, TfoModel *model) {
  if (!handle) return error_invalid("the handle is NULL");
  pthread_mutex_lock(&handle->changing);
  replace(handle, model);
  pthread_mutex_unlock(&handle->changing);
  return NULL;
}

/* An input must still take every size that it took. An unknown rank has promised none. */
static TfoError *compare_ports(const char *signature, bool is_input, const TfoPort *old,
                               const TfoPort *next) {
  TfoSpec was = {tfo_output_dtype(old->output), tfo_output_shape(old->output)};
  TfoSpec is = {tfo_output_dtype(next->output), tfo_output_shape(next->output)};
  bool fits = is_input && was.shape.rank >= 0 ? shape_implies(was.shape, is.shape)
                                              : shape_is_compatible(was.shape, is.shape);
  if (was.dtype == is.dtype && fits) return NULL;
  return error_invalid("%s: %s '%s' was %s, and is now %s", signature,
                       is_input ? "input" : "output", old->key, spec_text(was).text,
                       spec_text(is).text);
}

static TfoError *compare_signatures(const TfoSignature *old, const TfoSignature *next) {
  const TfoPort *port;
  for (size_t i = 0; i < old->inputs.count; i++) {
    TRY(signature_input(next, old->inputs.data[i].key, &port));
    TRY(compare_ports(old->key, true, &old->inputs.data[i], port));
  }
  for (size_t i = 0; i < old->outputs.count; i++) {
    TRY(signature_output(next, old->outputs.data[i].key, &port));
    TRY(compare_ports(old->key, false, &old->outputs.data[i], port));
  }
  for (size_t i = 0; i < next->inputs.count; i++) {
    const TfoPort *input = &next->inputs.data[i];
    TfoError *absence = signature_input(old, input->key, &port);
    bool was_needed = !absence && !port_has_default(port);
    tfo_error_free(absence);
    if (!was_needed && !port_has_default(input))
      return error_invalid("%s: input '%s' must now be given", old->key, input->key);
  }
  return NULL;
}

static TfoError *compare_models(const TfoModel *old, const TfoModel *next) {
  const TfoSignature *signature;
  for (size_t i = 0; i < old->signatures.count; i++) {
    TRY(tfo_model_signature(next, old->signatures.data[i].key, &signature));
    TRY(compare_signatures(&old->signatures.data[i], signature));
  }
  if (!old->usual) return NULL;
  TRY(tfo_model_signature(next, NULL, &signature));
  return compare_signatures(old->usual, signature);
}

static TfoError *check_successor(const TfoModel *old, const TfoModel *next, const char *path) {
  TfoError *difference = old ? compare_models(old, next) : NULL;
  if (!difference || tfo_error_code(difference) == TFO_RESOURCE_EXHAUSTED) return difference;
  TfoError *error =
      error_new(TFO_FAILED_PRECONDITION, "%s would break the callers of the present model: %s",
                path, tfo_error_message(difference));
  tfo_error_free(difference);
  return error;
}

TfoError *tfo_model_handle_load(TfoModelHandle *handle, const char *path,
                                const TfoModelOptions *options) {
  if (!handle) return error_invalid("the handle is NULL");
  TfoModel *model;
  pthread_mutex_lock(&handle->changing);
  TfoError *error = tfo_model_load(path, options, &model);
  if (!error) error = check_successor(handle->model, model, path);
  if (!error) replace(handle, model);
  pthread_mutex_unlock(&handle->changing);
  tfo_model_free(model);
  return error;
}
