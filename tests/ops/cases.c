#include "cases.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "generator/manifest.h"
#include "graph/op_def.h"
#include "graph/scope.h"
#include "guard/guard.h"
#include "values.h"

static json_t *hints;

Api all_ops(void) {
  static Api api;
  if (!api.count) {
    api = api_of(manifest_load(SOURCE_DIR "/ops/manifest.jsonl"), "tfo");
    hints = json_load_file(SOURCE_DIR "/tests/ops/arguments.json", JSON_ALLOW_NUL, NULL);
    if (!hints) abort();
  }
  return api;
}

static json_t *hint(const char *table, const char *key) {
  return json_object_get(json_object_get(hints, table), key);
}

/* What the first pattern that matches the op has under a name. */
static json_t *op_hint(const char *table, const ApiOp *op, const char *name) {
  const char *pattern;
  json_t *values;
  json_object_foreach(json_object_get(hints, table), pattern, values) {
    json_t *value = json_object_get(values, name);
    if (value && !fnmatch(pattern, op->type, FNM_EXTMATCH)) return value;
  }
  return NULL;
}

bool engine_has(const ApiOp *op, const char *attr) {
  const OpDef *def = NULL;
  tfo_error_free(def_find(op->type, &def));
  return def && (!attr || def_attr_position(def, attr) != NO_ATTR);
}

bool stays_at_default(const ApiOp *op, const char *attr) {
  return op_hint("left at their defaults", op, attr);
}

static void note(Ports *ports, TfoOp *op, int index) {
  if (ports->item_count == MAX_PORTS) abort();
  ports->items[ports->item_count++] = (TfoOutput){op, index};
}

void note_input(Ports *ports, TfoInput input) { note_inputs(ports, (TfoInputs){&input, 1}); }

void note_output(Ports *ports, TfoOutput output) { note_outputs(ports, (TfoOutputs){&output, 1}); }

void note_inputs(Ports *ports, TfoInputs inputs) {
  for (size_t i = 0; i < inputs.count; i++) note(ports, inputs.data[i].op, inputs.data[i].index);
  ports->lengths[ports->count++] = inputs.count;
}

void note_outputs(Ports *ports, TfoOutputs outputs) {
  for (size_t i = 0; i < outputs.count; i++) note(ports, outputs.data[i].op, outputs.data[i].index);
  ports->lengths[ports->count++] = outputs.count;
}

/* The value of an attr that needs one. Lists have two items, of two dtypes where that is allowed.
 */
static json_t *first_value(const ApiOp *op, const ApiAttr *attr) {
  json_t *value = op_hint("attrs", op, attr->name);
  if (value) return json_incref(value);
  json_t *first = json_array_get(attr->allowed, 0);
  if (attr->kind->list && first) {
    return json_pack("[OO]", first,
                     json_array_get(attr->allowed, json_array_size(attr->allowed) > 1));
  }
  if (!attr->kind->list && attr->default_value) value = attr->default_value;
  if (!value) value = first;
  if (!value && attr->kind->binary) return json_string("");
  if (!value) value = hint("by attr", attr->name);
  if (!value) value = json_array_get(hint("by type", attr->kind->type), 0);
  return json_incref(value);
}

/* `form` is NULL, a shape, or one of two kinds of handle. */
static TfoOutput make_value(TfoScope *scope, TfoDType dtype, bool ref, const json_t *form) {
  if (ref) return tfo_variable_v2(scope, TFO_UNKNOWN_SHAPE, dtype);
  if (!form) return tfo_placeholder(scope, dtype);
  if (!json_is_string(form)) {
    return tfo_placeholder(scope, dtype,
                           .shape = value_from_json(scope, kind_find("shape", false), form).shape);
  }
  if (!strcmp(json_string_value(form), "counter")) {
    return tfo_var_handle_op(scope, TFO_INT32, TFO_SCALAR, .shared_name = "counter");
  }
  return tfo_sparse_matrix_zeros(scope, tfo_i64s(scope, TFO_INTS(2, 2)), TFO_FLOAT);
}

static TfoOutputs make_input(TfoScope *scope, const ApiOp *op, const ApiArg *arg,
                             const json_t *values) {
  const json_t *types = arg->type_list_attr ? json_object_get(values, arg->type_list_attr) : NULL;
  size_t count = types ? json_array_size(types) : 1;
  if (arg->number_attr) count = json_integer_value(json_object_get(values, arg->number_attr));
  TfoOutput *items = scope_alloc(scope, count, sizeof *items);
  for (size_t i = 0; i < count; i++) {
    const char *name = arg->dtype;
    if (!name)
      name =
          types ? json_string_value(json_array_get(types, i)) : entry_text(values, arg->type_attr);
    TfoDType dtype = (TfoDType)dtype_from_name(name);
    items[i] = make_value(scope, dtype, arg->ref, op_hint("inputs", op, arg->name));
  }
  return (TfoOutputs){items, count};
}

