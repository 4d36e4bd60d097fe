/* A SavedModel does not say which op of its graph is a variable or a table, and names repeat. Two
 * things tell: the calls that the graph makes of functions that captured the object, and the key
 * under which the saver restores it. */
#include "model/objects/values.h"

#include <string.h>
#include <tfops/ops.h>
#include <tfops/tensor.h>

#include "flow/flow.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "rewrite/imported_body.h"

#define KEY_END "/.ATTRIBUTES/"
#define SLOT_PART "/.OPTIMIZER_SLOT/"

typedef struct Known {
  TfoOutput *values; /* by id */
  bool has_read_saver;
} Known;

static void read_calls(TfoScope *scope, const Objects *objects, TfoOutput *values) {
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));) {
    const char *callee =
        op_has_trait(op, TRAIT_CALL) ? tfo_function_name(tfo_op_attr(op, "f").function) : NULL;
    const Pb__Binding *binding = callee ? map_get(&objects->bindings, callee) : NULL;
    if (!binding || binding->n_objects > (size_t)op_input_count(op)) continue;
    const TfoOutput *inputs = tfo_op_inputs(op).data + op_input_count(op) - binding->n_objects;
    for (size_t i = 0; i < binding->n_objects; i++) {
      size_t id = binding->objects[i];
      if (id < objects->graph->n_objects && !values[id].op &&
          tfo_output_dtype(inputs[i]) == TFO_RESOURCE)
        values[id] = inputs[i];
    }
  }
}

/* Undoes a key's escapes in place: ".." stands for a dot, and ".S" for a slash. Gives the size. */
static size_t unescape(char *name, size_t size) {
  size_t kept = 0;
  for (size_t i = 0; i < size; i++) {
    bool is_escape = name[i] == '.' && i + 1 < size;
    i += is_escape;
    name[kept++] = (char)(is_escape && name[i] == 'S' ? '/' : name[i]);
  }
  return kept;
}

static size_t object_at(const Objects *objects, char *path, const char *end) {
  size_t id = 0;
  while (path < end) {
    size_t size = strcspn(path, "/");
    id = objects_child(objects, id, path, unescape(path, size));
    path += size + 1;
  }
  return id;
}

/* A key is "PATH/.ATTRIBUTES/...", or "PATH/.OPTIMIZER_SLOT/OPTIMIZER/NAME/.ATTRIBUTES/...". This
 * writes to it. */
static size_t object_of_key(const Objects *objects, char *key) {
  char *end = strstr(key, KEY_END), *slot = strstr(key, SLOT_PART);
  if (!end) return NO_OBJECT;
  *end = '\0';
  if (!slot || slot + strlen(SLOT_PART) > end) return object_at(objects, key, end);
  char *name = strrchr(slot, '/') + 1;
  size_t optimizer = object_at(objects, slot + strlen(SLOT_PART), name - 1);
  size_t variable = object_at(objects, key, slot);
  name[unescape(name, strlen(name))] = '\0';
  const Pb__Object *owner = optimizer == NO_OBJECT ? NULL : objects->graph->objects[optimizer];
  for (size_t i = 0; owner && i < owner->n_slots; i++)
    if (owner->slots[i]->variable == variable && strcmp(owner->slots[i]->name, name) == 0)
      return owner->slots[i]->id;
  return NO_OBJECT;
}

/* The object whose part of the checkpoint an op of the saver is given. */
static size_t restored_object(Arena *arena, const Objects *objects, const TfoOp *op) {
  for (int i = 0; i < op_input_count(op); i++) {
    TfoOutput source = flow_source(op_input(op, i));
    const TfoOp *keys = op_is(source.op, "RestoreV2") ? op_input(source.op, 1).op : NULL;
    if (!op_is(keys, "Const")) continue;
    TfoBytes key = tfo_tensor_string(tfo_op_attr(keys, "value").tensor, source.index);
    char *text = arena_text(arena, key.data, key.size);
    return text ? object_of_key(objects, text) : NO_OBJECT;
  }
  return NO_OBJECT;
}

