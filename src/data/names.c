/* Finding, replacing and selecting components by name. */
#include <string.h>
#include <tfops/data_components.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/private.h"
#include "data/ragged.h"
#include "graph/draft.h"
#include "graph/op.h"

enum { ABSENT = -1, REPEATED = -2, NAMES_SHOWN = 24 };

static int position_of(TfoStrings names, const char *name) {
  int found = ABSENT;
  for (size_t i = 0; name && i < names.count; i++)
    if (names.data[i] && strcmp(names.data[i], name) == 0)
      found = found == ABSENT ? (int)i : REPEATED;
  return found;
}

TfoStrings tfo_data_names(const TfoData *data) {
  /* As with the other lists of a failed dataset, the first items can be read. */
  static const char *const none[256];
  return data ? (TfoStrings){data->names, data->specs.count} : (TfoStrings){none, 0};
}

int tfo_data_find(const TfoData *data, const char *name) {
  int found = position_of(tfo_data_names(data), name);
  return found < 0 ? -1 : found;
}

static void fail_absent(TfoScope *s, TfoStrings names, const char *name, const char *who) {
  const char *list = "";
  int shown = 0;
  for (size_t i = 0; list && i < names.count && shown <= NAMES_SHOWN; i++) {
    if (!names.data[i]) continue;
    list = shown == NAMES_SHOWN
               ? scope_format(s, "%s and more", list)
               : scope_format(s, "%s%s'%s'", list, shown ? ", " : "", names.data[i]);
    shown++;
  }
  if (!shown)
    scope_fail(s, TFO_NOT_FOUND, "%s: no component is named '%s', and none has a name", who, name);
  scope_fail(s, TFO_NOT_FOUND, "%s: no component is named '%s'; there are %s", who, name, list);
}

/* The position of the one component with the name. Otherwise it is negative, and there is an error
 * unless the name is absent and need not be there. */
static int locate(TfoScope *s, TfoStrings names, const char *name, bool needed, const char *who) {
  if (!name) scope_invalid(s, "%s: the name is NULL", who);
  if (!scope_ok(s)) return ABSENT;
  int found = position_of(names, name);
  if (found == REPEATED) scope_invalid(s, "%s: several components are named '%s'", who, name);
  if (found == ABSENT && needed) fail_absent(s, names, name, who);
  return found;
}

int data_locate(TfoScope *s, const TfoData *data, const char *name, const char *who) {
  return locate(s, tfo_data_names(data), name, true, who);
}

static int locate_in(TfoScope *s, TfoOutputs element, const char *name, bool needed,
                     const char *who) {
  if (!scope_check_outputs(s, element, scope_format(s, "%s: element", who))) return ABSENT;
  const char **names = scope_alloc(s, element.count, sizeof *names);
  for (size_t i = 0; names && i < element.count; i++)
    names[i] = component_of(s, element.data[i]).name;
  return locate(s, (TfoStrings){names, element.count}, name, needed, who);
}

static TfoOutput value_named(TfoScope *s, TfoOutputs element, const char *name, const char *who) {
  int found = locate_in(s, element, name, true, who);
  return found < 0 ? FAILED_OUTPUT : element.data[found];
}

TfoOutput tfo_data_get(TfoScope *s, TfoOutputs element, const char *name) {
  TfoOutput value = value_named(s, element, name, "tfo_data_get");
  Form form = component_of(s, value).form;
  if (form.kind != KIND_RAGGED || form.depth || tfo_output_shape(value).rank) return value;
  return component_renamed(s, tfo_ragged_deserialize(s, value).values, name);
}

TfoSparse tfo_data_get_sparse(TfoScope *s, TfoOutputs element, const char *name) {
  TfoOutput value = value_named(s, element, name, "tfo_data_get_sparse");
  Kind kind = component_of(s, value).form.kind;
  if (value.op && kind != KIND_SPARSE)
    scope_invalid(s, "tfo_data_get_sparse: component '%s' is %s", name, kind_text(kind));
  return scope_ok(s) ? component_sparse(s, value) : (TfoSparse){0};
}

TfoRagged tfo_data_get_ragged(TfoScope *s, TfoOutputs element, const char *name) {
  TfoOutput value = value_named(s, element, name, "tfo_data_get_ragged");
  if (!value.op) return ragged_failed();
  Kind kind = component_of(s, value).form.kind;
  if (kind == KIND_RAGGED) return tfo_ragged_deserialize(s, value);
  if (kind == KIND_DENSE && tfo_output_shape(value).rank)
    return ragged_of(s, value, TFO_NO_OUTPUTS);
  scope_invalid(s, "tfo_data_get_ragged: component '%s' is %s", name,
                kind == KIND_DENSE ? "a scalar" : kind_text(kind));
  return ragged_failed();
}

