/* The reverse pass, as the rules in structure_tables see it. Those rules get no `dy`: they ask for
 * the gradients that they use, so that rows stay rows and no zeros are built in vain. */
#ifndef GRAD_REVERSE_PASS_H
#define GRAD_REVERSE_PASS_H

#include "expr/value_or_variable.h"
#include "grad/gradient.h"
#include "grad/rule.h"

#define NO_GRADIENT ((Gradient){FAILED_OUTPUT, FAILED_OUTPUT})

static inline Gradient dense_gradient(TfoOutput values) {
  return (Gradient){values, FAILED_OUTPUT};
}

/* What reached an output. */
Gradient backward_gradient(const Backward *b, size_t output);

/* The same, dense, and zeros if nothing did. */
TfoOutput backward_dy(const Backward *b, size_t output);

/* Adds to the gradient of an input, if it is wanted. */
void backward_add(const Backward *b, size_t input, Gradient gradient);

/* The values that the pass started from. */
TfoOutputs backward_ys(const Backward *b);

/* A number that a pass shares with those that its rules start, and with no other in a graph. Eager
 * passes all have the same, since the engine keeps a kernel for each attr that it has seen. */
uint64_t backward_serial(const Backward *b);

/* Notes a TensorArray of gradients, which the pass frees once it is done if it may run again. */
void backward_note_array(const Backward *b, TfoOutput handle);

/* Notes the arrays of gradients that the op's functions may have made for its inputs. */
void tensor_arrays_note_inputs(TfoScope *scope, const Backward *b);

/* gradients_sparse without its checks. A y whose seed is a failed value is left out. `outer` is the
 * rule that starts the pass, or NULL. */
bool pass_run(TfoScope *scope, const Backward *outer, TfoOutputs ys, const TfoOutput *seeds,
              TfoOutputs xs, Gradient *gradients);

/* Sets the flag of each y and each x that a gradient could pass between, and clears none. Failed
 * values are left out. Either array may be NULL. */
bool pass_connect(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, bool *y_flags, bool *x_flags);

bool dtype_carries_gradient(TfoDType dtype);

/* The rule that holds for an op in a scope. */
typedef struct Rule {
  TfoGradientRule build; /* NULL if the op passes no gradient */
  void *user;
  bool is_structure;
  unsigned care; /* see edge_care.h */
  bool is_users; /* from tfo_gradients_set_rule */
} Rule;

/* NULL if there is none. */
const Rule *rule_for_op(TfoScope *scope, const TfoOp *op);

/* The rule for an op whose graph gives it a gradient of its own, or NULL. */
const Rule *custom_rule_for(TfoScope *scope, const TfoOp *op);

/* A gradient of `value` that has no rows, with int64 indices. */
Gradient gradient_no_rows(TfoScope *scope, TfoOutput value, TfoDType dtype);

/* The same gradient, with any indices as int64. */
Gradient gradient_widen(TfoScope *scope, Gradient gradient);

/* The sum of one or more gradients of `x`. */
Gradient gradient_sum(TfoScope *scope, const Gradient *parts, size_t count, TfoOutput x);

extern const RuleRow variable_rules[], call_rules[], loop_rules[], list_rules[],
    tensor_array_rules[];

/* The rule for a node whose type is the name of a function. */
extern const Rule direct_call_rule;

#endif
