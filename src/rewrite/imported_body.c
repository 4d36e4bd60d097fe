#include "rewrite/imported_body.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/graph.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "graph/attr.h"
#include "graph/custom_gradient.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/saved_gradient.h"

/* It keeps the nodes' names apart from those of the parameters. */
#define NODE_PREFIX "node"

/* A node or a parameter. */
typedef struct Entry {
  const Pb__NodeDef *node;
  TfoOp *op;
  const OpDef *callee; /* if the node's type is the name of a function */
  TfoAttr gradient;    /* from saved_gradient_attach */
  struct Entry *waiter;
  size_t next_input;
  bool is_started;
} Entry;

typedef struct Import {
  TfoScope *scope;
  TfoFunction *marked; /* the function, if its saved gradients are to be attached */
  Map entries;
  Arena arena;
} Import;

bool attr_is_portable(const char *name) {
  static const char *const names[] = {"_lower_using_switch_merge", "_XlaMustCompile", "_kernel"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strcmp(name, names[i]) == 0) return true;
  return false;
}

static void *import_alloc(Import *import, size_t count, size_t size) {
  void *items = arena_alloc(&import->arena, count, size);
  if (!items) scope_check(import->scope, error_no_memory());
  return items;
}

/* A reference is "parameter", "node:output:index", "node:position" or "^node". */
static Entry *find_entry(Import *import, const char *reference) {
  const char *start = reference + (*reference == '^');
  const char *name = arena_text(&import->arena, start, strcspn(start, ":"));
  Entry *entry = name ? map_get(&import->entries, name) : NULL;
  if (!entry) scope_invalid(import->scope, "nothing is called '%s'", reference);
  return entry;
}

static TfoOutput find_value(Import *import, const char *reference) {
  const Entry *entry = find_entry(import, reference);
  if (!entry || !entry->op) return FAILED_OUTPUT;
  if (!entry->node) return op_output(entry->op, 0);
  const OpDef *def = entry->callee ? entry->callee : op_def(entry->op);
  const char *output = strchrnul(reference, ':');
  output += *output == ':';
  if (isdigit((unsigned char)*output))
    return tfo_at(tfo_op_outputs(entry->op), strtoul(output, NULL, 10));
  size_t length = strcspn(output, ":");
  unsigned long index = output[length] ? strtoul(output + length + 1, NULL, 10) : 0;
  for (int i = 0; i < def->output_count; i++) {
    if (strncmp(def->outputs[i].name, output, length) || def->outputs[i].name[length]) continue;
    TfoOutputs list = op_output_list(entry->op, entry->callee ? 0 : i);
    if (entry->callee) index = i;
    if (index < list.count) return list.data[index];
  }
  scope_invalid(import->scope, "there is no value '%s'", reference);
  return FAILED_OUTPUT;
}

static TfoAttrs decode_attrs(Import *import, const Pb__NodeDef *node, const OpDef *def) {
  TfoAttr *attrs = import_alloc(import, node->n_attr, sizeof(TfoAttr));
  size_t count = 0;
  for (size_t i = 0; attrs && i < node->n_attr && scope_ok(import->scope); i++) {
    const Pb__AttrEntry *entry = node->attr[i];
    int position = def_attr_position(def, entry->key);
    if (!entry->value || (position == NO_ATTR && !attr_is_portable(entry->key))) continue;
    TfoAttrKind kind = position == NO_ATTR ? TFO_ATTR_NONE : def->attrs[position].kind;
    TfoError *error = attr_decode(&import->arena, import->scope, entry->value, kind, &attrs[count]);
    scope_check(import->scope, error_prefix(error, "attr '%s'", entry->key));
    attrs[count++].name = entry->key;
  }
  return (TfoAttrs){attrs, count};
}

static uint64_t input_length(const OpDef *def, const ArgDef *input, TfoAttrs attrs) {
  if (!arg_is_list(input)) return 1;
  const AttrDef *declared =
      &def->attrs[input->count_attr != NO_ATTR ? input->count_attr : input->type_list_attr];
  TfoAttr attr = declared->fallback;
  for (size_t i = 0; i < attrs.count; i++)
    if (strcmp(attrs.data[i].name, declared->name) == 0) attr = attrs.data[i];
  return attr.kind == TFO_ATTR_INT ? (uint64_t)attr.i : attr.dtypes.count;
}

