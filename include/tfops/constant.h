/* Constants. Each call copies its values. A graph's constant holds less than 2 GiB. */
#ifndef TFOPS_CONSTANT_H
#define TFOPS_CONSTANT_H

#include <tfops/tensor.h>

TFO_BEGIN_

/* `values` is as for tfo_tensor_new. To make a constant of a TfoTensor, or to name one, use the
 * op's own builder, tfo_const. */
TFO_API TfoOutput tfo_constant(TfoScope *scope, TfoDType dtype, TfoShape shape, const void *values);

/* Scalars. */
TFO_API TfoOutput tfo_f32(TfoScope *scope, float value);
TFO_API TfoOutput tfo_f64(TfoScope *scope, double value);
TFO_API TfoOutput tfo_i32(TfoScope *scope, int32_t value);
TFO_API TfoOutput tfo_i64(TfoScope *scope, int64_t value);
TFO_API TfoOutput tfo_bool(TfoScope *scope, bool value);
TFO_API TfoOutput tfo_str(TfoScope *scope, const char *value);

/* A scalar of any bool, integer, floating or complex dtype. An integer dtype must hold the value
 * exactly. */
TFO_API TfoOutput tfo_scalar(TfoScope *scope, TfoDType dtype, double value);

/* Vectors, for axes, sizes and file names: tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1, 28, 28))). */
TFO_API TfoOutput tfo_i32s(TfoScope *scope, TfoInts values);
TFO_API TfoOutput tfo_i64s(TfoScope *scope, TfoInts values);
TFO_API TfoOutput tfo_f32s(TfoScope *scope, TfoFloats values);
TFO_API TfoOutput tfo_strs(TfoScope *scope, TfoStrings values);

/* What the tfo_constant macro calls. */
TFO_API TfoOutput tfo_constant_checked_(TfoScope *scope, TfoDType given, size_t room,
                                        TfoDType dtype, TfoShape shape, const void *values);
#define tfo_constant(scope, dtype, shape, ...) \
  tfo_constant_checked_(TFO_HERE_(scope), TFO_POINTEE_(__VA_ARGS__, 0), dtype, shape, __VA_ARGS__)

TFO_END_

#endif
