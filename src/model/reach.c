#include "model/reach.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

size_t outputs_find(TfoOutputs list, TfoOutput output) {
  size_t i = 0;
  while (i < list.count && !output_equal(list.data[i], output)) i++;
  return i;
}

bool reach_has(const Reach *reach, const TfoOp *op) {
  return map_get(&reach->by_name, tfo_op_name(op)) != NULL;
}

TfoError *reach_add(Reach *reach, TfoOp *op) {
  if (reach_has(reach, op)) return NULL;
  if (reach->count == reach->capacity) {
    size_t capacity = 2 * reach->capacity + 64;
    TfoOp **ops = reallocarray(reach->ops, capacity, sizeof *ops);
    if (!ops) return error_no_memory();
    reach->ops = ops;
    reach->capacity = capacity;
  }
  if (!map_put(&reach->by_name, tfo_op_name(op), op)) return error_no_memory();
  reach->ops[reach->count++] = op;
  return NULL;
}

TfoOutput route_follow(Route route, TfoOutput output) {
  size_t at = outputs_find(route.originals, output);
  return at < route.originals.count ? route.replacements.data[at] : output;
}

static TfoError *add_values(Reach *reach, TfoOutputs values, Route route) {
  for (size_t i = 0; i < values.count; i++) {
    TfoOutput value = route_follow(route, values.data[i]);
    if (outputs_find(route.stops, value) == route.stops.count) TRY(reach_add(reach, value.op));
  }
  return NULL;
}

/* Nothing waits for an op whose result is given from outside. */
static bool makes_a_stop(Route route, const TfoOp *op) {
  for (size_t i = 0; i < route.stops.count; i++)
    if (route.stops.data[i].op == op) return true;
  return false;
}

TfoError *reach_expand(Reach *reach, TfoOutputs values, Route route) {
  TRY(add_values(reach, values, route));
  while (reach->expanded < reach->count) {
    const TfoOp *op = reach->ops[reach->expanded++];
    TRY(add_values(reach, tfo_op_inputs(op), route));
    for (int i = 0; i < op->control_count; i++)
      if (!makes_a_stop(route, op->control_inputs[i])) TRY(reach_add(reach, op->control_inputs[i]));
  }
  return NULL;
}

static int compare_ids(const void *a, const void *b) {
  uint64_t first = (*(TfoOp *const *)a)->id, second = (*(TfoOp *const *)b)->id;
  return (first > second) - (first < second);
}

void reach_sort(Reach *reach) {
  if (reach->count) qsort(reach->ops, reach->count, sizeof *reach->ops, compare_ids);
}

void reach_free(Reach *reach) {
  free(reach->ops);
  map_free(&reach->by_name);
}
