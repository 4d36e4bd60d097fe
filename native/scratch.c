/* How much scratch memory each kind of step needs. */
#include "native/base.h"
#include "native/run.h"

static int64_t scratch_floats(const Step *step) {
  switch (step->kind) {
    default: return 0;
  }
}

int64_t step_scratch_bytes(const Step *step) {
  return round_up(scratch_floats(step) * (int64_t)sizeof(float), NATIVE_ALIGNMENT);
}
