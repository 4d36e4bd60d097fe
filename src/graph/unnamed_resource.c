/* Keeping resources that have no shared_name apart. Some kernels take "" for a name like any other.
 * The rest make a resource of their own, but eager ops with equal attrs share one kernel. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "graph/private.h"

#define MADE_NAME "tfops.unnamed/"

static bool is_unnamed(const Draft *draft) { return !draft_attr(draft, "shared_name").bytes.size; }

bool attr_is_made_name(const TfoAttr *attr) {
  return attr->kind == TFO_ATTR_STRING && strcmp(attr->name, "shared_name") == 0 &&
         strncmp(attr->string, MADE_NAME, strlen(MADE_NAME)) == 0;
}

/* An op's name is unique in a graph, even one that is saved and loaded, but not among bodies. */
TfoError *resource_name_node(Draft *draft, const char *op_name) {
  if (draft->def->traits & TRAIT_OWN_RESOURCE || !is_unnamed(draft)) return NULL;
  TfoScope *scope = draft->scope;
  const char *name = scope->graph->function ? scope_format(scope, MADE_NAME "%s:%" PRIu64, op_name,
                                                           scope_next_id(scope))
                                            : scope_format(scope, MADE_NAME "%s", op_name);
  if (!name) return error_no_memory();
  draft->attrs[def_attr_position(draft->def, "shared_name")] =
      (TfoAttr){"shared_name", TFO_ATTR_STRING, .bytes = {name, strlen(name)}};
  return NULL;
}

/* The engine keeps the first value that it is given for an attr. */
void resource_name_eager(const Draft *draft, TFE_Op *engine) {
  if (!is_unnamed(draft)) return;
  TfoAttr by_node = draft_attr(draft, "use_node_name_sharing"); /* an eager op has no name */
  bool has_own = draft->def->traits & TRAIT_OWN_RESOURCE && !(by_node.kind && by_node.b);
  char name[sizeof MADE_NAME + 20];
  int length = snprintf(name, sizeof name, MADE_NAME "%" PRIu64, scope_next_id(draft->scope));
  TFE_OpSetAttrString(engine, has_own ? "_tfops_resource" : "shared_name", name, length);
}
