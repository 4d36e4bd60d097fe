/* An int64 vector that holds an object of ours for as long as the engine holds the vector. Nothing
 * else tells a kernel that its dataset or iterator is gone. The object goes with the vector's
 * memory: a copy of the numbers, such as a restored position has, holds none. Any thread may call
 * these. */
#ifndef DATA_HOLDER_H
#define DATA_HOLDER_H

#include <tfops/tensor.h>

#include "base/error.h"

typedef void (*HolderRelease)(void *object);

/* Takes the object over, also on failure. There must be at least one number. */
TFO_MUST_USE TfoError *holder_new(TfoInts numbers, void *object, HolderRelease release,
                                  TfoTensor **holder);

/* The object, if the tensor holds one that has this `release`; otherwise NULL. */
void *holder_object(const TfoTensor *holder, HolderRelease release);

/* The same, and the object becomes the caller's. */
void *holder_take(const TfoTensor *holder, HolderRelease release);

#endif
