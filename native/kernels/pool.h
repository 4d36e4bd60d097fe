/* STEP_POOL. As in the engine, the largest passes over a NaN, and is at least -FLT_MAX. */
#ifndef NATIVE_KERNELS_POOL_H
#define NATIVE_KERNELS_POOL_H

#include "native/kernels/vector.h"
#include "native/run.h"

enum { POOL_VECTORS = 4 };

/* The taps of one output pixel that lie inside the image. */
typedef struct PoolWindow {
  const float *corner;
  int64_t height, width;
  int64_t down, across; /* from tap to tap */
  float initial, divisor;
} PoolWindow;

/* Gives how many taps lie inside, and where the first of them is. */
SPECIALIZED int64_t pool_taps(const WindowAxis *axis, int64_t output, int64_t *first) {
  int64_t start = output * axis->stride - axis->padding, taps = axis->taps;
  for (; taps && start < 0; taps--) start += axis->dilation;
  while (taps && start + (taps - 1) * axis->dilation >= axis->input) taps--;
  *first = taps ? start : 0;
  return taps;
}

/* Of `vectors` whole vectors, or of `lanes` lanes of one. Summing by rows keeps a large window
 * accurate. */
SPECIALIZED void pool_channels(bool is_mean, int vectors, const PoolWindow *window, int64_t channel,
                               int64_t lanes, float *to) {
  Vector totals[POOL_VECTORS], sums[POOL_VECTORS];
  UNROLLED for (int v = 0; v < vectors; v++) totals[v] = splat(window->initial);
  for (int64_t y = 0; y < window->height; y++) {
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] = splat(0);
    for (int64_t x = 0; x < window->width; x++) {
      const float *from = window->corner + y * window->down + x * window->across + channel;
      UNROLLED for (int v = 0; v < vectors; v++) {
        Vector value = load_up_to(from + v * LANES, lanes);
        if (is_mean)
          sums[v] += value;
        else
          totals[v] = choose(value > totals[v], value, totals[v]);
      }
    }
    UNROLLED for (int v = 0; v < vectors; v++) if (is_mean) totals[v] += sums[v];
  }
  UNROLLED for (int v = 0; v < vectors; v++) {
    store_up_to(to + channel + v * LANES, lanes, is_mean ? totals[v] / window->divisor : totals[v]);
  }
}

SPECIALIZED void pool_pixel(bool is_mean, const PoolWindow *window, int64_t channels, float *to) {
  int64_t i = 0;
  for (; i + POOL_VECTORS * LANES <= channels; i += POOL_VECTORS * LANES)
    pool_channels(is_mean, POOL_VECTORS, window, i, LANES, to);
  for (; i < channels; i += LANES) pool_channels(is_mean, 1, window, i, channels - i, to);
}

static StepStatus run_pool(const Task *task) {
  const PoolStep *step = &task->step->pool;
  int64_t channels = step->channels, pitch = step->x.input * channels;
  int64_t all_taps = step->y.taps * step->x.taps;
  PoolWindow window = {.down = step->y.dilation * pitch, .across = step->x.dilation * channels};
  Range share = share_of(step->images * step->y.output, task->part, task->parts);
  for (int64_t row = share.first; row < share.end; row++) {
    int64_t image = row / step->y.output, top, left;
    window.height = pool_taps(&step->y, row % step->y.output, &top);
    const float *from =
        (const float *)task->memory[AT_INPUT] + (image * step->y.input + top) * pitch;
    float *to = (float *)task->memory[AT_OUTPUT] + row * step->x.output * channels;
    for (int64_t x = 0; x < step->x.output; x++, to += channels) {
      window.width = pool_taps(&step->x, x, &left);
      window.corner = from + left * channels;
      int64_t inside = window.height * window.width, taps = step->pads_zeros ? all_taps : inside;
      window.initial = step->is_mean || inside < taps ? 0 : -FLT_MAX;
      window.divisor = (float)taps;
      if (step->is_mean)
        pool_pixel(true, &window, channels, to);
      else
        pool_pixel(false, &window, channels, to);
    }
  }
  return STEP_OK;
}

#endif
