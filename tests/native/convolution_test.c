/* Convolutions of every kind, and bottlenecks. */
#include <stdlib.h>

#include "native/blocks.h"
#include "trial.h"

/* The output may run a little past where the input ends, or stop short of it. */
static WindowAxis axis_of(Trial *t, int64_t most, int64_t taps, int64_t stride, int64_t dilation) {
  WindowAxis axis = {between(t, 1, most), 0, taps, stride, dilation, 0};
  axis.padding = between(t, 0, window_span(&axis) - !one_in(t, 8));
  int64_t room = axis.input + axis.padding + between(t, 0, window_span(&axis) - !one_in(t, 8));
  axis.output = larger(room - window_span(&axis), 0) / stride + 1;
  return axis;
}

static WindowAxis random_axis(Trial *t, int64_t most) {
  int64_t taps = between(t, 1, 4), stride = between(t, 1, 3);
  return axis_of(t, most, taps, stride, one_in(t, 3) ? between(t, 2, 3) : 1);
}

/* Often one of the square windows that have loops of their own. */
static void random_window(Trial *t, int64_t most, WindowAxis *y, WindowAxis *x) {
  int64_t taps = 2 * between(t, 0, 3) + 1, stride = between(t, 1, 2);
  bool is_square = !one_in(t, 3);
  *y = is_square ? axis_of(t, most, taps, stride, 1) : random_axis(t, most);
  *x = is_square ? axis_of(t, most, taps, stride, 1) : random_axis(t, most);
}

/* The input that a tap of an output reads, or -1. */
static int64_t source_of(const WindowAxis *axis, bool is_transposed, int64_t output, int64_t tap) {
  int64_t shift = tap * axis->dilation - axis->padding, input = output * axis->stride + shift;
  if (is_transposed) input = (output - shift) % axis->stride ? -1 : (output - shift) / axis->stride;
  return input >= 0 && input < axis->input ? input : -1;
}

typedef struct Layer {
  StepKind kind;
  ConvStep conv;
  float *weights; /* unpacked */
  const float *bias, *residual;
} Layer;

static double sum_window(const Layer *layer, const double *image, int64_t y, int64_t x, int64_t f) {
  const ConvStep *s = &layer->conv;
  int64_t channels = s->channels / s->groups, filters = s->filters / s->groups;
  int64_t taps = s->y.taps * s->x.taps, group = f / filters;
  double sum = 0;
  for (int64_t tap = 0; tap < taps; tap++) {
    int64_t row = source_of(&s->y, layer->kind == STEP_TRANSPOSED_CONV, y, tap / s->x.taps);
    int64_t column = source_of(&s->x, layer->kind == STEP_TRANSPOSED_CONV, x, tap % s->x.taps);
    if (row < 0 || column < 0) continue;
    const double *pixel = image + (row * s->x.input + column) * s->channels + group * channels;
    const float *weights =
        layer->weights + (layer->kind == STEP_DEPTHWISE
                              ? tap * s->filters + f
                              : (group * taps + tap) * channels * filters + f % filters);
    for (int64_t c = 0; c < channels; c++) sum += pixel[c] * weights[c * filters];
  }
  return sum;
}

static int64_t output_count(const ConvStep *s) {
  return s->images * s->y.output * s->x.output * s->filters;
}

/* Frees the input, and the unpacked weights. */
static double *convolve(const Layer *layer, double *input) {
  const ConvStep *s = &layer->conv;
  double *output = malloc((size_t)output_count(s) * sizeof *output);
  for (int64_t i = 0; i < output_count(s); i++) {
    int64_t f = i % s->filters, pixel = i / s->filters, row = pixel / s->x.output;
    const double *image = input + row / s->y.output * s->y.input * s->x.input * s->channels;
    double sum = sum_window(layer, image, row % s->y.output, pixel % s->x.output, f);
    sum += (layer->bias ? layer->bias[f] : 0.0) + (layer->residual ? layer->residual[i] : 0.0);
    output[i] = activate(&s->activation, sum);
  }
  if (layer->kind != STEP_DEPTHWISE) free(layer->weights);
  free(input);
  return output;
}

static Layer random_layer(Trial *t, StepKind kind, ConvStep s, int weights_at, int bias_at) {
  Layer layer = {kind, s, NULL, optional_operand(t, bias_at, s.filters), NULL};
  int64_t taps = s.y.taps * s.x.taps;
  if (kind == STEP_DEPTHWISE)
    layer.weights = random_operand(t, weights_at, taps * s.filters, 1 / sqrt((double)taps));
  else
    layer.weights =
        random_weights(t, weights_at, s.groups, taps * s.channels / s.groups, s.filters / s.groups);
  if (weights_at == AT_WEIGHTS) layer.residual = optional_operand(t, AT_RESIDUAL, output_count(&s));
  return layer;
}

