/* Derived scopes, and finding ops in one. */
#include "graph/scope.h"

#include <stdlib.h>
#include <string.h>

#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/name.h"
#include "graph/op.h"
#include "graph/private.h"

enum { PREFIX_LIMIT = 4 * NAME_LIMIT };

TfoScope *scope_root(const TfoScope *scope) { return &scope->root->scope; }
bool scope_shares_graph(const TfoScope *a, const TfoScope *b) { return a->graph == b->graph; }
bool scope_builds_nodes(const TfoScope *scope) { return scope->graph->engine; }
bool scope_root_is_eager(const TfoScope *scope) { return scope->root->context; }
TfoFunction *scope_function(const TfoScope *scope) { return scope->graph->function; }
uint64_t scope_next_id(const TfoScope *scope) { return scope->root->next_id; }
const char *scope_path(const TfoScope *scope) { return scope->path ? scope->path : ""; }
const char *scope_device(const TfoScope *scope) { return scope->device ? scope->device : ""; }
TfoOps scope_control_inputs(const TfoScope *scope) { return scope->control_inputs; }

TfoFunction *scope_find_function(const TfoScope *scope, const char *name) {
  return map_get(&scope->root->functions, name);
}

TfoOp *scope_find_op(const TfoScope *scope, const char *name) {
  return map_get(&scope->graph->ops, name);
}

static TfoScope *derive(TfoScope *scope) {
  TfoScope *child = scope_copy(scope, scope, 1, sizeof *child);
  if (child) child->owns_region = false;
  return child;
}

static TfoScope *derive_with_region(TfoScope *scope) {
  Region *region = region_new(scope->region);
  TfoScope *child = region ? arena_copy(&region->arena, scope, 1, sizeof *child) : NULL;
  if (!child) {
    tfo_scope_fail(scope, error_no_memory());
    return NULL;
  }
  child->region = region;
  child->owns_region = true;
  return child;
}

static TfoScope *if_sound(TfoScope *scope) { return scope_ok(scope) ? scope : NULL; }

static const char *reserve(TfoScope *scope, const char *base) {
  const char *name = name_reserve(scope, base);
  if (!name) tfo_scope_fail(scope, error_no_memory());
  return name;
}

TfoScope *tfo_scope_sub(TfoScope *scope, const char *name) {
  if (!scope_check(scope, error_prefix(name_check(name), "tfo_scope_sub"))) return NULL;
  if (strlen(scope->prefix) > PREFIX_LIMIT) {
    scope_invalid(scope, "tfo_scope_sub: the prefix is past the limit of %d bytes", PREFIX_LIMIT);
    return NULL;
  }
  TfoScope *child = scope->graph->engine ? derive(scope) : derive_with_region(scope);
  const char *full = child ? reserve(child, name) : NULL;
  char *prefix = full ? scope_alloc(child, strlen(full) + 2, 1) : NULL;
  if (!prefix) return NULL;
  *stpcpy(prefix, full) = '/';
  child->prefix = prefix;
  child->op_name = NULL;
  const char *outer = scope_path(scope);
  char *path = scope_alloc(child, strlen(outer) + strlen(name) + 2, 1);
  if (!path) return NULL;
  *stpcpy(stpcpy(path, outer), name) = '/';
  child->path = path;
  return child;
}

const char *tfo_scope_unique_name(TfoScope *scope, const char *base) {
  if (!scope_check(scope, error_prefix(name_check(base), "tfo_scope_unique_name"))) return NULL;
  const char *full = reserve(scope, base);
  return full ? full + strlen(scope->prefix) : NULL;
}

TfoScope *tfo_scope_with_op_name(TfoScope *scope, const char *name) {
  scope_check(scope, error_prefix(name_check(name), "tfo_scope_with_op_name"));
  TfoScope *child = derive(scope);
  if (child) child->op_name = scope_format(scope, "%s", name);
  return if_sound(child);
}

TfoScope *tfo_scope_with_device(TfoScope *scope, const char *device) {
  scope_check(scope, error_prefix(device_check(device), "tfo_scope_with_device"));
  TfoScope *child = derive(scope);
  if (child) child->device = *device ? scope_format(scope, "%s", device) : NULL;
  return if_sound(child);
}

TfoError *control_inputs_check(const TfoScope *scope, TfoOps ops) {
  if (ops.count > OP_MAX_PORTS || (ops.count && !ops.data))
    return error_invalid("the list of %zu ops is %s", ops.count, ops.data ? "too long" : "NULL");
  for (size_t i = 0; i < ops.count; i++) {
    const TfoOp *op = ops.data[i];
    if (!op) return error_invalid("op %zu is NULL, as after a failed call", i);
    if (op->graph->root != scope->root)
      return error_invalid("'%s' belongs to another graph", tfo_op_name(op));
    if (op->graph != scope->graph)
      return error_invalid("'%s' is across the edge of a function's body, which only values cross",
                           tfo_op_name(op));
  }
  return NULL;
}

