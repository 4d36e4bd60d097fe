/* The trainer: fitting, evaluating and exporting a model, given a dataset and a callback.
 *
 *   static void model(TfoScope *s, TfoOutputs batch, void *user) {
 *     TfoOutput y = tfo_nn_dense(s, "line", batch.data[0], 1);
 *     tfo_trainer_output(s, "y", y);
 *     tfo_trainer_loss(s, tfo_loss_mean_squared_error(s, batch.data[1], y));
 *   }
 *
 * One thread at a time uses a trainer, and its calls count as building. They report the scope's
 * error, if it has one, and leave none of their own on it. */
#ifndef TFOPS_TRAINER_H
#define TFOPS_TRAINER_H

#include <tfops/cluster.h>
#include <tfops/data.h>
#include <tfops/function.h>
#include <tfops/metric.h>
#include <tfops/optimizer.h>
#include <tfops/profile.h>
#include <tfops/progress.h>

TFO_BEGIN_

typedef struct TfoTrainer TfoTrainer;

/* What a model's callback calls, outside any function body. Names are copied. */

/* Adds the mean of a floating value's elements to the loss. */
TFO_API void tfo_trainer_loss(TfoScope *scope, TfoOutput loss);

/* Adds a score, which is summed over the batches of an epoch. The name is not "loss", and does not
 * start with "val_". */
TFO_API void tfo_trainer_metric(TfoScope *scope, const char *name, const TfoMetric *metric);

/* Names a value that can be predicted, and that an exported model gives. */
TFO_API void tfo_trainer_output(TfoScope *scope, const char *name, TfoOutput value);

/* Adds an op to each training step, such as the step of another optimizer. A model with such an op
 * needs no loss. Outside training this does nothing. */
TFO_API void tfo_trainer_update(TfoScope *scope, TfoOp *op);

/* A large array to make datasets of, as in tfo_data_slices. It is a placeholder, to which the
 * root's trainers feed a copy of the tensor. A constant would do too, but the engine copies a
 * graph's constants several times for each new kind of run. */
TFO_API TfoOutput tfo_trainer_array(TfoScope *scope, const TfoTensor *tensor);

typedef struct TfoTrainerOptions {
  int field_count TFO_INIT_(6);
  TfoOptimizer *optimizer TFO_INIT_(); /* by default Adam */
  TfoOutput learning_rate TFO_INIT_(); /* a floating scalar, such as a schedule; by default 0.001 */
  const TfoSessionOptions *session TFO_INIT_();

  /* Trains on the tasks of `job`, or on all tasks if that is NULL, as replicas.h says. Datasets are
   * read in this process. Evaluation runs on the first of the tasks. */
  TfoCluster cluster TFO_INIT_();
  const char *job TFO_INIT_();
} TFO_NAMED_ TfoTrainerOptions;

#define TFO_TRAINER_FIELDS_ (.field_count = 6, .job = NULL)
#define TFO_TRAINER_DEFAULTS TFO_DEFAULTS_(TFO_TRAINER_FIELDS_)

/* Builds the model and its training step in a graph, makes a session and initializes the variables.
 * An element of `data` is a batch. `model` gets its components, in a scope that is training. It is
 * then called in one that is not, and that reuses the variables, now and again for each new shape
 * of batch. So `user` must outlive the trainer. The options are copied. In the scope of a
 * loaded model, the trainer uses that model's session. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_new_with(TfoScope *scope, const TfoData *data,
                                                    TfoBody model, void *user, TfoTrainer **trainer,
                                                    const TfoTrainerOptions *options);
#define tfo_trainer_new(...) TFO_TRAINER_NEW_(__VA_ARGS__, )
#define TFO_TRAINER_NEW_(scope, data, model, user, trainer, ...)         \
  TFO_CALL_(                                                             \
      tfo_trainer_new_with(TFO_HERE_(scope), data, model, user, trainer, \
                           TFO_OPTIONS_(TfoTrainerOptions, TFO_TRAINER_FIELDS_, __VA_ARGS__)))

/* Before the scope is freed. */
TFO_API void tfo_trainer_free(TfoTrainer *trainer);

