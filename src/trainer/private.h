/* The inside of a trainer. */
#ifndef TRAINER_PRIVATE_H
#define TRAINER_PRIVATE_H

#include <tfops/call.h>
#include <tfops/data_iterator.h>
#include <tfops/model.h>
#include <tfops/tensor.h>
#include <tfops/trainer.h>

#include "base/vector.h"
#include "graph/scope.h"
#include "train/checkpoint_in_memory.h"

#define VALIDATION_PREFIX "val_"

typedef struct NamedMetric {
  const char *name;
  const TfoMetric *metric;
  TfoOutput totals; /* of the whole batch */
  size_t first;     /* where their sums start in a tally */
} NamedMetric;

/* The model as one call of its callback built it, on placeholders. It is in the root's memory. */
typedef struct Instance {
  struct Instance *next;
  TfoSpecs specs;
  TfoOutputs inputs;
  TfoOutput loss; /* .op is NULL if there is none */
  VECTOR(NamedMetric) metrics;
  VECTOR(TfoPort) outputs;
  VECTOR(TfoOp *) updates;
  TfoOutputs measures; /* what a batch fetches: any loss, and then each metric's totals */
  size_t sum_count;    /* in a tally */
  TfoCall *call;       /* of the measures and the updates; NULL until it is needed */
} Instance;

/* Builds the model for training or not. NULL after an error on the scope. */
Instance *instance_build(TfoTrainer *trainer, TfoSpecs specs, bool is_training);

/* The instance that is not training, for batches whose first components are like `specs`. */
TFO_MUST_USE TfoError *instance_for(TfoTrainer *trainer, TfoSpecs specs, Instance **instance);

/* The same for a dataset that has all the components. */
TFO_MUST_USE TfoError *instance_to_measure(TfoTrainer *trainer, const TfoData *data,
                                           Instance **instance);

/* The spec of training, but open at the first axis and wherever `given` differs from it. So inputs
 * of ever new sizes share a few instances. */
TFO_MUST_USE TfoError *spec_open(Arena *arena, TfoSpec trained, TfoSpec given, TfoSpec *spec);

/* Sets a flag for each of the instance's inputs that the values need. */
TFO_MUST_USE TfoError *instance_needs(const Instance *instance, TfoOutputs values, bool *is_needed);

/* The scores of an instance over some batches. */
typedef struct Tally {
  double *sums; /* the rows, the loss of each batch times its rows, and then the metrics' totals */
  TfoScore *scores;
  size_t score_count;
  TfoTensor **fetched; /* room for one batch's measures */
} Tally;

TFO_MUST_USE TfoError *tally_new(Arena *arena, const Instance *instance, Tally *tally);
void tally_clear(Tally *tally, const Instance *instance);

/* Works the scores out from the sums. */
void tally_score(Tally *tally, const Instance *instance);

/* Runs the instance on a batch, traced if there is a profile, and adds that. `loss` gets the
 * batch's own. */
TFO_MUST_USE TfoError *tally_run(Tally *tally, Instance *instance, TfoSession *session,
                                 TfoProfile *profile, TfoTensors batch, double *loss);

/* NULL if the name is not there. */
const TfoScore *score_find(TfoScores scores, const char *name);

/* An iterator, with room for one batch. It is in the root's memory. */
typedef struct Reader {
  struct Reader *next;
  const TfoData *data;
  TfoDataIterator *iterator;
  TfoOutput cardinality;
  int64_t length;     /* the batches in a pass, TFO_DATA_INFINITE or TFO_DATA_UNKNOWN */
  int64_t pass_count; /* begun so far */
  TfoTensor **values;
  TfoTensors batch; /* the same */
} Reader;

TFO_MUST_USE TfoError *reader_for(TfoTrainer *trainer, const TfoData *data, Reader **reader);

/* Sets the length. The first pass does so too. */
TFO_MUST_USE TfoError *reader_measure(TfoTrainer *trainer, Reader *reader);

