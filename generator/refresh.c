#include "refresh.h"

#include <string.h>

#include "api.h"
#include "manifest.h"
#include "names.h"
#include "tool.h"

static const char *join(const char *a, const char *b) { return *b ? tool_text("%s%s", a, b) : a; }

/* Here and below the result is a line for each change that would break callers, or "". */
static const char *compare(const char *type, const char *what, const json_t *old,
                           const json_t *new) {
  if (old == new || json_equal(old, new)) return "";
  return tool_text("\n  %s: %s would change from %s to %s", type, what,
                   old ? manifest_spell(old) : "none", new ? manifest_spell(new) : "none");
}

static const char *compare_key(const char *type, const char *owner, const char *key,
                               const json_t *old, const json_t *new) {
  return compare(type, tool_text("the %s%s", key, owner), json_object_get(old, key),
                 json_object_get(new, key));
}

static void take_over(json_t *old, const json_t *new, const char *key) {
  json_t *value = json_object_get(new, key);
  if (value) {
    json_object_set(old, key, value);
  } else {
    json_object_del(old, key);
  }
}

static json_t *find_attr(const json_t *attrs, const char *name) {
  for (size_t i = 0; i < json_array_size(attrs); i++) {
    if (!strcmp(entry_text(json_array_get(attrs, i), "name"), name)) {
      return json_array_get(attrs, i);
    }
  }
  return NULL;
}

static json_t *required_names(json_t *entry, const char *prefix) {
  ApiAttrs required = api_op(entry, prefix).required;
  json_t *names = tool_keep(json_array());
  for (size_t i = 0; i < required.count; i++) {
    json_array_append_new(names, json_string(required.data[i].name));
  }
  return names;
}

static const char *refresh_attrs(const char *type, json_t *attrs, const json_t *fresh) {
  const char *breaks = "";
  for (size_t i = 0; i < json_array_size(fresh); i++) {
    json_t *new = json_array_get(fresh, i);
    json_t *old = find_attr(attrs, entry_text(new, "name"));
    if (!old) {
      json_object_set_new(new, "added", json_true());
      json_array_append(attrs, new);
      continue;
    }
    const char *owner = tool_text(" of '%s'", entry_text(new, "name"));
    breaks = join(breaks, compare_key(type, owner, "type", old, new));
    breaks = join(breaks, compare_key(type, owner, "default", old, new));
    take_over(old, new, "allowed");
    take_over(old, new, "minimum");
  }
  return breaks;
}

/* An op's inputs or outputs as callers see them who know only the attrs in `known`. A dtype that a
 * newer attr chooses is that attr's default. */
static json_t *args_as_known(const json_t *entry, const char *key, const json_t *known) {
  json_t *args = tool_keep(json_deep_copy(json_object_get(entry, key)));
  for (size_t i = 0; i < json_array_size(args); i++) {
    json_t *arg = json_array_get(args, i);
    const char *name = entry_text(arg, "type_attr");
    if (!name || find_attr(known, name)) continue;
    json_t *dtype = json_object_get(find_attr(json_object_get(entry, "attrs"), name), "default");
    if (!dtype) continue;
    json_object_set(arg, "type", dtype);
    json_object_del(arg, "type_attr");
  }
  return args;
}

static const char *refresh_args(json_t *old, const json_t *new, const char *key) {
  const char *breaks =
      compare(entry_text(old, "op"), tool_text("the %s", key), json_object_get(old, key),
              args_as_known(new, key, json_object_get(old, "attrs")));
  take_over(old, new, key);
  return breaks;
}

static const char *refresh_op(json_t *old, json_t *new, const char *prefix) {
  const char *type = entry_text(old, "op");
  json_t *old_required = required_names(old, prefix);
  json_t *new_required = required_names(new, prefix);
  const char *breaks = compare(type, "the required attrs", old_required, new_required);
  breaks = join(breaks, refresh_args(old, new, "inputs"));
  breaks = join(breaks, refresh_args(old, new, "outputs"));
  breaks = join(breaks,
                refresh_attrs(type, json_object_get(old, "attrs"), json_object_get(new, "attrs")));
  take_over(old, new, "stateful");
  take_over(old, new, "deprecated");
  take_over(old, new, "successor");
  return breaks;
}

static void add_op(json_t *manifest, json_t *entry, const char *prefix, json_t *taken) {
  ApiOp op = api_op(entry, prefix);
  const char *c_type = name_camel(op.type);
  while (api_take_names(&op, taken)) {
    c_type = tool_text("%sOp", c_type);
    json_object_set_new(entry, "c_name", json_sprintf("%s_op", entry_text(entry, "c_name")));
    json_object_set_new(entry, "c_type", json_string(c_type));
    op = api_op(entry, prefix);
  }
  json_object_set(manifest, op.type, entry);
}

void refresh_manifest(json_t *manifest, json_t *registry, const char *prefix, json_t *taken) {
  api_take_all_names(api_of(manifest, prefix), taken);
  const char *breaks = "";
  const char **types = manifest_types(registry);
  for (size_t i = 0; i < json_object_size(registry); i++) {
    json_t *old = json_object_get(manifest, types[i]);
    json_t *new = json_object_get(registry, types[i]);
    if (old) {
      breaks = join(breaks, refresh_op(old, new, prefix));
    } else {
      add_op(manifest, new, prefix, taken);
    }
  }
  if (*breaks)
    tool_fail("the manifest is left as it was, because these changes would break callers:%s",
              breaks);
}
