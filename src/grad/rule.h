/* What gradient rules are written against. A rule is its formula, in the public builders:
 *
 *   static void tanh_grad(TfoScope *s, const Backward *b) {
 *     b->dx[0] = tfo_tanh_grad(s, b->y[0], b->dy[0]);
 *   }
 *
 * A rule runs only if some input is wanted and some output has a gradient. Floating, complex,
 * variant and resource values carry gradients; no other input is ever wanted. A dx that is not
 * wanted is ignored, so test `wanted` only to save work. The pass checks each dx against the dtype
 * and static shape of its input, and puts the op's name before any error that the rule records.
 * The op may be eager, so read attrs with tfo_op_attr and known values with output_constant. */
#ifndef GRAD_RULE_H
#define GRAD_RULE_H

#include <tfops/constant.h>
#include <tfops/gradients.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "graph/scope.h"

typedef TfoBackward Backward;

typedef struct RuleRow {
  const char *type;
  TfoGradientRule rule; /* NULL for an op that passes no gradient */
} RuleRow;

/* A table ends with a NULL type, and an op type has one row in all. This lists the tables of the
 * ordinary ops, and ends with NULL. */
extern const RuleRow *const rule_tables[];

/* Likewise for the rules that work with the pass itself: Identity, IdentityN, variable reads and
 * gathers, calls, control flow, and TensorArray, TensorList and Optional ops. */
extern const RuleRow *const structure_tables[];

/* The built-in row for an op type, or NULL. */
const RuleRow *rule_find(const char *type);

/* Whether a gradient reached an output, so that its dy is more than zeros. */
bool backward_reached(const Backward *b, size_t output);

/* Gives an input a gradient in rows, in place of dx[input]: row indices[i] of the input gets
 * values[i], and repeats add up. `indices` is an int32 or int64 vector. The pass makes it dense
 * only where it must, so an optimizer can update a large table by rows. */
void backward_rows(const Backward *b, size_t input, TfoOutput values, TfoOutput indices);

#endif
