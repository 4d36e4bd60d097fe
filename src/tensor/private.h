/* The inside of a tensor. */
#ifndef TENSOR_PRIVATE_H
#define TENSOR_PRIVATE_H

#include "tensor/tensor.h"

enum { TENSOR_INLINE_RANK = 6 };

struct TfoTensor {
  TF_Tensor *engine; /* NULL for unaligned wrapped memory */
  void *data;
  size_t count;
  int64_t *dims;
  TfoDType dtype;
  int rank;
  bool exposed;
  int64_t inline_dims[TENSOR_INLINE_RANK];
};

#endif
