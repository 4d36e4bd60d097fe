/* Gradients of the functions that calls, branches and loops run.
 *
 * A scratch body holds a copy of the function, the forward ops, and after them its
 * gradient, the backward ops. It is never run. The backward ops are copied to where the gradient is
 * wanted, and the forward values that they read come by one of two ways:
 *
 * - The tape. The forward ops are copied to a function that also returns those values, and the op
 *   grows to run that one. Nothing runs twice.
 * - If the op cannot change, the values are computed again, unless they could come out otherwise.
 */
#ifndef GRAD_CONTROL_SCRATCH_BODY_H
#define GRAD_CONTROL_SCRATCH_BODY_H

#include "flow/flow.h"
#include "grad/reverse_pass.h"
#include "rewrite/add_outputs.h"
#include "rewrite/copy.h"

typedef struct ScratchBody {
  TfoScope *scope; /* of the scratch body */
  TfoScope *home;  /* where the gradient is wanted */
  TfoOp *op;
  TfoOutputs inputs; /* the op's, one for each parameter */
  size_t result_count;
  TfoOutput *parameters;
  TfoOutput *results;
  TfoOp *last_write; /* of the forward ops */
  uint64_t first_backward_id;

  bool *varies;        /* for each parameter, whether a loop changes it */
  TfoOutput *seeds;    /* for each result, a stand-in for its gradient, or a failed value */
  Gradient *gradients; /* for each parameter */

  OutputVector needs; /* the forward values that backward ops read */
  OutputVector taped; /* one of each set of those that are equal, but for parameters that stay */
  int tape_end;       /* the output that the next value will have */
  Map parameter_positions;
  Map tape_positions;
  Map representatives;
} ScratchBody;

/* Builds the forward ops of a function that is given the op's inputs from `first_input` on. For a
 * loop, `shapes` are those that hold in every pass; otherwise NULL. End it also after a failure. */
bool scratch_begin(ScratchBody *scratch, TfoScope *scope, TfoOp *op, TfoFunction *function,
                   size_t first_input, const TfoShape *shapes);
void scratch_end(ScratchBody *scratch);

/* Gives a result a seed, which has the dtype of `gradient`. */
void scratch_seed(ScratchBody *scratch, size_t result, TfoOutput gradient);

/* Builds the backward ops, from the seeds to the parameters that are wanted. */
bool scratch_differentiate(ScratchBody *scratch, const Backward *b, const bool *wanted);

/* Notes that the op has an output for a forward value already. */
void scratch_offer(ScratchBody *scratch, TfoOutput value, int position);

/* Fills `needs` and `taped`, and gives each value that was not offered the output at `tape_end`. */
bool scratch_choose_tape(ScratchBody *scratch);

/* The op's output for a taped value. */
int scratch_tape_position(const ScratchBody *scratch, TfoOutput value);

/* Opens a function with a copy of the forward ops, whose results go to `results`. The caller adds
 * the tape through `copier`, and ends both. A `repeat` has no side effects. */
TfoFunction *scratch_copy_forward(ScratchBody *scratch, Copier *copier, bool repeat,
                                  OutputVector *results);

/* Copies the backward ops to `scope`, and gives the parameters' gradients there. `seeds` has a
 * value for each result, and `tape` one for each of scratch->taped. With no tape, forward values
 * are taken from the op's outputs, or computed again. */
bool scratch_copy_backward(ScratchBody *scratch, TfoScope *scope, const TfoOutput *seeds,
                           const TfoOutput *tape, Gradient *gradients);

/* Refuses the forward ops in a walk, and `function` if it is not NULL, where running them again
 * could give other values or have effects. */
bool scratch_check_repeat(const ScratchBody *scratch, const Walk *walk, TfoFunction *function);

/* Whether a function is neither random nor has side effects. */
bool function_repeats(TfoScope *scope, TfoFunction *function);

/* Makes gradients wait for ops. */
void gradients_await(TfoScope *scope, Gradient *gradients, size_t count, TfoOps ops);

/* Lists hold no resource handles, and a branch cannot make one up, so they are wrapped. */
TfoOutput tape_wrap(TfoScope *scope, TfoOutput value);

/* What was wrapped, with what is known of `like`. `value` must not be in use elsewhere. */
TfoOutput tape_unwrap(TfoScope *scope, TfoOutput value, TfoOutput like);

#endif
