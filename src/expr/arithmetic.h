/* The arithmetic on values that gradient rules and layers are spelt in. */
#ifndef EXPR_ARITHMETIC_H
#define EXPR_ARITHMETIC_H

#include <tfops/constant.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "graph/scope.h"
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

/* half and bfloat16 stop growing after a few hundred terms, so each sum here is taken in float and
 * rounded once. `widened` gives those two as float, and any other value as it is. */
static inline bool is_narrow(TfoOutput x) {
  return tfo_output_dtype(x) == TFO_HALF || tfo_output_dtype(x) == TFO_BFLOAT16;
}
TfoOutput widened(TfoScope *s, TfoOutput x);
TfoOutput sum_over(TfoScope *s, TfoOutput x, TfoOutput axes, bool keep_dims);
TfoOutput sum_by_segment(TfoScope *s, TfoOutput rows, TfoOutput ids, TfoOutput count);

/* Sums over one axis, which is kept, or over all of them. */
TfoOutput sum_along(TfoScope *s, TfoOutput x, int axis);
TfoOutput sum_of_all(TfoScope *s, TfoOutput x);

#endif
