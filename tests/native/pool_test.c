#include <float.h>

#include "every_set.h"

static WindowAxis random_axis(uint64_t *seed) {
  WindowAxis axis = {random_between(seed, 1, 7), random_between(seed, 1, 4),
                     random_between(seed, 1, 4), random_between(seed, 1, 2),
                     random_between(seed, 1, 2), 0};
  axis.padding = random_between(seed, 0, axis.taps - 1);
  return axis;
}

static double reference(const PoolStep *s, const float *image, int64_t y, int64_t x) {
  double sum = 0, largest = -FLT_MAX, count = 0;
  for (int64_t tap = 0; tap < s->y.taps * s->x.taps; tap++) {
    int64_t row = y * s->y.stride + tap / s->x.taps * s->y.dilation - s->y.padding;
    int64_t column = x * s->x.stride + tap % s->x.taps * s->x.dilation - s->x.padding;
    bool is_inside = row >= 0 && row < s->y.input && column >= 0 && column < s->x.input;
    if (!is_inside && !s->pads_zeros) continue;
    double value = is_inside ? image[(row * s->x.input + column) * s->channels] : 0;
    sum += value;
    largest = fmax(largest, value); /* which passes over a NaN, as the engine does */
    count++;
  }
  return s->is_mean ? sum / count : largest;
}

static void windows_give_their_largest_or_their_mean(void **state) {
  (void)state;
  for (uint64_t trial = 0, seed = 1; trial < 400; trial++) {
    PoolStep s = {random_between(&seed, 1, 2), random_between(&seed, 1, 90),
                  random_between(&seed, 0, 1), random_between(&seed, 0, 1),
                  random_axis(&seed),          random_axis(&seed)};
    int64_t image_size = s.y.input * s.x.input * s.channels, pixels = s.y.output * s.x.output;
    float *input = random_floats(&seed, s.images * image_size);
    float *output = random_floats(&seed, s.images * pixels * s.channels);
    input[random_between(&seed, 0, image_size - 1)] = NAN;
    run_variant(trial % VARIANT_COUNT, &(Step){STEP_POOL, .pool = s}, (void *[]){output, input});
    for (int64_t i = 0; i < s.images * pixels * s.channels; i++) {
      int64_t pixel = i / s.channels % pixels;
      const float *image = input + i / s.channels / pixels * image_size + i % s.channels;
      assert_close(output[i], reference(&s, image, pixel / s.x.output, pixel % s.x.output), 1e-6);
    }
    free(input);
    free(output);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(windows_give_their_largest_or_their_mean)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
