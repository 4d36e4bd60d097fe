/* Functions to and from FunctionDef messages. */
#include <string.h>

#include "base/file.h"
#include "base/message.h"
#include "engine/status.h"
#include "graph/custom_gradient.h"
#include "graph/private.h"
#include "graph/walk.h"

static void delete_buffer(void *buffer) { TF_DeleteBuffer(buffer); }

static TfoError *serialize(Arena *arena, const TfoFunction *function, ProtobufCBinaryData *bytes) {
  TF_Buffer *buffer = TF_NewBuffer();
  if (!arena_defer(arena, delete_buffer, buffer)) return error_no_memory();
  TF_Status *status = status_clear();
  TF_FunctionToFunctionDef(function->engine, buffer, status);
  *bytes = (ProtobufCBinaryData){buffer->length, (uint8_t *)buffer->data};
  return status_error(status);
}

/* The function itself is the last of those that its walk enters. */
static TfoError *bundle(Arena *arena, const Walk *walk, TfoBytes *function_def) {
  size_t count = walk->functions.count;
  ProtobufCBinaryData *parts = arena_alloc(arena, count, sizeof *parts);
  if (!parts) return error_no_memory();
  for (size_t i = 0; i < count; i++) TRY(serialize(arena, walk->functions.data[i], &parts[i]));
  Pb__FunctionBundle rest = PB__FUNCTION_BUNDLE__INIT;
  rest.callees = parts;
  rest.n_callees = count - 1;
  return message_append((TfoBytes){parts[count - 1].data, parts[count - 1].len}, &rest.base,
                        function_def);
}

static void pass_node(const Pb__NodeDef *node, void *user) { (void)node, (void)user; }

TfoError *tfo_function_save_bytes(const TfoFunction *function, TfoBytes *function_def) {
  if (!function_def) return error_invalid("the pointer to receive the FunctionDef is NULL");
  *function_def = (TfoBytes){NULL, 0};
  if (!function) return error_invalid("the function is NULL");
  Arena arena = {0};
  Walk walk = {.body = walk_every_body, .node = pass_node};
  TfoError *error = walk_function(&walk, (TfoFunction *)function);
  if (!error) error = bundle(&arena, &walk, function_def);
  walk_free(&walk);
  arena_free(&arena);
  return error;
}

static TfoError *parse(Arena *arena, const ProtobufCMessageDescriptor *type, TfoBytes bytes,
                       void *message) {
  TRY(message_unpack_in(arena, type, bytes, message));
  if (*(void **)message) return NULL;
  return error_invalid("this is not a binary FunctionDef: it is cut short, or is another format");
}

/* The function comes last. Its own fields are those that a bundle does not know. */
static TfoError *parse_library(Arena *arena, TfoBytes bytes, Pb__FunctionLibrary *library) {
  Pb__FunctionBundle *whole;
  TRY(parse(arena, &pb__function_bundle__descriptor, bytes, (void *)&whole));
  size_t count = whole->n_callees;
  library->function = arena_alloc(arena, count + 1, sizeof *library->function);
  uint8_t *own = arena_alloc(arena, bytes.size, 1);
  if (!library->function || !own) return error_no_memory();
  whole->n_callees = 0;
  for (size_t i = 0; i <= count; i++) {
    TfoBytes part = i < count ? (TfoBytes){whole->callees[i].data, whole->callees[i].len}
                              : (TfoBytes){own, pb__function_bundle__pack(whole, own)};
    TRY(parse(arena, &pb__function_def__descriptor, part, (void *)&library->function[i]));
    const Pb__OpDef *signature = library->function[library->n_function++]->signature;
    if (!signature || !*signature->name)
      return error_invalid("this is not a binary FunctionDef: it names no function");
  }
  return NULL;
}

static bool is_defined(const TfoScope *scope, const Pb__FunctionLibrary *library,
                       const char *name) {
  for (size_t i = 0; i < library->n_function; i++)
    if (strcmp(library->function[i]->signature->name, name) == 0) return true;
  return scope_find_function(scope, name);
}

static TfoError *check_node(const TfoScope *scope, const Pb__FunctionLibrary *library,
                            const Pb__NodeDef *node) {
  const char *callee;
  for (size_t i = 0; (callee = node_callee(node, i)); i++)
    if (!is_defined(scope, library, callee))
      return error_new(TFO_NOT_FOUND, "it calls '%s', which must be loaded first", callee);
  const OpDef *def;
  return is_defined(scope, library, node->op) ? NULL : def_find(node->op, &def);
}

static TfoError *check_library(const TfoScope *scope, Pb__FunctionLibrary *library) {
  for (size_t i = 0; i < library->n_function; i++) {
    const Pb__FunctionDef *function = library->function[i];
    if (function->n_ret != function->signature->n_output_arg)
      return error_invalid("function '%s' is cut short: it does not return its results",
                           function->signature->name);
    for (size_t k = 0; k < function->n_node_def; k++)
      TRY(error_prefix(check_node(scope, library, function->node_def[k]), "function '%s'",
                       function->signature->name));
  }
  Pb__GraphDef graph = PB__GRAPH_DEF__INIT;
  graph.library = library;
  return guards_registered()->check_graph_def(&graph);
}

static TfoError *load(TfoScope *scope, Arena *arena, TfoBytes bytes, TfoFunction **function) {
  Pb__FunctionLibrary library = PB__FUNCTION_LIBRARY__INIT;
  TRY(parse_library(arena, bytes, &library));
  TRY(check_library(scope, &library));
  Pb__GraphDef graph = PB__GRAPH_DEF__INIT;
  graph.library = &library;
  CustomGradient *gradients;
  TRY(custom_gradients_read(arena, &graph, &gradients));
  TRY(functions_define(scope->root, &library));
  *function = scope_find_function(scope, library.function[library.n_function - 1]->signature->name);
  return custom_gradients_note(scope, gradients);
}

TfoError *tfo_function_load_bytes(TfoScope *scope, TfoBytes function_def, TfoFunction **function) {
  if (!function) return error_invalid("the place for the function is NULL");
  *function = NULL;
  TRY(scope_status(scope));
  if (!function_def.data || !function_def.size) return error_invalid("the FunctionDef is empty");
  if (function_def.size > MESSAGE_LIMIT)
    return error_invalid("a FunctionDef holds less than 2 GiB");
  Arena arena = {0};
  TfoError *error = load(scope, &arena, function_def, function);
  arena_free(&arena);
  if (error) *function = NULL;
  return error;
}
