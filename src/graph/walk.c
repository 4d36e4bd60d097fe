#include "graph/walk.h"

#include <stdlib.h>

#include "graph/op.h"
#include "graph/scope.h"

/* Makes room for the item at `count`. */
static bool reserve(TfoScope *scope, void **items, size_t *capacity, size_t count, size_t size) {
  if (count < *capacity) return true;
  void *larger = realloc(*items, (count * 2 + 64) * size);
  if (!larger) return scope_check(scope, error_no_memory());
  *items = larger;
  *capacity = count * 2 + 64;
  return true;
}

static bool set_position(Walk *walk, TfoOp *op, int position) {
  return output_map_put(walk->scope, &walk->positions, (TfoOutput){op, 0},
                        (TfoOutput){op, position});
}

static bool append(Walk *walk, TfoOp *op) {
  void *ops = walk->ops;
  if (!reserve(walk->scope, &ops, &walk->capacity, walk->count, sizeof(TfoOp *))) return false;
  walk->ops = ops;
  walk->ops[walk->count] = op;
  return set_position(walk, op, (int)walk->count++);
}

bool walk_from(Walk *walk, TfoOp *op) {
  void *stack = NULL; /* of TfoInput: an op, and its next edge */
  size_t depth = 0;
  size_t capacity = 0;
  bool ok = true;
  while (ok && (op || depth)) {
    if (op && !output_map_get(&walk->positions, (TfoOutput){op, 0}).op) {
      ok = reserve(walk->scope, &stack, &capacity, depth, sizeof(TfoInput)) &&
           set_position(walk, op, -1);
      if (ok) ((TfoInput *)stack)[depth++] = (TfoInput){op, 0};
    }
    op = NULL;
    if (!ok || !depth) break;
    TfoInput *top = (TfoInput *)stack + depth - 1;
    if (top->index < top->op->input_count + top->op->control_count) {
      op = walk->edge(top->op, top->index++, walk->user);
    } else {
      ok = append(walk, top->op);
      depth--;
    }
  }
  free(stack);
  return ok;
}

int walk_position(const Walk *walk, TfoOp *op) {
  TfoOutput found = output_map_get(&walk->positions, (TfoOutput){op, 0});
  return found.op ? found.index : -1;
}

void walk_free(Walk *walk) {
  free(walk->ops);
  map_free(&walk->positions);
}
