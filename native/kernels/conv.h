/* STEP_CONV. */
#ifndef NATIVE_KERNELS_CONV_H
#define NATIVE_KERNELS_CONV_H

#include "native/kernels/dense.h"
#include "native/kernels/winograd.h"

static StepStatus run_conv(const Task *task) {
  const ConvStep *conv = &task->step->conv;
  int64_t pixels = conv->images * conv->y.output * conv->x.output;
  if (is_pointwise(&conv->y) && is_pointwise(&conv->x)) {
    for (int64_t group = 0; group < conv->groups; group++) {
      Multiplication m = group_product(task, group);
      multiply_part(&m, pixels, task);
    }
  } else if (suits_winograd(conv)) {
    convolve_winograd(task);
  } else {
    Share share = share_of_product(pixels, conv->y.taps * conv->x.taps * conv->channels,
                                   conv->filters / conv->groups, task);
    /* All groups take a block of pixels in turn, while it is in cache. */
    int64_t size = conv->groups > 1 ? BLOCK_ROWS : pixels;
    for (int64_t i = share.rows.first; i < share.rows.end && !is_empty(share); i += size)
      for (int64_t group = 0; group < conv->groups; group++)
        convolve_windows(task, group, block_at(i, size, share.rows.end), share.columns);
  }
  return STEP_OK;
}

#endif
