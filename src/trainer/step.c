/* One step of training, and the counts and scores that follow from it. */
#include <inttypes.h>
#include <math.h>

#include "trainer/private.h"

void trainer_list_scores(TfoTrainer *trainer) {
  for (size_t i = 0; i < trainer->tally.score_count; i++)
    trainer->scores.data[i] = trainer->tally.scores[i];
  trainer->scores.count = trainer->tally.score_count;
}

TfoError *trainer_add_score(TfoTrainer *trainer, const char *name, double value) {
  return vector_push(&trainer->scores, (TfoScore){name, value}) ? NULL : error_no_memory();
}

TfoError *trainer_open_pass(TfoTrainer *trainer) {
  Counts *counts = &trainer->counts;
  if (counts->pass_state != PASS_DUE) return NULL;
  TRY(reader_begin(trainer, trainer->reader, false));
  counts->pass_state = PASS_OPEN;
  counts->pass_steps = 0;
  return NULL;
}

static TfoError *end_pass(Counts *counts) {
  if (!counts->pass_steps)
    return error_invalid(
        "the training data has no batches; with drop_remainder it needs a whole one");
  counts->pass_state = PASS_ENDED;
  counts->pass_length = counts->pass_steps;
  return NULL;
}

/* The profile that this step goes to, or NULL. */
static TfoProfile *take_profile(TfoTrainer *trainer) {
  bool is_warm = trainer->profile_is_warm;
  trainer->profile_is_warm = true;
  if (!is_warm || trainer->profile_steps <= 0) return NULL;
  trainer->profile_steps--;
  return trainer->profile;
}

static TfoError *train_on_batch(TfoTrainer *trainer) {
  Counts *counts = &trainer->counts;
  if (!counts->epoch_steps) tally_clear(&trainer->tally, trainer->training);
  double loss;
  TfoError *error = tally_run(&trainer->tally, trainer->training, trainer->session,
                              take_profile(trainer), trainer->reader->batch, &loss);
  reader_drop_batch(trainer->reader);
  counts->pass_steps++;
  TRY(error);
  counts->steps++;
  counts->epoch_steps++;
  trainer_list_scores(trainer);
  if (isfinite(loss)) return NULL;
  return error_invalid("the loss is %s at step %" PRId64 " of epoch %" PRId64 ": %s",
                       isnan(loss) ? "NaN" : "infinite", counts->epoch_steps, counts->epochs + 1,
                       counts->steps == 1 ? "look for such values in the data, and for the log or "
                                            "the root of a number that is not positive"
                                          : "lower the learning rate, clip the gradients, or look "
                                            "for such values in the data");
}

TfoError *tfo_trainer_step(TfoTrainer *trainer, bool *more) {
  if (!more) return error_invalid("tfo_trainer_step: 'more' is NULL");
  *more = false;
  TRY(trainer_check(trainer));
  if (trainer->counts.pass_state == PASS_ENDED) return NULL;
  TRY(trainer_open_pass(trainer));
  bool has_batch;
  TRY(reader_next_batch(trainer, trainer->reader, &has_batch));
  TRY(has_batch ? train_on_batch(trainer) : end_pass(&trainer->counts));
  *more = has_batch;
  return NULL;
}

void tfo_trainer_end_epoch(TfoTrainer *trainer) {
  if (!trainer) return;
  trainer->counts.epochs++;
  trainer->counts.epoch_steps = 0;
  if (trainer->counts.pass_state == PASS_ENDED) trainer->counts.pass_state = PASS_DUE;
}

int64_t tfo_trainer_steps(const TfoTrainer *trainer) { return trainer ? trainer->counts.steps : 0; }

int64_t tfo_trainer_epochs(const TfoTrainer *trainer) {
  return trainer ? trainer->counts.epochs : 0;
}

TfoScores tfo_trainer_scores(const TfoTrainer *trainer) {
  return trainer ? (TfoScores){trainer->scores.data, trainer->scores.count} : (TfoScores){NULL, 0};
}

double tfo_trainer_score(const TfoTrainer *trainer, const char *name) {
  const TfoScore *score = score_find(tfo_trainer_scores(trainer), name);
  return score ? score->value : NAN;
}

TfoEarlyStop *tfo_trainer_early_stop(TfoTrainer *trainer) {
  return trainer ? &trainer->early_stop : NULL;
}

void tfo_trainer_profile(TfoTrainer *trainer, TfoProfile *profile, int64_t steps) {
  if (!trainer) return;
  trainer->profile = profile;
  trainer->profile_steps = profile ? steps : 0;
  trainer->profile_is_warm = false;
}
