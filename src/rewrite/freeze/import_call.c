/* Freezing what runs functions. This recurses as deep as calls are nested, which is bounded. */
#include <string.h>
#include <tfops/function.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/copy.h"
#include "rewrite/freeze/import.h"
#include "rewrite/freeze/variables.h"

static TfoOutputs parameters_of(const TfoFunction *records) {
  return (TfoOutputs){function_parameters(records).data, function_parameters(records).count};
}

static TfoError *expand(Import *import, const TfoFunction *records, FlatValue *const *arguments,
                        FlatValue **results) {
  if (import->depth >= TFO_MAX_FUNCTION_DEPTH)
    return error_new(TFO_UNIMPLEMENTED, "its functions are recursive, or nested more than %d deep",
                     TFO_MAX_FUNCTION_DEPTH);
  TfoOutputs parameters = parameters_of(records);
  Map bound = {0};
  if (!map_reserve(&bound, parameters.count)) return error_no_memory();
  for (size_t i = 0; i < parameters.count; i++)
    map_put_at(&bound, parameters.data[i].op, 0, (MapValue){.pointer = arguments[i]});
  import->depth++;
  TfoError *error =
      import_ops(import, &bound, function_last_write(records), function_results(records), results);
  import->depth--;
  map_free(&bound);
  return error;
}

/* Whether a loop's body gives back what it was given at this place. A handle is taken to come back,
 * which is checked later. */
static bool is_invariant(const TfoFunction *body, size_t index) {
  TfoOutput value = function_results(body).data[index];
  if (tfo_output_dtype(value) == TFO_RESOURCE) return true;
  while (op_is(value.op, "Identity")) value = tfo_op_inputs(value.op).data[0];
  return output_equal(value, parameters_of(body).data[index]);
}

/* `loop` is the body of the loop that the function belongs to, or NULL. */
static TfoError *fill_body(Import *import, const TfoFunction *records, const TfoFunction *loop,
                           FlatValue *const *arguments) {
  Builder *builder = import->builder;
  size_t count = parameters_of(records).count;
  TRY(builder_begin(builder, count, function_results(records).count));
  FlatValue **inside =
      arena_copy(builder->arena, (void *)builder->graph->inputs, count, sizeof(FlatValue *));
  if (!inside) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    inside[i]->dtype = arguments[i]->dtype;
    if (loop && !is_invariant(loop, i)) continue;
    inside[i]->holds = arguments[i]->holds;
    if (arguments[i]->known)
      TRY(builder_constant(builder, arguments[i]->node->name, arguments[i]->known, true,
                           &inside[i]));
  }
  TRY(expand(import, records, inside, builder->graph->outputs));
  return builder_finish(builder);
}

static TfoError *freeze_body(Import *import, const TfoFunction *records, const TfoFunction *loop,
                             FlatValue *const *arguments, FlatGraph **body) {
  Builder *outer = import->builder;
  *body = arena_alloc(outer->arena, 1, sizeof **body);
  if (!*body) return error_no_memory();
  Builder inner = {.graph = *body, .arena = outer->arena, .folds = outer->folds};
  import->builder = &inner;
  TfoError *error = fill_body(import, records, loop, arguments);
  import->builder = outer;
  builder_end(&inner);
  return error;
}

static bool dtypes_match(TfoOutputs a, TfoOutputs b) {
  for (size_t i = 0; a.count == b.count && i < a.count; i++)
    if (tfo_output_dtype(a.data[i]) != tfo_output_dtype(b.data[i])) return false;
  return a.count == b.count;
}

static bool fits(const TfoOp *op, const TfoFunction *records, bool is_condition) {
  TfoOutputs inputs = tfo_op_inputs(op);
  size_t skipped = op_has_trait(op, TRAIT_BRANCH);
  if (!records || !dtypes_match(parameters_of(records),
                                (TfoOutputs){inputs.data + skipped, inputs.count - skipped}))
    return false;
  return is_condition ? function_results(records).count == 1
                      : dtypes_match(function_results(records), tfo_op_outputs(op));
}

