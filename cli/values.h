/* Tensors to and from the numbers that people and scripts write. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "cli.h"

/* An element of any numeric dtype. A long double holds each exactly. */
typedef struct Number {
  long double real;
  long double imaginary;
} Number;

/* Whether elements of the dtype are numbers or bools. */
bool dtype_has_numbers(TfoDType dtype);

/* Whether they are real or complex floating-point numbers. */
bool dtype_is_floating(TfoDType dtype);

Number number_get(const TfoTensor *tensor, size_t index);

/* Stores an element, rounded if the dtype is a floating one. A number that the dtype cannot hold
 * otherwise is an error. */
TFO_MUST_USE TfoError *number_put(TfoDType dtype, void *elements, size_t index, Number number);

/* The same values in another dtype, by the rules of number_put. */
TFO_MUST_USE TfoError *tensor_convert(const TfoTensor *source, TfoDType dtype, TfoTensor **tensor);

/* Whether the dtypes, the shapes and the bytes of the elements are the same. */
bool tensors_equal(const TfoTensor *a, const TfoTensor *b);

/* From a scalar or nested arrays. An empty array takes its inner sizes from `wanted`. */
TFO_MUST_USE TfoError *tensor_from_json(const json_t *json, TfoSpec wanted, TfoTensor **tensor);

/* {"dtype": ..., "shape": ..., "values": ...}; NULL when memory runs out. */
json_t *json_tensor(const TfoTensor *tensor);

#endif
