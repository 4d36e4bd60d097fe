/* Giving a loaded model's variables their values: through its own saver, or else by their names. */
#include <string.h>
#include <unistd.h>

#include "graph/op.h"
#include "model/memory_files.h"
#include "model/model.h"
#include "train/imported_variables.h"
#include "train/train.h"

/* A tool that freezes a model may leave the description of a saver whose ops it removed. */
void model_bind_saver(TfoModel *model) {
  const Pb__Saver *saver = model->graph->message->saver;
  if (!saver) return;
  TfoOutput prefix = model_find(model, saver->filename_tensor);
  TfoOp *restore = model_find(model, saver->restore_op).op;
  if (!restore || !output_is_valid(prefix)) return;
  model->prefix = prefix;
  model->save = model_find(model, saver->save_tensor);
  model->restore = restore;
}

/* A variable that the signatures need, and which is `among` those unless that is NULL. Local ones
 * are not kept in checkpoints. */
static TfoError *find_needed_variable(TfoModel *model, const TfoOps *among, const TfoOp **found) {
  Walk served = {0}, initialized = {0};
  TfoError *error = model_walk_signatures(model, &served);
  for (size_t i = 0; !error && i < model->init_ops.count; i++)
    error = walk_from(&initialized, model->init_ops.data[i]);
  TfoOps ops = among ? *among : (TfoOps){served.ops.data, served.ops.count};
  *found = NULL;
  for (size_t i = 0; !*found && i < ops.count; i++)
    if (op_has_trait(ops.data[i], TRAIT_VARIABLE) && walk_has(&served, ops.data[i]) &&
        !walk_has(&initialized, ops.data[i]))
      *found = ops.data[i];
  walk_free(&served);
  walk_free(&initialized);
  return error;
}

/* Saved functions and the ops that a user adds may need what no signature does. */
static TfoError *find_saved_state(const TfoModel *model, const TfoOp **found) {
  bool needs_all = model->graph->message->has_object_graph || !model->signatures.count;
  Walk restored = {.nearest_first = true}, served = {0};
  TfoError *error = walk_from(&restored, model->restore);
  if (!error) error = model_walk_signatures(model, &served);
  *found = NULL;
  for (size_t i = 0; !*found && i < restored.ops.count; i++) {
    const TfoOp *op = restored.ops.data[i];
    bool is_state = op_has_trait(op, TRAIT_VARIABLE) || strstr(tfo_op_type(op), "Table");
    if (is_state && (needs_all || walk_has(&served, op))) *found = op;
  }
  walk_free(&restored);
  walk_free(&served);
  return error;
}

/* `prefix` is where the checkpoint should be, or empty. */
static TfoError *do_without(TfoModel *model, const char *prefix) {
  const TfoOp *needy;
  TRY(model->restore ? find_saved_state(model, &needy) : find_needed_variable(model, NULL, &needy));
  if (!needy) return NULL;
  if (model->listing->form == FORM_SAVED_MODEL) prefix = VARIABLES_PREFIX;
  if (*prefix)
    return error_new(TFO_DATA_LOSS, "%s.index is missing, and the model needs it for '%s'", prefix,
                     tfo_op_name(needy));
  return error_new(TFO_FAILED_PRECONDITION,
                   "the graph is not frozen: '%s' is a variable, so it needs a `checkpoint`",
                   tfo_op_name(needy));
}

static TfoError *run_saver(TfoModel *model, const char *prefix) {
  TfoError *error = model_run_with_paths(model, prefix, TFO_OPS(model->restore));
  /* The engine reports a lost file or key as a bad name. */
  TfoCode code = tfo_error_code(error);
  bool is_loss = (code == TFO_DATA_LOSS || code == TFO_NOT_FOUND) &&
                 strstr(tfo_error_message(error), "Restore");
  return is_loss ? model_data_loss(error, "the checkpoint is cut short or incomplete") : error;
}

static TfoError *restore_by_name(TfoModel *model, TfoCheckpoint *checkpoint) {
  ImportedValues values = {0};
  const TfoOp *needy = NULL;
  TfoError *error = imported_values_read(&values, model->scope, checkpoint, true);
  if (!error)
    error =
        find_needed_variable(model, &(TfoOps){values.missing.data, values.missing.count}, &needy);
  if (!error && needy)
    error = error_new(TFO_NOT_FOUND, "the checkpoint has no key '%s'", tfo_op_name(needy));
  if (!error) error = imported_values_assign(&values, model->session);
  imported_values_free(&values);
  return error;
}

/* Takes over the checkpoint. `prefix` is NULL for one in memory. */
static TfoError *restore_from(TfoModel *model, TfoCheckpoint *checkpoint, const char *prefix) {
  /* A saver may do more with the prefix than RestoreV2 does, so it gets the path where it can. */
  if (!prefix || strpbrk(prefix, "*?[\\")) prefix = checkpoint_held_prefix(checkpoint);
  TfoError *error = model->restore ? run_saver(model, prefix) : restore_by_name(model, checkpoint);
  tfo_checkpoint_free(checkpoint);
  return error;
}

static TfoError *restore_from_disk(TfoModel *model, const char *prefix) {
  /* Only a saver reads every checkpoint of the old format. */
  if (model->restore && access(path_format("%s.index", prefix).text, F_OK) != 0) {
    TRY(file_refuse_stand_in(prefix));
    return run_saver(model, prefix);
  }
  TfoCheckpoint *checkpoint;
  TRY(tfo_checkpoint_open(prefix, &checkpoint));
  return restore_from(model, checkpoint, prefix);
}

bool model_has_variables(const TfoModel *model) {
  const TfoOp *op = tfo_scope_next_op(model->scope, NULL);
  while (op && !op_has_trait(op, TRAIT_VARIABLE)) op = tfo_scope_next_op(model->scope, op);
  return op != NULL;
}

#define restoring(error) error_prefix(error, "cannot restore the variables")

TfoError *model_restore(TfoModel *model, const char *chosen, TfoModelFiles files) {
  if (!chosen && !model->restore && !model_has_variables(model)) return NULL;
  if (files.count) {
    TfoCheckpoint *checkpoint;
    TRY(restoring(memory_files_open_checkpoint(files, chosen, &checkpoint)));
    return checkpoint ? restoring(restore_from(model, checkpoint, NULL)) : do_without(model, "");
  }
  Path prefix;
  TRY(chosen ? checkpoint_locate(chosen, &prefix)
             : location_checkpoint(&model->listing->location, model->listing->form, &prefix));
  if (!*prefix.text || !checkpoint_exists(prefix.text)) return do_without(model, prefix.text);
  return restoring(restore_from_disk(model, prefix.text));
}
