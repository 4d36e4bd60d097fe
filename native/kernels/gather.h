/* STEP_GATHER. */
#ifndef NATIVE_KERNELS_GATHER_H
#define NATIVE_KERNELS_GATHER_H

#include "native/kernels/vector.h"
#include "native/run.h"
#include "native/scalar/elements.h"

/* `bytes` is the size of the row in the output. */
SPECIALIZED void gather_row(bool widens, const char *from, char *to, int64_t bytes) {
  if (widens)
    for (int64_t i = 0, count = bytes / 4; i < count; i += LANES)
      store_up_to(to + 4 * i, count - i, load_halves_up_to(from + 2 * i, count - i));
  else if (bytes == 4)
    memcpy(to, from, 4);
  else
    memcpy(to, from, (size_t)bytes);
}

static StepStatus run_gather(const Task *task) {
  const GatherStep step = task->step->gather;
  const void *indices = task->memory[AT_INDICES];
  bool widens = step.type == ELEMENT_HALF;
  int64_t row_bytes = step.inner * element_bytes(step.type);
  int64_t output_bytes = widens ? 2 * row_bytes : row_bytes;
  Range share = share_of(step.batches * step.outer * step.count, task->part, task->parts);
  for (int64_t row = share.first; row < share.end;) {
    int64_t table = row / step.count, end = smaller(share.end, (table + 1) * step.count);
    int64_t shift = (table / step.outer - table) * step.count;
    const char *input = (const char *)task->memory[AT_INPUT] + table * step.choices * row_bytes;
    char *output = task->memory[AT_OUTPUT];
    for (; row < end; row++) {
      int64_t id = integer_read(step.index_type, indices, row + shift);
      if (id < 0 || id >= step.choices) return STEP_BAD_INDEX;
      gather_row(widens, input + id * row_bytes, output + row * output_bytes, output_bytes);
    }
  }
  return STEP_OK;
}

#endif
