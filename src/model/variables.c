/* The variables of a loaded model.
 *
 * Keras 3 saves each weight as two variables. The signatures read one, the weight. Python restores
 * the other, its mirror, for which the graph has an op that assigns it the weight's value.
 * model.export() checkpoints both, and tf.saved_model.save only the mirror. */
#include <string.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "model/model.h"
#include "train/train.h"

typedef struct Survey {
  TfoModel *model;
  Walk served;   /* by any signature */
  Walk restored; /* by the saver */
  Map adopted;   /* by key */
  Arena arena;
} Survey;

static TfoError *survey_graph(Survey *survey) {
  const TfoModel *model = survey->model;
  for (size_t i = 0; i < model->signatures.count; i++) {
    TfoOutputs outputs = ports_outputs(&survey->arena, model->signatures.data[i].outputs);
    if (!outputs.data) return error_no_memory();
    for (size_t k = 0; k < outputs.count; k++) TRY(walk_from(&survey->served, outputs.data[k].op));
  }
  TRY(walk_sort(&survey->served));
  return walk_from(&survey->restored, model->restore);
}

static TfoError *check_checkpoint(const Survey *survey) {
  if (path_has(survey->model->listing->folder.text, VARIABLES_PREFIX ".index")) return NULL;
  for (size_t i = 0; i < survey->restored.ops.count; i++) {
    const TfoOp *op = survey->restored.ops.data[i];
    if (op_has_trait(op, TRAIT_VARIABLE) || strstr(tfo_op_type(op), "Table"))
      return error_new(TFO_DATA_LOSS,
                       VARIABLES_PREFIX ".index is missing, and the model needs it for '%s'",
                       tfo_op_name(op));
  }
  return NULL;
}

/* The weight that an op copies to a mirror, or NULL. */
static const TfoOp *mirrored_weight(const TfoOp *op) {
  if (!op_is(op, "AssignVariableOp")) return NULL;
  const TfoOp *read = op_input(op, 1).op;
  if (!op_is(read, "ReadVariableOp") || !strstr(tfo_op_name(read), "/Initializer/")) return NULL;
  return op_is(op_input(read, 0).op, "VarHandleOp") ? op_input(read, 0).op : NULL;
}

static TfoError *find_mirrors(const Survey *survey) {
  TfoModel *model = survey->model;
  TfoOp **mirrors = scope_alloc(model->scope, survey->restored.ops.count, sizeof *mirrors);
  if (!mirrors) return scope_status(model->scope);
  size_t count = 0;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(model->scope, op));) {
    const TfoOp *weight = mirrored_weight(op);
    if (!weight || !walk_has(&survey->restored, op_input(op, 0).op)) continue;
    if (walk_has(&survey->restored, weight)) {
      if (count < survey->restored.ops.count) mirrors[count++] = op;
    } else if (walk_has(&survey->served, weight)) {
      return error_new(TFO_FAILED_PRECONDITION,
                       "the checkpoint lacks '%s', as happens when a Keras 3 model is saved with "
                       "tf.saved_model.save; " EXPORT_ADVICE,
                       tfo_op_name(weight));
    }
  }
  model->mirrors = (TfoOps){mirrors, count};
  return NULL;
}

/* Python lets variables share a name; the later ones go by their op's. */
static TfoError *adopt(Survey *survey, TfoOp *handle, const char *name, bool trainable) {
  TfoScope *scope = survey->model->scope;
  if (!op_is(handle, "VarHandleOp") || variable_of(op_output(handle, 0))) return NULL;
  const char *key = name && *name && !map_get(&survey->adopted, name) ? name : tfo_op_name(handle);
  while (key && map_get(&survey->adopted, key)) key = scope_format(scope, "%s_", key);
  const Variable *variable =
      key ? variable_adopt(scope, op_output(handle, 0), key, trainable) : NULL;
  if (!variable) return scope_status(scope);
  return map_put(&survey->adopted, variable_key(variable), handle) ? NULL : error_no_memory();
}

/* A call's last inputs are the objects that its function is bound to. */
static TfoError *adopt_bound(Survey *survey, const Pb__ObjectGraph *objects, const TfoOp *call) {
  TfoAttr callee = tfo_op_attr(call, "f");
  if (callee.kind != TFO_ATTR_FUNCTION || !callee.function) return NULL;
  for (size_t f = 0; f < objects->n_functions; f++) {
    const Pb__ObjectGraph__Function *function = objects->functions[f]->value;
    if (!function || strcmp(objects->functions[f]->key, tfo_function_name(callee.function)) != 0 ||
        function->n_bound_inputs > (size_t)op_input_count(call))
      continue;
    const TfoOutput *inputs =
        tfo_op_inputs(call).data + op_input_count(call) - function->n_bound_inputs;
    for (size_t i = 0; i < function->n_bound_inputs; i++) {
      size_t id = function->bound_inputs[i];
      const Pb__ObjectGraph__Variable *variable =
          id < objects->n_objects ? objects->objects[id]->variable : NULL;
      if (variable) TRY(adopt(survey, inputs[i].op, variable->name, variable->trainable));
    }
  }
  return NULL;
}

static TfoError *adopt_from_objects(Survey *survey, ProtobufCBinaryData bytes) {
  const Pb__ObjectGraph *objects;
  TRY(message_unpack(&survey->arena, &pb__object_graph__descriptor, bytes,
                     "its objects cannot be read", (void *)&objects));
  TRY(find_mirrors(survey));
  for (size_t i = 0; i < survey->served.ops.count; i++)
    TRY(adopt_bound(survey, objects, survey->served.ops.data[i]));
  return NULL;
}

static TfoError *adopt_from_collection(Survey *survey, const char *key, bool trainable) {
  const Pb__Collection *collection = collection_find(survey->model->graph->message, key);
  for (size_t i = 0; collection && collection->messages && i < collection->messages->n_value; i++) {
    const Pb__VariableDef *variable;
    TRY(message_unpack(&survey->arena, &pb__variable_def__descriptor,
                       collection->messages->value[i], "its variables cannot be read",
                       (void *)&variable));
    const char *name = arena_text(&survey->arena, variable->name, strcspn(variable->name, ":"));
    if (!name) return error_no_memory();
    TfoOp *handle = scope_find_op(survey->model->scope, name);
    if (walk_has(&survey->served, handle) && op_is(handle, "VarHandleOp"))
      TRY(adopt(survey, handle, tfo_op_attr(handle, "shared_name").string, trainable));
  }
  return NULL;
}

static TfoError *adopt_all(Survey *survey) {
  const Pb__MetaGraph *graph = survey->model->graph->message;
  TRY(survey_graph(survey));
  TRY(check_checkpoint(survey));
  if (graph->has_object_graph) return adopt_from_objects(survey, graph->object_graph);
  TRY(adopt_from_collection(survey, "trainable_variables", true));
  return adopt_from_collection(survey, "variables", false);
}

TfoError *model_adopt_variables(TfoModel *model) {
  Survey survey = {.model = model, .restored = {.nearest_first = true}};
  TfoError *error = adopt_all(&survey);
  walk_free(&survey.served);
  walk_free(&survey.restored);
  map_free(&survey.adopted);
  arena_free(&survey.arena);
  return error;
}