/* The session that holds the variables. It stays the trainer's, and lasts until a reconnection. */
TFO_API TfoSession *tfo_trainer_session(TfoTrainer *trainer);

typedef enum TfoFitEvent {
  TFO_FIT_BEGUN, /* after any resuming */
  TFO_FIT_STEP_ENDED,
  TFO_FIT_EPOCH_ENDED, /* after its validation, and before its checkpoint */
  TFO_FIT_ENDED        /* unless by an error */
} TfoFitEvent;

/* `call` is told of each event, and should ignore those that it does not know. It may read scores,
 * evaluate, predict, export, run the session and call tfo_trainer_stop. Its error ends the fit. */
typedef struct TfoFitCallback {
  TfoError *(*call)(TfoTrainer *trainer, TfoFitEvent event, void *user)TFO_INIT_();
  void *user TFO_INIT_();
} TfoFitCallback; /* frozen */

typedef struct TfoFitCallbacks {
  const TfoFitCallback *data;
  size_t count;
} TfoFitCallbacks;

#define TFO_FIT_CALLBACKS(...) TFO_LIST_(TfoFitCallbacks, TfoFitCallback, __VA_ARGS__)

typedef struct TfoFitOptions {
  int field_count TFO_INIT_(21);
  int64_t epochs TFO_INIT_(1);           /* in all, with those of earlier fits and runs */
  int64_t steps_per_epoch TFO_INIT_();   /* 0 is a pass over the data */
  const TfoData *validation TFO_INIT_(); /* gives the scores "val_loss" and so on */

  /* Where to save after each epoch, and at SIGINT and SIGTERM. A trainer that has taken no step
   * first resumes from there. The epoch with the best monitored score is "<folder>/best". */
  const char *folder TFO_INIT_();
  int keep TFO_INIT_(3);              /* of the last checkpoints; 0 keeps all */
  int64_t save_steps TFO_INIT_();     /* also save at each multiple of this; 0 is never */
  double save_seconds TFO_INIT_(300); /* and this long after the last save; 0 is never */
  bool catch_signals TFO_INIT_(true); /* with a folder; see tfo_interrupt_begin */

  const char *monitor TFO_INIT_(); /* by default "val_loss", or without validation "loss" */
  const char *mode TFO_INIT_();    /* "min", "max", or by default "auto": as the metric says */
  int64_t patience TFO_INIT_();    /* epochs without a new best before stopping; 0 never stops */
  double min_delta TFO_INIT_();
  bool restore_best TFO_INIT_(); /* end with the variables of the best epoch */

  const char *logs TFO_INIT_();     /* a folder for TensorBoard */
  int64_t log_steps TFO_INIT_(100); /* between the points within an epoch; 0 is none */
  bool histograms TFO_INIT_();      /* log the trainable variables after each epoch */

  TfoFitCallbacks callbacks TFO_INIT_();
  FILE *progress TFO_INIT_(); /* where the progress bar goes; by default stderr */
  bool quiet TFO_INIT_();     /* print nothing */

  /* On a cluster, with a folder: how long to wait for a lost task; 0 makes its loss an error. */
  int64_t reconnect_ms TFO_INIT_(600000);
} TFO_NAMED_ TfoFitOptions;

#define TFO_FIT_FIELDS_                                                                   \
  (.field_count = 21, .epochs = 1, .keep = 3, .save_seconds = 300, .catch_signals = true, \
   .log_steps = 100, .reconnect_ms = 600000)
#define TFO_FIT_DEFAULTS TFO_DEFAULTS_(TFO_FIT_FIELDS_)

