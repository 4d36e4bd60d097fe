/* The one copier. It builds ops again in a scope, on other values.
 *
 * - Bind some values to others, and then ask for values or ops. The copier builds each op that
 *   those need once, after its inputs, and stops at the bound values.
 * - A copy has the original's type, attrs, device and static shapes, and a name from the scope. Its
 *   guard does not run again. The originals do not change.
 * - A copy waits for the copies of the original's control inputs, as far as `awaits` allows.
 * - A copy calls the same functions as the original. The copier enters bodies in two ways:
 *   function_expand puts them in the place of calls, and function_rewrite copies them.
 * - The C stack does not grow with the length of a chain of ops, nor with the nesting of functions.
 *   Nesting past TFO_MAX_FUNCTION_DEPTH is refused, and so is a recursive function.
 * - Ops in a cycle cannot be copied. Errors go to the scope, and after one nothing is built. */
#ifndef REWRITE_COPY_H
#define REWRITE_COPY_H

#include "graph/walk.h"

typedef struct Copier Copier;

/* Set the hooks after copier_begin. A copier must not move until copier_end. */
struct Copier {
  TfoScope *scope;

  /* Whether a control input is copied and waited for. By default all are. */
  bool (*awaits)(const Copier *copier, const TfoOp *control);

  /* Gives the op that stands for `op`, which may be `op` itself, or NULL after an error. By default
   * it calls op_clone. */
  TfoOp *(*clone)(const Copier *copier, TfoOp *op, TfoOutputs inputs, TfoOps controls);
  void *user;

  Walk walk; /* the originals that are planned, in the order of copying */

  /* The copier's own. */
  Map copies;
  size_t done; /* how many of the walk's ops are copied */
};

void copier_begin(Copier *copier, TfoScope *scope);
void copier_end(Copier *copier);

/* For `awaits`. */
bool copier_awaits_nothing(const Copier *copier, const TfoOp *control);

/* For `clone`: whether an op is a variable, a table or a constant, which a copy may use as it is;
 * and op_clone, with an error for an op that enters a loop of TensorFlow 1. */
bool op_is_shared(const TfoOp *op);
TfoOp *op_clone_outside_loops(TfoScope *scope, const TfoOp *op, TfoOutputs inputs, TfoOps controls);

/* Does nothing if either value is a failed one. */
void copier_bind(Copier *copier, TfoOutput from, TfoOutput to);

/* What a value is bound or was copied to so far, or a failed value. */
TfoOutput copier_find(const Copier *copier, TfoOutput value);

/* Adds what a value needs to the walk, and builds nothing yet. */
void copier_plan(Copier *copier, TfoOutput value);

/* These build what is planned too. A failed value or NULL gives the same. */
TfoOutput copier_value(Copier *copier, TfoOutput value);
TfoOp *copier_op(Copier *copier, TfoOp *op);

/* Copies the side effects and the results of a function that has records. */
void copier_body(Copier *copier, const TfoFunction *records, TfoOutput *results);

/* Builds the body of a function, side effects included, in the body of another. So it does for the
 * calls in that body, at any depth, unless they are compiled or have a gradient of their own.
 * `results` has room for all. */
bool function_expand(TfoScope *scope, TfoFunction *function, TfoOutputs args, TfoOutput *results);

/* A change to some ops, wherever they are in a function and in those that it calls. */
typedef struct FunctionRewrite {
  const char *name; /* of the copies */
  bool (*selects)(const TfoOp *op);

  /* Builds what stands for a selected op. `attrs` are its own, with rewritten functions. */
  TfoOp *(*replace)(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                    TfoOps controls);
} FunctionRewrite;

/* The function itself, if it reaches no selected op. Otherwise a copy, which declares all of its
 * parameters and captures nothing. Each function on the way is copied once. NULL after an error. */
TfoFunction *function_rewrite(TfoScope *scope, TfoFunction *function,
                              const FunctionRewrite *rewrite);

/* Whether a call is to be compiled by XLA, so that it must stay as it is. */
bool op_is_compiled(const TfoOp *op);

#endif
