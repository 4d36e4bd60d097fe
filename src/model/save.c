/* Saving a loaded model again, through its own saver. */
#include <tfops/tensor.h>

#include "model/model.h"

static TfoError *save_variables(const char *prefix, void *user) {
  const TfoModel *model = user;
  if (model->mirrors.count)
    TRY(tfo_session_run(model->session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, model->mirrors, NULL));
  TfoTensor *path;
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &prefix, &path));
  TfoTensor *written;
  TfoError *error = tfo_session_run(model->session, TFO_FEEDS({model->prefix, path}),
                                    TFO_OUTPUTS(model->save), TFO_NO_OPS, &written);
  tfo_tensor_free(written);
  tfo_tensor_free(path);
  return error_prefix(error, "cannot save the variables");
}

/* fingerprint.pb stays behind: it describes the old values. */
static TfoError *copy_files(const TfoModel *model, const char *folder) {
  static const char *const names[] = {ASSETS_FOLDER, "assets.extra", "keras_metadata.pb"};
  const char *source = model->listing->folder.text;
  Path from, to;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (!path_has(source, names[i])) continue;
    TRY(path_join(source, names[i], &from));
    TRY(path_join(folder, names[i], &to));
    TRY(path_copy(from.text, to.text));
  }
  TRY(path_join(folder, ASSETS_FOLDER, &to));
  for (size_t i = 0; i < model->asset_count; i++)
    if (!path_has(to.text, model->graph->shown.assets.data[i]))
      return error_new(TFO_NOT_FOUND, "the asset %s is gone", model->assets[i].path);
  return NULL;
}

static TfoError *fill(const char *folder, void *user) {
  TfoModel *model = user;
  TRY(copy_files(model, folder));
  if (model->restore) TRY(folder_with_prefix(folder, save_variables, model));
  return model_file_write(folder, model->graph->message);
}

TfoError *tfo_model_save(TfoModel *model, const char *path) {
  if (!model) return error_invalid("the model is NULL");
  if (model->frozen) return frozen_refusal("tfo_model_save");
  return folder_publish(path, fill, model);
}
