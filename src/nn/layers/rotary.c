/* Rotary positions. */
#include <math.h>
#include <tfops/nn_attention.h>

#include "nn/layers/arrange.h"
#include "nn/layers/layer.h"

/* The angle of each pair at each step, shaped to broadcast against half of x. */
static TfoOutput angles_for(TfoScope *s, TfoOutput x, const TfoNnRotaryOptions *o) {
  int64_t pairs = known_dim(x, -1) / 2;
  double *rates = scope_alloc(s, pairs, sizeof *rates);
  if (!rates) return FAILED_OUTPUT;
  for (int64_t i = 0; i < pairs; i++) rates[i] = pow(o->max_wavelength, -(double)i / (double)pairs);
  TfoDType dtype = tfo_output_dtype(x) == TFO_DOUBLE ? TFO_DOUBLE : TFO_FLOAT;
  TfoOutput positions = counting(s, dim_of(s, x, 1));
  if (o->start_index.op) positions = plus(s, positions, o->start_index);
  for (int axis = 2; axis < tfo_output_shape(x).rank; axis++)
    positions = with_axis(s, positions, -1);
  positions = tfo_cast(s, positions, dtype);
  return times(s, positions,
               as_dtype(s, tfo_constant(s, TFO_DOUBLE, TFO_SHAPE(pairs), rates), dtype));
}

OPTIONS_READER(read_options, TfoNnRotaryOptions, TFO_NN_ROTARY_DEFAULTS, 3, OPTION(start_index));

TfoOutput tfo_nn_rotary_with(TfoScope *s, TfoOutput x, const TfoNnRotaryOptions *given) {
  TfoNnRotaryOptions o;
  Layer layer = layer_begin(s, "tfo_nn_rotary", read_options(given, &o));
  if (!layer_input(&layer, x, "x", 3, TFO_MAX_RANK) ||
      !layer_number(&layer, "max_wavelength", o.max_wavelength, 1))
    return FAILED_OUTPUT;
  if (o.start_index.op) layer_operand(&layer, o.start_index, "start_index", TFO_INT32, TFO_SCALAR);
  if (layer_width(&layer, x, "x", -1) % 2)
    layer_refuse(&layer, "the size of a head is %" PRId64 ", but must be even", known_dim(x, -1));
  TfoOutput angles = angles_for(s, x, &o), last = tfo_i32(s, -1);
  TfoOutput cosine = as_dtype_of(s, tfo_cos(s, angles), x),
            sine = as_dtype_of(s, tfo_sin(s, angles), x);
  TfoOutputs halves = tfo_split(s, last, x, 2);
  TfoOutput a = tfo_at(halves, 0), b = tfo_at(halves, 1);
  TfoOutput first = minus(s, times(s, a, cosine), times(s, b, sine));
  TfoOutput second = plus(s, times(s, b, cosine), times(s, a, sine));
  return tfo_concat_v2(s, TFO_OUTPUTS(first, second), last);
}