static TfoOps join_ops(TfoScope *scope, TfoOps first, TfoOps second) {
  TfoOp **ops = scope_alloc(scope, first.count + second.count, sizeof(TfoOp *));
  if (!ops) return first;
  for (size_t i = 0; i < first.count; i++) ops[i] = first.data[i];
  for (size_t i = 0; i < second.count; i++) ops[first.count + i] = second.data[i];
  return (TfoOps){ops, first.count + second.count};
}

/* A scope adds to the store of its parent unless another has, so that a chain of scopes does not
 * copy the list at each link. */
static void add_control_inputs(TfoScope *scope, TfoOps more) {
  Arena *arena = &scope->region->arena;
  TfoOps own = scope->control_inputs;
  OpVector *store = scope->control_store;
  if (!store || store->count != own.count) store = scope_alloc(scope, 1, sizeof *store);
  if (!store) return;
  if (!vector_reserve_in(arena, store, own.count - store->count + more.count)) {
    tfo_scope_fail(scope, error_no_memory());
    return;
  }
  for (size_t i = store->count; i < own.count + more.count; i++)
    store->data[store->count++] = i < own.count ? own.data[i] : more.data[i - own.count];
  scope->control_store = store;
  scope->control_inputs = (TfoOps){store->data, store->count};
}

TfoScope *tfo_scope_with_control_inputs(TfoScope *scope, TfoOps ops) {
  if (scope_ok(scope))
    scope_check(scope,
                error_prefix(control_inputs_check(scope, ops), "tfo_scope_with_control_inputs"));
  TfoScope *child = derive(scope);
  /* Eager ops have run already. */
  if (child && scope->graph->engine) add_control_inputs(child, ops);
  return if_sound(child);
}

TfoScope *tfo_scope_without_control_inputs(TfoScope *scope) {
  TfoScope *child = derive(scope);
  if (child) child->control_inputs = (TfoOps){NULL, 0};
  return child;
}

TfoScope *tfo_scope_with_colocation(TfoScope *scope, TfoOp *op) {
  TfoOps ops = {&op, 1};
  if (scope_ok(scope))
    scope_check(scope, error_prefix(control_inputs_check(scope, ops), "tfo_scope_with_colocation"));
  if (!scope_ok(scope)) return NULL;
  if (!scope->graph->engine) return tfo_scope_with_device(scope, tfo_op_device(op));
  TfoScope *child = derive(scope);
  if (child) child->colocated = join_ops(scope, scope->colocated, ops);
  return if_sound(child);
}

/* An attr of kind NONE removes the one of its name. */
TfoScope *scope_with_attr(TfoScope *scope, TfoAttr attr) {
  TfoScope *child = derive(scope);
  TfoAttr *attrs = child ? scope_alloc(scope, scope->attrs.count + 1, sizeof *attrs) : NULL;
  if (!attrs) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < scope->attrs.count; i++)
    if (strcmp(scope->attrs.data[i].name, attr.name) != 0) attrs[count++] = scope->attrs.data[i];
  if (attr.kind && scope_check(scope, error_prefix(attr_check(&attr), "attr '%s'", attr.name)) &&
      scope_check(scope, attr_own(&scope->region->arena, &attr)))
    attrs[count++] = attr;
  child->attrs = (TfoAttrs){attrs, count};
  return if_sound(child);
}

static TfoScope *with_text(TfoScope *scope, const char *name, const char *text) {
  TfoAttrKind kind = text && !*text ? TFO_ATTR_NONE : TFO_ATTR_STRING;
  return scope_with_attr(scope, (TfoAttr){name, kind, .string = text});
}

TfoScope *tfo_scope_with_kernel_label(TfoScope *scope, const char *label) {
  return with_text(scope, "_kernel", label);
}

TfoScope *tfo_scope_with_xla_cluster(TfoScope *scope, const char *cluster) {
  return with_text(scope, "_XlaCluster", cluster);
}

TfoScope *tfo_scope_with_training(TfoScope *scope, bool training) {
  TfoScope *child = derive(scope);
  if (child) child->model.training = training;
  return child;
}

bool tfo_scope_is_training(const TfoScope *scope) { return scope && scope->model.training; }

TfoScope *tfo_scope_with_reuse(TfoScope *scope) {
  TfoScope *child = derive(scope);
  if (child) child->model.reuse = true;
  return child;
}

