/* The inside of a tensor. */
#ifndef TENSOR_PRIVATE_H
#define TENSOR_PRIVATE_H

#include "tensor/tensor.h"

enum { TENSOR_INLINE_RANK = 6 };

struct TfoTensor {
  TF_Tensor *engine; /* NULL for unaligned wrapped memory, and until a `block` is lent */
  void *block;       /* from tensor_reserve; it passes to `engine` when that is made */
  Owner *owner;      /* see tensor_keep_open */
  void *data;
  size_t count;
  int64_t *dims;
  TfoDType dtype;
  int rank;
  bool exposed;
  int64_t inline_dims[TENSOR_INLINE_RANK];
};

#endif