/* Trains: tfo_trainer_fit(trainer, .epochs = 8, .validation = test, .folder = "run"). A run that
 * resumes has the same bits as one that never stopped. A signal that was caught gives
 * TFO_CANCELLED, after the save. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_fit_with(TfoTrainer *trainer,
                                                    const TfoFitOptions *options);
#define tfo_trainer_fit(...) TFO_TRAINER_FIT_(__VA_ARGS__, )
#define TFO_TRAINER_FIT_(trainer, ...) \
  TFO_CALL_(                           \
      tfo_trainer_fit_with(trainer, TFO_OPTIONS_(TfoFitOptions, TFO_FIT_FIELDS_, __VA_ARGS__)))

/* For a callback: the fit saves and ends, with no error, before its next step. */
TFO_API void tfo_trainer_stop(TfoTrainer *trainer);

/* The steps taken, and the epochs that are complete. */
TFO_API int64_t tfo_trainer_steps(const TfoTrainer *trainer);
TFO_API int64_t tfo_trainer_epochs(const TfoTrainer *trainer);

/* "loss" and the metrics over the latest epoch so far, and then those of its validation, if it has
 * had one. The list lasts until the trainer's next step, fit or resumption. */
TFO_API TfoScores tfo_trainer_scores(const TfoTrainer *trainer);

/* One of those by name; NaN if it is not among them. */
TFO_API double tfo_trainer_score(const TfoTrainer *trainer, const char *name);

/* Makes a pass over `data` without training, and gives `scores` a number for each of `names`, which
 * are "loss" or those of metrics. The loss of a batch counts as often as the batch has rows. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_evaluate(TfoTrainer *trainer, const TfoData *data,
                                                    TfoStrings names, double *scores);

/* Makes a pass over `data`, and gives `results` a tensor for each of the named outputs, with the
 * batches end to end: the caller's to free, or NULLs after an error. `data` may lack the last
 * components, such as the labels, if those outputs do not need them. Batches whose other sizes
 * differ are padded to the largest, with zeros or empty strings. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_predict(TfoTrainer *trainer, const TfoData *data,
                                                   TfoStrings outputs, TfoTensor **results);

/* The same for one batch, whose first components are `inputs`. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_call(TfoTrainer *trainer, TfoTensors inputs,
                                                TfoStrings outputs, TfoTensor **results);

/* Writes a SavedModel of the outputs, as tfo_model_export does, for any number of rows. Its inputs
 * are the components that they need, by their names, or else as "input_0" and so on. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_export(TfoTrainer *trainer, const char *path);

/* The parts of tfo_trainer_fit, for a loop of your own. See progress.h and events.h too. */

/* Trains on the next batch. At the end of the data `more` is false, until the next epoch. A loss
 * that is NaN or infinite is TFO_INVALID_ARGUMENT. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_step(TfoTrainer *trainer, bool *more);

/* Counts an epoch. The next step begins the scores anew, and the data too if it has ended. */
TFO_API void tfo_trainer_end_epoch(TfoTrainer *trainer);

/* The trainer's own, whose best value and count are saved with it. A fit sets the other fields. */
TFO_API TfoEarlyStop *tfo_trainer_early_stop(TfoTrainer *trainer);

/* tfo_checkpoint_save_numbered, by the steps taken. The checkpoint also holds the position in the
 * data, the counts, the scores and the early stopping. It is refused if a weight is NaN. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_save(TfoTrainer *trainer, const char *folder, int keep);

/* Goes back to the folder's latest checkpoint, if it has one. `found` may be NULL. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_resume(TfoTrainer *trainer, const char *folder,
                                                  bool *found);

/* After a cluster has lost a task: waits for all tasks, and makes a new session. The variables are
 * then as in a new trainer, so resume next. */
TFO_API TFO_MUST_USE TfoError *tfo_trainer_reconnect(TfoTrainer *trainer, int64_t wait_ms);

/* Adds the next `steps` steps to the profile, which must last that long, after one that warms up.
 * A NULL profile ends that early. */
TFO_API void tfo_trainer_profile(TfoTrainer *trainer, TfoProfile *profile, int64_t steps);

TFO_END_

#endif