static TfoOutput named(TfoScope *s, const char *name, TfoOutput value, const char *who) {
  if (!name) scope_invalid(s, "%s: the name is NULL", who);
  if (!scope_check_output(s, value, scope_format(s, "%s: the value", who))) return FAILED_OUTPUT;
  return component_renamed(s, value, name);
}

TfoOutput tfo_data_named(TfoScope *s, const char *name, TfoOutput value) {
  return named(s, name, value, "tfo_data_named");
}

TfoOutputs tfo_data_set(TfoScope *s, TfoOutputs element, const char *name, TfoOutput value) {
  int found = locate_in(s, element, name, false, "tfo_data_set");
  value = named(s, name, value, "tfo_data_set");
  if (!scope_ok(s)) return failed_outputs();
  if (found < 0) return scope_join(s, element, TFO_OUTPUTS(value));
  TfoOutput *values = scope_copy(s, element.data, element.count, sizeof *values);
  if (!values) return failed_outputs();
  values[found] = value;
  return (TfoOutputs){values, element.count};
}

TfoOutputs tfo_data_set_sparse(TfoScope *s, TfoOutputs element, const char *name, TfoSparse value) {
  return tfo_data_set(s, element, name, tfo_sparse_serialize(s, value, TFO_VARIANT));
}

TfoOutputs tfo_data_set_ragged(TfoScope *s, TfoOutputs element, const char *name, TfoRagged value) {
  return tfo_data_set(s, element, name, tfo_ragged_serialize(s, value));
}

TfoOutputs tfo_data_drop(TfoScope *s, TfoOutputs element, const char *name) {
  int found = locate_in(s, element, name, true, "tfo_data_drop");
  if (found < 0) return failed_outputs();
  return scope_join(s, (TfoOutputs){element.data, (size_t)found},
                    (TfoOutputs){element.data + found + 1, element.count - found - 1});
}

static bool check_names(TfoScope *s, TfoStrings names, const char *step) {
  if (!names.data || !names.count) return scope_invalid(s, "%s: there are no names", step);
  if (names.count > OP_MAX_PORTS) return scope_invalid(s, "%s: there are too many names", step);
  Map seen = {0};
  for (size_t i = 0; i < names.count && scope_ok(s); i++) {
    const char *name = names.data[i];
    if (name && map_get(&seen, name)) scope_invalid(s, "%s: '%s' is given twice", step, name);
    if (name && !map_put(&seen, name, &seen)) tfo_scope_fail(s, error_no_memory());
  }
  map_free(&seen);
  return scope_ok(s);
}

TfoData *tfo_data_with_names(TfoScope *s, const TfoData *in, TfoStrings names) {
  if (!data_check(s, in, "with_names")) return NULL;
  if (names.count != in->specs.count)
    scope_invalid(s, "with_names: there are %zu names for %zu components", names.count,
                  in->specs.count);
  TfoData *data =
      check_names(s, names, "with_names") ? data_name(s, data_copy(s, in), names) : NULL;
  if (!data) return NULL;
  /* A handle of its own tells raw ops which of the two datasets they were given. */
  data->handle = tfo_identity(scope_on_host(s), in->handle);
  component_label(s, data->handle, (Component){.form = {KIND_DATASET, .elements = data}});
  return scope_ok(s) ? data : NULL;
}

static void select_components(TfoScope *s, TfoOutputs element, void *user) {
  const TfoInts *positions = user;
  data_run_on_reader(s);
  TfoOutput *values = scope_alloc(s, positions->count, sizeof *values);
  for (size_t i = 0; values && i < positions->count; i++)
    values[i] = element.data[positions->data[i]];
  tfo_function_return(s, (TfoOutputs){values, positions->count});
}

TfoData *tfo_data_select(TfoScope *s, const TfoData *in, TfoStrings names) {
  if (!data_check(s, in, "select") || !check_names(s, names, "select")) return NULL;
  int64_t *positions = scope_alloc(s, names.count, sizeof *positions);
  for (size_t i = 0; positions && i < names.count; i++)
    positions[i] = locate(s, tfo_data_names(in), names.data[i], true, "select");
  return data_map_lightly(s, in, select_components, &(TfoInts){positions, names.count});
}
