/* How much scratch memory each kind of step needs. */
#include "native/blocks.h"
#include "native/run.h"
#include "native/scalar/map_walk.h"

static int64_t scratch_floats(const Step *step) {
  switch (step->kind) {
    case STEP_MAP: return step->map.instruction_count * (MAP_SLOT_BYTES / 4);
    case STEP_LSTM_CELL: return CELL_ROWS * step->dense.columns;
    case STEP_CONV: return conv_scratch_floats(&step->conv);
    case STEP_BOTTLENECK: return bottleneck_scratch_floats(&step->bottleneck);
    case STEP_PRODUCT: return product_scratch_floats(&step->product);
    case STEP_ATTENTION: return attention_scratch_floats(&step->attention);
    default: return 0;
  }
}

int64_t step_scratch_bytes(const Step *step) {
  return round_up(scratch_floats(step) * (int64_t)sizeof(float), NATIVE_ALIGNMENT);
}
