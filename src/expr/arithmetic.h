/* The arithmetic that gradient rules are spelt in.
 *
 * The gradient of a complex z is dL/dRe(z) + i dL/dIm(z), so a holomorphic op multiplies dy by the
 * conjugate of its derivative. */
#ifndef EXPR_ARITHMETIC_H
#define EXPR_ARITHMETIC_H

#include "grad/rule.h"
#include "tensor/shape.h"

TfoOutput plus(TfoScope *s, TfoOutput a, TfoOutput b);
TfoOutput minus(TfoScope *s, TfoOutput a, TfoOutput b);
TfoOutput times(TfoScope *s, TfoOutput a, TfoOutput b);
TfoOutput over(TfoScope *s, TfoOutput a, TfoOutput b);

/* A scalar with the dtype of `like`. */
TfoOutput number(TfoScope *s, TfoOutput like, double value);
TfoOutput scaled(TfoScope *s, double factor, TfoOutput x);
TfoOutput shifted(TfoScope *s, double offset, TfoOutput x);
TfoOutput one_minus(TfoScope *s, TfoOutput x);
TfoOutput is_zero(TfoScope *s, TfoOutput x);

/* x where the condition holds and zero elsewhere, or the reverse. Both broadcast. */
TfoOutput only_where(TfoScope *s, TfoOutput condition, TfoOutput x);
TfoOutput except_where(TfoScope *s, TfoOutput condition, TfoOutput x);

/* Each builds nothing if x is as asked already. */
TfoOutput as_dtype(TfoScope *s, TfoOutput x, TfoDType dtype);
TfoOutput as_dtype_of(TfoScope *s, TfoOutput x, TfoOutput like);
TfoOutput conjugate(TfoScope *s, TfoOutput x);

/* Re(x) and i Im(x), in the dtype of x. */
TfoOutput real_part(TfoScope *s, TfoOutput x);
TfoOutput imaginary_part(TfoScope *s, TfoOutput x);

/* float for complex64, double for complex128, and any other dtype itself. */
TfoDType real_dtype_of(TfoOutput x);

static inline bool is_complex(TfoOutput x) { return dtype_is_complex(tfo_output_dtype(x)); }

/* Sums over one axis, which is kept, or over all of them. */
TfoOutput sum_along(TfoScope *s, TfoOutput x, int axis);
TfoOutput sum_of_all(TfoScope *s, TfoOutput x);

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

/* The rule of an op that returns its first input. */
void pass_through(TfoScope *s, const Backward *b);

#endif