static TfoError *read_restore_call(const TfoModel *model, const Objects *objects, const TfoOp *call,
                                   TfoOutput *values) {
  TfoScope *scope = model->scope;
  const TfoFunction *records = function_records(scope, tfo_op_attr(call, "f").function);
  if (!records) return scope_status(scope);
  TfoOutputs parameters = function_parameters(records);
  Arena arena = {0};
  for (const TfoOp *op = function_first_op(records); op; op = op_next(op)) {
    size_t id = restored_object(&arena, objects, op);
    for (int i = 0; id < objects->graph->n_objects && !values[id].op && i < op_input_count(op);
         i++) {
      size_t position = outputs_find(parameters, op_input(op, i));
      if (tfo_output_dtype(op_input(op, i)) == TFO_RESOURCE && position < parameters.count &&
          position < (size_t)op_input_count(call))
        values[id] = variable_for_mirror(model, op_input(call, (int)position));
    }
  }
  arena_free(&arena);
  return NULL;
}

static TfoError *read_saver(const TfoModel *model, const Objects *objects, TfoOutput *values) {
  Walk walk = {0};
  TfoError *error = walk_from(&walk, model->restore);
  for (size_t i = 0; !error && i < walk.ops.count; i++) {
    const TfoOp *op = walk.ops.data[i];
    if (op_has_trait(op, TRAIT_CALL) && tfo_op_attr(op, "f").function)
      error = read_restore_call(model, objects, op, values);
  }
  walk_free(&walk);
  return error;
}

/* The loader feeds the path to a placeholder, whose value an init op stores in a variable. */
static TfoOutput asset_path(const TfoModel *model, size_t index) {
  if (index >= model->graph->shown.assets.count) return FAILED_OUTPUT;
  TfoOutput fed = model_find(model, model->graph->asset_tensors[index]);
  TfoInput store;
  if (!tfo_output_consumers(fed, &store, 1) || !op_is(store.op, "AssignVariableOp"))
    return FAILED_OUTPUT;
  return tfo_read_variable_op(model->scope, op_input(store.op, 0), TFO_STRING);
}

/* For a resource that nothing fills or restores. */
static TfoOutput new_resource(const TfoModel *model, const Objects *objects, size_t id) {
  static const char name[] = "_create_resource";
  size_t child = objects_child(objects, id, name, strlen(name));
  const Pb__Object__Function *creator =
      child == NO_OBJECT ? NULL : objects->graph->objects[child]->function;
  TfoFunction *function =
      creator && creator->n_traces ? scope_find_function(model->scope, creator->traces[0]) : NULL;
  if (!function || function_parameter_dtypes(function).count) return FAILED_OUTPUT;
  return tfo_at(tfo_function_call(model->scope, function, TFO_NO_OUTPUTS), 0);
}

static TfoError *find_value(const TfoModel *model, const Objects *objects, Known *known,
                            size_t id) {
  const Pb__Object *object = objects->graph->objects[id];
  TfoOutput *value = &known->values[id];
  if (object->constant) {
    *value = (TfoOutput){scope_find_op(model->scope, object->constant->op), 0};
  } else if (object->asset) {
    *value = asset_path(model, object->asset->index);
  } else if (!known->has_read_saver) {
    TRY(read_saver(model, objects, known->values));
    known->has_read_saver = true;
  }
  if (!value->op && object->has_resource) *value = new_resource(model, objects, id);
  TRY(scope_status(model->scope));
  if (value->op) return NULL;
  return error_new(TFO_UNIMPLEMENTED, "the graph has no value for the object '%s', which it uses",
                   objects->paths[id] ? objects->paths[id] : "");
}

TfoError *object_value(const TfoModel *model, const Objects *objects, size_t id, TfoOutput *value) {
  if (id >= objects->graph->n_objects)
    return error_new(TFO_DATA_LOSS, MODEL_FILE " is damaged: it has no object %zu", id);
  Known *known = scope_extension(model->scope, "object values", sizeof *known, NULL);
  if (known && !known->values) {
    known->values = scope_alloc(model->scope, objects->graph->n_objects, sizeof *known->values);
    if (known->values) read_calls(model->scope, objects, known->values);
  }
  if (!known || !known->values) return scope_status(model->scope);
  if (!known->values[id].op) TRY(find_value(model, objects, known, id));
  *value = known->values[id];
  return NULL;
}
