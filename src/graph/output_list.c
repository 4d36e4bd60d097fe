#include "graph/output_list.h"

#include <string.h>

#include "graph/draft.h"
#include "graph/op.h"
#include "graph/private.h"

static const TfoOutput failed_items[256];

TfoOutputs failed_outputs(void) { return (TfoOutputs){failed_items, 0}; }

bool outputs_failed(TfoOutputs list) { return list.data == failed_items; }

const char *output_fault(const TfoScope *scope, TfoOutput output) {
  const Graph *graph = scope->graph;
  if (!output.op)
    return output.index == OF_EMPTY_LIST ? "was taken from an empty list" : "is a failed value";
  if (!output_is_valid(output)) return "has an index that its op has no output for";
  if (output.op->graph->root != graph->root) return "belongs to another graph";
  for (const Graph *reach = graph; reach; reach = reach->parent)
    if (reach == output.op->graph) return NULL;
  return "belongs to the body of a function, and cannot be used outside it";
}

const char *outputs_fault(TfoOutputs list) {
  if (outputs_failed(list)) return "is a failed list";
  if (list.count > OP_MAX_PORTS) return "is longer than the limit of 4194304 values";
  return list.count && !list.data ? "is a list with a count but NULL data" : NULL;
}

bool scope_check_output(TfoScope *scope, TfoOutput output, const char *what) {
  if (!scope_ok(scope)) return false;
  const char *fault = output_fault(scope, output);
  return !fault || scope_invalid(scope, "%s %s", what, fault);
}

bool scope_check_outputs(TfoScope *scope, TfoOutputs outputs, const char *what) {
  if (!scope_ok(scope)) return false;
  const char *fault = outputs_fault(outputs);
  if (fault) return scope_invalid(scope, "%s %s", what, fault);
  for (size_t i = 0; i < outputs.count; i++)
    if ((fault = output_fault(scope, outputs.data[i])))
      return scope_invalid(scope, "%s[%zu] %s", what, i, fault);
  return true;
}

TfoOutputs scope_join(TfoScope *scope, TfoOutputs first, TfoOutputs second) {
  const char *fault = outputs_fault(first) ? outputs_fault(first) : outputs_fault(second);
  if (fault) scope_invalid(scope, "an argument %s", fault);
  TfoOutput *items = scope_alloc(scope, first.count + second.count, sizeof *items);
  if (!items) return failed_outputs();
  if (first.count) memcpy(items, first.data, first.count * sizeof *items);
  if (second.count) memcpy(items + first.count, second.data, second.count * sizeof *items);
  return (TfoOutputs){items, first.count + second.count};
}

TfoOutput tfo_at(TfoOutputs list, size_t index) {
  if (outputs_fault(list)) return FAILED_OUTPUT;
  /* An empty list of the user's has no item to find a scope by, so the value carries the cause. */
  if (!list.count) return (TfoOutput){NULL, OF_EMPTY_LIST};
  if (index < list.count) return list.data[index];
  TfoOp *op = list.data[0].op;
  if (op)
    scope_invalid(&op->graph->root->scope, "%s: index %zu is past a list of %zu values",
                  tfo_op_name(op), index, list.count);
  return FAILED_OUTPUT;
}

TfoOp *tfo_outputs_op(TfoOutputs list) { return list.data ? list.data[0].op : NULL; }

size_t outputs_find(TfoOutputs list, TfoOutput output) {
  size_t i = 0;
  while (i < list.count && !output_equal(list.data[i], output)) i++;
  return i;
}

bool outputs_come_from(TfoOutputs list, const TfoOp *op) {
  for (size_t i = 0; i < list.count; i++)
    if (list.data[i].op == op) return true;
  return false;
}

bool output_vector_push(TfoScope *scope, OutputVector *vector, TfoOutput output) {
  if (!output.op || !scope) return false;
  return vector_push_in(&scope->region->arena, vector, output) ||
         scope_check(scope, error_no_memory());
}

TfoOutputs outputs_of(OutputVector vector) {
  static const TfoOutput none;
  return (TfoOutputs){vector.data ? vector.data : &none, vector.count};
}

TfoOutput output_map_get(const Map *map, TfoOutput key) {
  MapValue value = map_get_at(map, key.op, key.index);
  return (TfoOutput){value.pointer, value.index};
}

bool output_map_put(TfoScope *scope, Map *map, TfoOutput key, TfoOutput value) {
  if (!key.op || !value.op) return false;
  return map_put_at(map, key.op, key.index, (MapValue){value.op, value.index}) ||
         scope_check(scope, error_no_memory());
}

/* The index under which a set notes that it has some output of an op. */
enum { ANY_OUTPUT = -1 };

TfoError *positions_add(Map *positions, TfoOutput value, size_t position) {
  if (!value.op || positions_find(positions, value) >= 0) return NULL;
  MapValue entry = {value.op, (int)position};
  bool added = map_put_at(positions, value.op, ANY_OUTPUT, entry) &&
               map_put_at(positions, value.op, value.index, entry);
  return added ? NULL : error_no_memory();
}

TfoError *positions_add_all(Map *positions, TfoOutputs list) {
  for (size_t i = 0; i < list.count; i++) TRY(positions_add(positions, list.data[i], i));
  return NULL;
}

int positions_find(const Map *positions, TfoOutput value) {
  MapValue entry = map_get_at(positions, value.op, value.index);
  return entry.pointer ? entry.index : -1;
}

bool positions_come_from(const Map *positions, const TfoOp *op) {
  return map_get_at(positions, op, ANY_OUTPUT).pointer;
}
