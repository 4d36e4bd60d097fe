/* Laying out a plan's workspace. */
#include <stdlib.h>

#include "base/error.h"
#include "compile/plan.h"

static int by_first_step(const void *left, const void *right) {
  const PlanBuffer *a = *(PlanBuffer *const *)left, *b = *(PlanBuffer *const *)right;
  if (a->first_step != b->first_step) return a->first_step < b->first_step ? -1 : 1;
  return a < b ? -1 : a > b;
}

static int64_t end_of(const PlanBuffer *buffer) {
  return (buffer->offset + buffer->bytes + NATIVE_ALIGNMENT - 1) / NATIVE_ALIGNMENT *
         NATIVE_ALIGNMENT;
}

/* Puts a buffer in the lowest gap that holds it, which is the likeliest to be in cache. `live` is
 * ordered by offset, and loses the buffers that have ended. Gives its new length. */
static size_t place(PlanBuffer *buffer, PlanBuffer **live, size_t count) {
  size_t kept = 0, position = 0;
  for (size_t i = 0; i < count; i++)
    if (live[i]->last_step >= buffer->first_step) live[kept++] = live[i];
  buffer->offset = 0;
  while (position < kept && end_of(buffer) > live[position]->offset)
    buffer->offset = end_of(live[position++]);
  memmove(live + position + 1, live + position, (kept - position) * sizeof *live);
  live[position] = buffer;
  return kept + 1;
}

TfoError *plan_place_buffers(PlanBuffer *buffers, size_t count, int64_t *bytes) {
  PlanBuffer **order = malloc((2 * count + 1) * sizeof *order);
  if (!order) return error_no_memory();
  for (size_t i = 0; i < count; i++) order[i] = &buffers[i];
  qsort(order, count, sizeof *order, by_first_step);
  const int64_t limit = (int64_t)1 << 60;
  size_t live = 0;
  *bytes = 0;
  for (size_t i = 0; i < count && *bytes < limit; i++) {
    live = place(order[i], order + count, live);
    if (end_of(order[i]) > *bytes) *bytes = end_of(order[i]);
  }
  free(order);
  return *bytes < limit ? NULL : error_new(TFO_UNIMPLEMENTED, "the workspace would be too large");
}

size_t plan_workspace_bytes(const Plan *plan, int threads) {
  return NATIVE_ALIGNMENT + plan->buffer_bytes + plan->scratch_bytes * (threads > 1 ? threads : 1);
}
