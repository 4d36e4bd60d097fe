#include "train/private.h"

#include <string.h>

static void registry_free(void *state) {
  Registry *registry = state;
  map_free(&registry->by_key);
  map_free(&registry->by_handle);
  map_free(&registry->optimizers);
  map_free(&registry->unclaimed);
}

Registry *registry_of(TfoScope *scope) {
  return scope_ok(scope) ? scope_extension(scope, "train", sizeof(Registry), registry_free) : NULL;
}

TfoScope *home_scope(TfoScope *scope) { return scope_ok(scope) ? scope_placed_like(scope) : NULL; }

TfoScope *passing_scope(TfoScope *home) {
  return tfo_eager_is_on(home) ? tfo_scope_sub(home, "passing") : home;
}

const char *state_key(TfoScope *scope, const char *name) {
  if (!scope_ok(scope)) return NULL;
  if (!name || !*name) {
    scope_invalid(scope, "a variable needs a name, which is its key in checkpoints");
    return NULL;
  }
  return scope_format(scope_root(scope), "%s%s", scope_path(scope), name);
}

bool state_missed_restore(TfoScope *scope, const char *name) {
  const Registry *registry = registry_of(scope);
  if (!registry || !registry->unclaimed.count) return false;
  const char *key = scope_format(scope, "%s%s", scope_path(scope), name);
  return key && map_get(&registry->unclaimed, key) && !map_get(&registry->by_key, key);
}

bool state_has_key(TfoScope *scope, const char *key) {
  const Registry *registry = registry_of(scope);
  return registry && map_get(&registry->by_key, key);
}

bool state_check_key(TfoScope *scope, const char *key) {
  Registry *registry = registry_of(scope);
  if (!registry) return false;
  if (!key || !*key) return scope_invalid(scope, "a checkpoint key cannot be empty");
  if (!map_get(&registry->by_key, key)) return true;
  return scope_fail(scope, TFO_ALREADY_EXISTS,
                    "the name '%s' is taken: each variable needs a name, or a sub-scope, of its "
                    "own; tfo_scope_with_reuse shares one",
                    key);
}

static bool copy_lists(TfoScope *home, StateSource *source) {
  size_t count = source->keys.count;
  const char **keys = scope_alloc(home, count, sizeof *keys);
  TfoSpec *specs = scope_copy(home, source->specs.data, count, sizeof *specs);
  if (!keys || !specs) return false;
  for (size_t i = 0; i < count; i++) {
    if (!state_check_key(home, source->keys.data[i])) return false;
    keys[i] = scope_format(home, "%s", source->keys.data[i]);
    TfoShape *shape = &specs[i].shape;
    if (shape->rank >= 0) shape->dims = scope_copy(home, shape->dims, shape->rank, sizeof(int64_t));
  }
  source->keys.data = keys;
  source->specs.data = specs;
  return scope_ok(home);
}

/* Built now, so that saving and restoring never change the graph. */
static bool build_ends(TfoScope *home, State *state) {
  const StateSource *source = &state->source;
  size_t count = source->keys.count;
  TfoOutput *feeds = scope_alloc(home, count, sizeof *feeds);
  if (!feeds) return false;
  TfoScope *named = tfo_scope_with_op_name(home, "restored");
  for (size_t i = 0; i < count; i++) {
    TfoSpec spec = source->specs.data[i];
    feeds[i] = tfo_placeholder(named, spec.dtype, .shape = spec.shape);
  }
  state->feeds = (TfoOutputs){feeds, count};
  state->restore = source->write(home, state->feeds, source->user);
  TfoOutputs values = source->read(home, source->user);
  if (!scope_ok(home)) return false;
  state->values = (TfoOutputs){scope_copy(home, values.data, count, sizeof(TfoOutput)), count};
  return scope_ok(home);
}

State *state_add_at(TfoScope *home, const StateSource *source) {
  Registry *registry = registry_of(home);
  State *state = scope_alloc(home, 1, sizeof *state);
  if (!registry || !state) return NULL;
  state->source = *source;
  state->home = home;
  if (!copy_lists(home, &state->source)) return NULL;
  if (!tfo_eager_is_on(home) && !build_ends(home, state)) return NULL;

  TfoStrings keys = state->source.keys;
  if (!map_reserve(&registry->by_key, keys.count)) {
    scope_check(home, error_no_memory());
    return NULL;
  }
  for (size_t i = 0; i < keys.count; i++) map_put(&registry->by_key, keys.data[i], state);
  *(registry->last ? &registry->last->next : &registry->first) = state;
  registry->last = state;
  registry->count++;
  return state;
}

State *state_add(TfoScope *scope, const StateSource *source) {
  TfoScope *home = home_scope(scope);
  return state_add_at(tfo_eager_is_on(home) ? home : tfo_scope_sub(home, "state"), source);
}
