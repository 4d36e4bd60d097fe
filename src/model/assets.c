/* A loaded model's assets: keeping the files that it was loaded with, and feeding their paths. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "exec/session.h"
#include "graph/op.h"
#include "model/memory_files.h"
#include "model/model.h"
#include "model/objects/functions.h"
#include "tensor/tensor.h"

/* Nothing is under this path, so no op reads a file of the same name instead. */
#define NOWHERE "/dev/null"

/* Descriptors are scarce. */
enum { MAX_HELD_ASSETS = 64 };

static void close_descriptor(void *descriptor) {
  if (*(int *)descriptor >= 0) close(*(int *)descriptor);
}

static TfoError *hold(TfoModel *model, Asset *asset, const TfoModelFile *in_memory) {
  int *descriptor = arena_alloc(&model->asset_files, 1, sizeof *descriptor);
  if (!descriptor) return error_no_memory();
  if (in_memory)
    TRY(memory_file_open(in_memory, descriptor));
  else
    *descriptor = open(asset->path, O_PATH | O_CLOEXEC);
  if (!arena_defer(&model->asset_files, close_descriptor, descriptor)) return error_no_memory();
  const char *held = scope_format(model->scope, "/proc/self/fd/%d", *descriptor);
  struct stat info;
  if (held && stat(held, &info) == 0 && S_ISREG(info.st_mode)) asset->held = held;
  return scope_status(model->scope);
}

static TfoError *set_path(TfoModel *model, Asset *asset, const char *folder) {
  asset->path = scope_format(model->scope, "%s/" ASSETS_FOLDER "/%s", folder, asset->name);
  return scope_status(model->scope);
}

/* A stand-in counts as missing, since an op would read it as if it were the asset. */
static TfoError *find_file(TfoModel *model, Asset *asset, TfoModelFiles files) {
  const char *folder = model_is_in_memory(model) ? NOWHERE : model->listing->location.folder.text;
  TRY(set_path(model, asset, folder));
  const TfoModelFile *in_memory = memory_files_find(files, asset->path + strlen(folder) + 1);
  asset->is_stand_in =
      kind_is_stand_in(in_memory ? file_kind(in_memory->contents) : file_kind_at(asset->path));
  asset->is_missing = asset->is_stand_in || (!in_memory && access(asset->path, F_OK) != 0);
  if (asset->is_missing) return asset->is_stand_in ? set_path(model, asset, NOWHERE) : NULL;
  return in_memory || model->asset_count <= MAX_HELD_ASSETS ? hold(model, asset, in_memory) : NULL;
}

/* Of two entries for one tensor Python keeps the last. A .meta file that has no assets beside it
 * uses the paths that are in its graph. */
TfoError *model_bind_assets(TfoModel *model, TfoModelFiles files) {
  TfoStrings names = model->graph->shown.assets;
  model->assets = scope_alloc(model->scope, names.count, sizeof *model->assets);
  Map places = {0};
  for (size_t i = 0; scope_ok(model->scope) && i < names.count; i++) {
    TfoOutput output = model_find(model, model->graph->asset_tensors[i]);
    if (!output_is_valid(output) ||
        !scope_check(model->scope, positions_add(&places, output, model->asset_count)))
      continue;
    size_t place = positions_find(&places, output);
    model->asset_count += place == model->asset_count;
    model->assets[place] = (Asset){.output = output, .name = names.data[i]};
    scope_check(model->scope, find_file(model, &model->assets[place], files));
  }
  map_free(&places);
  size_t kept = 0;
  for (size_t i = 0; i < model->asset_count; i++)
    if (!model->assets[i].is_missing || model->assets[i].is_stand_in ||
        model->listing->form == FORM_SAVED_MODEL)
      model->assets[kept++] = model->assets[i];
  model->asset_count = kept;
  return scope_status(model->scope);
}

static void meet_node(const Pb__NodeDef *node, void *reads) {
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  *(bool *)reads |= def && def->traits & TRAIT_READS_FILES;
}

