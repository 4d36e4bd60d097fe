/* What runs once a model's variables are restored. */
#include <string.h>

#include "base/message.h"
#include "graph/op.h"
#include "model/model.h"

typedef VECTOR(TfoOp *) Ops;

static TfoStrings collected_names(const Pb__MetaGraph *graph, const char *key) {
  const Pb__Collection *found = collection_find(graph, key);
  if (!found || !found->nodes) return (TfoStrings){0};
  return (TfoStrings){(const char *const *)found->nodes->value, found->nodes->n_value};
}

/* Where models of each age name their init op; the first that is there counts. */
static TfoStrings declared_names(const Pb__MetaGraph *graph) {
  for (size_t i = 0; i < graph->n_signatures; i++) {
    const Pb__Signature *signature = graph->signatures[i]->value;
    if (strcmp(graph->signatures[i]->key, INIT_OP_KEY) != 0 || !signature || !signature->n_outputs)
      continue;
    const Pb__TensorInfo *info = signature->outputs[0]->value;
    if (info && info->name) return (TfoStrings){(const char *const *)&info->name, 1};
  }
  TfoStrings main_op = collected_names(graph, "saved_model_main_op");
  return main_op.count ? main_op : collected_names(graph, "legacy_init_op");
}

static void push(TfoScope *scope, Ops *ops, TfoOp *op) {
  if (op && !vector_push(ops, op)) scope_check(scope, error_no_memory());
}

static void push_named(TfoModel *model, Ops *ops, TfoStrings names) {
  for (size_t i = 0; i < names.count; i++)
    push(model->scope, ops, model_find(model, names.data[i]).op);
}

static void push_local_initializers(TfoModel *model, Ops *ops) {
  const Pb__Collection *locals = collection_find(model->graph->message, "local_variables");
  Arena arena = {0};
  for (size_t i = 0; locals && locals->messages && i < locals->messages->n_value; i++) {
    const Pb__VariableDef *variable;
    ProtobufCBinaryData bytes = locals->messages->value[i];
    scope_check(model->scope,
                message_unpack_in(&arena, &pb__variable_def__descriptor,
                                  (TfoBytes){bytes.data, bytes.len}, (void *)&variable));
    if (variable && variable->initializer)
      push(model->scope, ops, model_find(model, variable->initializer).op);
  }
  arena_free(&arena);
}

/* A mutable table is imported into by its saver. */
static bool fills_table(const TfoOp *op) {
  const char *type = tfo_op_type(op);
  if (strncmp(type, "InitializeTable", strlen("InitializeTable")) == 0) return true;
  return strncmp(type, "LookupTableImport", strlen("LookupTableImport")) == 0 &&
         strncmp(tfo_op_type(op_input(op, 0).op), "HashTable", strlen("HashTable")) == 0;
}

/* What Python runs for a model that names no init op. A GraphDef has no collections to list it. */
static void push_usual(TfoModel *model, Ops *ops) {
  push_named(model, ops, collected_names(model->graph->message, "table_initializer"));
  push_local_initializers(model, ops);
  if (model->listing->form != FORM_GRAPH_DEF) return;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(model->scope, op));)
    if (fills_table(op)) push(model->scope, ops, op);
}

/* An initializer gets what it fills as its first input. One that has none may fill anything. */
static bool is_needed(const Walk *served, const TfoOp *op) {
  return !op_input_count(op) || walk_has(served, op_input(op, 0).op);
}

/* A graph that trained has initializers that only training needs, and whose files are long gone. */
static TfoError *put_needed_first(TfoModel *model, Ops *ops, size_t *needed) {
  Walk served = {0};
  TfoError *error = model_walk_signatures(model, &served);
  *needed = 0;
  for (size_t i = 0; i < ops->count; i++) {
    TfoOp *op = ops->data[i];
    if (!is_needed(&served, op)) continue;
    ops->data[i] = ops->data[*needed];
    ops->data[(*needed)++] = op;
  }
  walk_free(&served);
  return error;
}

TfoError *model_bind_init_ops(TfoModel *model) {
  Ops ops = {0};
  TfoStrings declared = declared_names(model->graph->message);
  push_named(model, &ops, declared);
  size_t needed = ops.count;
  if (!ops.count) {
    push_usual(model, &ops);
    scope_check(model->scope, put_needed_first(model, &ops, &needed));
  }
  TfoOp **kept = scope_alloc(model->scope, ops.count, sizeof(TfoOp *));
  for (size_t i = 0; kept && i < ops.count; i++) kept[i] = ops.data[i];
  model->init_ops = (TfoOps){kept, needed};
  model->spare_init_count = ops.count - needed;
  vector_free(&ops);
  return scope_status(model->scope);
}

TfoError *model_initialize(TfoModel *model) {
  TfoOps needed = model->init_ops;
  if (needed.count)
    TRY(error_prefix(model_blame_assets(model, model_run_with_paths(model, NULL, needed)),
                     "cannot initialise the model"));
  if (!model->spare_init_count) return NULL;
  TfoError *error = model_run_with_paths(
      model, NULL, (TfoOps){needed.data + needed.count, model->spare_init_count});
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  if (!error) model->init_ops.count += model->spare_init_count;
  tfo_error_free(error);
  return NULL;
}
