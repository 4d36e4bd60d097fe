/* What other layers need of a tensor, and how it is handed to the engine. */
#ifndef TENSOR_TENSOR_H
#define TENSOR_TENSOR_H

#include <tensorflow/c/c_api.h>
#include <tfops/tensor.h>

#include "base/owner.h"

/* Memory is either frozen, and then freely shared with the engine and other tensors, or exposed:
 * the user may write to it between calls, so nothing may keep a reference to it past a call. */
bool tensor_is_exposed(const TfoTensor *tensor);

/* Takes over `source`, also on failure. The result is frozen. */
TFO_MUST_USE TfoError *tensor_adopt(TF_Tensor *source, TfoTensor **tensor);

/* A variant or a handle may hold objects, such as datasets, that point into the session or context
 * that made them. Such a new tensor holds `owner` until it is freed. Any other is left alone. */
void tensor_keep_open(TfoTensor *tensor, Owner *owner);
Owner *tensor_owner(const TfoTensor *tensor);

/* A frozen tensor of zeros, whose data the caller fills in before anything else sees it. */
TFO_MUST_USE TfoError *tensor_allocate(TfoDType dtype, TfoShape shape, TfoTensor **tensor);

/* The same for numbers or bools, every one of which the caller fills in. It is quicker, since the
 * engine hears of the tensor only if it is lent. */
TFO_MUST_USE TfoError *tensor_reserve(TfoDType dtype, TfoShape shape, TfoTensor **tensor);

/* The engine's view of a tensor. If the engine may `keep` it, exposed memory is copied first. */
TFO_MUST_USE TfoError *tensor_lend(const TfoTensor *tensor, bool keep, TF_Tensor **view);
void tensor_end_loan(const TfoTensor *tensor, TF_Tensor *view);

/* Gives a tensor memory of its own. */
TFO_MUST_USE TfoError *tensor_detach(TfoTensor *tensor);

/* Whether a write to the exposed memory of `owner` could change `other`. */
bool tensor_exposes(const TfoTensor *owner, const TfoTensor *other);

/* The elements. Unlike the public call it exposes nothing, so write only to a new tensor. */
void *tensor_contents(const TfoTensor *tensor);

TfoSpec tensor_spec(const TfoTensor *tensor);

/* Whether it has the dtype, and a shape that the spec allows. */
bool tensor_fits(const TfoTensor *tensor, TfoSpec spec);

/* An element of a bool or integer tensor. */
int64_t tensor_int(const TfoTensor *tensor, size_t index);

/* tfo_tensor_print without the newline. */
void tensor_write(const TfoTensor *tensor, FILE *file);

/* A string in double quotes, with C escapes. */
void text_write_quoted(TfoBytes text, FILE *file);

/* The fewest digits that read back as the same float, or double. */
void text_write_real(double value, bool single, FILE *file);

/* tfo_tensor_free, as arena_defer wants it. */
void tensor_release(void *tensor);

/* Frees each tensor, and leaves a NULL in its place. */
void tensors_clear(TfoTensor **tensors, size_t count);

#endif
