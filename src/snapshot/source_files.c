#include "snapshot/source_files.h"

#include <glob.h>
#include <limits.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"

typedef struct Search {
  TfoScope *scope;
  OutputVector datasets;
  OutputVector names;
  OutputVector patterns;
  bool reads_files;
  bool has_callback;
} Search;

static void push_once(TfoScope *scope, OutputVector *vector, TfoOutput output) {
  for (size_t i = 0; i < vector->count; i++)
    if (output_equal(vector->data[i], output)) return;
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

static void visit(Search *search, const TfoOp *op);

/* Only a function that came with an imported graph has no records, and it may do anything. */
static void visit_function(Search *search, const TfoFunction *function) {
  if (!function->scope) search->reads_files = true;
  for (const TfoOp *op = function->body.first; op; op = op->next) visit(search, op);
}

static void visit(Search *search, const TfoOp *op) {
  search->reads_files |= op_has_trait(op, TRAIT_READS_FILES);
  search->has_callback |= op_is(op, "_TfopsGenerate");
  OutputVector *strings =
      op_has_trait(op, TRAIT_MATCHES_FILES) ? &search->patterns : &search->names;
  for (int i = 0; i < op->input_count; i++)
    if (tfo_output_dtype(op->inputs[i]) == TFO_STRING) add_strings(search, strings, op->inputs[i]);
  TfoAttrs attrs = op->def->has_functions ? tfo_op_attrs(op) : TFO_NO_ATTRS;
  for (size_t i = 0; i < attrs.count; i++) {
    const TfoAttr *attr = &attrs.data[i];
    if (attr->kind == TFO_ATTR_FUNCTION && attr->function) visit_function(search, attr->function);
    for (size_t k = 0; attr->kind == TFO_ATTR_FUNCTIONS && k < attr->functions.count; k++)
      visit_function(search, attr->functions.data[k]);
  }
}

static TfoOutput join(TfoScope *s, OutputVector parts, TfoStrings more) {
  TfoOutput joined = tfo_strs(s, more);
  TfoOutput flat = tfo_i32s(s, TFO_INTS(-1));
  for (size_t i = 0; i < parts.count; i++) parts.data[i] = tfo_reshape(s, parts.data[i], flat);
  if (!parts.count || !output_vector_push(s, &parts, joined)) return joined;
  return tfo_concat_v2(s, ((TfoOutputs){parts.data, parts.count}), tfo_i32(s, 0));
}

Sources sources_find(TfoScope *scope, TfoOutput dataset, TfoStrings more_patterns) {
  Search search = {.scope = scope};
  push_once(scope, &search.datasets, function_origin(dataset));
  for (size_t i = 0; i < search.datasets.count && scope_ok(scope); i++) {
    const TfoOp *op = search.datasets.data[i].op;
    visit(&search, op);
    for (int k = 0; k < op->input_count; k++)
      if (tfo_output_dtype(op->inputs[k]) == TFO_VARIANT)
        push_once(scope, &search.datasets, function_origin(op->inputs[k]));
  }
  if (!search.reads_files) search.names.count = search.patterns.count = 0;
  return (Sources){{search.datasets.data, search.datasets.count},
                   join(scope, search.names, TFO_NO_STRINGS),
                   join(scope, search.patterns, more_patterns),
                   search.has_callback};
}

static bool copy_path(TfoBytes text, char path[PATH_MAX]) {
  if (!text.size || text.size >= PATH_MAX || memchr(text.data, '\0', text.size)) return false;
  memcpy(path, text.data, text.size);
  path[text.size] = '\0';
  return true;
}

static TfoError *add_if_file(Arena *arena, Paths *files, const char *path) {
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return NULL;
  return paths_add(arena, files, path, strlen(path));
}

static TfoError *add_matches(Arena *arena, Paths *files, const char *pattern) {
  glob_t found = {0};
  TfoError *error =
      glob(pattern, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE ? error_no_memory() : NULL;
  for (size_t i = 0; i < found.gl_pathc && !error; i++)
    error = add_if_file(arena, files, found.gl_pathv[i]);
  globfree(&found);
  return error;
}

TfoError *sources_resolve(Arena *arena, const TfoTensor *names, const TfoTensor *patterns,
                          Paths *files) {
  char path[PATH_MAX];
  for (size_t i = 0; i < tfo_tensor_count(names); i++)
    if (copy_path(tfo_tensor_string(names, i), path)) TRY(add_if_file(arena, files, path));
  for (size_t i = 0; i < tfo_tensor_count(patterns); i++)
    if (copy_path(tfo_tensor_string(patterns, i), path)) TRY(add_matches(arena, files, path));
  paths_sort(files);
  return NULL;
}
