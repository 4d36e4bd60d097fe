#include "model/refusal.h"

#include <string.h>

#include "base/file.h"
#include "graph/graph_file.h"
#include "model/folder.h"

TfoError *checkpoint_refusal(const char *path) {
  return error_invalid(
      "%s is a checkpoint, which holds variables and no graph; load the graph with this as its "
      "`checkpoint`, or build the model in Python, restore it, and write a SavedModel",
      path);
}

/* The entry that tells most about a folder. Of like ones, the last by name counts. */
typedef struct Clue {
  enum { NO_CLUE, CLUE_WRAPPER, CLUE_CHECKPOINT, CLUE_WEIGHTS, CLUE_FOREIGN, CLUE_MODEL } weight;
  Path path;
  const FileKind *kind;
  int depth;
} Clue;

static TfoError *note_clue(const char *folder, const char *name, void *user) {
  enum { DEEPEST = 2 };
  Clue *best = user, clue = {.path = path_format("%s/%s", folder, name), .depth = best->depth};
  if (*name == '.' || strcmp(name, ASSETS_FOLDER) == 0) return NULL;
  clue.kind = file_kind_at(clue.path.text);
  if (path_has(clue.path.text, MODEL_FILE) || path_has(clue.path.text, TEXT_MODEL_FILE))
    clue.weight = CLUE_MODEL;
  else if (path_ends_with(name, ".index"))
    clue.weight = CLUE_CHECKPOINT;
  else if (clue.kind && (clue.kind->group == KIND_WRAPPER || path_ends_with(name, ".json")))
    clue.weight = CLUE_WRAPPER;
  else if (clue.kind)
    clue.weight = clue.kind->group == KIND_MODEL ? CLUE_FOREIGN : CLUE_WEIGHTS;
  if (clue.weight > best->weight ||
      (clue.weight == best->weight && strcmp(clue.path.text, best->path.text) > 0))
    *best = clue;
  /* Only versions and a SavedModel's variables are looked into, so that any folder is done soon. */
  bool is_entered = !name[strspn(name, "0123456789")] || strcmp(name, VARIABLES_FOLDER) == 0;
  if (!is_entered || best->depth == DEEPEST) return NULL;
  best->depth++;
  tfo_error_free(folder_each(clue.path.text, note_clue, best));
  best->depth--;
  return NULL;
}

TfoError *folder_refusal(const char *folder) {
  Clue clue = {0};
  TRY(folder_each(folder, note_clue, &clue));
  if (clue.weight == CLUE_MODEL)
    return error_new(TFO_NOT_FOUND, "%s holds no " MODEL_FILE ", but %s does", folder,
                     clue.path.text);
  if (!clue.weight)
    return error_new(TFO_NOT_FOUND,
                     "%s is not a model: it holds no " MODEL_FILE
                     ", no other graph and no numbered version",
                     folder);
  return error_prefix(clue.weight == CLUE_CHECKPOINT ? checkpoint_refusal(clue.path.text)
                                                     : file_kind_error(clue.kind, clue.path.text),
                      "%s holds no " MODEL_FILE, folder);
}

/* The first byte of each of the three messages is the tag of its first or second field. */
static bool begins_as_graph(TfoBytes contents) {
  const unsigned char *bytes = contents.data;
  return !contents.size || bytes[0] == 0x08 || bytes[0] == 0x0a || bytes[0] == 0x12;
}

TfoError *contents_refusal(const char *name, TfoBytes contents) {
  static const char *const beside[] = {"fingerprint.pb", "keras_metadata.pb", "tfhub_module.pb"};
  for (size_t i = 0; i < COUNT_OF(beside); i++)
    if (strcmp(name, beside[i]) == 0)
      return error_invalid("%s only describes a SavedModel; give the folder that holds it", name);
  bool is_named_so = strcmp(name, MODEL_FILE) == 0 || path_ends_with(name, ".pb") ||
                     path_ends_with(name, ".meta") || strcmp(name, BYTES_NAME) == 0;
  bool is_text = graph_file_is_text(contents) && contents.size > 8;
  if (is_named_so && !is_text && begins_as_graph(contents))
    return error_new(TFO_DATA_LOSS, "%s is damaged: it is %s", name,
                     contents.size ? "cut short or changed, unless it holds no graph" : "empty");
  return error_invalid("%s is %s, and no SavedModel, GraphDef or .meta file", name,
                       !contents.size ? "empty"
                       : is_text      ? "text of some other kind"
                                      : "a file of an unknown kind");
}
