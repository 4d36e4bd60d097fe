#include "rewrite/copy.h"

#include <stdlib.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "graph/custom_gradient.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "rewrite/imported_body.h"
#include "tensor/shape.h"

/* The key under which an op's own copy is kept. */
static TfoOutput whole(TfoOp *op) { return (TfoOutput){op, -1}; }

TfoOutput copier_find(const Copier *copier, TfoOutput value) {
  return output_map_get(&copier->copies, value);
}

static bool is_awaited(const Copier *copier, const TfoOp *control) {
  return !copier->awaits || copier->awaits(copier, control);
}

bool copier_awaits_nothing(const Copier *copier, const TfoOp *control) {
  (void)copier, (void)control;
  return false;
}

bool op_is_shared(const TfoOp *op) {
  if (op_input_count(op) || op_control_count(op) || !op_output_count(op)) return false;
  TfoOutput output = op_output(op, 0);
  return op_is(op, "Const") || tfo_output_is_ref(output) ||
         tfo_output_dtype(output) == TFO_RESOURCE;
}

TfoOp *op_clone_outside_loops(TfoScope *scope, const TfoOp *op, TfoOutputs inputs,
                              TfoOps controls) {
  if (op_has_trait(op, TRAIT_ENTERS_LOOP))
    scope_fail(scope, TFO_UNIMPLEMENTED,
               "'%s' is part of a TensorFlow 1 loop, which cannot be built again", tfo_op_name(op));
  return op_clone(scope, op, inputs, controls);
}

static TfoOp *needed_edge(TfoOp *op, int edge, void *user) {
  const Copier *copier = user;
  TfoOutput value = edge_value(op, edge);
  if (value.op) return copier_find(copier, value).op ? NULL : value.op;
  TfoOp *control = edge_source(op, edge);
  return !copier_find(copier, whole(control)).op && is_awaited(copier, control) ? control : NULL;
}

void copier_begin(Copier *copier, TfoScope *scope) {
  *copier = (Copier){scope, .walk = {.edge = needed_edge, .user = copier}};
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
  if (value.op && scope_ok(copier->scope) && !copier_find(copier, value).op)
    scope_check(copier->scope, walk_from(&copier->walk, value.op));
}

static void plan_body(Copier *copier, const TfoFunction *records) {
  copier_plan(copier, whole(function_last_write(records)));
  for (size_t i = 0; i < function_results(records).count; i++)
    copier_plan(copier, function_results(records).data[i]);
}

bool op_is_compiled(const TfoOp *op) {
  TfoAttr attr = tfo_op_attr(op, "_XlaMustCompile");
  return attr.kind == TFO_ATTR_BOOL && attr.b;
}

/* A copy keeps what was learnt of the original's shapes, which its inputs may no longer show. */
static void keep_shapes(TfoScope *s, const TfoOp *op, const TfoOp *copy) {
  for (int i = 0; op_node(copy) && i < op_output_count(op); i++) {
    TfoShape shape = tfo_output_shape(op_output(op, i));
    if (!shape_implies(tfo_output_shape(op_output(copy, i)), shape))
      output_refine_shape(s, op_output(copy, i), shape);
    if (op_def(op)->has_functions) output_copy_handle_data(s, op_output(op, i), op_output(copy, i));
  }
}

/* An output that is bound already stays so. */
static void note_output(Copier *copier, TfoOutput original, TfoOutput copy) {
  if (!copier_find(copier, original).op)
    output_map_put(copier->scope, &copier->copies, original, copy);
}

static TfoOutputs copied_inputs(const Copier *copier, const TfoOp *op) {
  TfoOutputs inputs = tfo_op_inputs(op);
  TfoOutput *copies = scope_alloc(copier->scope, inputs.count, sizeof *copies);
  for (size_t i = 0; copies && i < inputs.count; i++)
    copies[i] = copier_find(copier, inputs.data[i]);
  return (TfoOutputs){copies, copies ? inputs.count : 0};
}

static TfoOps copied_controls(const Copier *copier, const TfoOp *op) {
  TfoOps controls = tfo_op_control_inputs(op);
  TfoOp **copies = scope_alloc(copier->scope, controls.count, sizeof(TfoOp *));
  size_t count = 0;
  for (size_t i = 0; copies && i < controls.count; i++) {
    TfoOp *copy = copier_find(copier, whole(controls.data[i])).op;
    if (copy && op_is_in(copy, copier->scope) && is_awaited(copier, controls.data[i]))
      copies[count++] = copy;
  }
  return (TfoOps){copies, count};
}

static void copy_op(Copier *copier, TfoOp *op) {
  TfoScope *s = copier->scope;
  TfoOutputs inputs = copied_inputs(copier, op);
  TfoOps controls = copied_controls(copier, op);
  if (!scope_ok(s)) return;
  TfoOp *copy = copier->clone ? copier->clone(copier, op, inputs, controls)
                              : op_clone(s, op, inputs, controls);
  if (!copy) return;
  if (copy != op) keep_shapes(s, op, copy);
  output_map_put(s, &copier->copies, whole(op), whole(copy));
  for (int i = 0; i < op_output_count(op); i++)
    note_output(copier, op_output(op, i), op_output(copy, i));
}

