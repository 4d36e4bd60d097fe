/* Optimizers. They follow the Keras optimizers of the same names, and have their defaults.
 *
 * An optimizer belongs to the root. Its state is variables named "optimizer_state/<its name>/...",
 * made as they are first needed, so call tfo_var_initialize after building the training step. */
#ifndef TFOPS_OPTIMIZER_H
#define TFOPS_OPTIMIZER_H

#include <tfops/types.h>

TFO_BEGIN_

typedef struct TfoOptimizer TfoOptimizer;

/* With the options that each takes, and their defaults. */
typedef enum TfoOptimizerKind {
  TFO_SGD,
  TFO_MOMENTUM, /* momentum 0.9, nesterov */
  TFO_ADAGRAD,  /* initial_accumulator 0.1, epsilon 1e-7 */
  TFO_ADADELTA, /* rho 0.95, epsilon 1e-7 */
  TFO_RMSPROP,  /* rho 0.9, momentum 0, epsilon 1e-7, centered */
  TFO_ADAM,     /* beta1 0.9, beta2 0.999, epsilon 1e-7 */
  TFO_ADAMW,    /* as Adam, and weight_decay 0.004 */
  TFO_FTRL,     /* initial_accumulator 0.1, learning_rate_power -0.5, l1 0, l2 0, l2_shrinkage 0 */
  TFO_NADAM,    /* as Adam */
  TFO_ADAMAX,   /* as Adam */
  TFO_LION,     /* beta1 0.9, beta2 0.99 */
  TFO_LAMB      /* as Adam */
} TfoOptimizerKind;

/* What a number holds until it is set. */
#define TFO_UNSET_ (-1e300)

/* An option that the kind does not take is an error. At most one clip may be set. */
typedef struct TfoOptimizerOptions {
  int field_count TFO_INIT_(22);
  double momentum TFO_INIT_(TFO_UNSET_);
  double beta1 TFO_INIT_(TFO_UNSET_);
  double beta2 TFO_INIT_(TFO_UNSET_);
  double rho TFO_INIT_(TFO_UNSET_);
  double epsilon TFO_INIT_(TFO_UNSET_);
  double initial_accumulator TFO_INIT_(TFO_UNSET_);
  double learning_rate_power TFO_INIT_(TFO_UNSET_);
  double l1 TFO_INIT_(TFO_UNSET_);
  double l2 TFO_INIT_(TFO_UNSET_);
  double l2_shrinkage TFO_INIT_(TFO_UNSET_);
  double weight_decay TFO_INIT_(TFO_UNSET_);     /* any kind: first w -= rate * weight_decay * w */
  double clip_value TFO_INIT_(TFO_UNSET_);       /* limits each element of a gradient */
  double clip_norm TFO_INIT_(TFO_UNSET_);        /* limits the L2 norm of each gradient */
  double clip_global_norm TFO_INIT_(TFO_UNSET_); /* limits that of all gradients together */
  bool nesterov TFO_INIT_();
  bool centered TFO_INIT_();
  const char *name TFO_INIT_(); /* unique in the root; by default "sgd", "adamw" and so on */

  /* Names, as for tfo_optimizer_group, of variables that never decay. */
  TfoStrings exclude_from_weight_decay TFO_INIT_();

  /* With n, only every n-th step changes the weights, by the mean of the last n gradients. */
  int gradient_accumulation_steps TFO_INIT_(1);

  /* Keeps a moving average of each variable that is trained; see tfo_optimizer_swap_averages. */
  bool use_ema TFO_INIT_();
  double ema_momentum TFO_INIT_(TFO_UNSET_); /* the share that each step keeps: 0.99 */
} TFO_NAMED_ TfoOptimizerOptions;

#define TFO_OPTIMIZER_FIELDS_                                                                 \
  (.field_count = 22, .momentum = TFO_UNSET_, .beta1 = TFO_UNSET_, .beta2 = TFO_UNSET_,       \
   .rho = TFO_UNSET_, .epsilon = TFO_UNSET_, .initial_accumulator = TFO_UNSET_,               \
   .learning_rate_power = TFO_UNSET_, .l1 = TFO_UNSET_, .l2 = TFO_UNSET_,                     \
   .l2_shrinkage = TFO_UNSET_, .weight_decay = TFO_UNSET_, .clip_value = TFO_UNSET_,          \
   .clip_norm = TFO_UNSET_, .clip_global_norm = TFO_UNSET_, .gradient_accumulation_steps = 1, \
   .ema_momentum = TFO_UNSET_)
#define TFO_OPTIMIZER_DEFAULTS TFO_DEFAULTS_(TFO_OPTIMIZER_FIELDS_)

/* NULL after an error: tfo_optimizer_new(s, TFO_ADAM, .clip_global_norm = 5). */
TFO_API TfoOptimizer *tfo_optimizer_new_with(TfoScope *scope, TfoOptimizerKind kind,
                                             const TfoOptimizerOptions *options);
