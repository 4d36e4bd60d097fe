/* A draft from its start to its end, and what guards may ask of it. */
#include <string.h>

#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/private.h"

void draft_begin(Draft *draft, TfoScope *scope, const OpDef *def) {
  memset(draft, 0, offsetof(Draft, inputs));
  draft->scope = scope;
  draft->def = def;
  for (int i = 0; i < def->attr_count; i++) draft->attrs[i].kind = TFO_ATTR_NONE;
}

TfoOp *draft_finish(Draft *draft) {
  TfoScope *scope = draft->scope;
  TfoOp *op = NULL;
  if (scope_ok(scope) && draft_resolve(draft)) {
    if (scope->device || scope->colocated.count) draft_place(draft);
    if (draft->def->rules && !scope->unguarded) guards_registered()->apply_rules(scope, draft);
    if (draft->def->guard && !scope->unguarded && scope_ok(scope)) draft->def->guard(scope, draft);
    if (scope_ok(scope)) op = scope->graph->engine ? draft_add_node(draft) : draft_execute(draft);
  }
  arena_free(&draft->scratch);
  return op;
}

bool draft_check(Draft *draft, TfoError *error) {
  if (!error) return true;
  const TfoScope *scope = draft->scope;
  const char *name = draft->name ? draft->name : scope->op_name;
  if (name)
    error = error_prefix(error, "%s%.200s (%s)", scope->prefix, name, draft->def->type);
  else
    error = error_prefix(error, "%s%s", scope->prefix, draft->def->type);
  if (scope->graph->function)
    error = error_prefix(error, "in function '%s'", scope->graph->function->name);
  tfo_scope_fail(draft->scope, error);
  return false;
}

bool draft_fail(Draft *draft, TfoCode code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  TfoError *error = error_newv(code, format, args);
  va_end(args);
  draft_check(draft, error);
  return false;
}

TfoScope *draft_scope(const Draft *draft) { return draft->scope; }
Arena *draft_scratch(Draft *draft) { return &draft->scratch; }
const OpDef *draft_def(const Draft *draft) { return draft->def; }

bool draft_has_control_inputs(const Draft *draft) {
  return draft->control_inputs.count || draft->scope->control_inputs.count;
}

TfoOps draft_control_inputs(const Draft *draft) { return draft->control_inputs; }
const TfoOutputs *draft_all_inputs(const Draft *draft) { return draft->inputs; }
TfoOutputs draft_inputs_at(const Draft *draft, int position) { return draft->inputs[position]; }

TfoAttrs draft_given_attrs(const Draft *draft) {
  return (TfoAttrs){draft->attrs, draft->def->attr_count};
}

TfoOutputs draft_inputs(const Draft *draft, const char *name) {
  for (int i = 0; i < draft->def->input_count; i++)
    if (strcmp(draft->def->inputs[i].name, name) == 0) return draft->inputs[i];
  return failed_outputs();
}

TfoOutput draft_input(const Draft *draft, const char *name) {
  TfoOutputs list = draft_inputs(draft, name);
  return list.count ? list.data[0] : FAILED_OUTPUT;
}

static const TfoAttr *attr_at(const Draft *draft, int position) {
  const TfoAttr *attr = &draft->attrs[position];
  return attr->kind ? attr : &draft->def->attrs[position].fallback;
}

TfoAttr draft_attr(const Draft *draft, const char *name) {
  int position = def_attr_position(draft->def, name);
  return position == NO_ATTR ? (TfoAttr){.name = name} : *attr_at(draft, position);
}

void draft_after(Draft *draft, TfoOp *check) {
  if (!check || !draft->scope->graph->engine) return;
  TfoOp **checks = arena_alloc(&draft->scratch, draft->checks.count + 1, sizeof(TfoOp *));
  if (!checks) {
    draft_check(draft, error_no_memory());
    return;
  }
  for (size_t i = 0; i < draft->checks.count; i++) checks[i] = draft->checks.data[i];
  checks[draft->checks.count] = check;
  draft->checks = (TfoOps){checks, draft->checks.count + 1};
}

int64_t draft_output_length(const Draft *draft, const ArgDef *output) {
  if (output->count_attr != NO_ATTR) return attr_at(draft, output->count_attr)->i;
  if (output->type_list_attr == NO_ATTR) return 1;
  return (int64_t)attr_count(attr_at(draft, output->type_list_attr));
}

/* The engine infers the types of single inputs faster than it checks them, but its inference goes
 * wrong for eager ops with lists. */
static bool engine_infers(const OpDef *def, int position) {
  for (int i = 0; !def->has_lists && i < def->input_count; i++)
    if (def->inputs[i].type_attr == position) return true;
  return false;
}

static bool has_name(TfoAttrs attrs, const char *name) {
  for (size_t i = 0; i < attrs.count; i++)
    if (strcmp(attrs.data[i].name, name) == 0) return true;
  return false;
}

TfoError *draft_set_attrs(const Draft *draft, AttrSetter set, void *target) {
  for (int i = 0; i < draft->def->attr_count; i++)
    if (draft->attrs[i].kind && !engine_infers(draft->def, i)) TRY(set(target, &draft->attrs[i]));
  for (size_t i = 0; i < draft->extra_attrs.count; i++)
    TRY(set(target, &draft->extra_attrs.data[i]));
  TfoAttrs inherited = draft->scope->attrs;
  for (size_t i = 0; i < inherited.count; i++)
    if (!has_name(draft->extra_attrs, inherited.data[i].name)) TRY(set(target, &inherited.data[i]));
  return NULL;
}

size_t op_tail_size(const OpDef *def, int input_count, int output_count, size_t control_count) {
  size_t size = (input_count + output_count + 1) * sizeof(TfoOutput);
  size += control_count * sizeof(TfoOp *);
  if (def->has_lists)
    size += input_count * sizeof(TfoInput) +
            (def->input_count + def->output_count + 2) / 2 * sizeof(int64_t) + sizeof(int64_t);
  return size;
}

void op_lay_out(TfoOp *op, void *tail) {
  op->inputs = tail;
  op->outputs = op->inputs + op->input_count;
  for (int i = 0; i <= op->output_count; i++) op->outputs[i] = (TfoOutput){op, i};
  op->control_inputs = (TfoOp **)(op->outputs + op->output_count + 1);
  if (!op->def->has_lists) return;
  op->ports = (TfoInput *)(op->control_inputs + op->control_count);
  for (int i = 0; i < op->input_count; i++) op->ports[i] = (TfoInput){op, i};
  op->starts = (int *)(op->ports + op->input_count);
}

void op_fill(TfoOp *op, void *tail, const Draft *draft) {
  const OpDef *def = op->def = draft->def;
  op->graph = draft->scope->graph;
  op->site = draft->scope->site;
  op->input_count = draft->input_count;
  op->output_count = draft->output_count;
  op_lay_out(op, tail);
  int count = 0;
  for (int i = 0; i < def->input_count; i++) {
    if (op->starts) op->starts[i] = count;
    for (size_t j = 0; j < draft->inputs[i].count; j++)
      op->inputs[count++] = draft->inputs[i].data[j];
  }
  if (!op->starts) return;
  op->starts[def->input_count] = count;
  int *output_starts = op->starts + def->input_count + 1;
  output_starts[0] = 0;
  for (int i = 0; i < def->output_count; i++)
    output_starts[i + 1] = output_starts[i] + (int)draft_output_length(draft, &def->outputs[i]);
}
