#include "graph/op_def.h"

#include <pthread.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

#include "base/error.h"
#include "base/map.h"
#include "engine/missing_op.h"
#include "engine/status.h"
#include "graph/attr.h"
#include "graph/private.h"

static struct {
  pthread_mutex_t lock;
  TF_Graph *graph; /* stays empty: the registry can only be asked through a graph */
  Map defs;
  Arena arena;
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const Guards *guards;

void guards_register(const Guards *hook) { guards = hook; }
const Guards *guards_registered(void) { return guards; }

int def_attr_position(const OpDef *def, const char *name) {
  for (int i = 0; name && i < def->attr_count; i++)
    if (strcmp(def->attrs[i].name, name) == 0) return i;
  return NO_ATTR;
}

static const char *copy_name(Arena *arena, const char *name) {
  return arena_text(arena, name, strlen(name));
}

static TfoError *read_attr(Arena *arena, const Pb__OpDef__Attr *message, AttrDef *attr) {
  *attr = (AttrDef){.name = copy_name(arena, message->name),
                    .kind = attr_kind_parse(message->type),
                    .has_minimum = message->bounded,
                    .minimum = message->minimum};
  if (!attr->name) return error_no_memory();
  if (!attr->kind)
    return error_new(TFO_UNIMPLEMENTED, "attr '%s' is a %s", attr->name, message->type);
  attr->fallback.name = attr->name;
  if (message->default_value)
    TRY(attr_decode(arena, NULL, message->default_value, attr->kind, &attr->fallback));
  if (message->allowed_values)
    TRY(attr_decode(arena, NULL, message->allowed_values, TFO_ATTR_NONE, &attr->allowed));
  return NULL;
}

static const ArgDef *read_args(Arena *arena, OpDef *def, Pb__OpDef__Arg **messages, size_t count) {
  ArgDef *args = arena_alloc(arena, count, sizeof *args);
  for (size_t i = 0; args && i < count; i++) {
    const Pb__OpDef__Arg *message = messages[i];
    args[i] = (ArgDef){.name = copy_name(arena, message->name),
                       .dtype = (TfoDType)message->type,
                       .type_attr = def_attr_position(def, message->type_attr),
                       .count_attr = def_attr_position(def, message->number_attr),
                       .type_list_attr = def_attr_position(def, message->type_list_attr),
                       .is_ref = message->is_ref};
    if (!args[i].name) return NULL;
    def->has_lists |= arg_is_list(&args[i]);
    def->has_refs |= args[i].is_ref;
  }
  return args;
}

TfoError *def_from_message(Arena *arena, const Pb__OpDef *message, const OpDef **result) {
  OpDef *def = arena_alloc(arena, 1, sizeof *def);
  AttrDef *attrs = arena_alloc(arena, message->n_attr, sizeof *attrs);
  if (!def || !attrs) return error_no_memory();
  *def = (OpDef){.type = copy_name(arena, message->name),
                 .attrs = attrs,
                 .input_count = (int)message->n_input_arg,
                 .output_count = (int)message->n_output_arg,
                 .attr_count = (int)message->n_attr,
                 .is_stateful = message->is_stateful};
  for (size_t i = 0; i < message->n_attr; i++) {
    TRY(read_attr(arena, message->attr[i], &attrs[i]));
    def->has_functions |= attrs[i].kind == TFO_ATTR_FUNCTION || attrs[i].kind == TFO_ATTR_FUNCTIONS;
  }
  def->inputs = read_args(arena, def, message->input_arg, message->n_input_arg);
  bool takes_refs = def->has_refs;
  def->outputs = read_args(arena, def, message->output_arg, message->n_output_arg);
  if (!def->type || !def->inputs || !def->outputs) return error_no_memory();
  def->traits = traits_of_type(def->type);
  def->names_resource = def->output_count && def->outputs[0].dtype == TFO_RESOURCE &&
                        !(def->traits & TRAIT_VARIABLE) &&
                        def_attr_position(def, "shared_name") != NO_ATTR;
  def->effect = effect_of_type(def->traits, def->is_stateful, takes_refs);
  *result = def;
  return NULL;
}

static TfoError *find_guards(OpDef *def) {
  def->guard = guards->find(def->type);
  return guards->find_rules(&registry.arena, def);
}

static TfoError *read_registry(const char *type, const OpDef **def) {
  if (!registry.graph) registry.graph = TF_NewGraph();
  TF_Buffer *buffer = TF_NewBuffer();
  TF_Status *status = status_clear();
  TF_GraphGetOpDef(registry.graph, type, buffer, status);
  bool found = TF_GetCode(status) == TF_OK;
  Pb__OpDef *message = found ? pb__op_def__unpack(NULL, buffer->length, buffer->data) : NULL;
  TF_DeleteBuffer(buffer);
  if (!found) return missing_op_error(type);
  if (!message) return error_no_memory();
  TfoError *error = NULL;
  if (message->n_attr > DEF_MAX_ATTRS || message->n_input_arg > DEF_MAX_ARGS)
    error = error_new(TFO_UNIMPLEMENTED, "op '%s' has more than %d attrs or %d inputs", type,
                      DEF_MAX_ATTRS, DEF_MAX_ARGS);
  if (!error) error = def_from_message(&registry.arena, message, def);
  if (!error) error = find_guards((OpDef *)*def);
  if (!error && !map_put(&registry.defs, (*def)->type, (void *)*def)) error = error_no_memory();
  pb__op_def__free_unpacked(message, NULL);
  return error;
}

TfoError *def_find(const char *type, const OpDef **def) {
  pthread_mutex_lock(&registry.lock);
  *def = map_get(&registry.defs, type);
  TfoError *error = *def ? NULL : read_registry(type, def);
  pthread_mutex_unlock(&registry.lock);
  return error;
}
