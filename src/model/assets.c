/* Keeping a loaded model with the assets that it was loaded with. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "model/model.h"

/* Descriptors are scarce. */
enum { MAX_HELD_ASSETS = 64 };

static void close_descriptor(void *descriptor) {
  if (*(int *)descriptor >= 0) close(*(int *)descriptor);
}

TfoError *model_hold_assets(TfoModel *model) {
  for (size_t i = 0; i < model->asset_count && i < MAX_HELD_ASSETS; i++) {
    int *descriptor = arena_alloc(&model->asset_files, 1, sizeof *descriptor);
    if (!descriptor) return error_no_memory();
    *descriptor = open(model->assets[i].path, O_PATH | O_CLOEXEC);
    if (!arena_defer(&model->asset_files, close_descriptor, descriptor)) return error_no_memory();
    const char *held = scope_format(model->scope, "/proc/self/fd/%d", *descriptor);
    struct stat info;
    if (held && stat(held, &info) == 0 && S_ISREG(info.st_mode)) model->assets[i].held = held;
  }
  return scope_status(model->scope);
}

static void meet_node(const Pb__NodeDef *node, void *reads) {
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  *(bool *)reads |= def && def->traits & TRAIT_READS_FILES;
}

TfoError *model_reads_assets_late(const TfoModel *model, bool *does) {
  *does = false;
  if (!model->asset_count) return NULL;
  Walk walk = {.body = walk_every_body, .node = meet_node, .user = does};
  TfoError *error = NULL;
  for (size_t i = 0; i < model->signatures.count; i++) {
    TfoPorts outputs = model->signatures.data[i].outputs;
    for (size_t j = 0; !error && j < outputs.count; j++)
      error = walk_from(&walk, outputs.data[j].output.op);
  }
  for (size_t i = 0; i < walk.ops.count; i++)
    *does |= op_has_trait(walk.ops.data[i], TRAIT_READS_FILES);
  walk_free(&walk);
  return error;
}

TfoError *model_copy_asset(const TfoModel *model, size_t index, const char *to) {
  const Asset *asset = &model->assets[index];
  TRY(folder_make(path_parent(to).text));
  TRY(error_prefix(path_copy(asset->held ? asset->held : asset->path, to), "the asset %s",
                   asset->path));
  if (asset->held || folder_has_version(model->listing->folder.text, model->listing->version))
    return NULL;
  return error_new(TFO_NOT_FOUND, "the asset %s is gone: its model has been replaced", asset->path);
}
