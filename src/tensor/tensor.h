/* The inside of a tensor, and how it is handed to the engine. */
#ifndef TENSOR_TENSOR_H
#define TENSOR_TENSOR_H

#include <tensorflow/c/c_api.h>
#include <tfops/tensor.h>

enum { TENSOR_INLINE_RANK = 6 };

/* Memory is either frozen, and then freely shared with the engine and other tensors, or exposed:
 * the user may write to it between calls, so nothing may keep a reference to it past a call. */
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

/* Takes over `source`, also on failure. The result is frozen. */
TFO_MUST_USE TfoError *tensor_adopt(TF_Tensor *source, TfoTensor **tensor);

/* A frozen tensor of zeros, whose data the caller fills in before anything else sees it. */
TFO_MUST_USE TfoError *tensor_allocate(TfoDType dtype, TfoShape shape, TfoTensor **tensor);

/* The engine's view of a tensor. If the engine may `keep` it, exposed memory is copied first. The
 * caller deletes the view if it is not tensor->engine. */
TFO_MUST_USE TfoError *tensor_lend(const TfoTensor *tensor, bool keep, TF_Tensor **view);

/* Gives a tensor memory of its own. */
TFO_MUST_USE TfoError *tensor_detach(TfoTensor *tensor);

bool tensor_overlaps(const TfoTensor *a, const TfoTensor *b);

/* An element of a bool or integer tensor. */
int64_t tensor_int(const TfoTensor *tensor, size_t index);

/* tfo_tensor_print without the newline. */
void tensor_write(const TfoTensor *tensor, FILE *file);

/* A string in double quotes, with C escapes. */
void text_write_quoted(TfoBytes text, FILE *file);

/* tfo_tensor_free, as arena_defer wants it. */
void tensor_release(void *tensor);

#endif
