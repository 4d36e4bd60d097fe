#include "rewrite/copy.h"

#include <tfops/op.h>
#include <tfops/ops.h>

#include "flow/fit_shape.h"
#include "flow/flow.h"
#include "graph/draft.h"
#include "graph/op.h"

/* The key under which an op's own copy is kept. */
static TfoOutput whole(TfoOp *op) { return (TfoOutput){op, -1}; }

static bool is_awaited(const Copier *copier, const TfoOp *control) {
  return control->id >= copier->first_awaited ||
         (copier->awaits_asserts && op_is(control, "Assert"));
}

static TfoOp *needed_edge(TfoOp *op, int edge, void *user) {
  const Copier *copier = user;
  if (edge < op->input_count)
    return output_map_get(&copier->copies, op->inputs[edge]).op ? NULL : op->inputs[edge].op;
  TfoOp *control = op->control_inputs[edge - op->input_count];
  bool is_bound = output_map_get(&copier->copies, whole(control)).op;
  return !is_bound && is_awaited(copier, control) ? control : NULL;
}

void copier_begin(Copier *copier, TfoScope *scope) {
  *copier = (Copier){scope, .clone = op_clone,
                     .walk = {.scope = scope, .edge = needed_edge, .user = copier}};
}

void copier_end(Copier *copier) {
  map_free(&copier->copies);
  walk_free(&copier->walk);
}

void copier_bind(Copier *copier, TfoOutput from, TfoOutput to) {
  if (!output_map_put(copier->scope, &copier->copies, from, to)) return;
  /* A parameter cannot be built again for an op that waits for it. */
  if (op_is(from.op, "Placeholder"))
    output_map_put(copier->scope, &copier->copies, whole(from.op), to);
}

void copier_plan(Copier *copier, TfoOutput value) {
  if (value.op && !output_map_get(&copier->copies, value).op) walk_from(&copier->walk, value.op);
}

bool op_is_compiled(const TfoOp *op) {
  TfoAttr attr = tfo_op_attr(op, "_XlaMustCompile");
  return attr.kind == TFO_ATTR_BOOL && attr.b;
}

static bool is_plain_call(const TfoOp *op) {
  return op_has_trait(op, TRAIT_CALL) && !op_is_compiled(op);
}

static bool expand(TfoScope *scope, TfoFunction *function, TfoOutputs args, TfoOutput *results,
                   int depth) {
  if (depth > TFO_MAX_FUNCTION_DEPTH)
    return scope_invalid(scope, "%s: calls are nested more than %d deep", function->name,
                         TFO_MAX_FUNCTION_DEPTH);
  if (args.count != function->parameter_dtypes.count)
    return scope_invalid(scope, "%s takes %zu values, but is given %zu", function->name,
                         function->parameter_dtypes.count, args.count);
  TfoFunction *records = function_records(scope, function);
  if (!records) return false;
  Copier copier;
  copier_begin(&copier, scope);
  copier.inline_depth = depth;
  for (size_t i = 0; i < args.count; i++)
    copier_bind(&copier, records->parameters.data[i], args.data[i]);
  copier_body(&copier, records, results);
  copier_end(&copier);
  return scope_ok(scope);
}

bool function_expand(TfoScope *scope, TfoFunction *function, TfoOutputs args, TfoOutput *results) {
  return scope_ok(scope) && expand(scope, function, args, results, 1);
}

/* Gives an op that is done when the call would be. */
static TfoOp *inline_call(Copier *copier, const TfoOp *call, TfoOutputs inputs, TfoOps controls,
                          TfoOutput *results) {
  TfoScope *s = copier->scope;
  TfoScope *after = controls.count ? tfo_scope_with_control_inputs(s, controls) : s;
  TfoOp **ends = scope_alloc(after, call->output_count + 1, sizeof(TfoOp *));
  if (!ends ||
      !expand(after, tfo_op_attr(call, "f").function, inputs, results, copier->inline_depth + 1))
    return NULL;
  size_t count = 0;
  for (int i = 0; i < call->output_count; i++)
    if (results[i].op->graph == s->graph) ends[count++] = results[i].op;
  if (s->graph->function->last_write) ends[count++] = s->graph->function->last_write;
  return tfo_no_op(after, .control_inputs = ((TfoOps){ends, count}));
}

/* A copy keeps what was learnt of the original's shapes, which its inputs may no longer show. */
static void keep_shapes(TfoScope *s, const TfoOp *op, const TfoOp *copy) {
  for (int i = 0; copy->node && i < op->output_count; i++) {
    TfoShape shape = tfo_output_shape(op->outputs[i]);
    if (!shape_implies(tfo_output_shape(copy->outputs[i]), shape))
      output_refine_shape(s, copy->outputs[i], shape);
    if (op->def->has_functions) output_copy_handle_data(s, op->outputs[i], copy->outputs[i]);
  }
}

static void copy_op(Copier *copier, TfoOp *op) {
  TfoScope *s = copier->scope;
  TfoOutput *values = scope_alloc(s, op->input_count + op->output_count, sizeof(TfoOutput));
  TfoOp **awaited = scope_alloc(s, op->control_count, sizeof(TfoOp *));
  if (!values || !awaited) return;
  TfoOutputs inputs = {values, op->input_count};
  TfoOps controls = {awaited, 0};
  for (int i = 0; i < op->input_count; i++)
    values[i] = output_map_get(&copier->copies, op->inputs[i]);
  for (int i = 0; i < op->control_count; i++) {
    TfoOp *control = output_map_get(&copier->copies, whole(op->control_inputs[i])).op;
    if (control && control->graph == s->graph && is_awaited(copier, op->control_inputs[i]))
      awaited[controls.count++] = control;
  }

  bool is_inlined = copier->inline_depth && is_plain_call(op);
  TfoOutput *results = values + op->input_count;
  TfoOp *copy = is_inlined ? inline_call(copier, op, inputs, controls, results)
                           : copier->clone(s, op, inputs, controls);
  if (!copy) return;
  if (!is_inlined) keep_shapes(s, op, copy);
  output_map_put(s, &copier->copies, whole(op), whole(copy));
  for (int i = 0; i < op->output_count; i++)
    if (!output_map_get(&copier->copies, op->outputs[i]).op)
      output_map_put(s, &copier->copies, op->outputs[i], (is_inlined ? results : copy->outputs)[i]);
}

TfoOutput copier_value(Copier *copier, TfoOutput value) {
  copier_plan(copier, value);
  while (copier->done < copier->walk.count && scope_ok(copier->scope))
    copy_op(copier, copier->walk.ops[copier->done++]);
  if (!value.op || !scope_ok(copier->scope)) return FAILED_OUTPUT;
  return output_map_get(&copier->copies, value);
}

TfoOp *copier_op(Copier *copier, TfoOp *op) { return copier_value(copier, whole(op)).op; }

void copier_body(Copier *copier, const TfoFunction *records, TfoOutput *results) {
  copier_op(copier, records->last_write);
  for (size_t i = 0; i < records->results.count; i++)
    results[i] = copier_value(copier, records->results.data[i]);
}
