#include "nn/layers/window.h"

#include <strings.h>

#include "nn/layers/arrange.h"

/* Products of two such numbers and a size stay far from overflow. */
enum { LARGEST = 1 << 20 };

PerAxis per_axis(const Layer *layer, int axes, AxisArgument argument, int64_t least) {
  PerAxis ones = {{1, 1, 1}}, numbers = ones;
  TfoInts list = argument.list;
  if (list.count && (!list.data || list.count != (size_t)axes)) {
    layer_refuse(layer, "'%s' must have a number for each of the %d axes of space",
                 argument.list_name, axes);
    return ones;
  }
  for (int i = 0; i < axes && scope_ok(layer->s); i++) {
    numbers.at[i] = list.count ? list.data[i] : argument.number;
    if (numbers.at[i] < least || numbers.at[i] > LARGEST)
      layer_refuse(layer, "'%s' has %" PRId64 ", but must be from %" PRId64 " to %d",
                   list.count ? argument.list_name : argument.name, numbers.at[i], least, LARGEST);
  }
  return scope_ok(layer->s) ? numbers : ones;
}

Padding padding_named(const Layer *layer, const char *name, Padding last) {
  static const char *const names[] = {"valid", "same", "causal"};
  for (Padding padding = 0; name && padding < COUNT_OF(names); padding++)
    if (padding <= last && strcasecmp(name, names[padding]) == 0) return padding;
  layer_refuse(
      layer, "'padding' is \"%.40s\", but must be %s", name ? name : "NULL",
      last == PADDING_SAME ? "\"valid\" or \"same\"" : "\"valid\", \"same\" or \"causal\"");
  return PADDING_VALID;
}

bool window_fits(const Layer *layer, const Window *window, TfoOutput x) {
  for (int i = 0; i < window->axes && window->padding == PADDING_VALID; i++) {
    int64_t length = known_dim(x, 1 + i);
    if (length >= 0 && length < window_span(window, i))
      layer_refuse(layer,
                   "'x' has the shape %s, but the window covers %" PRId64
                   " on axis %d: use a smaller one, or .padding = \"same\"",
                   shape_text(tfo_output_shape(x)).text, window_span(window, i), 1 + i);
  }
  return scope_ok(layer->s);
}

TfoOutput window_enter(TfoScope *s, const Window *window, TfoOutput x) {
  return window->axes == 1 ? with_axis(s, x, 1) : x;
}

TfoOutput window_leave(TfoScope *s, const Window *window, TfoOutput y) {
  return window->axes == 1 ? without_axis(s, y, 1) : y;
}

TfoInts window_attr(TfoScope *s, const Window *window, PerAxis numbers) {
  int count = window->axes == 3 ? 5 : 4, first = count - 1 - window->axes;
  int64_t all[5] = {1, 1, 1, 1, 1};
  for (int i = 0; i < window->axes; i++) all[first + i] = numbers.at[i];
  return (TfoInts){scope_copy(s, all, count, sizeof *all), (size_t)count};
}
