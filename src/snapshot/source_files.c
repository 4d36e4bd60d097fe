#include "snapshot/source_files.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <tfops/constant.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "graph/walk.h"
#include "snapshot/table_digest.h"
#include "tensor/tensor.h"

typedef struct Search {
  TfoScope *scope;
  OutputVector datasets;
  OutputVector names;
  OutputVector patterns;
  bool reads_files;
  bool has_callback;
  bool is_unordered;
  OutputVector tables;
} Search;

static void push_once(TfoScope *scope, OutputVector *vector, TfoOutput output) {
  if (outputs_find((TfoOutputs){vector->data, vector->count}, output) == vector->count)
    output_vector_push(scope, vector, output);
}

/* A value that is out of the scope's reach, such as one in a callback, counts if it is constant. */
static void add_strings(Search *search, OutputVector *vector, TfoOutput strings) {
  if (output_fault(search->scope, strings)) {
    TfoTensor *known = output_constant(strings);
    if (!known) return;
    strings = constant_from_tensor(search->scope, known);
    tfo_tensor_free(known);
  }
  push_once(search->scope, vector, strings);
}

/* Only a function that came with an imported graph has no records, and it may do anything. */
static TfoFunction *meet_function(TfoFunction *function, void *user) {
  Search *search = user;
  if (function && !function_scope(function)) search->reads_files = true;
  return function;
}

static bool is_zero(TfoOutput value) {
  TfoTensor *known = output_constant(value);
  bool zero = known && tfo_tensor_count(known) == 1 && tensor_int(known, 0) == 0;
  tfo_tensor_free(known);
  return zero;
}

/* Whether timing decides the order, or seeds that the engine draws and tells no one. */
static bool is_unordered(const TfoOp *op) {
  if (!op_has_trait(op, TRAIT_MAKES_DATASET)) return false;
  TfoAttr ordered = tfo_op_attr(op, "deterministic"), sloppy = tfo_op_attr(op, "sloppy");
  if (ordered.kind == TFO_ATTR_STRING) return strcmp(ordered.string, "false") == 0;
  if (sloppy.kind == TFO_ATTR_BOOL) return sloppy.b;
  return op_is(op, "ShuffleDatasetV3") && is_zero(op_input(op, 2)) && is_zero(op_input(op, 3));
}

static void note_table(Search *search, TfoOutput handle) {
  TfoOutput origin = function_origin(handle);
  if (!op_makes_table(origin.op)) return;
  /* A callback's own handle reaches the table by its name. */
  bool is_named = tfo_op_attr(origin.op, "shared_name").bytes.size && !op_input_count(origin.op);
  if (is_named || !output_fault(search->scope, origin))
    push_once(search->scope, &search->tables, origin);
}

static void visit(Search *search, const TfoOp *op) {
  search->is_unordered |= is_unordered(op);
  search->reads_files |= op_has_trait(op, TRAIT_READS_FILES);
  search->has_callback |= op_is(op, "_TfopsGenerate");
  OutputVector *strings =
      op_has_trait(op, TRAIT_MATCHES_FILES) ? &search->patterns : &search->names;
  for (int i = 0; i < op_input_count(op); i++) {
    TfoOutput input = op_input(op, i);
    if (tfo_output_dtype(input) == TFO_STRING) add_strings(search, strings, input);
    if (tfo_output_dtype(input) == TFO_RESOURCE) note_table(search, input);
  }
}

/* The hash of a later snapshot covers the names, so their order must not change. */
static void visit_with_functions(Search *search, TfoOp *step) {
  Walk walk = {.body = op_def(step)->has_functions ? meet_function : NULL,
               .user = search,
               .at_every_call = true};
  scope_check(search->scope, walk_add(&walk, step));
  for (size_t i = 0; i < walk.ops.count; i++) visit(search, walk.ops.data[i]);
  walk_free(&walk);
}

/* Lists the datasets as the walk meets them. A stored hash depends on that order. */
static TfoOp *dataset_edge(TfoOp *op, int edge, void *user) {
  Search *search = user;
  TfoOutput input = edge_value(op, edge);
  if (!input.op || tfo_output_dtype(input) != TFO_VARIANT) return NULL;
  push_once(search->scope, &search->datasets, function_origin(input));
  return function_origin(input).op;
}

Sources sources_find(TfoScope *scope, TfoOutput dataset, TfoStrings more_patterns) {
  Search search = {.scope = scope};
  push_once(scope, &search.datasets, function_origin(dataset));
  Walk walk = {.edge = dataset_edge, .user = &search, .nearest_first = true};
  scope_check(scope, walk_from(&walk, function_origin(dataset).op));
  walk_free(&walk);
  for (size_t i = 0; i < search.datasets.count && scope_ok(scope); i++)
    visit_with_functions(&search, search.datasets.data[i].op);
  if (!search.reads_files) search.names.count = search.patterns.count = 0;
  output_vector_push(scope, &search.patterns, tfo_strs(scope, more_patterns));
  return (Sources){outputs_of(search.datasets), outputs_of(search.names),
                   outputs_of(search.patterns), outputs_of(search.tables),
                   search.has_callback,         search.is_unordered};
}

static bool copy_path(TfoBytes text, char path[PATH_MAX]) {
  if (!text.size || text.size >= PATH_MAX || memchr(text.data, '\0', text.size)) return false;
  memcpy(path, text.data, text.size);
  path[text.size] = '\0';
  return true;
}

static TfoError *add_if_file(Arena *arena, Origin *origin, const char *path) {
  struct stat info;
  if (stat(path, &info) != 0) return NULL;
  if (S_ISFIFO(info.st_mode) && !(origin->pipe = arena_text(arena, path, strlen(path))))
    return error_no_memory();
  return S_ISREG(info.st_mode) ? paths_add(arena, &origin->sources, path, strlen(path)) : NULL;
}

static TfoError *add_matches(Arena *arena, Origin *origin, const char *pattern) {
  glob_t found = {0};
  TfoError *error =
      glob(pattern, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE ? error_no_memory() : NULL;
  for (size_t i = 0; i < found.gl_pathc && !error; i++)
    error = add_if_file(arena, origin, found.gl_pathv[i]);
  globfree(&found);
  return error;
}

TfoError *sources_resolve(Arena *arena, const TfoTensor *names, const TfoTensor *patterns,
                          Origin *origin) {
  char path[PATH_MAX];
  for (size_t i = 0; i < tfo_tensor_count(names); i++)
    if (copy_path(tfo_tensor_string(names, i), path)) TRY(add_if_file(arena, origin, path));
  for (size_t i = 0; i < tfo_tensor_count(patterns); i++)
    if (copy_path(tfo_tensor_string(patterns, i), path)) TRY(add_matches(arena, origin, path));
  paths_sort(&origin->sources);
  return NULL;
}