static TfoOp *build_op(Import *import, TfoScope *s, const Pb__NodeDef *node, TfoOutputs inputs) {
  const OpDef *def;
  if (!scope_check(s, def_find(node->op, &def))) return NULL;
  TfoAttrs attrs = decode_attrs(import, node, def);
  TfoOutputs lists[DEF_MAX_ARGS];
  size_t used = 0;
  for (int i = 0; i < def->input_count && scope_ok(s); i++) {
    lists[i] = (TfoOutputs){inputs.data + used, input_length(def, &def->inputs[i], attrs)};
    if (lists[i].count > inputs.count - used) scope_invalid(s, "it has too few inputs");
    used += lists[i].count;
  }
  if (used != inputs.count) scope_invalid(s, "it has too many inputs");
  return tfo_op_build(s, node->op, ((TfoOutputLists){lists, def->input_count}), .attrs = attrs,
                      .name = node->name);
}

static TfoOp *build_call(Import *import, TfoScope *s, Entry *entry, TfoFunction *callee,
                         TfoOutputs inputs) {
  Pb__FunctionDef *message;
  if (!scope_check(s, function_message(callee, &message))) return NULL;
  scope_check(s, def_from_message(&import->arena, message->signature, &entry->callee));
  pb__function_def__free_unpacked(message, NULL);
  s = tfo_scope_with_op_name(s, entry->node->name);
  return tfo_outputs_op(tfo_function_call(s, callee, inputs));
}

static TfoScope *with_marks(TfoScope *s, TfoBytes mark, TfoAttr gradient) {
  s = scope_with_attr(s, (TfoAttr){GRADIENT_MARK, TFO_ATTR_BYTES, .bytes = mark});
  return gradient.kind ? scope_with_attr(s, gradient) : s;
}

static void build_node(Import *import, Entry *entry) {
  const Pb__NodeDef *node = entry->node;
  TfoOutput *values = import_alloc(import, node->n_input, sizeof(TfoOutput));
  TfoOp **awaited = import_alloc(import, node->n_input, sizeof(TfoOp *));
  if (!values || !awaited) return;
  TfoOutputs inputs = {values, 0};
  TfoOps controls = {awaited, 0};
  for (size_t i = 0; i < node->n_input; i++) {
    const Entry *control = node->input[i][0] == '^' ? find_entry(import, node->input[i]) : NULL;
    if (control)
      awaited[controls.count++] = control->op;
    else
      values[inputs.count++] = find_value(import, node->input[i]);
  }
  TfoScope *s = import->scope;
  if (controls.count) s = tfo_scope_with_control_inputs(s, controls);
  if (node->device && *node->device) s = tfo_scope_with_device(s, node->device);
  TfoFunction *callee = scope_find_function(import->scope, node->op);
  TfoBytes mark = node_mark(node);
  if (mark.size) s = with_marks(s, mark, entry->gradient);
  if (callee)
    entry->op = build_call(import, s, entry, callee, inputs);
  else if (mark.size && strcmp(node->op, "IdentityN") == 0) /* its inputs may outnumber its T */
    entry->op = tfo_outputs_op(tfo_identity_n(s, inputs, .name = node->name));
  else
    entry->op = build_op(import, s, node, inputs);
}

/* The nodes come in any order, so each first starts those that it reads. */
static void build_from(Import *import, Entry *entry) {
  entry->is_started = true;
  while (entry && scope_ok(import->scope)) {
    if (entry->next_input == entry->node->n_input) {
      build_node(import, entry);
      entry = entry->waiter;
      continue;
    }
    Entry *source = find_entry(import, entry->node->input[entry->next_input++]);
    if (!source || source->op) continue;
    if (source->is_started) scope_invalid(import->scope, "'%s' is in a cycle", source->node->name);
    source->is_started = true;
    source->waiter = entry;
    entry = source;
  }
}

static void find_results(Import *import, const Pb__FunctionDef *message, TfoOutput *results) {
  Map references = {0};
  for (size_t i = 0; i < message->n_ret; i++)
    if (!map_put(&references, message->ret[i]->key, message->ret[i]->value))
      scope_check(import->scope, error_no_memory());
  for (size_t i = 0; i < message->signature->n_output_arg && scope_ok(import->scope); i++) {
    const char *name = message->signature->output_arg[i]->name;
    const char *reference = map_get(&references, name);
    if (reference) results[i] = find_value(import, reference);
    if (!results[i].op) scope_invalid(import->scope, "it does not return '%s'", name);
  }
  map_free(&references);
}

