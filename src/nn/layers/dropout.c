#include "nn/layers/dropout.h"

#include "nn/layers/arrange.h"
#include "train/random_seed.h"

static TfoOutput factors_of(const Layer *layer, TfoOutput draws, double rate) {
  TfoScope *s = layer->s;
  TfoOutput kept = tfo_greater_equal(s, draws, number(s, draws, rate));
  return scaled(s, 1 / (1 - rate), tfo_cast(s, kept, layer->dtype));
}

TfoOutput dropout_factors(const Layer *layer, TfoOutput shape, double rate) {
  return factors_of(layer, random_uniform_of_batch(layer->s, shape, true), rate);
}

static bool check_noise_shape(const Layer *layer, TfoOutput x, TfoInts sizes) {
  TfoShape shape = tfo_output_shape(x);
  if (!sizes.data || shape.rank < 0 || sizes.count != (size_t)shape.rank)
    return layer_refuse(layer, "'noise_shape' must have a size for each axis of 'x', which is %s",
                        shape_text(shape).text);
  for (int i = 0; i < shape.rank; i++)
    if (sizes.data[i] != 1 && sizes.data[i] != -1 && sizes.data[i] != shape.dims[i])
      return layer_refuse(layer, "'noise_shape' has %" PRId64 " for axis %d of %s: use 1 or -1",
                          sizes.data[i], i, shape_text(shape).text);
  return true;
}

static TfoOutput noise_shape(TfoScope *s, TfoOutput x, TfoInts sizes) {
  if (!sizes.count) return shape_of(s, x);
  Extent extents[TFO_MAX_RANK];
  for (size_t i = 0; i < sizes.count; i++)
    extents[i] = sizes.data[i] == 1 ? fixed(1) : extent_of(x, (int)i);
  return extents_value(s, (Extents){extents, (int)sizes.count});
}

OPTIONS_READER(read_options, TfoNnDropoutOptions, TFO_NN_DROPOUT_DEFAULTS, 2, OPTION(noise_shape));

TfoOutput tfo_nn_dropout_with(TfoScope *s, TfoOutput x, double rate,
                              const TfoNnDropoutOptions *given) {
  TfoNnDropoutOptions o;
  Layer layer = layer_begin(s, "tfo_nn_dropout", read_options(given, &o));
  if (!layer_input(&layer, x, "x", ANY_RANK, TFO_MAX_RANK) || !layer_chance(&layer, "rate", rate) ||
      (o.noise_shape.count && !check_noise_shape(&layer, x, o.noise_shape)))
    return FAILED_OUTPUT;
  if (!dropout_is_on(&layer, rate)) return x;
  bool has_rows = !o.noise_shape.count || o.noise_shape.data[0] != 1;
  TfoOutput draws = random_uniform_of_batch(s, noise_shape(s, x, o.noise_shape), has_rows);
  return times(s, x, factors_of(&layer, draws, rate));
}
