/* What a trainer's checkpoints hold besides the variables. It is all in the one checkpoint, so no
 * kill can part the position from the weights, and none of it outlasts them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/checkpoint.h>
#include <tfops/var.h>

#include "tensor/tensor.h"
#include "trainer/private.h"

#define KEY(name) "trainer_state/" name

enum { VERSION = 1, COUNT_COUNT = sizeof(Counts) / sizeof(int64_t) };
enum { HAS_BEST, BEST, WAITED, STOP_COUNT };

typedef enum Extra {
  EXTRA_VERSION,
  EXTRA_COUNTS,
  EXTRA_POSITION, /* empty if the data has not been started */
  EXTRA_SUMS,
  EXTRA_SCORE_NAMES,
  EXTRA_SCORES,
  EXTRA_MONITORED,
  EXTRA_EARLY_STOP,
  EXTRA_COUNT
} Extra;

static const struct {
  const char *key;
  TfoDType dtype;
  int64_t size; /* each is a vector; -1 is any length */
} extras[EXTRA_COUNT] = {
    [EXTRA_VERSION] = {KEY("version"), TFO_INT64, 1},
    [EXTRA_COUNTS] = {KEY("counts"), TFO_INT64, COUNT_COUNT},
    [EXTRA_POSITION] = {KEY("position"), TFO_STRING, 1},
    [EXTRA_SUMS] = {KEY("sums"), TFO_DOUBLE, -1},
    [EXTRA_SCORE_NAMES] = {KEY("score_names"), TFO_STRING, -1},
    [EXTRA_SCORES] = {KEY("scores"), TFO_DOUBLE, -1},
    [EXTRA_MONITORED] = {KEY("monitored"), TFO_STRING, 1},
    [EXTRA_EARLY_STOP] = {KEY("early_stop"), TFO_DOUBLE, STOP_COUNT},
};

static TfoError *make(TfoTensor **tensors, Extra extra, const void *values, size_t count) {
  return tfo_tensor_new(extras[extra].dtype, TFO_SHAPE((int64_t)count), values, &tensors[extra]);
}

static TfoError *make_position(TfoTrainer *trainer, TfoTensor **tensor) {
  TfoBytes position = {0};
  if (trainer->reader->pass_count)
    TRY(tfo_data_save_bytes(trainer->reader->iterator, trainer->data_session, &position));
  TfoError *error = tfo_tensor_from_bytes(TFO_SHAPE(1), &position, tensor);
  tfo_bytes_free(&position);
  return error;
}

static TfoError *make_extras(Arena *arena, TfoTrainer *trainer, TfoTensor **tensors) {
  size_t count = trainer->scores.count;
  const char **names = arena_alloc(arena, count, sizeof *names);
  double *scores = arena_alloc(arena, count, sizeof *scores);
  if (!names || !scores) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    names[i] = trainer->scores.data[i].name;
    scores[i] = trainer->scores.data[i].value;
  }
  const TfoEarlyStop *stop = &trainer->early_stop;
  double stop_values[STOP_COUNT] = {stop->has_best, stop->best, (double)stop->waited};
  TRY(make(tensors, EXTRA_VERSION, &(int64_t){VERSION}, 1));
  TRY(make(tensors, EXTRA_COUNTS, &trainer->counts, COUNT_COUNT));
  TRY(make(tensors, EXTRA_SUMS, trainer->tally.sums, trainer->training->sum_count));
  TRY(make(tensors, EXTRA_SCORE_NAMES, (const void *)names, count));
  TRY(make(tensors, EXTRA_SCORES, scores, count));
  TRY(make(tensors, EXTRA_MONITORED, (const void *)&trainer->monitored, 1));
  TRY(make(tensors, EXTRA_EARLY_STOP, stop_values, STOP_COUNT));
  return make_position(trainer, &tensors[EXTRA_POSITION]);
}

