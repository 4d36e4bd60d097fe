/* The list of a graph's ops, and records for nodes that were added from outside. */
#include <stdlib.h>
#include <string.h>

#include "engine/status.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/op_list.h"
#include "graph/private.h"

static unsigned (*flags_of_op)(const TfoOp *op);

void graph_flags_register(unsigned (*hook)(const TfoOp *op)) { flags_of_op = hook; }
unsigned graph_flags(const TfoScope *scope) { return scope->graph->flags; }
size_t graph_op_count(const TfoScope *scope) { return scope->graph->ops.count; }

void graph_append(Graph *graph, TfoOp *op) {
  op->id = root_take_id(graph->root);
  op->writes |= op->effect == EFFECT_WRITES;
  for (int i = 0; i < op->input_count; i++) op->writes |= op->inputs[i].op->writes;
  for (int i = 0; i < op->control_count; i++) op->writes |= op->control_inputs[i]->writes;
  if (op->def->has_refs) graph->flags |= GRAPH_HAS_REFS;
  if (op->def->traits & TRAIT_ENTERS_LOOP) graph->flags |= GRAPH_HAS_FRAMES;
  if (op->def->traits & TRAIT_SWITCH) graph->flags |= GRAPH_HAS_SWITCHES;
  unsigned flags = op->def->is_stateful && flags_of_op ? flags_of_op(op) : 0;
  if (flags) graph->flags |= flags;
  map_put(&graph->ops, op->name, op);
  *(graph->last ? &graph->last->next : &graph->first) = op;
  graph->last = op;
}

void graph_free(Graph *graph) {
  TF_DeleteGraph(graph->engine);
  map_free(&graph->ops);
  map_free(&graph->names);
  arena_free(&graph->cache);
}

static Arena *arena_of(Graph *graph) {
  return graph->function ? &graph->function->scope->region->arena : &graph->root->region.arena;
}

/* A node's type may be the name of a function, in graphs that older versions wrote. */
static TfoError *find_def(Graph *graph, const char *type, const OpDef **def) {
  const TfoFunction *function = map_get(&graph->root->functions, type);
  if (!function) return def_find(type, def);
  Pb__FunctionDef *message = NULL;
  TRY(function_message(function, &message));
  TfoError *error = def_from_message(arena_of(graph), message->signature, def);
  pb__function_def__free_unpacked(message, NULL);
  return error;
}

static TfoError *measure_lists(TfoOp *op) {
  const OpDef *def = op->def;
  int *outputs = op->starts + def->input_count + 1;
  TF_Status *status = status_clear();
  for (int i = 0; i < def->input_count; i++)
    op->starts[i + 1] =
        op->starts[i] + TF_OperationInputListLength(op->node, def->inputs[i].name, status);
  for (int i = 0; i < def->output_count; i++)
    outputs[i + 1] =
        outputs[i] + TF_OperationOutputListLength(op->node, def->outputs[i].name, status);
  return status_error(status);
}

static TfoError *make_record(Graph *graph, TF_Operation *node, TfoOp **result) {
  const OpDef *def = NULL;
  TRY(find_def(graph, TF_OperationOpType(node), &def));
  int inputs = TF_OperationNumInputs(node), outputs = TF_OperationNumOutputs(node);
  int controls = TF_OperationNumControlInputs(node);
  TfoOp *op = *result =
      arena_alloc(arena_of(graph), 1, sizeof *op + op_tail_size(def, inputs, outputs, controls));
  if (!op) return error_no_memory();
  op->graph = graph;
  op->def = def;
  op->node = node;
  op->name = TF_OperationName(node);
  op->input_count = inputs;
  op->output_count = outputs;
  op->control_count = controls;
  op_lay_out(op, op + 1);
  if (def->has_lists) TRY(measure_lists(op));
  if (def->has_functions) TRY(op_complete_attrs(op));
  op->effect = effect_of_op(def, op->attrs, op->attr_count);
  if (op_is(op, "Assert") && tfo_op_attr(op, CHECK_MARK).kind) op->effect = EFFECT_CHECKS;
  /* A loop's back edge comes from an op whose effects are not yet known. */
  op->writes = strcmp(def->type, "Merge") == 0;
  return NULL;
}

static TfoOp *record_of(const Graph *graph, const Map *fresh, TF_Operation *node) {
  TfoOp *op = map_get(fresh, TF_OperationName(node));
  return op ? op : map_get(&graph->ops, TF_OperationName(node));
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(TfoOp *const *)a)->name, (*(TfoOp *const *)b)->name);
}

static TfoError *connect(const Graph *graph, const Map *fresh, TfoOp *op, Arena *scratch) {
  TF_Output *sources = arena_alloc(scratch, op->input_count, sizeof *sources);
  TF_Operation **controls = arena_alloc(scratch, op->control_count, sizeof(TF_Operation *));
  if (!sources || !controls) return error_no_memory();
  TF_OperationAllInputs(op->node, sources, op->input_count);
  TF_OperationGetControlInputs(op->node, controls, op->control_count);
  for (int i = 0; i < op->input_count; i++)
    op->inputs[i] = (TfoOutput){record_of(graph, fresh, sources[i].oper), sources[i].index};
  for (int i = 0; i < op->control_count; i++)
    op->control_inputs[i] = record_of(graph, fresh, controls[i]);
  qsort(op->control_inputs, op->control_count, sizeof(TfoOp *), compare_names);
  return NULL;
}

TfoError *graph_adopt(Graph *graph) {
  TRY(functions_adopt(graph->root));
  Map fresh = {0};
  Arena scratch = {0};
  TfoOp *first = NULL, **link = &first;
  TfoError *error = NULL;
  /* The engine's cursor steps past the end, so keep the position of the last node. */
  size_t cursor = graph->adopted, reached = cursor;
  for (TF_Operation *node; !error && (node = TF_GraphNextOperation(graph->engine, &cursor));) {
    reached = cursor;
    if (map_get(&graph->ops, TF_OperationName(node))) continue;
    error = make_record(graph, node, link);
    if (!error && !map_put(&fresh, (*link)->name, *link)) error = error_no_memory();
    if (!error) link = &(*link)->next;
  }
  for (TfoOp *op = first; op && !error; op = op->next) error = connect(graph, &fresh, op, &scratch);
  if (!error && !map_reserve(&graph->ops, fresh.count + 1)) error = error_no_memory();
  for (TfoOp *op = first; op && !error; op = op->next) graph_append(graph, op);
  if (!error) graph->adopted = reached;
  map_free(&fresh);
  arena_free(&scratch);
  return error;
}
