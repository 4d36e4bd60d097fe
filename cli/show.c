/* tfops show: tells what kind of thing a path is, and has it described. */
#include "show.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DOT, OPS, TAG, LIBRARY, PLAN, SIGNATURE, SHAPE, BATCH };

static bool exists(const char *path, const char *suffix) {
  char *whole;
  if (asprintf(&whole, "%s%s", path, suffix) < 0) return false;
  bool found = access(whole, F_OK) == 0;
  free(whole);
  return found;
}

/* The prefix that a path stands for, which the caller frees, or NULL if it is no checkpoint's. */
static TfoError *find_checkpoint(const char *path, bool is_folder, char **prefix) {
  *prefix = NULL;
  if (is_folder && exists(path, "/saved_model.pb")) return NULL;
  if (is_folder && exists(path, "/variables.index"))
    return asprintf(prefix, "%s/variables", path) < 0 ? cli_no_memory() : NULL;
  if (is_folder && !exists(path, ".index")) return tfo_checkpoint_latest(path, prefix, NULL);
  const char *dot = strrchr(path, '.');
  size_t size = strlen(path);
  if (!exists(path, ".index")) {
    if (!dot || (strcmp(dot, ".index") != 0 && strncmp(dot, ".data-", strlen(".data-")) != 0))
      return NULL;
    size = dot - path;
  }
  *prefix = strndup(path, size);
  return *prefix ? NULL : cli_no_memory();
}

static TfoError *show_scope(TfoScope *scope, const Invocation *invocation) {
  if (!option_value(invocation, DOT)) return show_graph(scope, invocation->json);
  if (!invocation->json) return show_dot(scope, stdout);
  char *text = NULL;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  if (!file) return cli_no_memory();
  TfoError *error = show_dot(scope, file);
  if (fclose(file) != 0 && !error) error = cli_no_memory();
  if (!error) error = json_print(json_pack("{s:o}", "dot", json_text(text)));
  free(text);
  return error;
}

static bool has_tags(const TfoListedGraph *graph, TfoStrings tags) {
  size_t found = 0;
  for (size_t i = 0; i < graph->tags.count; i++)
    for (size_t j = 0; j < tags.count; j++) found += !strcmp(graph->tags.data[i], tags.data[j]);
  return found == tags.count && found == graph->tags.count;
}

static TfoError *load_listed(TfoScope *scope, const TfoListing *listing, TfoStrings tags) {
  static const char *const serve[] = {"serve"};
  bool any = !tags.count && !tfo_listing_graph(listing, 1);
  const TfoListedGraph *graph;
  for (size_t i = 0; (graph = tfo_listing_graph(listing, i)); i++)
    if (any || has_tags(graph, tags.count ? tags : (TfoStrings){serve, 1}))
      return tfo_graph_load_bytes(scope, graph->graph_def);
  return cli_error(TFO_NOT_FOUND, "no graph has those tags; `tfops show` lists them, for --tag");
}

static bool wants_ops(const Invocation *invocation) {
  return option_value(invocation, DOT) || option_value(invocation, OPS);
}

static TfoError *show_saved_model(TfoScope *scope, const Invocation *invocation) {
  TfoListing *listing;
  TRY(tfo_listing_read(invocation->operands.data[0], &listing));
  TfoError *error = wants_ops(invocation) ? load_listed(scope, listing, invocation->values[TAG])
                                          : show_model(listing, invocation->json);
  tfo_listing_free(listing);
  return error || !wants_ops(invocation) ? error : show_scope(scope, invocation);
}

/* Zip and HDF5 files go to the reader of models too, which says what to do with them. */
static bool is_model_file(const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  char start[5] = "";
  FILE *file = fopen(path, "rb");
  bool foreign = file && fgets(start, sizeof start, file) &&
                 (!strcmp(start, "PK\3\4") || !strcmp(start, "\x89HDF"));
  if (file) fclose(file);
  return foreign || !strcmp(name, "saved_model.pb");
}

static TfoError *show_graph_file(TfoScope *scope, const Invocation *invocation) {
  const char *path = invocation->operands.data[0];
  TRY(tfo_graph_load(scope, path));
  if (!tfo_scope_next_op(scope, NULL))
    return cli_error(TFO_INVALID_ARGUMENT,
                     "%s holds no ops: it is not a SavedModel, a binary GraphDef or a checkpoint",
                     path);
  return show_scope(scope, invocation);
}

static TfoError *show(const Invocation *invocation) {
  const char *path = invocation->operands.data[0];
  TRY(cli_load_libraries(invocation->values[LIBRARY]));
  PlanRequest plan = {path, invocation->values[TAG], option_value(invocation, SIGNATURE),
                      invocation->values[SHAPE], option_value(invocation, BATCH)};
  if (option_value(invocation, PLAN) && wants_ops(invocation))
    return cli_error(TFO_INVALID_ARGUMENT, "--plan goes with neither --dot nor --ops");
  if (option_value(invocation, PLAN)) return show_plan(&plan, invocation->json);
  if (plan.signature || plan.shapes.count || plan.batch)
    return cli_error(TFO_INVALID_ARGUMENT, "--signature, --shape and --batch need --plan");
  struct stat status = {0};
  int fault = stat(path, &status) == 0 ? 0 : errno;
  if (fault && !exists(path, ".index"))
    return cli_error(TFO_NOT_FOUND, "%s: %s", path, strerror(fault));
  char *prefix;
  TRY(find_checkpoint(path, S_ISDIR(status.st_mode), &prefix));
  TfoScope *scope = tfo_scope_new();
  TfoError *error;
  if (prefix && wants_ops(invocation))
    error = cli_error(TFO_INVALID_ARGUMENT, "%s is a checkpoint, which holds no graph", path);
  else if (prefix)
    error = show_checkpoint(prefix, invocation->json);
  else if (!S_ISREG(status.st_mode) || is_model_file(path))
    error = show_saved_model(scope, invocation);
  else
    error = show_graph_file(scope, invocation);
  tfo_scope_free(scope);
  free(prefix);
  return error;
}

const Command show_command = {
    .name = "show",
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "List a SavedModel's signatures, a GraphDef's ops or a checkpoint's tensors",
    .details =
        "A checkpoint is given by its prefix, one of its files, or the folder that records it.",
    .options =
        {
            [DOT] = {"dot", NULL, "draw the graph for Graphviz, with name scopes as boxes", false},
            [OPS] = {"ops", NULL, "list a SavedModel's ops", false},
            [TAG] = {"tag", "TAG", "a tag of the graph to look into; repeat for each", true},
            [LIBRARY] = {"library", "FILE", "load custom ops first; may be repeated", true},
            [PLAN] = {"plan", NULL, "list the steps of the model when it is frozen", false},
            [SIGNATURE] = {"signature", "KEY", "for --plan; by default serving_default", false},
            [SHAPE] = {"shape", "KEY=SIZES", "for --plan: an input's sizes after the first", true},
            [BATCH] = {"batch", "N", "for --plan: the first size where it is open; by default 1",
                       false},
        },
    .run = show,
};
