/* Records for the functions that are loaded, alone or with a graph. */
#include <stdlib.h>
#include <string.h>
#include <tfops/graph.h>

#include "base/message.h"
#include "engine/status.h"
#include "graph/function.h"
#include "graph/graph_def.h"
#include "graph/private.h"
#include "graph/scope.h"

TfoError *function_message(const TfoFunction *function, Pb__FunctionDef **message) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_Status *status = status_clear();
  TF_FunctionToFunctionDef(function->engine, buffer, status);
  TfoError *error = status_error(status);
  *message = error ? NULL : pb__function_def__unpack(NULL, buffer->length, buffer->data);
  TF_DeleteBuffer(buffer);
  if (*message && (*message)->signature) return NULL;
  pb__function_def__free_unpacked(*message, NULL);
  *message = NULL;
  return error ? error : error_new(TFO_INTERNAL, "cannot read function '%s'", function->name);
}

const char *node_callee(const Pb__NodeDef *node, size_t index) {
  for (size_t i = 0; i < node->n_attr; i++) {
    const Pb__AttrValue *value = node->attr[i]->value;
    if (!value) continue;
    if (value->func && index-- == 0) return value->func->name ? value->func->name : "";
    size_t count = value->list ? value->list->n_func : 0;
    if (index < count) return value->list->func[index]->name ? value->list->func[index]->name : "";
    index -= count;
  }
  return NULL;
}

typedef struct Arrival {
  TfoFunction *function;
  Pb__FunctionDef *message;
} Arrival;

static void delete_function(void *engine) { TF_DeleteFunction(engine); }

static TfoDTypes dtypes_of(Arena *arena, Pb__OpDef__Arg **args, size_t count) {
  TfoDType *dtypes = arena_alloc(arena, count, sizeof *dtypes);
  for (size_t i = 0; dtypes && i < count; i++) dtypes[i] = (TfoDType)args[i]->type;
  return (TfoDTypes){dtypes, count};
}

/* Takes over `engine`. */
static TfoError *receive(Root *root, TF_Function *engine, Arrival *arrival) {
  Arena *arena = &root->region.arena;
  if (!arena_defer(arena, delete_function, engine)) return error_no_memory();
  TfoFunction *function = arrival->function = arena_alloc(arena, 1, sizeof *function);
  if (!function) return error_no_memory();
  *function = (TfoFunction){.root = root, .name = TF_FunctionName(engine), .engine = engine};
  TRY(function_message(function, &arrival->message));
  const Pb__OpDef *signature = arrival->message->signature;
  size_t count = signature->n_output_arg;
  TfoShape *shapes = arena_alloc(arena, count, sizeof *shapes);
  for (size_t i = 0; shapes && i < count; i++) shapes[i] = TFO_UNKNOWN_SHAPE;
  function->result_shapes = (TfoShapes){shapes, count};
  function->result_dtypes = dtypes_of(arena, signature->output_arg, count);
  function->parameter_dtypes = dtypes_of(arena, signature->input_arg, signature->n_input_arg);
  bool whole = shapes && function->result_dtypes.data && function->parameter_dtypes.data;
  return whole && map_put(&root->functions, function->name, function) ? NULL : error_no_memory();
}

static Effect with_callee(Effect effect, const Root *root, const char *name) {
  const TfoFunction *callee = map_get(&root->functions, name);
  if (!callee) return EFFECT_WRITES;
  return callee->effect > effect ? callee->effect : effect;
}

static Effect effect_of_node(const Root *root, const Pb__NodeDef *node) {
  if (map_get(&root->functions, node->op)) return with_callee(EFFECT_NONE, root, node->op);
  if (node_is_check(node)) return EFFECT_NONE;
  const OpDef *def = NULL;
  TfoError *error = def_find(node->op, &def);
  tfo_error_free(error);
  if (error) return EFFECT_WRITES;
  Effect effect = def->effect;
  if (!def->has_functions || def->traits & TRAIT_MAKES_DATASET) return effect;
  const char *callee;
  for (size_t i = 0; (callee = node_callee(node, i)); i++)
    effect = with_callee(effect, root, callee);
  return effect;
}

