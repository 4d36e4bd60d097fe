/* tfops show: tells what kind of thing a path is, and has it described. */
#include "show.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
  if (is_folder && (exists(path, "/saved_model.pb") || exists(path, "/saved_model.pbtxt")))
    return NULL;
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

static bool wants_ops(const Invocation *invocation) {
  return option_value(invocation, DOT) || option_value(invocation, OPS);
}

static TfoError *write_dot(void *scope, FILE *file) { return show_dot(scope, file); }

static TfoError *show_scope(TfoScope *scope, const Invocation *invocation) {
  if (!option_value(invocation, DOT))
    return show_graph(scope, !option_value(invocation, OPS), invocation->json);
  if (!invocation->json) return show_dot(scope, stdout);
  char *text;
  TRY(cli_capture(write_dot, scope, &text));
  TfoError *error = json_print(json_pack("{s:o}", "dot", json_text(text)));
  free(text);
  return error;
}

static bool is_bare_graph(const TfoListing *listing) {
  static const char name[] = "/saved_model.pb";
  const TfoListedGraph *graph = tfo_listing_graph(listing, 0);
  return graph && !graph->signatures.count && !graph->tags.count &&
         strncmp(strrchr(tfo_listing_file(listing), '/'), name, strlen(name)) != 0;
}

static TfoError *show_listing(const TfoListing *listing, const Invocation *invocation) {
  if (!wants_ops(invocation) && !is_bare_graph(listing)) {
    int64_t version;
    TRY(tfo_model_latest(invocation->operands.data[0], &version));
    return show_model(listing, version, option_value(invocation, FUNCTIONS), invocation->json);
  }
  TfoScope *scope = tfo_scope_new();
  TfoError *error = listing_load_graph(listing, invocation->values[TAG], scope);
  if (!error) error = show_scope(scope, invocation);
  tfo_scope_free(scope);
  return error;
}

static TfoError *show_any_model(const char *path, const Invocation *invocation) {
  TfoListing *listing;
  TRY(tfo_listing_read(path, &listing));
  TfoError *error = show_listing(listing, invocation);
  tfo_listing_free(listing);
  return error;
}

/* A checkpoint's graph is in the .meta file beside it. */
static TfoError *show_prefix(const char *prefix, const Invocation *invocation) {
  if (!wants_ops(invocation)) return show_checkpoint(prefix, invocation->json);
  if (exists(prefix, ".meta")) return show_any_model(prefix, invocation);
  return cli_invalid("%s is a checkpoint, which holds no graph", invocation->operands.data[0]);
}

static bool names_weights(const char *path) {
  return ends_with(path, ".npz") || ends_with(path, ".safetensors") ||
         ends_with(path, ".safetensors.index.json");
}

static TfoError *check_options(const Invocation *invocation) {
  static const int for_plan[] = {SIGNATURE, INPUT, OUTPUT, CHECKPOINT, SHAPE, BATCH};
  bool plans = option_value(invocation, PLAN);
  if (plans && wants_ops(invocation))
    return cli_invalid("--plan goes with neither --dot nor --ops");
  if (option_value(invocation, FUNCTIONS) && (plans || wants_ops(invocation)))
    return cli_invalid("--functions goes with none of --dot, --ops and --plan");
  for (size_t i = 0; !plans && i < COUNT_OF(for_plan); i++)
    if (option_value(invocation, for_plan[i]))
      return cli_invalid(
          "--signature, --input, --output, --checkpoint, --shape and --batch need --plan");
  return NULL;
}

static TfoError *show(const Invocation *invocation) {
  TRY(check_options(invocation));
  if (option_value(invocation, PLAN)) return show_plan(invocation);
  TRY(cli_load_libraries(invocation->values[LIBRARY]));
  const char *path = invocation->operands.data[0];
  struct stat status = {0};
  int fault = stat(path, &status) == 0 ? 0 : errno;
  if (fault && !exists(path, ".index"))
    return cli_error(TFO_NOT_FOUND, "%s: %s", path, strerror(fault));
  if (S_ISREG(status.st_mode) && names_weights(path) && !wants_ops(invocation))
    return show_weights(path, invocation->json);
  char *prefix;
  TRY(find_checkpoint(path, S_ISDIR(status.st_mode), &prefix));
  TfoError *error = prefix ? show_prefix(prefix, invocation) : show_any_model(path, invocation);
  free(prefix);
  return error;
}

const Command show_command = {
    .name = "show",
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "List a model's signatures, a graph's ops or a checkpoint's tensors",
    .details =
        "PATH is a SavedModel, a folder of numbered versions, a GraphDef or a .meta file, binary "
        "or\n"
        "text; or it is a checkpoint, an .npz file or a safetensors file. A checkpoint is given "
        "by\n"
        "its prefix, one of its files, or the folder that records it. A graph's ops are followed "
        "by\n"
        "its likely inputs and outputs.\n\n"
        "--signature, --input, --output, --checkpoint, --shape and --batch are for --plan.",
    .options =
        {
            MODEL_OPTIONS,
            [INPUT] = NAMED_INPUT_OPTION,
            [DOT] = {"dot", NULL, "draw the graph and its functions for Graphviz", false},
            [OPS] = {"ops", NULL, "list only the ops", false},
            [FUNCTIONS] = {"functions", NULL, "also list a SavedModel's saved functions", false},
            [PLAN] = {"plan", NULL, "list the steps of the model when it is frozen", false},
            [SHAPE] = {"shape", "KEY=SIZES", "an input's sizes after the first", true},
            [BATCH] = {"batch", "N", "the first size where it is open; by default 1", false},
        },
    .in_full = (const char *const[]){"output", NULL},
    .run = show,
};
