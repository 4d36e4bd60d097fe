/* One call of tfo_trainer_fit. */
#ifndef TRAINER_FIT_H
#define TRAINER_FIT_H

#include <tfops/events.h>

#include "trainer/private.h"

typedef struct Fit {
  TfoTrainer *trainer;
  TfoFitOptions options;
  Instance *validating;         /* or NULL */
  TfoProgress *bar;             /* NULL if the fit is quiet */
  TfoProgress *validation_bar;  /* the same */
  TfoEvents *training_events;   /* NULL without logs */
  TfoEvents *validation_events; /* NULL without logs or validation */
  bool catches_signals;
  bool is_cut; /* a signal has ended a validation early */
  bool callback_has_failed;
  double saved_at;
  Counts saved; /* as the folder has them; steps is -1 if it has none of this trainer's */
} Fit;

/* Reads and checks the options, and readies the validation and the early stopping. */
TFO_MUST_USE TfoError *fit_read_options(Fit *fit, const TfoFitOptions *given);

/* Makes the trainer's early stopping follow the monitored score. The best value so far stands if
 * it is of that score, and its epoch can be had. Only a fit that resumes takes over the wait. */
TFO_MUST_USE TfoError *fit_watch(Fit *fit, bool is_resumed);

/* Resumes if that is due, and readies the folder and the logs. */
TFO_MUST_USE TfoError *fit_begin(Fit *fit);

/* Trains until the last epoch, an early stop or a pause, and saves. */
TFO_MUST_USE TfoError *fit_run_epochs(Fit *fit);

/* The same, which begins again whenever a cluster's lost task has come back. */
TFO_MUST_USE TfoError *fit_run_despite_lost_tasks(Fit *fit);

/* The error for a signal that was caught, or NULL. */
TFO_MUST_USE TfoError *fit_interruption(const Fit *fit);

/* A line for the user, unless the fit is quiet. */
void fit_say(const Fit *fit, const char *format, ...) PRINTF_LIKE(2);

/* These do nothing without logs. The first opens them, if need be, at the trainer's step. */
TFO_MUST_USE TfoError *fit_log_begin(Fit *fit);
TFO_MUST_USE TfoError *fit_log_step(const Fit *fit);
TFO_MUST_USE TfoError *fit_log_epoch(const Fit *fit);

#endif
