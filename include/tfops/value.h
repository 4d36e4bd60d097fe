/* Small things that every model needs: sizes, totals, and plain numbers in and out of values. */
#ifndef TFOPS_VALUE_H
#define TFOPS_VALUE_H

#include <tfops/types.h>

TFO_BEGIN_

/* The size of an axis as it is known while building; a negative axis counts from the end. It is -1
 * if only a run can tell, if there is no such axis, and for a failed value. */
TFO_API int64_t tfo_output_dim(TfoOutput x, int axis);

/* The same size as an int32 scalar, which is a constant if the size is known. */
TFO_API TfoOutput tfo_dim(TfoScope *scope, TfoOutput x, int axis);

/* The sum and the mean of all elements, as scalars. The sum of bools is their int64 count, and the
 * mean of bools or integers is a float. */
TFO_API TfoOutput tfo_sum_all(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_mean_all(TfoScope *scope, TfoOutput x);

/* tfo_scalar in the dtype of x, for any op: tfo_maximum(s, x, tfo_scalar_like(s, x, 0)). */
TFO_API TfoOutput tfo_scalar_like(TfoScope *scope, TfoOutput x, double number);

/* x + number, x - number and so on, in the dtype of x. A division of integers rounds down. */
TFO_API TfoOutput tfo_add_scalar(TfoScope *scope, TfoOutput x, double number);
TFO_API TfoOutput tfo_sub_scalar(TfoScope *scope, TfoOutput x, double number);
TFO_API TfoOutput tfo_mul_scalar(TfoScope *scope, TfoOutput x, double number);
TFO_API TfoOutput tfo_div_scalar(TfoScope *scope, TfoOutput x, double number);
TFO_API TfoOutput tfo_pow_scalar(TfoScope *scope, TfoOutput x, double number);

/* An element of a bool, integer or floating tensor. NaN for another dtype, a bad index or NULL. */
TFO_API double tfo_tensor_number(const TfoTensor *tensor, size_t index);

/* The one element of a value that tfo_output_value can read, such as an eager loss. Any other value
 * gives NaN, and an error on its scope. */
TFO_API double tfo_output_number(TfoOutput x);

TFO_END_

#endif
