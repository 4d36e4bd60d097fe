#include "core/serving.h"

#include "core/op.h"

typedef struct Deferred {
  struct Deferred *next;
  ServingHook prepare;
  void *user;
} Deferred;

/* The pairs of one op's outputs, chained from a map by the op's name. */
typedef struct Pair {
  struct Pair *next;
  int index;
  TfoOutput to;
} Pair;

typedef struct Serving {
  Deferred *deferred;
  Map replacements;
  Map values;
} Serving;

static void serving_release(void *state) {
  Serving *serving = state;
  map_free(&serving->replacements);
  map_free(&serving->values);
}

static Serving *serving_of(TfoScope *scope) {
  return scope_extension(scope, "serving", sizeof(Serving), serving_release);
}

static bool pair_add(TfoScope *root, Map *map, TfoOutput from, TfoOutput to) {
  if (!scope_check_output(root, from, "the value to export") ||
      !scope_check_output(root, to, "its stand-in"))
    return false;
  Pair *pair = scope_alloc(root, 1, sizeof *pair);
  if (!pair) return false;
  *pair = (Pair){map_get(map, tfo_op_name(from.op)), from.index, to};
  return map_put(map, tfo_op_name(from.op), pair) || scope_check(root, error_no_memory());
}

static TfoOutput pair_find(const Map *map, TfoOutput from, TfoOutput otherwise) {
  for (const Pair *pair = map_get(map, tfo_op_name(from.op)); pair; pair = pair->next)
    if (pair->index == from.index) return pair->to;
  return otherwise;
}

bool serving_defer(TfoScope *scope, ServingHook prepare, void *user) {
  Serving *serving = serving_of(scope);
  Deferred *deferred = serving ? scope_alloc(&scope->root->scope, 1, sizeof *deferred) : NULL;
  if (!deferred) return false;
  *deferred = (Deferred){NULL, prepare, user};
  Deferred **end = &serving->deferred;
  while (*end) end = &(*end)->next;
  *end = deferred;
  return true;
}

bool serving_replace(TfoScope *scope, TfoOutput original, TfoOutput stock) {
  Serving *serving = serving_of(scope);
  return serving && pair_add(&scope->root->scope, &serving->replacements, original, stock);
}

bool serving_set_value(TfoScope *scope, TfoOutput handle, TfoOutput value) {
  Serving *serving = serving_of(scope);
  return serving && pair_add(&scope->root->scope, &serving->values, handle, value);
}

bool serving_prepare(TfoScope *scope) {
  Serving *serving = serving_of(scope);
  while (serving && serving->deferred && scope_ok(scope)) {
    const Deferred *deferred = serving->deferred;
    serving->deferred = deferred->next;
    deferred->prepare(&scope->root->scope, deferred->user);
  }
  return scope_ok(scope);
}

TfoOutput serving_replacement(TfoOutput output) {
  const Serving *serving = serving_of(&output.op->graph->root->scope);
  return serving ? pair_find(&serving->replacements, output, output) : output;
}

TfoOutput serving_value(TfoOutput handle) {
  const Serving *serving = serving_of(&handle.op->graph->root->scope);
  return serving ? pair_find(&serving->values, handle, FAILED_OUTPUT) : FAILED_OUTPUT;
}
