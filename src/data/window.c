/* The window step.
 *
 * The engine's op drops the error of any element that lands in no window: one between two windows
 * or two strides, or in a remainder. A damaged file could then pass for a short one. So the op is
 * asked for wide windows, which leave out nothing, and each of those is then cut down. */
#include <tfops/data_components.h>
#include <tfops/data_counts.h>
#include <tfops/data_groups.h>

#include "base/options.h"
#include "data/combine.h"
#include "data/count.h"
#include "data/private.h"
#include "expr/arithmetic.h"

typedef struct Windows {
  TfoDataWindowOptions options;
  TfoOutput size, shift;
  TfoOutput span; /* the elements from a window's first to its last */
  bool has_gaps;  /* between windows, or within them; true where that is not known */
} Windows;

static TfoData *engine_windows(TfoScope *s, const TfoData *in, TfoOutput size, TfoOutput shift,
                               int64_t stride, bool drop_remainder) {
  const TfoData *like = data_describe_windows(s, in);
  if (!like) return NULL;
  return data_finish(s, in, like,
                     tfo_window_dataset(s, in->handle, size, shift, tfo_i64(s, stride),
                                        tfo_bool(s, drop_remainder), like->dtypes, like->shapes));
}

static TfoData *wide_windows(TfoScope *s, const TfoData *in, const Windows *w) {
  return engine_windows(s, in, tfo_maximum(s, w->span, w->shift), w->shift, 1, false);
}

static TfoData *cut_down(TfoScope *s, TfoOutputs components, const Windows *w) {
  TfoData *window = tfo_data_nested(s, components);
  if (w->has_gaps) window = tfo_data_take_computed(s, window, w->span);
  return w->options.stride > 1 ? tfo_data_shard(s, window, w->options.stride, 0) : window;
}

static void stack(TfoScope *s, TfoOutputs wide, void *user) {
  const Windows *w = user;
  data_run_on_reader(s);
  tfo_data_return(s, tfo_data_batch_computed(s, cut_down(s, wide, w), w->size,
                                             .drop_remainder = w->options.drop_remainder));
}

static void is_full(TfoScope *s, TfoOutputs wide, void *user) {
  const Windows *w = user;
  data_run_on_reader(s);
  TfoOutput count = tfo_dataset_cardinality(s, wide.data[0]);
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater_equal(s, count, w->span)));
}

static void cut_each(TfoScope *s, TfoOutputs wide, void *windows) {
  data_run_on_reader(s);
  TfoOutput *cut = scope_alloc(s, wide.count, sizeof *cut);
  for (size_t i = 0; cut && i < wide.count; i++)
    cut[i] = tfo_data_handle(cut_down(s, TFO_OUTPUTS(wide.data[i]), windows));
  tfo_function_return(s, (TfoOutputs){cut, wide.count});
}

static TfoData *unstacked(TfoScope *s, const TfoData *in, Windows *w) {
  TfoData *windows = wide_windows(s, in, w);
  if (w->options.drop_remainder) windows = tfo_data_filter(s, windows, is_full, w);
  if (w->has_gaps)
    windows = data_name(s, data_map_lightly(s, windows, cut_each, w), tfo_data_names(in));
  if (!w->options.drop_remainder) return windows;

  /* The filter would hide a count that is known, as it is where no file is read. */
  TfoData *plain = engine_windows(s, in, w->size, w->shift, w->options.stride, true);
  TfoOutput is_known =
      tfo_not_equal(s, tfo_data_cardinality(s, plain), tfo_i64(s, TFO_DATA_UNKNOWN));
  return data_pick(s, is_known, plain, windows);
}

OPTIONS_READER(read_options, TfoDataWindowOptions, TFO_DATA_WINDOW_DEFAULTS, 5, OPTION(stack));

static TfoData *window(TfoScope *s, const TfoData *in, Count size,
                       const TfoDataWindowOptions *options) {
  s = scope_on_host(s);
  Windows w;
  if (!data_check(s, in, "window") || !scope_check(s, read_options(options, &w.options)))
    return NULL;
  int64_t shift = w.options.shift, stride = w.options.stride;
  if (!data_check_range(s, "window", "stride", stride, 1, TFO_DATA_MAX_BUFFER) ||
      !count_check(s, "window", "size", &size, 1, (TFO_DATA_MAX_BUFFER - 1) / stride + 1) ||
      (shift != -1 && !data_check_range(s, "window", "shift", shift, 1, TFO_DATA_MAX_BUFFER)))
    return NULL;
  w.size = count_value(s, size);
  w.shift = shift == -1 ? w.size : tfo_i64(s, shift);
  w.span = shifted(s, 1, scaled(s, (double)stride, shifted(s, -1, w.size)));
  w.has_gaps = stride > 1 || (shift != -1 && shift > size.number);
  TfoData *data = w.options.stack ? tfo_data_flat_map(s, wide_windows(s, in, &w), stack, &w)
                                  : unstacked(s, in, &w);
  return data_mark(data_mark(data_mark(data, size.number), shift), stride);
}

TfoData *tfo_data_window_with(TfoScope *s, const TfoData *in, int64_t size,
                              const TfoDataWindowOptions *options) {
  return window(s, in, count_of_number(size), options);
}

TfoData *tfo_data_window_computed_with(TfoScope *s, const TfoData *in, TfoOutput size,
                                       const TfoDataWindowOptions *options) {
  return window(s, in, count_of_value(s, size, "window", "size"), options);
}