static double *random_images(Trial *t, int64_t count) {
  const float *input = random_input(t, count);
  double *values = malloc((size_t)count * sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = input[i];
  return values;
}

static void check_conv(Trial *t, double tolerance) {
  ConvStep *s = &t->step.conv;
  s->activation = random_activation(t);
  Layer layer = random_layer(t, t->step.kind, *s, AT_WEIGHTS, AT_BIAS);
  t->count = output_count(s);
  t->expected =
      convolve(&layer, random_images(t, s->images * s->y.input * s->x.input * s->channels));
  trial_check(t, tolerance);
}

static void convolutions_take_any_window_and_groups(void **state) {
  (void)state;
  for (int seed = 0; seed < 160; seed++) {
    Trial t = trial_of(STEP_CONV, seed);
    ConvStep *s = &t.step.conv;
    bool is_deep = seed % 5 == 0;
    s->images = between(&t, 1, 2);
    s->groups = one_in(&t, 3) ? between(&t, 2, 3) : 1;
    s->channels = s->groups * between(&t, 1, is_deep ? 70 : 6);
    s->filters = s->groups * between(&t, 1, 36);
    random_window(&t, is_deep ? 5 : 16, &s->y, &s->x);
    check_conv(&t, 1e-5);
  }
}

static void winograd_is_close_and_keeps_a_nan_in_its_place(void **state) {
  (void)state;
  for (int seed = 0; seed < 24; seed++) {
    Trial t = trial_of(STEP_CONV, seed);
    ConvStep *s = &t.step.conv;
    bool is_large = seed % 6 == 1;
    *s = (ConvStep){.images = is_large ? 3 : 1, .groups = 1};
    s->channels = between(&t, 16, seed % 3 == 0 ? 150 : 20);
    s->filters = between(&t, 16, seed % 3 == 2 ? 90 : 20);
    while (!suits_winograd(s)) {
      s->y = axis_of(&t, is_large ? 30 : 10, 3, 1, 1);
      s->x = axis_of(&t, is_large ? 30 : 10, 3, 1, 1);
    }
    check_conv(&t, 3e-5);
  }
}

static void depthwise_convolutions_take_any_window_and_multiplier(void **state) {
  (void)state;
  for (int seed = 0; seed < 160; seed++) {
    Trial t = trial_of(STEP_DEPTHWISE, seed);
    ConvStep *s = &t.step.conv;
    s->images = between(&t, 1, 2);
    s->groups = s->channels = between(&t, 1, 50);
    s->filters = s->channels * (one_in(&t, 5) ? between(&t, 2, 3) : 1);
    random_window(&t, 12, &s->y, &s->x);
    check_conv(&t, 1e-5);
  }
}

static void transposed_convolutions_take_any_window(void **state) {
  (void)state;
  for (int seed = 0; seed < 80; seed++) {
    Trial t = trial_of(STEP_TRANSPOSED_CONV, seed);
    ConvStep *s = &t.step.conv;
    *s = (ConvStep){.images = between(&t, 1, 2), .groups = 1};
    s->channels = between(&t, 1, seed % 10 ? 9 : 450);
    s->filters = between(&t, 1, 36);
    WindowAxis *axes[] = {&s->y, &s->x};
    for (int i = 0; i < 2; i++) {
      WindowAxis forward = *axes[i] = random_axis(&t, seed % 10 ? 14 : 4);
      axes[i]->input = forward.output;
      axes[i]->output = forward.input;
    }
    check_conv(&t, 1e-5);
  }
}

static ConvStep pointwise(int64_t pixels, int64_t channels, int64_t filters,
                          Activation activation) {
  WindowAxis one = {1, 1, 1, 1, 1, 0};
  return (ConvStep){pixels, channels, filters, 1, one, one, activation};
}

static void bottlenecks_equal_their_three_layers(void **state) {
  (void)state;
  for (int seed = 0; seed < 100; seed++) {
    Trial t = trial_of(STEP_BOTTLENECK, seed);
    BottleneckStep *s = &t.step.bottleneck;
    bool expands = !one_in(&t, 4), projects = !one_in(&t, 4), is_wide = seed % 5 == 0;
    s->images = between(&t, 1, 2);
    s->wide = between(&t, 1, is_wide ? 450 : 56);
    if (seed % 10 == 1) s->wide = 128, expands = false;
    s->channels = expands ? between(&t, 1, 12) : s->wide;
    s->filters = projects ? between(&t, 1, 26) : s->wide;
    random_window(&t, is_wide ? 7 : 32, &s->y, &s->x);
    s->expand = random_activation(&t);
    s->depthwise = random_activation(&t);
    s->project = random_activation(&t);
    int64_t inputs = s->images * s->y.input * s->x.input;
    int64_t outputs = s->images * s->y.output * s->x.output;
    double *values = random_images(&t, inputs * s->channels);
    if (expands) {
      Layer first = random_layer(&t, STEP_CONV, pointwise(inputs, s->channels, s->wide, s->expand),
                                 AT_EXPAND_WEIGHTS, AT_EXPAND_BIAS);
      values = convolve(&first, values);
    }
    ConvStep middle = {s->images, s->wide, s->wide, s->wide, s->y, s->x, s->depthwise};
    Layer second =
        random_layer(&t, STEP_DEPTHWISE, middle, AT_DEPTHWISE_WEIGHTS, AT_DEPTHWISE_BIAS);
    values = convolve(&second, values);
    if (projects) {
      Layer third = random_layer(&t, STEP_CONV, pointwise(outputs, s->wide, s->filters, s->project),
                                 AT_WEIGHTS, AT_BIAS);
      values = convolve(&third, values);
    }
    t.count = outputs * s->filters;
    t.expected = values;
    trial_check(&t, 1e-5);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(convolutions_take_any_window_and_groups),
      cmocka_unit_test(winograd_is_close_and_keeps_a_nan_in_its_place),
      cmocka_unit_test(depthwise_convolutions_take_any_window_and_multiplier),
      cmocka_unit_test(transposed_convolutions_take_any_window),
      cmocka_unit_test(bottlenecks_equal_their_three_layers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