bool scope_reuses(const TfoScope *scope) { return scope->model.reuse; }

TfoScope *tfo_scope_with_seed(TfoScope *scope, int64_t seed) {
  TfoScope *child = derive(scope);
  if (!child) return NULL;
  child->model.has_seed = true;
  child->model.seed = seed;
  return child;
}

bool scope_seed(const TfoScope *scope, int64_t *seed) {
  *seed = scope->model.seed;
  return scope->model.has_seed;
}

TfoScope *scope_placed_like(TfoScope *scope) {
  Root *root = scope->root;
  TfoScope *child = tfo_scope_with_device(&root->scope, scope_device(scope));
  if (child && scope->graph == &root->graph && !root->context) child->colocated = scope->colocated;
  return child;
}

TfoScope *scope_under_op(TfoScope *scope, const TfoOp *op) {
  TfoScope *child = derive(scope);
  if (child) child->prefix = scope_format(scope, "%s/", op->name);
  return if_sound(child);
}

TfoScope *scope_unguarded(TfoScope *scope) {
  TfoScope *child = derive(scope);
  if (child) child->unguarded = true;
  return child;
}

const char *cpu_beside(TfoScope *scope, const char *device) {
  char *cpu = scope_alloc(scope, strlen(device) + sizeof "//device:CPU:0", 1), *end = cpu;
  for (const char *part = device; cpu && *part;) {
    part += *part == '/';
    size_t length = strcspn(part, "/");
    if (!strncmp(part, "job:", 4) || !strncmp(part, "replica:", 8) || !strncmp(part, "task:", 5))
      end = mempcpy(stpcpy(end, "/"), part, length);
    part += length;
  }
  if (cpu) stpcpy(end, "/device:CPU:0");
  return cpu;
}

TfoScope *scope_for_checks(TfoScope *scope) {
  TfoScope *child = scope_unguarded(scope);
  if (!child) return NULL;
  child->prefix = scope_format(scope, "%sguard/", scope->prefix);
  child->op_name = NULL;
  child->colocated = (TfoOps){NULL, 0};
  if (scope->device) child->device = cpu_beside(scope, scope->device);
  return child->attrs.count ? tfo_scope_with_kernel_label(child, "") : if_sound(child);
}

TfoScope *scope_placed_as(TfoScope *scope, const TfoScope *other) {
  TfoScope *child = derive(scope);
  if (!child) return NULL;
  child->device = other->device;
  child->colocated = other->colocated;
  return child;
}

/* The index after a name's colon, 0 without one, or -1 if it is no number. */
static long parse_index(const char *suffix) {
  if (!*suffix) return 0;
  size_t digits = strspn(suffix + 1, "0123456789");
  return digits && digits < 10 && !suffix[digits + 1] ? strtol(suffix + 1, NULL, 10) : -1;
}

static TfoError *find_op(TfoScope *scope, const char *name, size_t length, TfoOp **op) {
  size_t prefix_length = strlen(scope->prefix);
  char *full = calloc(1, prefix_length + length + 1);
  if (!full) return error_no_memory();
  memcpy(stpcpy(full, scope->prefix), name, length);
  *op = map_get(&scope->graph->ops, full);
  if (!*op) *op = map_get(&scope->graph->ops, full + prefix_length);
  free(full);
  return NULL;
}

TfoOutput tfo_scope_find(TfoScope *scope, const char *name) {
  if (!name) scope_invalid(scope, "tfo_scope_find: the name is NULL");
  if (!name || !scope_ok(scope)) return FAILED_OUTPUT;
  size_t length = strcspn(name, ":");
  long index = parse_index(name + length);
  TfoOp *op = NULL;
  if (!scope_check(scope, find_op(scope, name, length, &op))) return FAILED_OUTPUT;
  if (!op)
    scope_fail(scope, TFO_NOT_FOUND, "there is no op named '%.*s'%s", (int)length, name,
               scope->graph->engine ? "" : ": eager ops have no names");
  else if (index < 0 || (name[length] && index >= op->output_count))
    scope_fail(scope, TFO_NOT_FOUND, "there is no output '%s': %s has %d", name, tfo_op_name(op),
               op->output_count);
  return scope_ok(scope) ? (TfoOutput){op, (int)index} : FAILED_OUTPUT;
}

TfoOp *tfo_scope_next_op(const TfoScope *scope, const TfoOp *previous) {
  if (!scope) return NULL;
  if (previous) return previous->graph == scope->graph ? previous->next : NULL;
  return scope->graph->engine ? scope->graph->first : scope->region->first;
}
