/* The loop of tfo_trainer_fit. All that decides what it does next is in the trainer's counts, so it
 * can stop after any step, and begin again from any checkpoint. */
#include "trainer/fit.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <tfops/checkpoint.h>
#include <tfops/data_folds.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "graph/op.h"

#define BEST_NAME "best"

void fit_say(const Fit *fit, const char *format, ...) {
  char text[PATH_MAX];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  tfo_progress_note(fit->bar, text);
}

static TfoError *tell(Fit *fit, TfoFitEvent event) {
  TfoFitCallbacks all = fit->options.callbacks;
  for (size_t i = 0; i < all.count; i++) {
    TfoError *error = all.data[i].call(fit->trainer, event, all.data[i].user);
    fit->callback_has_failed = error != NULL;
    TRY(error);
  }
  return NULL;
}

static int caught_signal(const Fit *fit) {
  return fit->catches_signals ? tfo_interrupt_signal() : 0;
}

static bool must_pause(const Fit *fit) { return fit->trainer->is_stopping || caught_signal(fit); }

static TfoError *save(Fit *fit) {
  const Counts *counts = &fit->trainer->counts;
  if (!fit->options.folder ||
      (fit->saved.steps == counts->steps && fit->saved.epochs == counts->epochs))
    return NULL;
  TRY(tfo_trainer_save(fit->trainer, fit->options.folder, fit->options.keep));
  fit->saved = *counts;
  fit->saved_at = seconds_now();
  return NULL;
}

static bool save_is_due(const Fit *fit) {
  const TfoFitOptions *options = &fit->options;
  if (options->save_steps && fit->trainer->counts.steps % options->save_steps == 0) return true;
  return options->folder && options->save_seconds > 0 &&
         seconds_now() - fit->saved_at >= options->save_seconds;
}

static Path epoch_title(const Fit *fit, const char *ending) {
  return path_format("epoch %" PRId64 "/%" PRId64 "%s", fit->trainer->counts.epochs + 1,
                     fit->options.epochs, ending);
}

static TfoError *begin_epoch(const Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  TRY(trainer_open_pass(trainer));
  int64_t length = fit->options.steps_per_epoch;
  if (!length && trainer->reader->length == TFO_DATA_INFINITE)
    return error_invalid("the training data never ends, so 'steps_per_epoch' must be set");
  if (!length) length = trainer->reader->length;
  if (length < 0 && trainer->counts.pass_length) length = trainer->counts.pass_length;
  tfo_progress_begin(fit->bar, epoch_title(fit, "").text, length < 0 ? -1 : length);
  return NULL;
}

/* An epoch of a set length may have left the pass at its very end, and that is no epoch. */
static bool epoch_is_trained(const Fit *fit) {
  const Counts *counts = &fit->trainer->counts;
  int64_t length = fit->options.steps_per_epoch;
  if (length) return counts->epoch_steps >= length;
  return counts->epoch_steps && counts->pass_state == PASS_ENDED;
}

static TfoError *take_step(Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  /* An epoch of a set length goes on into the next pass. */
  if (trainer->counts.pass_state == PASS_ENDED) trainer->counts.pass_state = PASS_DUE;
  bool more;
  TRY(tfo_trainer_step(trainer, &more));
  if (!more) return NULL;
  tfo_progress_update(fit->bar, trainer->counts.epoch_steps, tfo_trainer_scores(trainer));
  TRY(fit_log_step(fit));
  TRY(tell(fit, TFO_FIT_STEP_ENDED));
  return save_is_due(fit) ? save(fit) : NULL;
}

/* A validation that changes state, as by drawing random numbers, cannot be begun again. */
static bool may_cut_validation(const Fit *fit) {
  TfoOutputs measures = fit->validating->measures;
  for (size_t i = 0; i < measures.count; i++)
    if (op_needs_write(measures.data[i].op)) return false;
  return true;
}

static TfoError *note_validation_batch(int64_t done, TfoScores scores, void *user) {
  Fit *fit = user;
  tfo_progress_update(fit->validation_bar, done, scores);
  fit->is_cut = caught_signal(fit) && may_cut_validation(fit);
  return fit->is_cut ? error_new(TFO_CANCELLED, "cut short") : NULL;
}

/* Epoch n is validated on pass n, so that shuffles are the same in a run that was resumed. */
static TfoError *begin_validation(const Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  Reader *reader = trainer->validation;
  int64_t pass = trainer->counts.epochs + 1;
  if (reader->pass_count >= pass) TRY(reader_begin(trainer, reader, true));
  while (reader->pass_count < pass) TRY(reader_begin(trainer, reader, false));
  tfo_progress_begin(fit->validation_bar, epoch_title(fit, " validation").text,
                     reader->length < 0 ? -1 : reader->length);
  return NULL;
}

static TfoError *validate(Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  Arena arena = {0};
  Tally tally = {0};
  TfoError *error = begin_validation(fit);
  if (!error)
    error =
        trainer_measure(trainer, trainer->validation, note_validation_batch, fit, &arena, &tally);
  for (size_t i = 0; !error && i < tally.score_count; i++) {
    const char *name = scope_format(trainer->scope, VALIDATION_PREFIX "%s", tally.scores[i].name);
    error = name ? trainer_add_score(trainer, name, tally.scores[i].value)
                 : tfo_scope_take_error(trainer->scope);
  }
  arena_free(&arena);
  if (!fit->is_cut) return error_prefix(error, "'validation'");
  tfo_error_free(error);
  return NULL;
}