static void build_body(Import *import, const Pb__FunctionDef *message, TfoDTypes parameters,
                       TfoFunction *records) {
  const Pb__OpDef *signature = message->signature;
  Entry *entries = import_alloc(import, message->n_node_def + parameters.count, sizeof(Entry));
  TfoOutput *results = scope_alloc(import->scope, signature->n_output_arg, sizeof(TfoOutput));
  if (!entries || !results) return;
  if (!map_reserve(&import->entries, message->n_node_def + parameters.count)) {
    scope_check(import->scope, error_no_memory());
    return;
  }
  for (size_t i = 0; i < parameters.count; i++) {
    Entry *entry = &entries[message->n_node_def + i];
    entry->op = function_parameter(records, (TfoSpec){parameters.data[i], TFO_UNKNOWN_SHAPE}).op;
    map_put(&import->entries, signature->input_arg[i]->name, entry);
  }
  for (size_t i = 0; i < message->n_node_def; i++) {
    entries[i].node = message->node_def[i];
    map_put(&import->entries, entries[i].node->name, &entries[i]);
    if (import->marked && node_mark(entries[i].node).size && scope_ok(import->scope))
      scope_check(import->scope,
                  saved_gradient_attach(import->scope, &import->arena, import->marked,
                                        &entries[i].node, &entries[i].gradient));
  }
  for (size_t i = 0; i < message->n_node_def; i++)
    if (!entries[i].op) build_from(import, &entries[i]);
  find_results(import, message, results);
  function_set_results(records, (TfoOutputs){results, signature->n_output_arg});
}

static void release_known(void *known) { map_free(known); }

static TfoFunction *records_of(TfoScope *scope, TfoFunction *function, bool attaches) {
  if (!scope_ok(scope)) return NULL;
  if (function_scope(function)) return function;
  Map *known = scope_extension(scope, attaches ? "bodies with gradients" : "imported bodies",
                               sizeof(Map), release_known);
  if (!known) return NULL;
  if (map_get(known, tfo_function_name(function)))
    return map_get(known, tfo_function_name(function));
  Pb__FunctionDef *message;
  if (!scope_check(scope, function_message(function, &message))) return NULL;
  TfoFunction *records = function_begin(scope_root(scope), "imported");
  if (records) {
    Import import = {.scope = scope_unguarded(tfo_scope_sub(function_scope(records), NODE_PREFIX)),
                     .marked = attaches ? function : NULL};
    if (import.scope) build_body(&import, message, function_parameter_dtypes(function), records);
    map_free(&import.entries);
    arena_free(&import.arena);
  }
  pb__function_def__free_unpacked(message, NULL);
  if (scope_ok(scope) && map_put(known, tfo_function_name(function), records)) return records;
  scope_check(scope, error_no_memory());
  tfo_scope_fail(
      scope, error_prefix(tfo_scope_take_error(scope), "function %s", tfo_function_name(function)));
  return NULL;
}

TfoFunction *function_records(TfoScope *scope, TfoFunction *function) {
  return records_of(scope, function, false);
}

TfoFunction *function_records_to_copy(TfoScope *scope, TfoFunction *function) {
  return records_of(scope, function, function_has_mark(function, NULL));
}

static TfoOutput parameter_named(TfoScope *scope, TfoFunction *function, const TfoFunction *records,
                                 const char *name) {
  Pb__FunctionDef *message;
  if (!scope_check(scope, function_message(function, &message))) return FAILED_OUTPUT;
  TfoOutput found = FAILED_OUTPUT;
  for (size_t i = 0; i < message->signature->n_input_arg; i++)
    if (strcmp(message->signature->input_arg[i]->name, name) == 0)
      found = function_parameters(records).data[i];
  pb__function_def__free_unpacked(message, NULL);
  return found;
}

TfoOutput imported_value(TfoScope *scope, TfoFunction *function, const char *name) {
  const TfoFunction *records = function_records(scope, function);
  int size = (int)strcspn(name, ":");
  const char *node = scope_format(scope, NODE_PREFIX "/%.*s", size, name);
  if (!records || !node) return FAILED_OUTPUT;
  TfoOp *op = scope_find_op(function_scope(records), node);
  if (!op) return parameter_named(scope, function, records, node + strlen(NODE_PREFIX "/"));
  return tfo_at(tfo_op_outputs(op), name[size] ? strtoul(name + size + 1, NULL, 10) : 0);
}

TfoFunction *walk_records(TfoFunction *function, void *scope) {
  return function ? function_records(scope, function) : NULL;
}

TfoFunctionBody tfo_graph_function_body(TfoScope *scope, TfoFunction *function) {
  if (!scope_ok(scope)) return (TfoFunctionBody){0};
  if (!function || function_root(function) != scope_root(scope))
    scope_invalid(scope, "tfo_graph_function_body: the function is %s",
                  function ? "of another root scope" : "NULL");
  TfoFunction *records = function_records(scope, function);
  if (!records) return (TfoFunctionBody){0};
  return (TfoFunctionBody){function_scope(records), function_parameters(records),
                           function_results(records)};
}
