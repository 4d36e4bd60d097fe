/* An int64 vector that holds an object of ours for as long as the engine holds the vector. Nothing
 * else tells a kernel that its dataset or iterator is gone. The object goes with the vector's
 * memory: a copy of the numbers, such as a restored position has, holds none. Any thread may call
 * these. */
#ifndef DATA_TOKEN_H
#define DATA_TOKEN_H

#include <tfops/tensor.h>

#include "base/error.h"

typedef void (*TokenRelease)(void *object);

/* Takes the object over, also on failure. There must be at least one number. */
TFO_MUST_USE TfoError *token_new(TfoInts numbers, void *object, TokenRelease release,
                                 TfoTensor **token);

/* The object, if the tensor holds one that has this `release`; otherwise NULL. */
void *token_object(const TfoTensor *token, TokenRelease release);

/* The same, and the object becomes the caller's. */
void *token_take(const TfoTensor *token, TokenRelease release);

#endif
