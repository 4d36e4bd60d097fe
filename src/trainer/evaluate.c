/* Scoring a model that is not training. */
#include <math.h>
#include <string.h>

#include "graph/draft.h"
#include "trainer/private.h"

TfoError *names_check(TfoStrings names, const void *results) {
  if (names.count > OP_MAX_PORTS || (names.count && (!names.data || !results)))
    return error_invalid("the list of names, or the place for their results, is NULL or too long");
  for (size_t i = 0; i < names.count; i++)
    if (!names.data[i]) return error_invalid("name %zu is NULL", i);
  return NULL;
}

TfoError *instance_to_measure(TfoTrainer *trainer, const TfoData *data, Instance **instance) {
  TfoSpecs specs = tfo_data_specs(data);
  if (specs.count >= trainer->training->specs.count) return instance_for(trainer, specs, instance);
  return error_invalid("the data has %zu components, but that of training has %zu", specs.count,
                       trainer->training->specs.count);
}

TfoError *trainer_measure(TfoTrainer *trainer, Reader *reader, BatchDone go_on, void *user,
                          Arena *arena, Tally *tally) {
  Instance *instance = NULL;
  TRY(instance_to_measure(trainer, reader->data, &instance));
  TRY(tally_new(arena, instance, tally));
  for (int64_t done = 1;; done++) {
    bool more;
    TRY(reader_next_batch(trainer, reader, &more));
    if (!more) return done > 1 ? NULL : error_invalid("the data has no batches");
    double loss;
    TfoError *error = tally_run(tally, instance, trainer->session, NULL, reader->batch, &loss);
    reader_drop_batch(reader);
    TRY(error);
    if (go_on) TRY(go_on(done, (TfoScores){tally->scores, tally->score_count}, user));
  }
}

typedef struct Wanted {
  TfoStrings names;
  double *scores;
} Wanted;

static TfoError *no_such_score(const char *name) {
  bool has_prefix = strncmp(name, VALIDATION_PREFIX, strlen(VALIDATION_PREFIX)) == 0;
  return error_new(TFO_NOT_FOUND, "the model has no score '%s'%s", name,
                   has_prefix ? ": only a fit's scores start with \"" VALIDATION_PREFIX "\"" : "");
}

static TfoError *pick_scores(int64_t done, TfoScores scores, void *user) {
  (void)done;
  const Wanted *wanted = user;
  for (size_t i = 0; i < wanted->names.count; i++) {
    const TfoScore *score = score_find(scores, wanted->names.data[i]);
    if (!score) return no_such_score(wanted->names.data[i]);
    wanted->scores[i] = score->value;
  }
  return NULL;
}

TfoError *tfo_trainer_evaluate(TfoTrainer *trainer, const TfoData *data, TfoStrings names,
                               double *scores) {
  TRY(error_prefix(names_check(names, scores), "tfo_trainer_evaluate"));
  Reader *reader = NULL;
  Arena arena = {0};
  Tally tally;
  TfoError *error = trainer_check(trainer);
  if (!error) error = reader_begin_other(trainer, data, &reader);
  if (!error)
    error = trainer_measure(trainer, reader, pick_scores, &(Wanted){names, scores}, &arena, &tally);
  for (size_t i = 0; error && i < names.count; i++) scores[i] = NAN;
  arena_free(&arena);
  return error_prefix(error, "tfo_trainer_evaluate");
}
