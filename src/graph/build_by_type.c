/* Building an op from its name and a list of attrs. */
#include <stdio.h>
#include <string.h>

#include "base/options.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "graph/private.h"

static bool refuse_unknown_attr(Draft *draft, const char *name) {
  char known[1024] = "none";
  size_t used = 0;
  for (int i = 0; i < draft->def->attr_count && used < sizeof known; i++)
    used += snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "",
                     draft->def->attrs[i].name);
  return draft_invalid(draft, "there is no attr '%s'; the op has %s", name, known);
}

static bool pass_attrs(Draft *draft, TfoAttrs attrs) {
  if (attrs.count > OP_MAX_PORTS || (attrs.count && !attrs.data))
    return draft_invalid(draft, "the list of %zu attrs is NULL or too long", attrs.count);
  TfoAttr *extras = NULL;
  for (size_t i = 0; i < attrs.count; i++) {
    TfoAttr attr = attrs.data[i];
    if (!attr.name || !attr.kind) return draft_invalid(draft, "attr %zu has no name or no kind", i);
    int position = def_attr_position(draft->def, attr.name);
    if (position != NO_ATTR) {
      if (draft->attrs[position].kind)
        return draft_invalid(draft, "attr '%s' is given twice", attr.name);
      draft->attrs[position] = attr;
      continue;
    }
    if (attr.name[0] != '_') return refuse_unknown_attr(draft, attr.name);
    if (!draft_check(draft, error_prefix(attr_check(&attr), "attr '%s'", attr.name))) return false;
    if (!extras) extras = arena_alloc(&draft->scratch, attrs.count, sizeof *extras);
    if (!extras) return draft_check(draft, error_no_memory());
    extras[draft->extra_attrs.count] = attr;
    draft->extra_attrs = (TfoAttrs){extras, draft->extra_attrs.count + 1};
  }
  return true;
}

OPTIONS_READER(read_options, TfoOpOptions, TFO_OP_DEFAULTS, 4, OPTION(control_inputs));

TfoOp *tfo_op_build_with(TfoScope *scope, const char *type, TfoOutputLists inputs,
                         const TfoOpOptions *given) {
  const OpDef *def = NULL;
  if (!type) scope_invalid(scope, "tfo_op_build: the op's type is NULL");
  if (!scope_ok(scope) || !scope_check(scope, def_find(type, &def))) return NULL;
  Draft draft;
  draft_begin(&draft, scope, def);
  TfoOpOptions options;
  if (!draft_check(&draft, read_options(given, &options))) return NULL;
  draft.name = options.name;
  draft.control_inputs = options.control_inputs;
  size_t lists = inputs.data ? inputs.count : 0;
  if (lists != (size_t)def->input_count) {
    draft_invalid(&draft, "the op has %d inputs, but was given %zu lists", def->input_count, lists);
    return NULL;
  }
  for (size_t i = 0; i < lists; i++) draft.inputs[i] = inputs.data[i];
  pass_attrs(&draft, options.attrs);
  return draft_finish(&draft);
}

/* Attrs that tie a node to the graph that it is in. */
static bool is_local(const char *name) {
  return strcmp(name, "_class") == 0 || strcmp(name, "_output_shapes") == 0;
}

TfoOp *op_clone(TfoScope *scope, const TfoOp *op, TfoOutputs inputs, TfoOps control_inputs) {
  if (!scope_ok(scope) || !scope_check(scope, op_complete_attrs(op))) return NULL;
  return op_clone_with(scope, op, (TfoAttrs){op->attrs, op->attr_count}, inputs, control_inputs);
}

TfoOp *op_clone_with(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                     TfoOps control_inputs) {
  if (!scope_ok(scope)) return NULL;
  TfoScope plain = *scope;
  plain.unguarded = true;
  if (op->site && op->graph->root == scope->root) plain.site = op->site;
  if (op->node && *tfo_op_device(op)) plain.device = tfo_op_device(op);
  if (op->def->input_count > DEF_MAX_ARGS || op->def->attr_count > DEF_MAX_ATTRS ||
      inputs.count != (size_t)op->input_count) {
    scope_invalid(scope, "%s: the op cannot be copied onto %zu inputs", op->name, inputs.count);
    return NULL;
  }
  Draft draft;
  draft_begin(&draft, &plain, op->def);
  draft.control_inputs = control_inputs;
  for (int i = 0; i < op->def->input_count; i++) {
    TfoOutputs list = op_input_list(op, i);
    draft.inputs[i] = (TfoOutputs){inputs.data + (list.data - op->inputs), list.count};
  }
  TfoAttr *kept = arena_alloc(&draft.scratch, attrs.count, sizeof *kept);
  size_t count = 0;
  for (size_t i = 0; kept && i < attrs.count; i++)
    if (attrs.data[i].kind && !is_local(attrs.data[i].name)) kept[count++] = attrs.data[i];
  if (draft_check(&draft, kept ? NULL : error_no_memory()))
    pass_attrs(&draft, (TfoAttrs){kept, count});
  return draft_finish(&draft);
}