/* Functions come in any order and may be recursive, so effects spread until they settle. */
static void spread_effects(const Root *root, const Arrival *arrivals, size_t count) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < count; i++) {
      TfoFunction *function = arrivals[i].function;
      const Pb__FunctionDef *message = arrivals[i].message;
      for (size_t j = 0; j < message->n_node_def && function->effect != EFFECT_WRITES; j++) {
        Effect effect = effect_of_node(root, message->node_def[j]);
        changed |= effect > function->effect;
        if (effect > function->effect) function->effect = effect;
      }
    }
  }
}

/* Takes over the engine's functions. Those that have records already are left out. */
static TfoError *receive_all(Root *root, TF_Function **engines, size_t total) {
  Arrival *arrivals = calloc(total + 1, sizeof *arrivals);
  TfoError *error = arrivals ? NULL : error_no_memory();
  size_t count = 0;
  pthread_mutex_lock(&root->lock);
  for (size_t i = 0; i < total; i++) {
    if (error || map_get(&root->functions, TF_FunctionName(engines[i])))
      TF_DeleteFunction(engines[i]);
    else
      error = receive(root, engines[i], &arrivals[count++]);
  }
  if (!error) spread_effects(root, arrivals, count);
  pthread_mutex_unlock(&root->lock);
  for (size_t i = 0; arrivals && i < count; i++)
    pb__function_def__free_unpacked(arrivals[i].message, NULL);
  free(arrivals);
  return error;
}

/* Copies of all the functions of the root's graph, in a list to free. */
static TfoError *copy_library(const Root *root, TF_Function ***engines, size_t *count) {
  int total = TF_GraphNumFunctions(root->graph.engine);
  *count = 0;
  *engines = calloc(total + 1, sizeof(TF_Function *));
  if (!*engines) return error_no_memory();
  TF_Status *status = status_clear();
  *count = TF_GraphGetFunctions(root->graph.engine, *engines, total, status);
  return status_error(status);
}

TfoError *functions_adopt(Root *root) {
  int total = root->graph.engine ? TF_GraphNumFunctions(root->graph.engine) : 0;
  if ((size_t)total <= root->functions.count) return NULL;
  TF_Function **engines;
  size_t count;
  TfoError *error = copy_library(root, &engines, &count);
  if (!error) error = receive_all(root, engines, count);
  free(engines);
  return error;
}

static TfoError *define(Root *root, const Pb__FunctionDef *message, TF_Function **engine) {
  TfoBytes bytes;
  TRY(message_append((TfoBytes){NULL, 0}, &message->base, &bytes));
  TF_Status *status = status_clear();
  *engine = TF_FunctionImportFunctionDef(bytes.data, bytes.size, status);
  tfo_bytes_free(&bytes);
  if (*engine && root->context)
    TFE_ContextAddFunction(root->context, *engine, status);
  else if (*engine)
    TF_GraphCopyFunction(root->graph.engine, *engine, NULL, status);
  return status_error(status);
}

TfoError *functions_define(Root *root, const Pb__FunctionLibrary *library) {
  size_t count = library->n_function;
  TF_Function **engines = calloc(count + 1, sizeof(TF_Function *));
  TfoError *error = engines ? NULL : error_no_memory();
  for (size_t i = 0; !error && i < count; i++)
    error = define(root, library->function[i], &engines[i]);
  for (size_t i = 0; error && engines && i < count; i++) TF_DeleteFunction(engines[i]);
  if (!error) error = receive_all(root, engines, count);
  free(engines);
  return error;
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(TfoFunction *const *)a)->name, (*(TfoFunction *const *)b)->name);
}

TfoFunctions tfo_graph_functions(TfoScope *scope) {
  TF_Function **engines = NULL;
  size_t count = 0;
  if (scope_ok(scope) && scope_check(scope, graph_scope_check(scope)) &&
      scope_check(scope, functions_adopt(scope->root)))
    scope_check(scope, copy_library(scope->root, &engines, &count));
  TfoFunction **functions = scope_alloc(scope, count, sizeof(TfoFunction *));
  for (size_t i = 0; i < count; i++) {
    if (functions) functions[i] = scope_find_function(scope, TF_FunctionName(engines[i]));
    TF_DeleteFunction(engines[i]);
  }
  free(engines);
  if (!functions) return (TfoFunctions){NULL, 0};
  qsort((void *)functions, count, sizeof(TfoFunction *), compare_names);
  return (TfoFunctions){functions, count};
}