/* This comes before the epoch's checkpoint. After a kill between the two, the epoch ends again. */
static TfoError *keep_best(const Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  trainer->counts.best_epoch = trainer->counts.epochs + 1;
  if (!fit->options.folder)
    return fit->options.restore_best ? memory_checkpoint_save(trainer->session, &trainer->best)
                                     : NULL;
  Path prefix;
  TRY(path_join(fit->options.folder, BEST_NAME, &prefix));
  TRY(trainer_check_weights(trainer));
  return tfo_checkpoint_save(trainer->scope, trainer->session, prefix.text, NULL);
}

static TfoError *restore_best(const Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  if (!trainer->early_stop.has_best) return NULL;
  if (fit->options.folder) {
    Path prefix;
    TRY(path_join(fit->options.folder, BEST_NAME, &prefix));
    TRY(tfo_checkpoint_restore(trainer->scope, trainer->session, prefix.text, NULL));
  } else {
    TRY(memory_checkpoint_restore(trainer->best));
  }
  fit_say(fit, "restored epoch %" PRId64 ", whose %s is %.4f", trainer->counts.best_epoch,
          fit->options.monitor, trainer->early_stop.best);
  return NULL;
}

static TfoError *end_epoch(Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  trainer_list_scores(trainer);
  if (fit->validating) TRY(validate(fit));
  if (fit->is_cut) return NULL;
  tfo_progress_end(fit->bar, trainer->counts.epoch_steps, tfo_trainer_scores(trainer));
  const char *monitor = fit->options.monitor;
  if (monitor && tfo_early_stop_note(&trainer->early_stop, tfo_trainer_score(trainer, monitor)))
    TRY(keep_best(fit));
  tfo_trainer_end_epoch(trainer);
  TRY(fit_log_epoch(fit));
  TRY(tell(fit, TFO_FIT_EPOCH_ENDED));
  return save(fit);
}

TfoError *fit_run_epochs(Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  while (trainer->counts.epochs < fit->options.epochs && !must_pause(fit)) {
    if (tfo_early_stop_is_due(&trainer->early_stop)) {
      fit_say(fit, "stopped early: %s has not improved since epoch %" PRId64, fit->options.monitor,
              trainer->counts.best_epoch);
      break;
    }
    TRY(begin_epoch(fit));
    while (!epoch_is_trained(fit) && !must_pause(fit)) TRY(take_step(fit));
    if (!must_pause(fit)) TRY(end_epoch(fit));
  }
  return save(fit);
}

/* A cluster's first checkpoint is made at once, since a task may be lost at any time. */
TfoError *fit_begin(Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  const Counts *counts = &trainer->counts;
  const char *folder = fit->options.folder;
  bool is_resumed = false;
  if (folder && !counts->steps) TRY(tfo_trainer_resume(trainer, folder, &is_resumed));
  fit->saved = is_resumed ? *counts : (Counts){.steps = -1};
  fit->saved_at = seconds_now();
  if (is_resumed)
    fit_say(fit, "resumed from %s, after step %" PRId64 " and %" PRId64 " whole epoch%s", folder,
            counts->steps, counts->epochs, counts->epochs == 1 ? "" : "s");
  else if (counts->epochs >= fit->options.epochs)
    fit_say(fit, "nothing to train: 'epochs' is %" PRId64 ", and counts the %" PRId64 " so far",
            fit->options.epochs, counts->epochs);
  TRY(fit_watch(fit, is_resumed));
  if (folder) TRY(trainer->options.cluster.count ? save(fit) : folder_make(folder));
  return fit_log_begin(fit);
}

TfoError *fit_interruption(const Fit *fit) {
  if (!caught_signal(fit)) return NULL;
  return error_new(TFO_CANCELLED, "%s after step %" PRId64 "; the same fit resumes from '%s'",
                   caught_signal(fit) == SIGINT ? "interrupted" : "terminated", fit->saved.steps,
                   fit->options.folder);
}

static TfoError *finish(Fit *fit) {
  const TfoTrainer *trainer = fit->trainer;
  TRY(fit_interruption(fit));
  if (trainer->finalize)
    TRY(tfo_session_run(trainer->session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(trainer->finalize),
                        NULL));
  if (fit->options.restore_best) TRY(restore_best(fit));
  return tell(fit, TFO_FIT_ENDED);
}

static TfoError *run(Fit *fit) {
  if (!fit->options.quiet) {
    FILE *file = fit->options.progress ? fit->options.progress : stderr;
    TRY(tfo_progress_new(file, &fit->bar));
    TRY(tfo_progress_new(file, &fit->validation_bar));
  }
  TRY(fit_begin(fit));
  TRY(tell(fit, TFO_FIT_BEGUN));
  TRY(fit_run_despite_lost_tasks(fit));
  return finish(fit);
}

TfoError *tfo_trainer_fit_with(TfoTrainer *trainer, const TfoFitOptions *options) {
  TRY(trainer_check(trainer));
  if (trainer->is_fitting)
    return error_new(TFO_FAILED_PRECONDITION, "tfo_trainer_fit: the trainer is in a fit already");
  Fit fit = {.trainer = trainer};
  TRY(error_prefix(fit_read_options(&fit, options), "tfo_trainer_fit"));
  trainer->is_fitting = true;
  trainer->is_stopping = false;
  fit.catches_signals = fit.options.folder && fit.options.catch_signals;
  if (fit.catches_signals) tfo_interrupt_begin();
  TfoError *error = run(&fit);
  if (fit.catches_signals) tfo_interrupt_end();
  trainer->is_fitting = false;
  tfo_progress_free(fit.validation_bar);
  tfo_progress_free(fit.bar);
  tfo_events_free(fit.training_events);
  tfo_events_free(fit.validation_events);
  return error;
}

void tfo_trainer_stop(TfoTrainer *trainer) {
  if (trainer) trainer->is_stopping = true;
}
