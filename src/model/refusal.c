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

static const char *const descriptions[] = {"fingerprint.pb", "keras_metadata.pb",
                                           "tfhub_module.pb"};

bool describes_saved_model(const char *name) {
  for (size_t i = 0; i < COUNT_OF(descriptions); i++)
    if (strcmp(name, descriptions[i]) == 0) return true;
  return false;
}

/* The first byte of each of the three messages is the tag of its first or second field. */
static bool begins_as_graph(TfoBytes contents) {
  enum { SHORTEST_TEXT = 9 };
  const unsigned char *bytes = contents.data;
  if (!contents.size) return true;
  if (graph_file_is_text(contents) && contents.size >= SHORTEST_TEXT) return false;
  return bytes[0] == 0x08 || bytes[0] == 0x0a || bytes[0] == 0x12;
}

static bool is_whole_message(TfoBytes contents) {
  Pb__AnyMessage *message = pb__any_message__unpack(NULL, contents.size, contents.data);
  pb__any_message__free_unpacked(message, NULL);
  return message && contents.size;
}

TfoError *contents_refusal(const char *name, TfoBytes contents) {
  if (describes_saved_model(name))
    return error_invalid("%s only describes a SavedModel; give the folder that holds it", name);
  bool must_be_graph = strcmp(name, MODEL_FILE) == 0 || path_ends_with(name, ".meta");
  bool may_be_graph = path_ends_with(name, ".pb") || strcmp(name, BYTES_NAME) == 0;
  bool is_whole = is_whole_message(contents);
  bool is_overwritten = strcmp(name, MODEL_FILE) == 0 && !graph_file_is_text(contents);
  if ((begins_as_graph(contents) || is_overwritten) &&
      (must_be_graph || (may_be_graph && !is_whole)))
    return error_new(TFO_DATA_LOSS, "%s is damaged: it is %s", name,
                     contents.size ? "cut short or changed" : "empty");
  const char *what =
      is_whole ? "a protobuf message of some other kind" : "a file of an unknown kind";
  if (graph_file_is_text(contents)) what = "text of some other kind";
  return error_invalid("%s is %s, and no SavedModel, GraphDef or .meta file", name,
                       contents.size ? what : "empty");
}

TfoError *loss_if_model_file(const char *name, TfoError *error) {
  if (tfo_error_code(error) != TFO_INVALID_ARGUMENT || strcmp(name, MODEL_FILE) != 0) return error;
  TfoError *loss = tfo_error_new(TFO_DATA_LOSS, tfo_error_message(error));
  tfo_error_free(error);
  return loss;
}
