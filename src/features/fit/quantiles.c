#include "features/fit/quantiles.h"

static int compare_floats(const void *left, const void *right) {
  float a = *(const float *)left, b = *(const float *)right;
  return (a > b) - (a < b);
}

/* The level above is not full, so it has room for half a level. */
static TfoError *pass_up(QuantileLevel *level, QuantileLevel *above) {
  if (!vector_reserve(&above->numbers, QUANTILES_EXACT / 2)) return error_no_memory();
  qsort(level->numbers.data, QUANTILES_EXACT, sizeof(float), compare_floats);
  for (size_t i = level->keeps_odd; i < QUANTILES_EXACT; i += 2)
    above->numbers.data[above->numbers.count++] = level->numbers.data[i];
  level->numbers.count = 0;
  level->keeps_odd = !level->keeps_odd;
  return NULL;
}

TfoError *quantiles_add(Quantiles *quantiles, float number) {
  QuantileLevel *levels = quantiles->levels;
  for (int k = 0; k + 1 < QUANTILES_LEVELS && levels[k].numbers.count == QUANTILES_EXACT; k++)
    TRY(pass_up(&levels[k], &levels[k + 1]));
  return vector_push(&levels[0].numbers, number) ? NULL : error_no_memory();
}

typedef struct Sample {
  float number; /* first, for compare_floats */
  double rank;  /* how many of the stream's it stands for, and once sorted, with all before it */
} Sample;

static void interpolate(const Sample *samples, size_t count, int64_t bins, float *edges) {
  size_t next = 0;
  for (int64_t i = 1; i < bins; i++) {
    double rank = samples[count - 1].rank * (double)i / (double)bins;
    while (next + 1 < count && samples[next].rank < rank) next++;
    Sample high = samples[next], low = next ? samples[next - 1] : (Sample){high.number, 0};
    double part = (rank - low.rank) / (high.rank - low.rank);
    edges[i - 1] = (float)(low.number + part * ((double)high.number - low.number));
  }
}

TfoError *quantiles_split(const Quantiles *quantiles, int64_t bins, float *edges) {
  size_t count = 0;
  for (int k = 0; k < QUANTILES_LEVELS; k++) count += quantiles->levels[k].numbers.count;
  if (!count) return error_invalid("the data has no numbers");
  Sample *samples = calloc(count, sizeof *samples), *end = samples;
  if (!samples) return error_no_memory();
  for (int k = 0; k < QUANTILES_LEVELS; k++)
    for (size_t i = 0; i < quantiles->levels[k].numbers.count; i++)
      *end++ = (Sample){quantiles->levels[k].numbers.data[i], (double)(INT64_C(1) << k)};
  qsort(samples, count, sizeof *samples, compare_floats);
  for (size_t i = 1; i < count; i++) samples[i].rank += samples[i - 1].rank;
  interpolate(samples, count, bins, edges);
  free(samples);
  return NULL;
}

void quantiles_free(Quantiles *quantiles) {
  for (int k = 0; k < QUANTILES_LEVELS; k++) vector_free(&quantiles->levels[k].numbers);
}
