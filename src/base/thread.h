/* What each thread keeps between calls, so that hot paths need not allocate. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <tensorflow/c/tf_status.h>
#include <tfops/types.h>

enum { SPARE_TENSORS = 32 };

typedef struct ThreadState {
  TF_Status *status;
  int spare_count;
  TfoTensor *spare[SPARE_TENSORS]; /* freed records, to be used again */
} ThreadState;

ThreadState *thread_state(void);

#endif