/* Lists what the signatures need, and tells whether any of that reads files. */
static TfoError *survey_signatures(const TfoModel *model, Walk *walk, bool *reads_files) {
  *walk = (Walk){.body = walk_every_body, .node = meet_node, .user = reads_files};
  *reads_files = false;
  if (model->asset_count) TRY(model_walk_signatures(model, walk));
  for (size_t i = 0; i < walk->ops.count; i++)
    *reads_files |= op_has_trait(walk->ops.data[i], TRAIT_READS_FILES);
  return NULL;
}

static TfoError *missing(const Asset *asset) {
  if (asset->is_stand_in) return stand_in_error(path_format(ASSETS_FOLDER "/%s", asset->name).text);
  return error_new(TFO_DATA_LOSS, ASSETS_FOLDER "/%s is missing", asset->name);
}

/* A signature gets an asset's path from a variable that it was assigned to, or as it is. */
static bool is_served(const Walk *served, TfoOutput path) {
  TfoInput readers[8];
  size_t count = tfo_output_consumers(path, readers, COUNT_OF(readers));
  for (size_t i = 0; i < count && i < COUNT_OF(readers); i++)
    if (walk_has(served, op_input(readers[i].op, 0).op)) return true;
  return walk_has(served, path.op);
}

TfoError *model_check_assets(TfoModel *model) {
  Walk served;
  bool reads_files;
  TfoError *error = survey_signatures(model, &served, &reads_files);
  for (size_t i = 0; !error && reads_files && i < model->asset_count; i++)
    if (model->assets[i].is_missing && is_served(&served, model->assets[i].output))
      error = missing(&model->assets[i]);
  walk_free(&served);
  return error;
}

TfoError *model_blame_assets(const TfoModel *model, TfoError *error) {
  for (size_t i = 0; error && i < model->asset_count; i++) {
    const Asset *asset = &model->assets[i];
    if (!asset->is_missing || !strstr(tfo_error_message(error), asset->path)) continue;
    tfo_error_free(error);
    return missing(asset);
  }
  return error;
}

static TfoError *add_feed(Arena *arena, TfoOutput output, const char *text, TfoFeed *feed) {
  TfoTensor *tensor;
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &text, &tensor));
  *feed = (TfoFeed){output, tensor};
  return arena_defer(arena, tensor_release, tensor) ? NULL : error_no_memory();
}

/* A path that is read after the load has to outlast the folder. */
static TfoError *needs_descriptors(const TfoModel *model, bool *does) {
  *does = model_is_in_memory(model);
  if (*does || session_is_remote(model->session)) return NULL;
  Walk served;
  TfoError *error = survey_signatures(model, &served, does);
  walk_free(&served);
  return error || *does ? error : functions_use_assets(model, does);
}

TfoError *model_run_with_paths(TfoModel *model, const char *prefix, TfoOps targets) {
  bool by_descriptor;
  TRY(needs_descriptors(model, &by_descriptor));
  Arena arena = {0};
  size_t count = model->asset_count;
  TfoFeed *feeds = arena_alloc(&arena, count + 1, sizeof *feeds);
  TfoError *error = feeds ? NULL : error_no_memory();
  for (size_t i = 0; !error && i < count; i++) {
    const Asset *asset = &model->assets[i];
    const char *path = by_descriptor && asset->held ? asset->held : asset->path;
    error = add_feed(&arena, asset->output, path, &feeds[i]);
  }
  if (!error && prefix) error = add_feed(&arena, model->prefix, prefix, &feeds[count++]);
  if (!error)
    error =
        tfo_session_run(model->session, (TfoFeeds){feeds, count}, TFO_NO_OUTPUTS, targets, NULL);
  arena_free(&arena);
  return error;
}

TfoError *model_copy_asset(const TfoModel *model, size_t index, const char *to) {
  const Asset *asset = &model->assets[index];
  if (asset->is_missing) return NULL;
  TRY(folder_make(path_parent(to).text));
  TRY(error_prefix(path_copy(asset->held ? asset->held : asset->path, to), "the asset %s",
                   asset->path));
  if (asset->held || location_is_current(&model->listing->location)) return NULL;
  return error_new(TFO_NOT_FOUND, "the asset %s is gone: its model has been replaced", asset->path);
}
