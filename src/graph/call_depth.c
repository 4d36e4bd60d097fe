#include "graph/call_depth.h"

#include <stdlib.h>
#include <string.h>

#include "graph/private.h"

typedef struct Arrival {
  const Pb__FunctionDef *message;
  int depth; /* 0 until it is known */
} Arrival;

/* The functions of a root, and those that an import brings. */
typedef struct Library {
  const Root *root;
  Map arrivals;
} Library;

static TfoError *measure(const Library *library, const char *name, int level, int *depth);

static const char *direct_callee(const Pb__NodeDef *node) {
  bool is_call =
      strcmp(node->op, "PartitionedCall") == 0 || strcmp(node->op, "StatefulPartitionedCall") == 0;
  return is_call && node_callee(node, 0) ? node_callee(node, 0) : node->op;
}

static TfoError *measure_body(const Library *library, const Pb__FunctionDef *message, int level,
                              int *depth) {
  int deepest = 0;
  for (size_t i = 0; i < message->n_node_def; i++) {
    int inner;
    TRY(measure(library, direct_callee(message->node_def[i]), level + 1, &inner));
    if (inner > deepest) deepest = inner;
  }
  *depth = deepest + 1;
  return NULL;
}

static TfoError *measure_function(const Library *library, TfoFunction *function, int level) {
  Pb__FunctionDef *message;
  TRY(function_message(function, &message));
  TfoError *error = measure_body(library, message, level, &function->call_depth);
  pb__function_def__free_unpacked(message, NULL);
  return error;
}

/* `level` calls lie around this one. A name that is no function's has no depth. */
static TfoError *measure(const Library *library, const char *name, int level, int *depth) {
  TfoFunction *function = map_get(&library->root->functions, name);
  Arrival *arrival = function ? NULL : map_get(&library->arrivals, name);
  *depth = 0;
  if (!function && !arrival) return NULL;
  const int *known = function ? &function->call_depth : &arrival->depth;
  if (!*known && level < MAX_CALL_DEPTH)
    TRY(function ? measure_function(library, function, level)
                 : measure_body(library, arrival->message, level, &arrival->depth));
  *depth = *known;
  if (*depth && level + *depth <= MAX_CALL_DEPTH) return NULL;
  return error_invalid("function '%s' calls itself, or calls are nested more than %d deep", name,
                       MAX_CALL_DEPTH);
}

TfoError *call_depth_check(const TfoFunction *function) {
  int depth;
  return measure(&(Library){.root = function->root}, function->name, 0, &depth);
}

static TfoError *check_node(const Library *library, const Pb__NodeDef *node) {
  int depth;
  TRY(measure(library, node->op, 0, &depth));
  const char *callee;
  for (size_t i = 0; (callee = node_callee(node, i)); i++) TRY(measure(library, callee, 0, &depth));
  return NULL;
}

TfoError *call_depth_check_import(TfoScope *scope, const Pb__GraphDef *graph) {
  size_t count = graph->library ? graph->library->n_function : 0;
  Library library = {.root = scope->root};
  Arrival *arrivals = calloc(count + 1, sizeof *arrivals);
  if (!arrivals || !map_reserve(&library.arrivals, count)) {
    free(arrivals);
    return error_no_memory();
  }
  for (size_t i = 0; i < count; i++) {
    const Pb__FunctionDef *message = arrivals[i].message = graph->library->function[i];
    if (message->signature) map_put(&library.arrivals, message->signature->name, &arrivals[i]);
  }
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < graph->n_node; i++)
    error = error_prefix(check_node(&library, graph->node[i]), "%s", graph->node[i]->name);
  map_free(&library.arrivals);
  free(arrivals);
  return error;
}
