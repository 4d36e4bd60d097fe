/* What the rules of every family are written with.
 *
 * The gradient of a complex z is dL/dRe(z) + i dL/dIm(z), so a holomorphic op multiplies dy by the
 * conjugate of its derivative. */
#ifndef GRAD_RULES_COMMON_H
#define GRAD_RULES_COMMON_H

#include "expr/shapes.h"
#include "grad/rule.h"

/* Builds an op that has no list inputs, with each attr, other than a dtype, that it shares with the
 * forward op. `sibling` gives its first output. */
TfoOp *sibling_op(TfoScope *s, const Backward *b, const char *type, TfoOutputs inputs);
#define sibling(s, b, type, ...) \
  tfo_at(tfo_op_outputs(sibling_op(s, b, type, TFO_OUTPUTS(__VA_ARGS__))), 0)

static inline bool flag_of(const Backward *b, const char *attr) {
  return tfo_op_attr(b->op, attr).b;
}
bool attr_is(const Backward *b, const char *attr, const char *text);

/* Each is an error if a gradient is asked of that input, or reaches that output: zeros would be
 * wrong. */
void refuse_input(TfoScope *s, const Backward *b, size_t input, const char *name);
void refuse_output(TfoScope *s, const Backward *b, size_t output, const char *name);

/* The gradient, or zeros if `witness` is empty, for a kernel that then leaves its result unwritten.
 */
TfoOutput zeros_if_empty(TfoScope *s, TfoOutput witness, TfoOutput gradient);

/* The gradient, or an error when it runs if any element of `faults` is true. */
TfoOutput refused_where(TfoScope *s, TfoOutput faults, const char *why, TfoOutput gradient);

/* The rule of an op that returns its first input. */
void pass_through(TfoScope *s, const Backward *b);

#endif
