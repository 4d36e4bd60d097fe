#include "compile/write/zones.h"

#include "base/error.h"

Quadratic zones_append(Quadratic *total, Quadratic bytes) {
  Quadratic offset = *total;
  for (int i = 0; i < DEGREES; i++)
    if (bytes.by_degree[i] > 0) total->by_degree[i] += (bytes.by_degree[i] + 7) / 8 * 8;
  return offset;
}

/* The bytes that a buffer takes for each unit of its highest power, at most. */
static int64_t unit_bytes(Quadratic bytes) {
  int64_t sum = 0;
  for (int i = 0; i < DEGREES; i++) sum += bytes.by_degree[i] > 0 ? bytes.by_degree[i] : 0;
  return sum;
}

/* -1 for a buffer that is mostly of lower degree, which stretching would bloat. */
static int zone_of(Quadratic bytes) {
  int degree = quadratic_degree(bytes);
  return unit_bytes(bytes) > 4 * bytes.by_degree[degree] ? -1 : degree;
}

TfoError *zones_place(Arena *arena, const Plan *plan, const Quadratic *bytes, Quadratic *offsets,
                      Quadratic *total) {
  PlanBuffer *zone = arena_alloc(arena, plan->buffer_count, sizeof *zone);
  if (!zone) return error_no_memory();
  *total = (Quadratic){{0}};
  for (int degree = 0; degree < DEGREES; degree++) {
    /* Padding to a cache line, times the square, would be most of the zone. */
    int64_t scale = degree == 2 ? NATIVE_ALIGNMENT / sizeof(int64_t) : 1, zone_bytes;
    size_t count = 0;
    for (size_t i = 0; i < plan->buffer_count; i++) {
      if (zone_of(bytes[i]) != degree) continue;
      zone[count] = plan->buffers[i];
      zone[count++].bytes = unit_bytes(bytes[i]) * scale;
    }
    TRY(plan_place_buffers(zone, count, &zone_bytes));
    for (size_t i = 0, at = 0; i < plan->buffer_count; i++) {
      if (zone_of(bytes[i]) != degree) continue;
      offsets[i] = *total;
      offsets[i].by_degree[degree] = zone[at++].offset / scale;
    }
    int64_t lines = (zone_bytes + NATIVE_ALIGNMENT - 1) / NATIVE_ALIGNMENT;
    total->by_degree[degree] = lines * NATIVE_ALIGNMENT / scale;
  }
  for (size_t i = 0; i < plan->buffer_count; i++)
    if (zone_of(bytes[i]) < 0) offsets[i] = zones_append(total, bytes[i]);
  return NULL;
}
