/* Saving a loaded model again, through its own saver. */
#include <string.h>
#include <tfops/tensor.h>

#include "base/file.h"
#include "exec/session.h"
#include "graph/op.h"
#include "model/model.h"

typedef struct Saving {
  TfoModel *model;
  TfoTensor *prefix;
  Stamp stamp; /* of what is written */
} Saving;

static TfoError *run_saver(void *user) {
  const Saving *saving = user;
  const TfoModel *model = saving->model;
  if (model->mirrors.count)
    TRY(tfo_session_run(model->session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, model->mirrors, NULL));
  TfoTensor *written;
  TRY(tfo_session_run(model->session, TFO_FEEDS({model->prefix, saving->prefix}),
                      TFO_OUTPUTS(model->save), TFO_NO_OPS, &written));
  tfo_tensor_free(written);
  return NULL;
}

static TfoError *save_variables(const char *prefix, void *user) {
  Saving *saving = user;
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &prefix, &saving->prefix));
  TfoError *error = session_between_steps(saving->model->session, run_saver, saving);
  tfo_tensor_free(saving->prefix);
  return error_prefix(error, "cannot save the variables");
}

/* fingerprint.pb stays behind: it describes the old values. */
static const char *const travelling[] = {ASSETS_FOLDER, "assets.extra", "keras_metadata.pb"};

/* Copies nothing from a folder that holds another model by now. */
static TfoError *copy_travelling_files(const TfoListing *listing, const char *folder) {
  const char *source = listing->location.folder.text;
  if (!location_is_current(&listing->location)) return NULL;
  Path from, to;
  for (size_t i = 0; i < COUNT_OF(travelling); i++) {
    if (!path_has(source, travelling[i])) continue;
    TRY(path_join(source, travelling[i], &from));
    TRY(path_join(folder, travelling[i], &to));
    TRY(path_copy(from.text, to.text));
  }
  if (location_is_current(&listing->location)) return NULL;
  return error_new(TFO_ABORTED, "%s was replaced while its files were being copied", source);
}

static TfoError *copy_missing_assets(const TfoModel *model, const char *folder) {
  Path assets, to;
  TRY(path_join(folder, ASSETS_FOLDER, &assets));
  for (size_t i = 0; i < model->asset_count; i++) {
    const char *name = model->assets[i].name;
    if (path_has(assets.text, name)) continue;
    if (strstr(path_format("/%s/", name).text, "/../"))
      return error_invalid("the asset %s is outside the model's folder", model->assets[i].path);
    TRY(path_join(assets.text, name, &to));
    TRY(model_copy_asset(model, i, to.text));
  }
  return NULL;
}

static TfoError *fill(const char *folder, void *user) {
  Saving *saving = user;
  const TfoModel *model = saving->model;
  TRY(copy_travelling_files(model->listing, folder));
  TRY(copy_missing_assets(model, folder));
  if (model->restore) TRY(folder_with_prefix(folder, save_variables, saving));
  TRY(model_file_write(folder, model->graph->message));
  saving->stamp = stamp_of(path_format("%s/" MODEL_FILE, folder).text);
  return NULL;
}

static bool is_saved_as_loaded(const TfoModel *model) {
  if (model->listing->form != FORM_SAVED_MODEL) return false;
  return model->restore ? output_is_valid(model->save) : !model_has_variables(model);
}

static TfoError *export_whole(TfoModel *model, const char *path) {
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.tags = model->graph->shown.tags;
  return tfo_model_export(model->session, path, model->signatures, &options);
}

TfoError *tfo_model_save(TfoModel *model, const char *path) {
  if (!model) return error_invalid("the model is NULL");
  if (model->frozen) return frozen_refusal("tfo_model_save");
  if (!is_saved_as_loaded(model)) return export_whole(model, path);
  Saving saving = {.model = model};
  TfoError *error = folder_publish(path, fill, &saving);
  /* A model that is saved over its own folder still has its files there. */
  Location *location = &model->listing->location;
  Path written = path_format("%s/" MODEL_FILE, location->folder.text);
  if (saving.stamp.inode && stamp_equal(stamp_of(written.text), saving.stamp)) {
    location->file = written;
    location->stamp = saving.stamp;
  }
  return error;
}
