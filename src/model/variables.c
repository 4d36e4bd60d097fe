/* The variables of a loaded model.
 *
 * Keras 3 saves each weight as two variables. The signatures read one, the weight. Python restores
 * the other, its mirror, for which the graph has an op that assigns it the weight's value.
 * model.export() checkpoints both, and tf.saved_model.save only the mirror, from which the weight
 * then gets its value. */
#include <string.h>
#include <tfops/ops.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "model/model.h"
#include "objects.pb-c.h"
#include "rewrite/inline_graph.h"
#include "train/train.h"

typedef struct Survey {
  TfoModel *model;
  Walk served;   /* by any signature */
  Walk restored; /* by the saver */
  Arena arena;
} Survey;

/* The variables of an inlined call show in the original that was kept. */
static TfoError *survey_graph(Survey *survey) {
  const TfoModel *model = survey->model;
  TRY(model_walk_signatures(model, &survey->served));
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(model->scope, op));)
    if (path_ends_with(tfo_op_name(op), ORIGINAL_CALL)) TRY(walk_from(&survey->served, op));
  TRY(walk_sort(&survey->served));
  return walk_from(&survey->restored, model->restore);
}

/* The weight that an op copies to a mirror, or NULL. */
static const TfoOp *mirrored_weight(const TfoOp *op) {
  if (!op_is(op, "AssignVariableOp")) return NULL;
  const TfoOp *read = op_input(op, 1).op;
  if (!op_is(read, "ReadVariableOp") || !strstr(tfo_op_name(read), "/Initializer/")) return NULL;
  return op_is(op_input(read, 0).op, "VarHandleOp") ? op_input(read, 0).op : NULL;
}

TfoOutput variable_for_mirror(const TfoModel *model, TfoOutput handle) {
  for (size_t i = 0; i < model->mirrors.count; i++)
    if (output_equal(op_input(model->mirrors.data[i], 0), handle))
      return op_output(mirrored_weight(model->mirrors.data[i]), 0);
  return handle;
}

/* Assigns a weight what the saver has restored to its mirror. */
static TfoOp *restore_weight(const TfoModel *model, const TfoOp *weight, TfoOutput mirror) {
  TfoScope *s = scope_unguarded(scope_under_op(model->scope, weight));
  TfoOutput value = tfo_read_variable_op(s, mirror, tfo_op_attr(weight, "dtype").dtype,
                                         .control_inputs = TFO_OPS(model->restore));
  return tfo_assign_variable_op(s, op_output(weight, 0), value);
}

static TfoError *find_mirrors(const Survey *survey) {
  TfoModel *model = survey->model;
  size_t room = survey->restored.ops.count, count = 0, lacking = 0;
  TfoOp **mirrors = scope_alloc(model->scope, room, sizeof *mirrors);
  TfoOp **restores = scope_alloc(model->scope, room, sizeof *restores);
  if (!mirrors || !restores) return scope_status(model->scope);
  for (TfoOp *op = NULL; count < room && (op = tfo_scope_next_op(model->scope, op));)
    if (mirrored_weight(op) && walk_has(&survey->restored, op_input(op, 0).op))
      mirrors[count++] = op;
  model->mirrors = (TfoOps){mirrors, count};
  for (size_t i = 0; i < count; i++)
    if (!walk_has(&survey->restored, mirrored_weight(mirrors[i])))
      restores[lacking++] =
          restore_weight(model, mirrored_weight(mirrors[i]), op_input(mirrors[i], 0));
  if (lacking)
    model->restore = tfo_no_op(tfo_scope_with_op_name(model->scope, "restore_weights"),
                               .control_inputs = {restores, lacking});
  return scope_status(model->scope);
}

/* Python lets variables share a name; the later ones go by their op's. */
TfoError *model_adopt_variable(TfoModel *model, TfoOp *handle, const char *name, bool trainable) {
  TfoScope *scope = model->scope;
  if (!op_is(handle, "VarHandleOp") || variable_of(op_output(handle, 0))) return NULL;
  const char *key = name && *name && !state_has_key(scope, name) ? name : tfo_op_name(handle);
  while (key && state_has_key(scope, key)) key = scope_format(scope, "%s_", key);
  if (key) variable_adopt(scope, op_output(handle, 0), key, trainable);
  return scope_status(scope);
}

/* A call's last inputs are the objects that its function is bound to. */
static TfoError *adopt_bound(Survey *survey, const Pb__ObjectGraph *objects, const TfoOp *call) {
  TfoAttr callee = tfo_op_attr(call, "f");
  if (callee.kind != TFO_ATTR_FUNCTION || !callee.function) return NULL;
  for (size_t f = 0; f < objects->n_bindings; f++) {
    const Pb__Binding *function = objects->bindings[f]->value;
    if (!function || strcmp(objects->bindings[f]->key, tfo_function_name(callee.function)) != 0 ||
        function->n_objects > (size_t)op_input_count(call))
      continue;
    const TfoOutput *inputs = tfo_op_inputs(call).data + op_input_count(call) - function->n_objects;
    for (size_t i = 0; i < function->n_objects; i++) {
      size_t id = function->objects[i];
      const Pb__Object__Variable *variable =
          id < objects->n_objects ? objects->objects[id]->variable : NULL;
      if (variable)
        TRY(model_adopt_variable(survey->model, inputs[i].op, variable->name, variable->trainable));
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
      TRY(model_adopt_variable(survey->model, handle, tfo_op_attr(handle, "shared_name").string,
                               trainable));
  }
  return NULL;
}

static TfoError *adopt_all(Survey *survey) {
  const Pb__MetaGraph *graph = survey->model->graph->message;
  TRY(survey_graph(survey));
  if (graph->has_object_graph) return adopt_from_objects(survey, graph->object_graph);
  TRY(adopt_from_collection(survey, "trainable_variables", true));
  return adopt_from_collection(survey, "variables", false);
}

TfoError *model_adopt_variables(TfoModel *model) {
  Survey survey = {.model = model, .restored = {.nearest_first = true}};
  TfoError *error = adopt_all(&survey);
  walk_free(&survey.served);
  walk_free(&survey.restored);
  arena_free(&survey.arena);
  return error;
}
