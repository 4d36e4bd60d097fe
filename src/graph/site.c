/* Scopes that have a site, and errors that name one. */
#include "graph/site.h"

#include <string.h>

#include "graph/private.h"

#define BUILT_AT " (built at "

static void release_map(void *map) { map_free(map); }

static bool put(Arena *arena, Map *map, const void *address, int index, MapValue value) {
  return (map->count || arena_defer(arena, release_map, map)) &&
         map_put_at(map, address, index, value);
}

/* The root's copy of a site, with a number of its own. The text that was given may be unloaded. */
static MapValue kept_site(Root *root, const char *site) {
  MapValue kept = map_get_at(&root->sites, site, 0);
  if (kept.pointer && strcmp(kept.pointer, site) == 0) return kept;
  Arena *arena = &root->region.arena;
  kept = (MapValue){arena_text(arena, site, strlen(site)), ++root->site_count};
  bool is_kept = kept.pointer && put(arena, &root->sites, site, 0, kept) &&
                 put(arena, &root->sites, kept.pointer, 0, kept);
  return is_kept ? kept : (MapValue){0};
}

/* A loop that builds at one site finds the same scope again. Without memory the site is lost, which
 * is no reason to fail. */
TfoScope *tfo_scope_at_(TfoScope *scope, const char *site) {
  if (!site || !scope_ok(scope)) return scope;
  MapValue kept = kept_site(scope->root, site);
  if (!kept.pointer || kept.pointer == scope->site) return scope;
  Region *region = scope->region;
  TfoScope *sited = map_get_at(&region->sited_scopes, scope, kept.index).pointer;
  if (sited) return sited;
  sited = arena_copy(&region->arena, scope, 1, sizeof *sited);
  if (!sited) return scope;
  sited->owns_region = false;
  sited->site = kept.pointer;
  put(&region->arena, &region->sited_scopes, scope, kept.index, (MapValue){.pointer = sited});
  return sited;
}

TfoScope *scope_at_op(TfoScope *scope, const TfoOp *op) { return tfo_scope_at_(scope, op->site); }

TfoError *error_at_site(TfoError *error, const char *site) {
  const char *message = tfo_error_message(error);
  if (!error || !site || error == error_no_memory() || strstr(message, BUILT_AT)) return error;
  TfoError *longer = error_new(tfo_error_code(error), "%s" BUILT_AT "%s)", message, site);
  if (longer == error_no_memory()) return error;
  tfo_error_free(error);
  return longer;
}
