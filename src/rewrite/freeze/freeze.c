#include "rewrite/freeze/freeze.h"

#include "graph/op.h"
#include "graph/scope.h"
#include "graph/walk.h"
#include "rewrite/freeze/import.h"
#include "rewrite/freeze/variables.h"

TfoError *freezer_new(TfoScope *scope, TfoSession *session, TfoOutputs served, Freezer **freezer) {
  Freezer *made = *freezer = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  made->scope = scope;
  TfoError *error =
      variables_find_constant(scope, session, served, &made->folds.arena, &made->variables);
  if (!error) return NULL;
  tfo_error_free(tfo_scope_take_error(scope));
  freezer_free(made);
  *freezer = NULL;
  return error;
}

TfoError *freezer_serve(Freezer *freezer, TfoSession *session, TfoOutputs served, TfoOp *op) {
  TfoScope *scope = freezer->scope;
  TfoOp *written;
  TRY(variables_find_new_write(scope, served, op, &written));
  if (written)
    return error_new(TFO_FAILED_PRECONDITION,
                     "it writes to the variable '%s', which is frozen; load the model without "
                     "`frozen`",
                     tfo_op_name(written));
  TfoOutputs all = scope_join(scope, served, TFO_OUTPUTS({op, 0}));
  TRY(scope_status(scope));
  return variables_find_constant(scope, session, all, &freezer->folds.arena, &freezer->variables);
}

void freezer_free(Freezer *freezer) {
  if (!freezer) return;
  fold_cache_free(&freezer->folds);
  map_free(&freezer->variables);
  free(freezer);
}

static TfoOp *unfed_edge(TfoOp *op, int edge, void *fed) {
  return positions_find(fed, edge_value(op, edge)) < 0 ? edge_source(op, edge) : NULL;
}

static bool must_stay(const Freezer *freezer, const TfoOp *op) {
  if (op_has_trait(op, TRAIT_DATAFLOW) || op_def(op)->has_refs) return true;
  TfoOutputs inputs = tfo_op_inputs(op);
  for (size_t i = 0; i < inputs.count; i++)
    if (tfo_output_is_ref(inputs.data[i]) &&
        !map_get_at(&freezer->variables, inputs.data[i].op, 0).pointer)
      return true;
  return false;
}

static TfoError *find_outside(Import *import, TfoOutputs inputs, TfoOutputs outputs) {
  Map fed = {0};
  Walk all = {.edge = unfed_edge, .user = &fed};
  Walk outside = all;
  TfoError *error = positions_add_all(&fed, inputs);
  for (size_t i = 0; !error && i < outputs.count; i++) error = walk_from(&all, outputs.data[i].op);
  for (size_t i = 0; !error && i < all.ops.count; i++)
    if (must_stay(import->freezer, all.ops.data[i])) error = walk_from(&outside, all.ops.data[i]);
  if (!error && !map_reserve(&import->outside, outside.ops.count)) error = error_no_memory();
  for (size_t i = 0; !error && i < outside.ops.count; i++) {
    TfoOp *op = outside.ops.data[i];
    map_put_at(&import->outside, op, 0, (MapValue){.index = true});
    import->outside_writes |= op_effect(op) == EFFECT_WRITES && !op_has_trait(op, TRAIT_VARIABLE);
  }
  map_free(&fed);
  walk_free(&all);
  walk_free(&outside);
  return error;
}

static TfoError *fill_graph(Import *import, Map *bound, TfoOutputs inputs, TfoOutputs outputs) {
  FlatGraph *graph = import->builder->graph;
  TRY(builder_begin(import->builder, inputs.count, outputs.count));
  for (size_t i = 0; i < inputs.count; i++) {
    TfoOutput input = inputs.data[i];
    graph->inputs[i]->dtype = tfo_output_dtype(input);
    graph->inputs[i]->shape = tfo_output_shape(input);
    if (!map_put_at(bound, input.op, input.index, (MapValue){.pointer = graph->inputs[i]}))
      return error_no_memory();
  }
  TRY(import_ops(import, bound, NULL, outputs, graph->outputs));
  return builder_finish(import->builder);
}

static TfoError *attempt(Import *import, TfoOutputs inputs, TfoOutputs outputs,
                         FlatGraph **frozen) {
  OwnedGraph *owned = calloc(1, sizeof *owned);
  if (!owned) return error_no_memory();
  Builder builder = {
      .graph = &owned->graph, .arena = &owned->arena, .folds = &import->freezer->folds};
  Map bound = {0};
  import->builder = &builder;
  import->visited = 0;
  TfoError *error = fill_graph(import, &bound, inputs, outputs);
  import->builder = NULL;
  if (!error) error = scope_status(import->freezer->scope);
  map_free(&bound);
  builder_end(&builder);
  if (error)
    flat_free(&owned->graph);
  else
    *frozen = &owned->graph;
  return error;
}

TfoError *freeze(Freezer *freezer, TfoOutputs inputs, TfoOutputs outputs, FlatGraph **frozen) {
  *frozen = NULL;
  Import import = {.freezer = freezer};
  TfoError *error = attempt(&import, inputs, outputs, frozen);
  if (import.met_dataflow) {
    tfo_error_free(error);
    error = find_outside(&import, inputs, outputs);
    if (!error) error = attempt(&import, inputs, outputs, frozen);
  }
  map_free(&import.outside);
  fold_cache_rest(&freezer->folds);
  tfo_error_free(tfo_scope_take_error(freezer->scope));
  return error;
}
