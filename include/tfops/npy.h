/* Tensors as NumPy's .npy files.
 *
 * Reading takes versions 1 to 3 of the format, either byte order, and C or Fortran order. It takes
 * bool, integers, float16 to float64, complex64 and complex128; `bytes` and `str` arrays become
 * string tensors, the latter in UTF-8. Arrays of objects, records and dates are refused.
 *
 * Writing takes the same dtypes. A string tensor becomes a `str` array if all of it is UTF-8, and a
 * `bytes` array otherwise; a string that ends in a NUL is refused, as NumPy would drop that byte.
 */
#ifndef TFOPS_NPY_H
#define TFOPS_NPY_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

TFO_API TFO_MUST_USE TfoError *tfo_npy_load(const char *path, TfoTensor **tensor);
TFO_API TFO_MUST_USE TfoError *tfo_npy_load_bytes(TfoBytes npy, TfoTensor **tensor);

/* Replaces the file whole, or leaves it as it was. */
TFO_API TFO_MUST_USE TfoError *tfo_npy_save(const TfoTensor *tensor, const char *path);

/* Free the result with tfo_bytes_free. */
TFO_API TFO_MUST_USE TfoError *tfo_npy_save_bytes(const TfoTensor *tensor, TfoBytes *npy);

TFO_END_

#endif
