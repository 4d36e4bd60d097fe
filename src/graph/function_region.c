/* The lifetime of a function in an eager root: that of its scope, or of the last op that uses it.
 */
#include <stdlib.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/private.h"
#include "graph/scope.h"

static void drop(void *object) {
  Region *region = object;
  if (--region->holds) return;
  arena_free(&region->arena);
  free(region);
}

static void leave_scope(void *region) {
  ((Region *)region)->parent = NULL;
  drop(region);
}

Region *function_region(TfoScope *scope) {
  if (!scope_ok(scope)) return NULL;
  if (scope->graph->engine) return scope->region;
  Region *region = calloc(1, sizeof *region);
  if (!region) {
    tfo_scope_fail(scope, error_no_memory());
    return NULL;
  }
  region->parent = scope->region;
  region->holds = 1;
  return scope_defer(scope, leave_scope, region) ? region : NULL;
}

/* Whether a function's region lasts as long as `user` in any case. */
static bool outlasts(const Region *region, const Region *user) {
  if (user->holds) return user == region;
  while (user && user != region->parent) user = user->parent;
  return user != NULL;
}

static TfoError *hold(const Region *user, Arena *arena, const TfoFunction *function) {
  Region *region = function && function->scope ? function->scope->region : NULL;
  if (!region || !region->holds || outlasts(region, user)) return NULL;
  region->holds++;
  return arena_defer(arena, drop, region) ? NULL : error_no_memory();
}

TfoError *functions_hold(const Region *user, Arena *arena, const TfoOp *op) {
  for (int i = 0; i < op->attr_count; i++) {
    TfoFunctions functions = attr_functions(&op->attrs[i]);
    for (size_t k = 0; k < functions.count; k++) TRY(hold(user, arena, functions.data[k]));
  }
  return NULL;
}
