#include "grad/rules/sliding_window.h"

#include "grad/rules/indexing.h"

/* The coordinate that each tap of each window reads, as [1, windows, 1, taps]. */
static TfoOutput coordinates(TfoScope *s, WindowAxis axis, TfoOutput length) {
  double stride = (double)axis.stride, dilation = (double)axis.dilation;
  TfoOutput before = tfo_i32(s, (int32_t)axis.before);
  if (axis.before < 0) {
    TfoOutput last = plus(s, scaled(s, stride, shifted(s, -1, axis.count)),
                          scaled(s, dilation, shifted(s, -1, axis.size)));
    TfoOutput padding = tfo_maximum(s, minus(s, shifted(s, 1, last), length), tfo_i32(s, 0));
    before = tfo_floor_div(s, padding, tfo_i32(s, 2));
  }
  TfoOutput starts = minus(s, scaled(s, stride, counting(s, axis.count)), before);
  return plus(s, tfo_reshape(s, starts, tfo_i32s(s, TFO_INTS(1, -1, 1, 1))),
              scaled(s, dilation, counting(s, axis.size)));
}

/* [a, b, c, d] becomes [a b, 1, c d, 1], ready for the next axis. */
static TfoOutput merged(TfoScope *s, TfoOutput x, TfoOutput windows, TfoOutput taps) {
  return tfo_reshape(s, x, vector_of(s, windows, tfo_i32(s, 1), taps, tfo_i32(s, 1)));
}

Windows windows_over(TfoScope *s, TfoOutput image, const WindowAxis *axes, int axis_count) {
  TfoOutput zero = tfo_i32(s, 0), pixels = zero, inside = tfo_bool(s, true);
  TfoOutput area = tfo_i32(s, 1), windows = area, taps = area;
  for (int i = 0; i < axis_count; i++) {
    TfoOutput length = dim_of(s, image, 1 + i), at = coordinates(s, axes[i], length);
    TfoOutput within = tfo_logical_and(s, tfo_greater_equal(s, at, zero), tfo_less(s, at, length));
    area = times(s, area, length);
    windows = times(s, windows, axes[i].count);
    taps = times(s, taps, axes[i].size);
    pixels = merged(s, plus(s, times(s, pixels, length), at), windows, taps);
    inside = merged(s, tfo_logical_and(s, inside, within), windows, taps);
  }
  pixels = tfo_reshape(s, tfo_select_v2(s, inside, pixels, area), vector_of(s, windows, taps));
  TfoOutput shape = vector_of(s, dim_of(s, image, 0), shifted(s, 1, area), dim_of(s, image, -1));
  return (Windows){image, pixels, shape};
}

TfoOutput windows_read(TfoScope *s, Windows windows) {
  TfoOutput flat =
      tfo_reshape(s, windows.image, minus(s, windows.shape, tfo_i32s(s, TFO_INTS(0, 1, 0))));
  TfoOutput padding = tfo_constant(s, TFO_INT32, TFO_SHAPE(3, 2), (int32_t[]){0, 0, 0, 1, 0, 0});
  return tfo_gather_v2(s, tfo_pad(s, flat, padding), windows.pixels, tfo_i32(s, 1));
}

TfoOutput windows_add_up(TfoScope *s, Windows windows, TfoOutput values) {
  TfoOutput sums = ungather(s, values, windows.shape, windows.pixels, tfo_i32(s, 1), tfo_i32(s, 0));
  return shaped_like(s, span_of(s, sums, 1, 0, -1), windows.image);
}