/* Builds the op from built->values, in a new graph. */
static bool attempt(Case *built, size_t op_index, bool full) {
  const ApiOp *op = &all_ops().ops[op_index];
  tfo_scope_free(built->scope);
  TfoScope *scope = built->scope = tfo_scope_new();
  Arguments *a = &built->arguments;
  a->scope = built->unguarded ? scope_unguarded(scope) : scope;
  for (size_t i = 0; i < op->inputs.count; i++) {
    a->inputs[i] = make_input(scope, op, &op->inputs.data[i], built->values);
  }
  for (size_t i = 0; i < op->required.count; i++) {
    const ApiAttr *attr = &op->required.data[i];
    a->required[i] = value_from_json(scope, attr->kind, json_object_get(built->values, attr->name));
  }
  for (size_t i = 0; i < op->fields.count; i++) {
    const ApiAttr *attr = &op->fields.data[i];
    const json_t *value = json_object_get(built->values, attr->name);
    if (!value && kind_is_scalar(attr->kind)) value = attr->default_value;
    if (attr->inferred && !engine_has(op, attr->name)) value = NULL;
    a->fields[i] = value_from_json(scope, attr->kind, value);
  }
  TfoOp *before = tfo_no_op(scope, .name = "before");
  a->name = full ? "subject" : NULL;
  a->control_inputs = (TfoOps){scope_copy(scope, (const void *)&before, 1, sizeof before), full};
  built->results.count = built->results.item_count = 0;
  const BuilderCalls *calls = &builder_calls[op_index];
  built->op = (full || built->needs_fields ? calls->full : calls->plain)(a, &built->results);
  return built->op;
}

/* Keeps the first of the values that differs from the default and that the op accepts. */
static bool try_values(Case *built, size_t op_index, const ApiAttr *attr, const json_t *values) {
  for (size_t i = 0; i < json_array_size(values); i++) {
    if (json_equal(json_array_get(values, i), attr->default_value)) continue;
    json_object_set(built->values, attr->name, json_array_get(values, i));
    if (attempt(built, op_index, true)) return true;
    json_object_del(built->values, attr->name);
  }
  return false;
}

static void take_hints_for_all_set(Case *built, const ApiOp *op, ApiAttrs attrs) {
  for (const ApiAttr *attr = attrs.data; attr < attrs.data + attrs.count; attr++) {
    json_t *value = op_hint("attrs when all are set", op, attr->name);
    if (value) json_object_set(built->values, attr->name, value);
  }
}

static void vary_fields(Case *built, size_t op_index) {
  const ApiOp *op = &all_ops().ops[op_index];
  take_hints_for_all_set(built, op, op->required);
  take_hints_for_all_set(built, op, op->fields);
  for (const ApiAttr *attr = op->fields.data; attr < op->fields.data + op->fields.count; attr++) {
    if (json_object_get(built->values, attr->name)) continue;
    const char *type = attr->kind->binary ? "bytes" : attr->kind->type;
    if (!try_values(built, op_index, attr, attr->kind->list ? NULL : attr->allowed)) {
      try_values(built, op_index, attr, hint("by type", type));
    }
  }
}

void case_build(Case *built, size_t op_index, bool full) {
  const ApiOp *op = &all_ops().ops[op_index];
  *built = (Case){.values = json_object()};
  for (const ApiAttr *attr = op->required.data; attr < op->required.data + op->required.count;
       attr++) {
    json_object_set_new(built->values, attr->name, first_value(op, attr));
  }
  for (const ApiAttr *attr = op->fields.data; attr < op->fields.data + op->fields.count; attr++) {
    if (!attr->inferred && !op_hint("attrs", op, attr->name)) continue;
    json_object_set_new(built->values, attr->name, first_value(op, attr));
    built->needs_fields |= !attr->inferred;
  }
  /* Guards know more of what an op needs than the registry says, and have tests of their own. */
  built->unguarded = !attempt(built, op_index, full) && guard_exists(op->type);
  if (full) vary_fields(built, op_index);
  attempt(built, op_index, full);
}

void case_free(Case *built) {
  tfo_scope_free(built->scope);
  json_decref(built->values);
}
