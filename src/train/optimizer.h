/* The inside of an optimizer.
 *
 * minimize.c finds what a step trains, and the gradients. optimizer_step.c builds the step from
 * those, with accumulate.c before the updates and weight_average.c after them. */
#ifndef TRAIN_OPTIMIZER_H
#define TRAIN_OPTIMIZER_H

#include "expr/arithmetic.h"
#include "train/private.h"
#include "train/tables.h"

enum { KIND_COUNT = TFO_LAMB + 1 };

#define KIND_BIT(kind) (1U << (kind))
#define KIND(name) KIND_BIT(TFO_##name)
#define KINDS_LIKE_ADAM (KIND(ADAM) | KIND(ADAMW) | KIND(NADAM) | KIND(ADAMAX) | KIND(LAMB))
#define KINDS_WITH_BETAS (KINDS_LIKE_ADAM | KIND(LION))

typedef struct Group {
  struct Group *earlier;
  TfoStrings names;
  TfoOptimizerGroupOptions options;
  bool is_checked; /* each of its names has matched something */
} Group;

struct TfoOptimizer {
  TfoScope *root;
  TfoOptimizerKind kind;
  TfoOptimizerOptions options; /* with the kind's defaults, and zero for what is left unset */
  const Variable *steps;
  Group *groups; /* the latest first */
  bool has_step;
  uint64_t accumulated; /* a hash of what its first step accumulates */
};

/* A variable that a step trains, or one use of a table. */
typedef struct Target {
  const Variable *variable; /* or NULL */
  TableUse use;
  Gradient gradient;
  TfoOutput rate;
  double weight_decay;
} Target;

typedef struct Targets {
  Target *data;
  size_t count;
} Targets;

static inline const char *target_key(const Target *target) {
  return target->variable ? target->variable->key : target->use.table->key;
}

/* optimizer.c */

bool optimizer_check(TfoScope *scope, const TfoOptimizer *optimizer, const char *call);

/* A learning rate as a floating scalar. */
TfoOutput rate_checked(TfoScope *scope, TfoOutput rate, const char *call);

/* The key of the optimizer's state for a variable or table. These are stored in checkpoints. */
const char *slot_key(TfoScope *scope, const TfoOptimizer *optimizer, const char *slot,
                     const char *key);

/* The handle of that state, which is made beside the target when it is first needed. */
TfoOutput slot_of(TfoScope *scope, const TfoOptimizer *optimizer, const Target *target,
                  const char *slot, TfoSpec spec, double initial);

/* optimizer_groups.c */

/* A copy of some names, in the root's memory. */
TfoStrings names_kept(TfoScope *scope, TfoStrings names, const char *what);

/* Gives each target its rate and weight decay, and takes out those that are not to move. */
void groups_apply(TfoScope *scope, TfoOptimizer *optimizer, TfoOutput rate, Targets *targets);

/* optimizer_step.c */

/* The whole step, for targets that all have a gradient. `loss` may be a failed value. */
TfoOp *step_build(TfoScope *scope, TfoOptimizer *optimizer, Targets targets, TfoOutput loss,
                  TfoOutput rate);

/* Clips the gradients and applies them. It writes in `after`, whose ops must wait until no more is
 * to be computed from the old values. Returns an op that waits for all. */
TfoOp *updates_build(TfoScope *scope, TfoScope *after, const TfoOptimizer *optimizer,
                     Targets targets);

/* accumulate.c */

/* Adds the gradients to their sums, and in every n-th step applies the means. */
TfoOp *accumulation_build(TfoScope *after, TfoOptimizer *optimizer, Targets targets);

/* weight_average.c */

/* Moves the averages of the targets that are variables. */
TfoOp *averages_build(TfoScope *after, const TfoOptimizer *optimizer, Targets targets);

/* clip_gradients.c */

Gradient with_distinct_rows(TfoScope *scope, Gradient gradient);

/* Sums the rows that repeat, then clips. It leaves the gradients of tables alone. */
void gradients_prepare(TfoScope *scope, const TfoOptimizerOptions *options, Targets targets);

/* tables.c */

/* NULL if the root has none. */
const Tables *tables_of(const TfoScope *scope);

/* Notes what a loss depends on, whose gradient is taken for some variable. */
void tables_note_loss(TfoScope *scope, TfoOutputs losses);

/* Notes that a target is trained, or left alone on purpose. With `every_use` that holds for all
 * uses of its table. */
void tables_note_target(TfoScope *scope, const Target *target, bool every_use);

/* Notes a step whose targets are noted. It fails if that is known to leave a table untrained. */
void tables_note_step(TfoScope *scope, const TfoOptimizer *optimizer);

/* The floating results of the calls in the scope whose functions hold one of these uses. */
TfoOutputs tables_hidden_in_calls(TfoScope *scope, Targets hidden);

#endif
