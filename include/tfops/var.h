/* Variables: tensors that keep their value from run to run.
 *
 * A variable is known by its handle, a resource value that tfo_gradients and the builders of
 * resource ops take too, and that function bodies capture. It belongs to the root, whichever scope
 * made it, and is placed on that scope's device. In a graph each session has its own value for it.
 *
 * Its name is those of the enclosing sub-scopes, as they were given, and then its own:
 * "dense/kernel". That is its key in checkpoints, so it is never numbered, and a name that is taken
 * is an error, except under tfo_scope_with_reuse. Processes that put variables of one name on one
 * server share them. */
#ifndef TFOPS_VAR_H
#define TFOPS_VAR_H

#include <stdio.h>
#include <tfops/session.h>

TFO_BEGIN_

/* Initial values. All but the first two need a floating dtype. For a shape [..., in, out], fan-in
 * is the product of all sizes but `out`, and fan-out that of all but `in`. The normal forms of
 * Glorot, He and LeCun are cut at two deviations and keep the stated variance. */
typedef enum TfoInitializer {
  TFO_ZEROS,
  TFO_ONES,
  TFO_UNIFORM,          /* in [-1, 1) */
  TFO_NORMAL,           /* of deviation 1 */
  TFO_TRUNCATED_NORMAL, /* the same, drawn again if beyond 2 */
  TFO_GLOROT_UNIFORM,   /* of variance 2 / (fan-in + fan-out) */
  TFO_GLOROT_NORMAL,
  TFO_HE_UNIFORM, /* of variance 2 / fan-in */
  TFO_HE_NORMAL,
  TFO_LECUN_UNIFORM, /* of variance 1 / fan-in */
  TFO_LECUN_NORMAL,
  TFO_ORTHOGONAL /* as a matrix of `out` columns; the rank is at least 2 */
} TfoInitializer;

typedef struct TfoVarOptions {
  int field_count TFO_INIT_(4);
  bool trainable TFO_INIT_(true); /* whether optimizers take it unasked, if its dtype is floating */
  double scale TFO_INIT_(1);      /* multiplies the initializer's values */
  int64_t seed TFO_INIT_();       /* random values follow from this, the scope's, and the name */
} TFO_NAMED_ TfoVarOptions;

#define TFO_VAR_FIELDS_ (.field_count = 4, .trainable = true, .scale = 1, .seed = 0)
#define TFO_VAR_DEFAULTS TFO_DEFAULTS_(TFO_VAR_FIELDS_)

/* Makes a variable of a fully known shape, and returns its handle:
 *
 *   TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(784, 10), TFO_HE_NORMAL, .seed = 7); */
TFO_API TfoOutput tfo_var_new_with(TfoScope *scope, const char *name, TfoDType dtype,
                                   TfoShape shape, TfoInitializer initializer,
                                   const TfoVarOptions *options);
#define tfo_var_new(...) TFO_VAR_NEW_(__VA_ARGS__, )
#define TFO_VAR_NEW_(scope, name, dtype, shape, initializer, ...)               \
  TFO_CALL_(tfo_var_new_with(TFO_HERE_(scope), name, dtype, shape, initializer, \
                             TFO_OPTIONS_(TfoVarOptions, TFO_VAR_FIELDS_, __VA_ARGS__)))

/* Makes one that starts as `initial`, whose shape is fully known. It may depend on earlier
 * variables, but cannot be a value of a function body. `scale` and `seed` are refused. */
TFO_API TfoOutput tfo_var_from_with(TfoScope *scope, const char *name, TfoOutput initial,
                                    const TfoVarOptions *options);
#define tfo_var_from(...) TFO_VAR_FROM_(__VA_ARGS__, )
#define TFO_VAR_FROM_(scope, name, initial, ...)               \
  TFO_CALL_(tfo_var_from_with(TFO_HERE_(scope), name, initial, \
                              TFO_OPTIONS_(TfoVarOptions, TFO_VAR_FIELDS_, __VA_ARGS__)))

/* Gives each variable that has no value in the session its initial one, and leaves the rest alone.
 * Not to be called while another thread builds. Eager variables need no such call. */
TFO_API TFO_MUST_USE TfoError *tfo_var_initialize(TfoSession *session);

/* The value. In a graph, only control inputs order a read and a write of one run. */
TFO_API TfoOutput tfo_var_read(TfoScope *scope, TfoOutput variable);

/* The rows at `indices` (int32 or int64, of any shape), without reading the others. Optimizers then
 * update only those rows. */
TFO_API TfoOutput tfo_var_gather(TfoScope *scope, TfoOutput variable, TfoOutput indices);

/* Replace, or add to, the value. Another dtype or shape is an error. */
TFO_API TfoOp *tfo_var_assign(TfoScope *scope, TfoOutput variable, TfoOutput value);
TFO_API TfoOp *tfo_var_add(TfoScope *scope, TfoOutput variable, TfoOutput value);

/* An op that updates the moving averages of the batch norms that `values` depend on. An optimizer's
 * step does that unasked, so this is for a step of your own. In a function body or an eager scope
 * nothing is pending, since a batch norm updates them at once. */
TFO_API TfoOp *tfo_var_pending_updates(TfoScope *scope, TfoOutputs values);

/* The root's variables so far, in the order they were made: all, with the state of optimizers, or
 * the trainable ones. */
TFO_API TfoOutputs tfo_var_all(TfoScope *scope);
TFO_API TfoOutputs tfo_var_trainable(TfoScope *scope);

/* The variable with a full name. A name that is not there is an error on the scope. */
TFO_API TfoOutput tfo_var_find(TfoScope *scope, const char *name);

/* The full name, and the dtype and shape of the value, which last as long as the root. For what is
 * no variable: NULL, and TFO_NO_DTYPE with an unknown shape. */
TFO_API const char *tfo_var_name(TfoOutput variable);
TFO_API TfoSpec tfo_var_spec(TfoOutput variable);

/* Writes a table of the root's variables and embedding tables, with their shapes and sizes, and
 * then the totals. The text is for people, and its form may change. */
TFO_API TFO_MUST_USE TfoError *tfo_var_print_table(TfoScope *scope, FILE *file);

TFO_END_

#endif
