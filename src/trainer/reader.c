/* Reading a dataset, pass after pass. */
#include <tfops/data_components.h>
#include <tfops/data_folds.h>
#include <tfops/ops.h>

#include "data/dataset.h"
#include "train/train.h"
#include "trainer/private.h"

#define EXTENSION "trainer arrays"

typedef VECTOR(TfoFeed) Arrays;

static void arrays_free(void *state) {
  Arrays *arrays = state;
  for (size_t i = 0; i < arrays->count; i++) tfo_tensor_free((TfoTensor *)arrays->data[i].tensor);
  vector_free(arrays);
}

TfoOutput tfo_trainer_array(TfoScope *scope, const TfoTensor *tensor) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  if (!tensor) scope_invalid(scope, "tfo_trainer_array: the tensor is NULL");
  if (scope_root_is_eager(scope))
    scope_fail(scope, TFO_FAILED_PRECONDITION, "tfo_trainer_array needs the scope of a graph");
  /* The name is all that the engine tells a run that leaves it unfed. */
  TfoScope *named = tfo_scope_with_op_name(home_scope(scope), "array_for_datasets_of_a_trainer");
  TfoOutput array =
      tfo_placeholder(named, tfo_tensor_dtype(tensor), .shape = tfo_tensor_shape(tensor));
  Arrays *arrays = array.op ? scope_extension(scope, EXTENSION, sizeof *arrays, arrays_free) : NULL;
  TfoTensor *copy = NULL;
  if (!arrays || !scope_check(scope, vector_reserve(arrays, 1) ? tfo_tensor_copy(tensor, &copy)
                                                               : error_no_memory()))
    return FAILED_OUTPUT;
  arrays->data[arrays->count++] = (TfoFeed){array, copy};
  return array;
}

static TfoFeeds arrays_of(const TfoTrainer *trainer) {
  const Arrays *arrays = scope_find_extension(trainer->scope, EXTENSION);
  return arrays ? (TfoFeeds){arrays->data, arrays->count} : (TfoFeeds){NULL, 0};
}

/* The model is fed by position, so a component in another place would stand for another one. */
static TfoError *check_order(const TfoData *data, const TfoData *training) {
  TfoStrings names = tfo_data_names(data);
  for (size_t i = 0; i < names.count; i++) {
    int place = names.data[i] ? tfo_data_find(training, names.data[i]) : -1;
    if (place >= 0 && (size_t)place != i)
      return error_invalid(
          "'%s' is component %zu, but in training it is component %d: put the "
          "components in order with tfo_data_select",
          names.data[i], i, place);
  }
  return NULL;
}

TfoError *reader_for(TfoTrainer *trainer, const TfoData *data, Reader **reader) {
  TfoScope *scope = trainer->scope;
  *reader = data_check(scope, data, "the trainer") ? scope_alloc(scope, 1, sizeof **reader) : NULL;
  if (!*reader) return tfo_scope_take_error(scope);
  size_t count = tfo_data_specs(data).count;
  TfoTensor **values = scope_alloc(scope, count, sizeof *values);
  **reader = (Reader){.data = data,
                      .iterator = tfo_data_iterator(scope, data),
                      .cardinality = tfo_data_cardinality(scope, data),
                      .length = TFO_DATA_UNKNOWN,
                      .values = values,
                      .batch = {(const TfoTensor **)values, count}};
  TfoError *error = tfo_scope_take_error(scope);
  if (!error && trainer->reader) error = check_order(data, trainer->reader->data);
  /* The dataset may use a table that is newer than the trainer. */
  if (!error && trainer->session && !trainer->options.cluster.count)
    error = tfo_var_initialize(trainer->session);
  if (error) *reader = NULL;
  return error;
}

TfoError *reader_measure(TfoTrainer *trainer, Reader *reader) {
  TfoTensor *length;
  TRY(tfo_session_run(trainer->data_session, arrays_of(trainer), TFO_OUTPUTS(reader->cardinality),
                      TFO_NO_OPS, &length));
  reader->length = *(const int64_t *)tfo_tensor_data(length);
  tfo_tensor_free(length);
  return NULL;
}

TfoError *reader_begin(TfoTrainer *trainer, Reader *reader, bool anew) {
  TfoSession *session = trainer->data_session;
  if (reader->pass_count && !anew) {
    TRY(tfo_data_restart(reader->iterator, session));
    reader->pass_count++;
    return NULL;
  }
  reader->pass_count = 0;
  TRY(reader_measure(trainer, reader));
  TRY(tfo_data_start(reader->iterator, session, arrays_of(trainer)));
  reader->pass_count = 1;
  return NULL;
}

TfoError *reader_next_batch(TfoTrainer *trainer, Reader *reader, bool *more) {
  return tfo_data_next(reader->iterator, trainer->data_session, reader->values, more);
}

void reader_drop_batch(Reader *reader) {
  for (size_t i = 0; i < reader->batch.count; i++) {
    tfo_tensor_free(reader->values[i]);
    reader->values[i] = NULL;
  }
}

TfoError *reader_begin_other(TfoTrainer *trainer, const TfoData *data, Reader **reader) {
  for (*reader = trainer->other_readers; *reader && (*reader)->data != data;)
    *reader = (*reader)->next;
  if (!*reader) {
    TRY(reader_for(trainer, data, reader));
    (*reader)->next = trainer->other_readers;
    trainer->other_readers = *reader;
  }
  TRY(reader_begin(trainer, *reader, false));
  return reader_check_finite(*reader);
}

TfoError *reader_check_finite(const Reader *reader) {
  if (reader->length != TFO_DATA_INFINITE) return NULL;
  return error_invalid("the data never ends: limit it with tfo_data_take");
}