/* The records of an op's functions, in the order of FlatNode.bodies. None if any does not fit. */
static TfoError *find_callees(Import *import, const TfoOp *op, TfoFunctions *callees) {
  TRY(op_complete_attrs(op));
  bool is_loop = op_has_trait(op, TRAIT_LOOP);
  TfoFunction *pair[] = {tfo_op_attr(op, is_loop ? "cond" : "else_branch").function,
                         tfo_op_attr(op, is_loop ? "body" : "then_branch").function};
  TfoAttr attr = tfo_op_attr(op, op_has_trait(op, TRAIT_CALL) ? "f" : "branches");
  TfoFunctions functions = attr.kind ? attr_functions(&attr) : (TfoFunctions){pair, 2};
  TfoFunction **all = arena_alloc(import->builder->arena, functions.count, sizeof(TfoFunction *));
  if (!all) return error_no_memory();
  *callees = (TfoFunctions){all, functions.count};
  for (size_t i = 0; i < functions.count; i++) {
    TRY(function_try_records(import->freezer->scope, functions.data[i], &all[i]));
    if (!fits(op, all[i], is_loop && i == 0)) callees->count = 0;
  }
  return NULL;
}

/* Whether an If is how Python spells an assert: it does nothing unless its condition is false, and
 * then asserts that condition. */
static bool only_asserts(FlatGraph *const *bodies, FlatValue *const *inputs) {
  if (inputs[0]->dtype != TFO_BOOL) return false;
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < bodies[side]->node_count; i++) {
      const FlatNode *node = bodies[side]->nodes[i];
      if (flat_is(node, "Const")) continue;
      if (side || !flat_is(node, "Assert") || node->inputs[0]->node ||
          inputs[node->inputs[0]->index + 1] != inputs[0])
        return false;
    }
  for (size_t i = 0; i < bodies[0]->output_count; i++) {
    const FlatValue *a = bodies[0]->outputs[i];
    const FlatValue *b = bodies[1]->outputs[i];
    if (a->node || b->node || inputs[a->index + 1] != inputs[b->index + 1]) return false;
  }
  return true;
}

/* What a loop does not change is the same value after it. */
static void settle_loop(FlatNode *node, const TfoFunction *loop, FlatValue **results) {
  const FlatGraph *body = node->bodies[1];
  for (int i = 0; i < node->input_count; i++)
    if (node->inputs[i]->dtype == TFO_RESOURCE && body->outputs[i] != body->inputs[i]) {
      node->body_count = 0;
      return;
    }
  for (int i = 0; i < node->input_count; i++)
    if (is_invariant(loop, i)) results[i] = node->inputs[i];
}

TfoError *import_call(Import *import, TfoOp *op, FlatValue *const *inputs, FlatValue **results) {
  TfoFunctions callees;
  TRY(find_callees(import, op, &callees));
  int count = (int)callees.count;
  bool is_branch = op_has_trait(op, TRAIT_BRANCH);
  int64_t number;
  if (count && op_has_trait(op, TRAIT_CALL) && !op_is_compiled(op))
    return expand(import, callees.data[0], inputs, results);
  if (count && is_branch && value_is_number(inputs[0], &number))
    return expand(import, callees.data[branch_taken(tfo_op_type(op), count, number)], inputs + 1,
                  results);

  const TfoFunction *loop = count && op_has_trait(op, TRAIT_LOOP) ? callees.data[1] : NULL;
  FlatGraph **bodies = arena_alloc(import->builder->arena, count, sizeof(FlatGraph *));
  if (!bodies) return error_no_memory();
  for (int i = 0; i < count; i++)
    TRY(freeze_body(import, callees.data[i], loop, inputs + is_branch, &bodies[i]));
  if (count && op_is(op, "If") && only_asserts(bodies, inputs))
    return expand(import, callees.data[0], inputs + 1, results);
  FlatNode *node;
  TRY(import_copy(import, op, inputs, &node, results));
  node->bodies = bodies;
  node->body_count = count;
  if (loop) settle_loop(node, loop, results);
  return NULL;
}
