/* STEP_TOP_K, which is the same in every set. */
#ifndef NATIVE_KERNELS_TOP_K_H
#define NATIVE_KERNELS_TOP_K_H

#include "native/scalar/top_k.h"

static StepStatus run_top_k(const Task *task) {
  rank_rows(task);
  return STEP_OK;
}

#endif