/* A gradient can be NaN while the loss is not, and such a checkpoint would push out a sound one. */
TfoError *trainer_check_weights(TfoTrainer *trainer) {
  size_t count = trainer->weights.count;
  TfoTensor **flags = calloc(count + 1, sizeof *flags);
  if (!flags) return error_no_memory();
  TfoError *error =
      tfo_session_run(trainer->session, TFO_NO_FEEDS, trainer->has_nan, TFO_NO_OPS, flags);
  for (size_t i = 0; i < count; i++) {
    if (!error && tensor_int(flags[i], 0))
      error = error_invalid("variable '%s' holds a NaN after step %" PRId64 ", and is not saved",
                            tfo_var_name(trainer->weights.data[i]), trainer->counts.steps);
    tfo_tensor_free(flags[i]);
  }
  free(flags);
  return error;
}

TfoError *tfo_trainer_save(TfoTrainer *trainer, const char *folder, int keep) {
  TRY(trainer_check(trainer));
  TRY(trainer_check_weights(trainer));
  const char *keys[EXTRA_COUNT];
  for (Extra extra = 0; extra < EXTRA_COUNT; extra++) keys[extra] = extras[extra].key;
  TfoTensor *tensors[EXTRA_COUNT] = {0};
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.extra_keys = (TfoStrings){keys, EXTRA_COUNT};
  options.extras = (TfoTensors){(const TfoTensor **)tensors, EXTRA_COUNT};
  Arena arena = {0};
  TfoError *error = make_extras(&arena, trainer, tensors);
  if (!error)
    error = tfo_checkpoint_save_numbered(trainer->scope, trainer->session, folder,
                                         trainer->counts.steps, keep, &options);
  for (Extra extra = 0; extra < EXTRA_COUNT; extra++) tfo_tensor_free(tensors[extra]);
  arena_free(&arena);
  return error;
}

static TfoError *read_extra(TfoCheckpoint *checkpoint, Extra extra, TfoTensor **tensor) {
  TfoError *error = tfo_checkpoint_read(checkpoint, extras[extra].key, tensor);
  if (extra == EXTRA_VERSION && tfo_error_code(error) == TFO_NOT_FOUND) {
    tfo_error_free(error);
    return error_new(
        TFO_FAILED_PRECONDITION,
        "no trainer saved it; to start from its variables, call tfo_checkpoint_restore "
        "and train in another folder");
  }
  TRY(error);
  if (!tensor_fits(*tensor, (TfoSpec){extras[extra].dtype, TFO_SHAPE(extras[extra].size)}))
    return error_new(TFO_DATA_LOSS, "'%s' is not as a trainer saves it", extras[extra].key);
  if (extra == EXTRA_VERSION && tensor_int(*tensor, 0) != VERSION)
    return error_new(TFO_UNIMPLEMENTED, "a later tfops saved it, in format version %" PRId64,
                     tensor_int(*tensor, 0));
  return NULL;
}

static TfoError *check_extras(TfoTensor *const *tensors) {
  const Counts *counts = tfo_tensor_data(tensors[EXTRA_COUNTS]);
  double waited = ((const double *)tfo_tensor_data(tensors[EXTRA_EARLY_STOP]))[WAITED];
  bool is_sound =
      counts->pass_state <= PASS_DUE && waited >= 0 && waited < 0x1p62 &&
      tfo_tensor_count(tensors[EXTRA_SCORES]) == tfo_tensor_count(tensors[EXTRA_SCORE_NAMES]);
  for (size_t i = 0; i < COUNT_COUNT; i++) is_sound &= tensor_int(tensors[EXTRA_COUNTS], i) >= 0;
  return is_sound ? NULL : error_new(TFO_DATA_LOSS, "its counts are not as a trainer saves them");
}

static TfoError *read_extras(const char *prefix, TfoTensor **tensors) {
  TfoCheckpoint *checkpoint;
  TfoError *error = tfo_checkpoint_open(prefix, &checkpoint);
  for (Extra extra = 0; !error && extra < EXTRA_COUNT; extra++)
    error = read_extra(checkpoint, extra, &tensors[extra]);
  tfo_checkpoint_free(checkpoint);
  return error ? error : check_extras(tensors);
}