/* Begins the next pass, or with `anew` the first. */
TFO_MUST_USE TfoError *reader_begin(TfoTrainer *trainer, Reader *reader, bool anew);

/* Begins a pass for an evaluation or a prediction. One reader serves each dataset, so that the
 * graph does not grow, and a cache lasts. */
TFO_MUST_USE TfoError *reader_begin_other(TfoTrainer *trainer, const TfoData *data,
                                          Reader **reader);

/* For a reader that has been measured. */
TFO_MUST_USE TfoError *reader_check_finite(const Reader *reader);

/* Reads a batch, which is to be dropped. */
TFO_MUST_USE TfoError *reader_next_batch(TfoTrainer *trainer, Reader *reader, bool *more);
void reader_drop_batch(Reader *reader);

typedef enum PassState {
  PASS_OPEN,
  PASS_ENDED, /* and its epoch is not yet counted */
  PASS_DUE,   /* the next step begins a pass */
} PassState;

/* How far training has come. Checkpoints hold all of it. */
typedef struct Counts {
  int64_t steps;
  int64_t epochs;
  int64_t epoch_steps;
  int64_t pass_steps;
  int64_t pass_length; /* of the last whole pass, or 0 */
  int64_t pass_state;
  int64_t best_epoch; /* from 1, if the early stopping has a best value */
} Counts;

struct TfoTrainer {
  TfoScope *scope;
  TfoBody model;
  void *user;
  TfoTrainerOptions options; /* with its own copies, and no defaults left open */
  TfoSessionOptions session_options;
  TfoSession *session;      /* NULL after a reconnection has failed */
  TfoSession *data_session; /* in this process; the same unless there is a cluster */
  bool owns_session;

  Instance *training;
  Instance *others;
  Reader *reader;
  Reader *validation;    /* of the latest fit */
  Reader *other_readers; /* of evaluations and predictions */
  TfoOutputs weights;    /* the trainable variables */
  TfoOutputs values;     /* of those */
  TfoOutputs has_nan;    /* a bool scalar for each */
  TfoOp *finalize;       /* puts the averages in their place; NULL if there are none */

  Counts counts;
  Tally tally;
  VECTOR(TfoScore) scores; /* the tally's, and then any of a validation */
  TfoEarlyStop early_stop;
  const char *monitored;   /* what `early_stop` has followed, such as "min val_loss"; or "" */
  const char *best_folder; /* where the best epoch is kept, or "" */
  MemoryCheckpoint *best;  /* of that score, for fits without a folder; or NULL */

  bool is_fitting;
  bool is_stopping;
  TfoProfile *profile;
  int64_t profile_steps; /* that are still to be traced */
  bool profile_is_warm;
  Arena arena;
};

/* Refuses a NULL trainer, and one whose scope has failed or that has no session. */
TFO_MUST_USE TfoError *trainer_check(const TfoTrainer *trainer);

/* Refuses trainable variables that hold a NaN. */
TFO_MUST_USE TfoError *trainer_check_weights(TfoTrainer *trainer);

/* Checks the names of scores or outputs, and the place for their results. */
TFO_MUST_USE TfoError *names_check(TfoStrings names, const void *results);

/* Begins a pass over the training data, if one is due. */
TFO_MUST_USE TfoError *trainer_open_pass(TfoTrainer *trainer);

/* Lists the tally's scores anew, and no others. */
void trainer_list_scores(TfoTrainer *trainer);

/* Adds a score of the validation to the list. The name, which has its prefix, is borrowed. */
TFO_MUST_USE TfoError *trainer_add_score(TfoTrainer *trainer, const char *name, double value);

/* Makes a pass that has begun, and tallies it in the arena. After each batch it calls `go_on`, if
 * that is not NULL, whose error ends the pass. */
typedef TfoError *(*BatchDone)(int64_t done, TfoScores scores, void *user);
TFO_MUST_USE TfoError *trainer_measure(TfoTrainer *trainer, Reader *reader, BatchDone go_on,
                                       void *user, Arena *arena, Tally *tally);

#endif
