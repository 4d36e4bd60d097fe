/* Every kernel, for the library. Written C lists only those that its model uses. */
#ifndef NATIVE_KERNELS_ALL_H
#define NATIVE_KERNELS_ALL_H

#include "native/kernels/attention.h"
#include "native/kernels/bottleneck.h"
#include "native/kernels/conv.h"
#include "native/kernels/dense.h"
#include "native/kernels/depthwise.h"
#include "native/kernels/gather.h"
#include "native/kernels/lstm_cell.h"
#include "native/kernels/map.h"
#include "native/kernels/norm.h"
#include "native/kernels/pool.h"
#include "native/kernels/product.h"
#include "native/kernels/reduce.h"
#include "native/kernels/resample.h"
#include "native/kernels/scan.h"
#include "native/kernels/softmax.h"
#include "native/kernels/top_k.h"
#include "native/kernels/transposed_conv.h"

/* clang-format off */
#define ALL_KERNELS {                             \
    [STEP_DENSE] = run_dense,                     \
    [STEP_CONV] = run_conv,                       \
    [STEP_DEPTHWISE] = run_depthwise,             \
    [STEP_TRANSPOSED_CONV] = run_transposed_conv, \
    [STEP_BOTTLENECK] = run_bottleneck,           \
    [STEP_PRODUCT] = run_product,                 \
    [STEP_ATTENTION] = run_attention,             \
    [STEP_SOFTMAX] = run_softmax,                 \
    [STEP_NORM] = run_norm,                       \
    [STEP_POOL] = run_pool,                       \
    [STEP_RESAMPLE] = run_resample,               \
    [STEP_MAP] = run_map,                         \
    [STEP_REDUCE] = run_reduce,                   \
    [STEP_SCAN] = run_scan,                       \
    [STEP_TOP_K] = run_top_k,                     \
    [STEP_GATHER] = run_gather,                   \
    [STEP_LSTM_CELL] = run_lstm_cell,             \
  }
/* clang-format on */

#endif
