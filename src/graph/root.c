/* The lifetimes of roots and regions, their memory, and their error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"
#include "graph/private.h"
#include "graph/scope.h"
#include "graph/site.h"

static Root starved = {
    .scope = {.root = &starved, .graph = &starved.graph, .region = &starved.region, .prefix = ""},
    .graph = {.root = &starved},
    .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

TfoScope *root_out_of_memory(void) {
  starved.error = error_no_memory();
  return &starved.scope;
}

static void root_close(void *root) {
  eager_close(root);
  free(root);
}

TfoScope *root_new(void) {
  Root *root = calloc(1, sizeof *root);
  if (!root) return root_out_of_memory();
  root->scope =
      (TfoScope){.root = root, .graph = &root->graph, .region = &root->region, .prefix = ""};
  root->graph.root = root;
  root->owner = (Owner){1, root_close, root};
  root->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  return &root->scope;
}

TfoScope *tfo_scope_new(void) {
  TfoScope *scope = root_new();
  if (!scope_ok(scope)) return scope;
  scope->graph->engine = TF_NewGraph();
  /* Some ops, and many custom ones, have no shape function. */
  TF_SetRequireShapeInferenceFns(scope->graph->engine, false);
  return scope;
}

Region *region_new(Region *parent) {
  Region *region = calloc(1, sizeof *region);
  if (!region) return NULL;
  region->parent = parent;
  region->next = parent->children;
  if (region->next) region->next->previous = region;
  parent->children = region;
  return region;
}

/* Frees a region's descendants from the leaves up, without recursion. */
static void free_children(Region *top) {
  for (Region *region = top; top->children;) {
    while (region->children) region = region->children;
    Region *parent = region->parent;
    region_free(region);
    region = parent;
  }
}

static void empty_region(Region *region) {
  free_children(region);
  /* Deferred calls run while the values are still there, and may build ops themselves. */
  arena_free(&region->arena);
  free_children(region);
  while (region->last) eager_release(region->last);
}

void region_free(Region *region) {
  empty_region(region);
  *(region->previous ? &region->previous->next : &region->parent->children) = region->next;
  if (region->next) region->next->previous = region->previous;
  free(region);
}

static void root_free(Root *root) {
  empty_region(&root->region);
  graph_free(&root->graph);
  map_free(&root->functions);
  map_free(&root->extensions);
  tfo_error_free(root->error);
  pthread_mutex_destroy(&root->lock);
  owner_drop(&root->owner);
}

void tfo_scope_free(TfoScope *scope) {
  if (!scope || scope->root == &starved) return;
  if (scope == &scope->root->scope && !scope->root->is_lent)
    root_free(scope->root);
  else if (scope->owns_region)
    region_free(scope->region);
}

void scope_lend(TfoScope *root) {
  if (root && root->root != &starved) root->root->is_lent = true;
}

void scope_free_lent(TfoScope *root) {
  if (root && root->root != &starved) root_free(root->root);
}

const TfoError *tfo_scope_error(const TfoScope *scope) { return scope ? scope->root->error : NULL; }

TfoError *tfo_scope_take_error(TfoScope *scope) {
  if (!scope) return scope_status(scope);
  /* A root that could not be opened has nothing to carry on with. */
  if (!scope->root->graph.engine && !scope->root->context) return scope_status(scope);
  return atomic_exchange(&scope->root->error, NULL);
}

void tfo_scope_fail(TfoScope *scope, TfoError *error) {
  TfoError *none = NULL;
  if (error && scope_ok_inline(scope)) error = error_at_site(error, scope->site);
  if (error && !(scope && atomic_compare_exchange_strong(&scope->root->error, &none, error)))
    tfo_error_free(error);
}

bool(scope_ok)(const TfoScope *scope) { return scope_ok_inline(scope); }

bool scope_fail(TfoScope *scope, TfoCode code, const char *format, ...) {
  if (!scope_ok(scope)) return false;
  va_list args;
  va_start(args, format);
  tfo_scope_fail(scope, error_newv(code, format, args));
  va_end(args);
  return false;
}

bool scope_check(TfoScope *scope, TfoError *error) {
  if (!error) return scope_ok(scope);
  tfo_scope_fail(scope, error);
  return false;
}

TfoError *scope_status(const TfoScope *scope) {
  if (!scope) return error_invalid("the scope is NULL, as it is when deriving it has failed");
  return error_copy(scope->root->error);
}

void *scope_alloc(TfoScope *scope, size_t count, size_t size) {
  if (!scope_ok(scope)) return NULL;
  void *memory = arena_alloc(&scope->region->arena, count, size);
  if (!memory) tfo_scope_fail(scope, error_no_memory());
  return memory;
}

void *scope_copy(TfoScope *scope, const void *items, size_t count, size_t size) {
  void *copy = scope_alloc(scope, count, size);
  if (copy && count) memcpy(copy, items, count * size);
  return copy;
}

char *scope_format(TfoScope *scope, const char *format, ...) {
  if (!scope_ok(scope)) return NULL;
  va_list args;
  va_start(args, format);
  char *text = arena_vformat(&scope->region->arena, format, args);
  va_end(args);
  if (!text) tfo_scope_fail(scope, error_no_memory());
  return text;
}

bool scope_defer(TfoScope *scope, void (*release)(void *), void *object) {
  if (!scope || scope->root == &starved) {
    release(object);
    return false;
  }
  if (arena_defer(&scope->region->arena, release, object)) return true;
  return scope_check(scope, error_no_memory());
}

void *scope_extension(TfoScope *scope, const char *key, size_t size, void (*release)(void *)) {
  if (!scope) return NULL;
  Root *root = scope->root;
  void *state = map_get(&root->extensions, key);
  if (state) return state;
  state = scope_alloc(&root->scope, 1, size);
  if (!state || (release && !scope_defer(&root->scope, release, state))) return NULL;
  if (map_put(&root->extensions, key, state)) return state;
  tfo_scope_fail(scope, error_no_memory());
  return NULL;
}

void *scope_find_extension(const TfoScope *scope, const char *key) {
  return map_get(&scope->root->extensions, key);
}