TfoOutput copier_value(Copier *copier, TfoOutput value) {
  copier_plan(copier, value);
  while (copier->done < copier->walk.ops.count && scope_ok(copier->scope))
    copy_op(copier, copier->walk.ops.data[copier->done++]);
  return value.op && scope_ok(copier->scope) ? copier_find(copier, value) : FAILED_OUTPUT;
}

TfoOp *copier_op(Copier *copier, TfoOp *op) { return copier_value(copier, whole(op)).op; }

void copier_body(Copier *copier, const TfoFunction *records, TfoOutput *results) {
  copier_op(copier, function_last_write(records));
  for (size_t i = 0; i < function_results(records).count; i++)
    results[i] = copier_value(copier, function_results(records).data[i]);
}

/* A body that is being copied in the place of a call. They form a stack on the heap. */
typedef struct Expansion {
  struct Expansion *outer;
  TfoOp *call; /* in the outer one's body */
  int depth;
  const TfoFunction *records;
  Copier copier;
} Expansion;

/* NULL after an error. */
static Expansion *expansion_new(TfoScope *scope, Expansion *outer, TfoFunction *function,
                                TfoOutputs args) {
  if (!function) scope_invalid(scope, "a call names a function that the graph lacks");
  if (!function || !scope_ok(scope)) return NULL;
  int depth = outer ? outer->depth + 1 : 1;
  if (depth > TFO_MAX_FUNCTION_DEPTH)
    scope_invalid(scope, "%s: calls are nested more than %d deep", tfo_function_name(function),
                  TFO_MAX_FUNCTION_DEPTH);
  if (args.count != function_parameter_dtypes(function).count)
    scope_invalid(scope, "%s takes %zu values, but is given %zu", tfo_function_name(function),
                  function_parameter_dtypes(function).count, args.count);
  const TfoFunction *records = function_records_to_copy(scope, function);
  Expansion *expansion = records ? malloc(sizeof *expansion) : NULL;
  if (!expansion) {
    scope_check(scope, error_no_memory());
    return NULL;
  }
  *expansion = (Expansion){.outer = outer, .depth = depth, .records = records};
  copier_begin(&expansion->copier, scope);
  for (size_t i = 0; i < args.count; i++)
    copier_bind(&expansion->copier, function_parameters(records).data[i], args.data[i]);
  plan_body(&expansion->copier, records);
  return expansion;
}

/* Gives the outer one. */
static Expansion *expansion_free(Expansion *expansion) {
  Expansion *outer = expansion->outer;
  copier_end(&expansion->copier);
  free(expansion);
  return outer;
}

/* Gives the expansion to go on with. */
static Expansion *enter_call(Expansion *outer, TfoOp *call) {
  TfoScope *s = outer->copier.scope;
  TfoOps controls = copied_controls(&outer->copier, call);
  if (controls.count) s = tfo_scope_with_control_inputs(s, controls);
  Expansion *inner =
      expansion_new(s, outer, tfo_op_attr(call, "f").function, copied_inputs(&outer->copier, call));
  if (!inner) return outer;
  inner->call = call;
  return inner;
}

/* What waited for the call waits for an op that is done when the call would be. */
static void leave_call(const Expansion *inner) {
  Copier *outer = &inner->outer->copier;
  TfoScope *s = inner->copier.scope;
  TfoOutputs outputs = tfo_op_outputs(inner->call);
  TfoOutputs results = function_results(inner->records);
  TfoOp **ends = scope_alloc(s, outputs.count + 1, sizeof(TfoOp *));
  if (results.count != outputs.count)
    scope_invalid(s, "%s: its function does not return a value for each output",
                  tfo_op_name(inner->call));
  if (!scope_ok(s)) return;
  size_t count = 0;
  for (size_t i = 0; i < outputs.count; i++) {
    TfoOutput result = copier_find(&inner->copier, results.data[i]);
    note_output(outer, outputs.data[i], result);
    if (op_is_in(result.op, s)) ends[count++] = result.op;
  }
  if (function_last_write(scope_function(s)))
    ends[count++] = function_last_write(scope_function(s));
  TfoOp *end = tfo_no_op(s, .control_inputs = ((TfoOps){ends, count}));
  output_map_put(s, &outer->copies, whole(inner->call), whole(end));
}

bool function_expand(TfoScope *scope, TfoFunction *function, TfoOutputs args, TfoOutput *results) {
  Expansion *at = expansion_new(scope, NULL, function, args);
  while (at && scope_ok(scope)) {
    Copier *copier = &at->copier;
    if (copier->done < copier->walk.ops.count) {
      TfoOp *op = copier->walk.ops.data[copier->done++];
      if (op_has_trait(op, TRAIT_CALL) && !op_is_compiled(op) &&
          !function_gradient(tfo_op_attr(op, "f").function))
        at = enter_call(at, op);
      else
        copy_op(copier, op);
      continue;
    }
    if (at->outer)
      leave_call(at);
    else
      copier_body(copier, at->records, results);
    at = expansion_free(at);
  }
  while (at) at = expansion_free(at);
  return scope_ok(scope);
}
