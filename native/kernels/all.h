/* Every kernel, for the library. Written C lists only those that its model uses. */
#ifndef NATIVE_KERNELS_ALL_H
#define NATIVE_KERNELS_ALL_H

#include "native/kernels/gather.h"
#include "native/kernels/map.h"
#include "native/kernels/pool.h"
#include "native/kernels/reduce.h"
#include "native/kernels/resample.h"
#include "native/kernels/scan.h"
#include "native/kernels/top_k.h"

#define ALL_KERNELS                                                                     \
  {                                                                                     \
    [STEP_GATHER] = run_gather, [STEP_MAP] = run_map, [STEP_POOL] = run_pool,           \
    [STEP_REDUCE] = run_reduce, [STEP_RESAMPLE] = run_resample, [STEP_SCAN] = run_scan, \
    [STEP_TOP_K] = run_top_k,                                                           \
  }

#endif
