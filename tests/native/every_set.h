/* Runs a step with every instruction set of this CPU, whole and in parts. */
#ifndef TESTS_NATIVE_EVERY_SET_H
#define TESTS_NATIVE_EVERY_SET_H

#include <math.h>
#include <stdlib.h>

#include "support/support.h"
#include "trial.h"

enum { VARIANT_COUNT = 8 };

/* An odd variant has three parts. */
static inline StepStatus run_variant(int variant, const Step *step, void *const *memory) {
  int index = variant / 2;
  while (!tested_set(index)) index--;
  const KernelSet *set = tested_set(index);
  size_t bytes = (size_t)step_scratch_bytes(step);
  void *scratch = bytes ? aligned_alloc(NATIVE_ALIGNMENT, bytes) : NULL;
  StepStatus status = STEP_OK;
  for (Task task = {step, memory, scratch, 0, variant % 2 ? 3 : 1};
       task.part < task.parts && status == STEP_OK; task.part++)
    status = set->kernels[step->kind](&task);
  free(scratch);
  return status;
}

static inline int64_t random_between(uint64_t *seed, int64_t least, int64_t most) {
  return least + (int64_t)(next_random(seed) % (uint64_t)(most - least + 1));
}

/* Between -2 and 2, on the heap. */
static inline float *random_floats(uint64_t *seed, int64_t count) {
  float *values = malloc((size_t)count * sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = (float)random_between(seed, -2000, 2000) / 1000;
  return values;
}

/* Within `tolerance` times the larger of 1 and the expected size. A NaN expects a NaN. */
#define assert_close(actual, expected, tolerance)                               \
  do {                                                                          \
    double actual_ = actual, expected_ = expected;                              \
    if (!(actual_ == expected_ || (isnan(actual_) && isnan(expected_)) ||       \
          (isfinite(expected_) &&                                               \
           fabs(actual_ - expected_) <= (tolerance)*fmax(1, fabs(expected_))))) \
      fail_msg("%s is %.9g, not %.9g", #actual, actual_, expected_);            \
  } while (0)

#endif
