/* A libFuzzer target for the axes of rules and for patterns. `make test-fuzz` runs it, and
 * load_test runs it on seeded mutations. */
#include <stdlib.h>
#include <string.h>

#include "tensor/shape.h"
#include "weights/layout.h"
#include "weights/pattern.h"

enum { MAX_ELEMENTS = 1 << 14 };

static bool succeeds(TfoError *error) {
  tfo_error_free(error);
  return !error;
}

/* Distinct values go to the stored tensor and come back, each to its own place. */
static void check_round_trip(const Layout *layout, int64_t count) {
  int64_t stored_count = shape_count((TfoShape){layout->dims, layout->rank}), returned = 0;
  if (count > MAX_ELEMENTS || stored_count > MAX_ELEMENTS) return;
  int32_t *values = calloc(count + 1, sizeof *values), *back = calloc(count + 1, sizeof *back);
  int32_t *stored = calloc(stored_count ? stored_count : 1, sizeof *stored);
  if (!values || !back || !stored) abort();
  for (int32_t i = 0; i < count; i++) values[i] = i + 1;
  layout_copy(layout, SIDE_STORED, stored, values, sizeof *values);
  layout_copy(layout, SIDE_VARIABLE, back, stored, sizeof *values);
  for (int64_t i = 0; i <= count; i++) {
    if (back[i] && back[i] != values[i]) abort();
    returned += back[i] != 0;
  }
  if (returned != layout->count) abort();
  free(values);
  free(back);
  free(stored);
}

static void check_axes(const char *text) {
  Axes axes;
  if (!succeeds(axes_parse(text, &axes))) return;
  const AxesFactors *side = &axes.sides[SIDE_VARIABLE];
  int64_t dims[AXES_MAX_FACTORS];
  for (int i = 0; i < side->rank; i++) dims[i] = 1;
  for (int i = 0; i < side->count; i++) {
    const AxesFactor *factor = &side->items[i];
    int64_t size = factor->size < 0 ? (int64_t)(strlen(text) + i) % 5 : factor->size;
    if (__builtin_mul_overflow(dims[factor->axis], size, &dims[factor->axis])) return;
  }
  TfoShape shape = {dims, side->rank};
  Layout layout;
  if (succeeds(shape_check(shape)) && succeeds(layout_of(&axes, shape, &layout)))
    check_round_trip(&layout, shape_count(shape));
}

/* A pattern that is filled with what it matched is the name again. */
static void check_pattern(const char *pattern, const char *name) {
  StarTexts texts;
  if (pattern_stars(pattern) > PATTERN_MAX_STARS || !pattern_match(pattern, name, &texts)) return;
  Arena arena = {0};
  if (strcmp(pattern_fill(&arena, "", pattern, &texts, 0), name) != 0) abort();
  arena_free(&arena);
}

/* The text before a NUL is both axes and a pattern, and that after it is a name. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = calloc(size + 2, 1);
  if (!text) abort();
  if (size) memcpy(text, data, size);
  check_axes(text);
  check_pattern(text, text + strlen(text) + 1);
  free(text);
  return 0;
}
