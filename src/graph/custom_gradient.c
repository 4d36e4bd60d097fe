#include "graph/custom_gradient.h"

#include <string.h>

#include "engine/status.h"
#include "graph/private.h"

#define EXTENSION "custom gradients"

struct CustomGradient {
  const char *function; /* "" for the graph itself */
  const char *mark;     /* "" for the function's own gradient */
  const char *gradient; /* "" if it was not saved */
  CustomGradient *next;
};

typedef struct Known {
  Map lists; /* by function */
  Arena arena;
} Known;

static void release_known(void *state) {
  Known *known = state;
  map_free(&known->lists);
  arena_free(&known->arena);
}

bool scope_has_custom_gradients(const TfoScope *scope) {
  return scope_find_extension(scope, EXTENSION);
}

/* A NULL mark stands for any but "". */
static const CustomGradient *find(const TfoFunction *function, const char *mark) {
  const Known *known = function ? scope_find_extension(function_root(function), EXTENSION) : NULL;
  const CustomGradient *item = known ? map_get(&known->lists, function->name) : NULL;
  while (item && (mark ? strcmp(item->mark, mark) != 0 : !*item->mark)) item = item->next;
  return item;
}

TfoFunction *marked_gradient(const TfoFunction *holder, const char *mark) {
  const CustomGradient *item = find(holder, mark);
  return item ? scope_find_function(function_root(holder), item->gradient) : NULL;
}

TfoFunction *function_gradient(const TfoFunction *function) {
  return marked_gradient(function, "");
}

bool function_has_mark(const TfoFunction *function, const char *mark) {
  return find(function, mark);
}

bool mark_is_custom(TfoBytes mark) {
  static const char call[] = "PartitionedCall";
  return mark.size && (mark.size < strlen(call) || memcmp(mark.data, call, strlen(call)) != 0);
}

TfoBytes node_mark(const Pb__NodeDef *node) {
  for (size_t i = 0; i < node->n_attr; i++) {
    const Pb__AttrValue *value = node->attr[i]->value;
    if (!value || strcmp(node->attr[i]->key, GRADIENT_MARK) != 0) continue;
    TfoBytes mark = {value->s.data, value->s.len};
    if (mark_is_custom(mark)) return mark;
  }
  return (TfoBytes){NULL, 0};
}

/* Puts a copy at the head of a list. */
static TfoError *push(Arena *arena, CustomGradient item, CustomGradient **list) {
  CustomGradient copy = {arena_format(arena, "%s", item.function),
                         arena_format(arena, "%s", item.mark),
                         arena_format(arena, "%s", item.gradient), *list};
  *list = arena_copy(arena, &copy, 1, sizeof copy);
  return *list && copy.function && copy.mark && copy.gradient ? NULL : error_no_memory();
}

static TfoError *read_marks(Arena *arena, const Map *saved, const char *function,
                            Pb__NodeDef *const *nodes, size_t count, CustomGradient **list) {
  for (size_t i = 0; i < count; i++) {
    TfoBytes bytes = node_mark(nodes[i]);
    if (!bytes.size) continue;
    const char *mark = arena_text(arena, bytes.data, bytes.size);
    if (!mark) return error_no_memory();
    const char *gradient = map_get(saved, mark);
    TRY(push(arena, (CustomGradient){function, mark, gradient ? gradient : "", NULL}, list));
  }
  return NULL;
}

static TfoError *read_library(Arena *arena, const Pb__FunctionLibrary *library, Map *saved,
                              CustomGradient **list) {
  for (size_t i = 0; i < library->n_marked_gradients; i++)
    if (!map_put(saved, library->marked_gradients[i]->mark, library->marked_gradients[i]->gradient))
      return error_no_memory();
  for (size_t i = 0; i < library->n_function; i++) {
    const Pb__FunctionDef *function = library->function[i];
    if (function->signature)
      TRY(read_marks(arena, saved, function->signature->name, function->node_def,
                     function->n_node_def, list));
  }
  for (size_t i = 0; i < library->n_gradients; i++) {
    const Pb__FunctionLibrary__Gradient *pair = library->gradients[i];
    TRY(push(arena, (CustomGradient){pair->function, "", pair->gradient, NULL}, list));
  }
  return NULL;
}

TfoError *custom_gradients_read(Arena *arena, const Pb__GraphDef *graph, CustomGradient **list) {
  *list = NULL;
  Map saved = {0};
  TfoError *error = graph->library ? read_library(arena, graph->library, &saved, list) : NULL;
  if (!error) error = read_marks(arena, &saved, "", graph->node, graph->n_node, list);
  map_free(&saved);
  return error;
}

TfoError *custom_gradients_note(TfoScope *scope, const CustomGradient *list) {
  if (!list) return NULL;
  Known *known = scope_extension(scope, EXTENSION, sizeof *known, release_known);
  if (!known) return tfo_scope_take_error(scope);
  for (const CustomGradient *item = list; item; item = item->next) {
    CustomGradient *head = map_get(&known->lists, item->function);
    TRY(push(&known->arena, *item, &head));
    if (!map_put(&known->lists, head->function, head)) return error_no_memory();
  }
  return NULL;
}

static bool dtypes_start_with(TfoDTypes all, size_t start, TfoDTypes part) {
  return !part.count || memcmp(all.data + start, part.data, part.count * sizeof *part.data) == 0;
}

static TfoError *check_pair(const TfoScope *scope, const TfoFunction *function,
                            const TfoFunction *gradient) {
  if (!function || !gradient) return error_invalid("a function is NULL");
  if (function->root != scope->root || gradient->root != scope->root)
    return error_invalid("a function belongs to another root scope");
  if (scope->root->context)
    return error_new(TFO_FAILED_PRECONDITION, "the scope is eager, and not that of a graph");
  if (gradient->captures.count) return error_invalid("'%s' captures values", gradient->name);
  TfoDTypes xs = function->parameter_dtypes, ys = function->result_dtypes;
  TfoDTypes taken = gradient->parameter_dtypes, made = gradient->result_dtypes;
  if (taken.count != xs.count + ys.count || !dtypes_start_with(taken, 0, xs) ||
      !dtypes_start_with(taken, xs.count, ys))
    return error_invalid("'%s' must take the dtypes of the %zu parameters and %zu results of '%s'",
                         gradient->name, xs.count, ys.count, function->name);
  if (made.count != xs.count)
    return error_invalid("'%s' returns %zu values, but '%s' has %zu parameters and captures",
                         gradient->name, made.count, function->name, xs.count);
  return NULL;
}

static TfoError *set_gradient(TfoScope *scope, TfoFunction *function, TfoFunction *gradient) {
  TRY(check_pair(scope, function, gradient));
  TF_Status *status = status_clear();
  TF_GraphCopyFunction(scope->root->graph.engine, function->engine, gradient->engine, status);
  TRY(status_error(status));
  return custom_gradients_note(scope, &(CustomGradient){function->name, "", gradient->name, NULL});
}

void tfo_function_set_gradient(TfoScope *scope, TfoFunction *function, TfoFunction *gradient) {
  if (scope_ok(scope))
    scope_check(scope,
                error_prefix(set_gradient(scope, function, gradient), "tfo_function_set_gradient"));
}