static const char *text_at(TfoTrainer *trainer, const TfoTensor *strings, size_t index) {
  TfoBytes text = tfo_tensor_string(strings, index);
  return arena_text(&trainer->arena, text.data, text.size);
}

/* If the model now has other metrics, the scores of this epoch count from here on. */
static TfoError *take_scores(TfoTrainer *trainer, TfoTensor *const *tensors) {
  Tally *tally = &trainer->tally;
  const double *values = tfo_tensor_data(tensors[EXTRA_SCORES]);
  trainer->scores.count = 0;
  for (size_t i = 0; i < tfo_tensor_count(tensors[EXTRA_SCORES]); i++) {
    const char *name = text_at(trainer, tensors[EXTRA_SCORE_NAMES], i);
    TRY(name ? trainer_add_score(trainer, name, values[i]) : error_no_memory());
  }
  size_t count = trainer->training->sum_count;
  bool fits =
      tfo_tensor_count(tensors[EXTRA_SUMS]) == count && trainer->scores.count >= tally->score_count;
  for (size_t i = 0; fits && i < tally->score_count; i++)
    fits = strcmp(trainer->scores.data[i].name, tally->scores[i].name) == 0;
  tally_clear(tally, trainer->training);
  if (fits) memcpy(tally->sums, tfo_tensor_data(tensors[EXTRA_SUMS]), count * sizeof(double));
  tally_score(tally, trainer->training);
  if (!fits) trainer_list_scores(trainer);
  return NULL;
}

static TfoError *take_position(TfoTrainer *trainer, TfoBytes position) {
  trainer->reader->pass_count = 0;
  if (!position.size) return NULL;
  TRY(reader_begin(trainer, trainer->reader, true));
  return error_prefix(
      tfo_data_restore_bytes(trainer->reader->iterator, trainer->data_session, position),
      "the position in the data");
}

/* After an error the variables are as they were, and the data starts anew. */
static TfoError *take_checkpoint(TfoTrainer *trainer, const char *prefix, TfoTensor **tensors) {
  TRY(read_extras(prefix, tensors));
  const char *monitored = text_at(trainer, tensors[EXTRA_MONITORED], 0);
  if (!monitored) return error_no_memory();
  TfoError *error = take_position(trainer, tfo_tensor_string(tensors[EXTRA_POSITION], 0));
  if (!error) error = tfo_checkpoint_restore(trainer->scope, trainer->session, prefix, NULL);
  if (error) {
    trainer->reader->pass_count = 0;
    trainer->counts.pass_state = PASS_DUE;
    return error;
  }
  memcpy(&trainer->counts, tfo_tensor_data(tensors[EXTRA_COUNTS]), sizeof trainer->counts);
  const double *stop = tfo_tensor_data(tensors[EXTRA_EARLY_STOP]);
  trainer->early_stop.has_best = stop[HAS_BEST] != 0;
  trainer->early_stop.best = stop[BEST];
  trainer->early_stop.waited = (int64_t)stop[WAITED];
  trainer->monitored = monitored;
  return take_scores(trainer, tensors);
}

TfoError *tfo_trainer_resume(TfoTrainer *trainer, const char *folder, bool *found) {
  if (found) *found = false;
  TRY(trainer_check(trainer));
  char *prefix;
  TRY(tfo_checkpoint_latest(folder, &prefix, NULL));
  if (!prefix) return NULL;
  TfoTensor *tensors[EXTRA_COUNT] = {0};
  TfoError *error =
      error_prefix(take_checkpoint(trainer, prefix, tensors), "cannot resume from '%s'", prefix);
  for (Extra extra = 0; extra < EXTRA_COUNT; extra++) tfo_tensor_free(tensors[extra]);
  free(prefix);
  if (found) *found = !error;
  return error;
}