#define tfo_optimizer_new(...) TFO_OPTIMIZER_NEW_(__VA_ARGS__, )
#define TFO_OPTIMIZER_NEW_(scope, kind, ...) \
  TFO_CALL_(tfo_optimizer_new_with(          \
      TFO_HERE_(scope), kind,                \
      TFO_OPTIONS_(TfoOptimizerOptions, TFO_OPTIMIZER_FIELDS_, __VA_ARGS__)))

typedef struct TfoOptimizerGroupOptions {
  int field_count TFO_INIT_(4);

  /* In place of the step's rate: a floating scalar, or a variable that each step reads. */
  TfoOutput learning_rate TFO_INIT_();
  double learning_rate_scale TFO_INIT_(1);   /* multiplies the rate; 0 leaves the group untrained */
  double weight_decay TFO_INIT_(TFO_UNSET_); /* in place of the optimizer's */
} TFO_NAMED_ TfoOptimizerGroupOptions;

#define TFO_OPTIMIZER_GROUP_FIELDS_ \
  (.field_count = 4, .learning_rate_scale = 1, .weight_decay = TFO_UNSET_)
#define TFO_OPTIMIZER_GROUP_DEFAULTS TFO_DEFAULTS_(TFO_OPTIMIZER_GROUP_FIELDS_)

/* Gives some variables, or embedding tables, settings of their own. In a graph, call it before the
 * step is built. A variable follows the last group that names it.
 *
 * A name matches whole parts of a variable's name, and may hold the wildcards of a shell. So
 * "encoder", "bias" and "block?/bias" all match "encoder/block1/bias". A name that matches nothing
 * is an error when the step is built.
 *
 *   tfo_optimizer_group(s, adam, TFO_STRINGS("encoder"), .learning_rate_scale = .1); */
TFO_API void tfo_optimizer_group_with(TfoScope *scope, TfoOptimizer *optimizer, TfoStrings names,
                                      const TfoOptimizerGroupOptions *options);
#define tfo_optimizer_group(...) TFO_OPTIMIZER_GROUP_(__VA_ARGS__, )
#define TFO_OPTIMIZER_GROUP_(scope, optimizer, names, ...) \
  TFO_CALL_(tfo_optimizer_group_with(                      \
      TFO_HERE_(scope), optimizer, names,                  \
      TFO_OPTIONS_(TfoOptimizerGroupOptions, TFO_OPTIMIZER_GROUP_FIELDS_, __VA_ARGS__)))

typedef struct TfoMinimizeOptions {
  int field_count TFO_INIT_(2);
  /* What to train; the loss must depend on each. By default, the trainable variables and the
   * embedding tables that it depends on. A result of tfo_embedding_lookup or tfo_embedding_read
   * stands for its table. */
  TfoOutputs variables TFO_INIT_();
} TFO_NAMED_ TfoMinimizeOptions;

#define TFO_MINIMIZE_FIELDS_ (.field_count = 2, .variables = {0})
#define TFO_MINIMIZE_DEFAULTS TFO_DEFAULTS_(TFO_MINIMIZE_FIELDS_)

/* The op for one step down the gradient of the sum of `loss`; an eager scope takes the step now.
 * `learning_rate` is a floating scalar. The loss, the rate and all gradients are computed before
 * any variable changes. Of a variable that is only gathered from, just the gathered rows and their
 * state change, at a cost that does not depend on the number of rows. */
TFO_API TfoOp *tfo_optimizer_minimize_with(TfoScope *scope, TfoOptimizer *optimizer, TfoOutput loss,
                                           TfoOutput learning_rate,
                                           const TfoMinimizeOptions *options);
#define tfo_optimizer_minimize(...) TFO_MINIMIZE_(__VA_ARGS__, )
#define TFO_MINIMIZE_(scope, optimizer, loss, learning_rate, ...) \
  TFO_CALL_(tfo_optimizer_minimize_with(                          \
      TFO_HERE_(scope), optimizer, loss, learning_rate,           \
      TFO_OPTIONS_(TfoMinimizeOptions, TFO_MINIMIZE_FIELDS_, __VA_ARGS__)))

/* The same step from dense gradients of the caller's own, one for each variable. An embedding
 * table trains through the results of its lookups, so list those too, with their gradients. */
TFO_API TfoOp *tfo_optimizer_apply(TfoScope *scope, TfoOptimizer *optimizer, TfoOutputs variables,
                                   TfoOutputs gradients, TfoOutput learning_rate);

/* The int64 scalar variable that counts the steps taken, also those that only accumulate; a failed
 * value for NULL. */
TFO_API TfoOutput tfo_optimizer_steps(const TfoOptimizer *optimizer);

/* Whether use_ema is set. False for NULL. */
TFO_API bool tfo_optimizer_has_averages(const TfoOptimizer *optimizer);

/* The op that exchanges the weights with their moving averages, so that a second run undoes it. In
 * a graph, build it after the step. It does nothing without use_ema, or before the first update. */
TFO_API TfoOp *tfo_optimizer_swap_averages(TfoScope *scope, const TfoOptimizer *optimizer);

/* Likewise the op that overwrites the weights with their averages, for the end of training. */
TFO_API TfoOp *tfo_optimizer_finalize(TfoScope *scope, const TfoOptimizer *optimizer);

TFO_END_

#endif
