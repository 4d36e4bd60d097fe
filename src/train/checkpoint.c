/* Moving a root's state into a checkpoint, and back. */
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "exec/session.h"
#include "train/checkpoint_files.h"
#include "train/checkpoint_in_memory.h"
#include "train/imported_variables.h"
#include "train/transfer.h"

#define OBJECT_ENDING "/.ATTRIBUTES/VARIABLE_VALUE"

OPTIONS_READER(read_options, TfoCheckpointOptions, TFO_CHECKPOINT_DEFAULTS, 4,
               OPTION(allow_missing), OPTION(extra_keys), OPTION(extras));

static void drop_unchosen(Transfer *transfer) {
  size_t kept = 0;
  for (size_t i = 0; i < transfer->count; i++) {
    if (transfer->keys[i]) {
      transfer->keys[kept] = transfer->keys[i];
      transfer->tensors[kept++] = transfer->tensors[i];
    } else {
      tfo_tensor_free(transfer->tensors[i]);
    }
  }
  transfer->count = kept;
}

static TfoError *check_extras(const TfoCheckpointOptions *options) {
  TfoStrings keys = options->extra_keys;
  TfoTensors extras = options->extras;
  if (keys.count != extras.count || (keys.count && (!keys.data || !extras.data)))
    return error_invalid("there are %zu extras, but %zu keys for them",
                         extras.data ? extras.count : 0, keys.data ? keys.count : 0);
  for (size_t i = 0; i < extras.count; i++)
    if (!extras.data[i]) return error_invalid("item %zu of 'extras' is NULL", i);
  return NULL;
}

static TfoError *write_with_extras(Transfer *transfer, const char *prefix,
                                   const TfoCheckpointOptions *options) {
  size_t own = transfer->count, count = own + options->extras.count;
  const char **keys = arena_alloc(&transfer->arena, count, sizeof *keys);
  const TfoTensor **tensors = arena_alloc(&transfer->arena, count, sizeof *tensors);
  if (!keys || !tensors) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    keys[i] = i < own ? transfer->keys[i] : options->extra_keys.data[i - own];
    tensors[i] = i < own ? transfer->tensors[i] : options->extras.data[i - own];
  }
  return checkpoint_write(prefix, (TfoStrings){keys, count}, (TfoTensors){tensors, count});
}

TfoError *tfo_checkpoint_save(TfoScope *scope, TfoSession *session, const char *prefix,
                              const TfoCheckpointOptions *given) {
  Place place;
  TRY(place_of(prefix, &place));
  Transfer transfer = {0};
  TfoCheckpointOptions options;
  TfoError *error = read_options(given, &options);
  if (!error) error = transfer_begin(&transfer, scope, session, options.variables, options.keys);
  if (!error) error = check_extras(&options);
  if (!error) error = transfer_fetch(&transfer);
  error = error_prefix(error, "cannot save checkpoint '%s'", prefix);
  drop_unchosen(&transfer);
  if (!error) error = write_with_extras(&transfer, prefix, &options);
  transfer_free(&transfer);
  return error;
}

/* Reads one tensor, or leaves it NULL if the checkpoint has neither spelling of its key. */
static TfoError *read_tensor(Transfer *transfer, TfoCheckpoint *checkpoint, size_t index) {
  TfoSpec wanted = transfer->specs[index];
  const char *key = transfer->keys[index];
  if (!checkpoint_find(checkpoint, key)) {
    char *longer = arena_alloc(&transfer->arena, strlen(key) + sizeof OBJECT_ENDING, 1);
    if (!longer) return error_no_memory();
    memcpy(stpcpy(longer, key), OBJECT_ENDING, sizeof OBJECT_ENDING);
    key = longer;
  }
  const TfoSpec *stored = checkpoint_find(checkpoint, key);
  if (!stored) return NULL;
  if (!spec_fits(*stored, wanted))
    return error_invalid("'%s' is stored as %s, but the variable is %s", key,
                         spec_text(*stored).text, spec_text(wanted).text);
  return tfo_checkpoint_read(checkpoint, key, &transfer->tensors[index]);
}

/* `found` counts the tensors that have been read for other variables. */
static TfoError *read_tensors(Transfer *transfer, TfoCheckpoint *checkpoint, bool allow_missing,
                              size_t found) {
  for (size_t i = 0; i < transfer->count; i++) {
    if (!transfer->keys[i]) continue;
    TRY(read_tensor(transfer, checkpoint, i));
    if (transfer->tensors[i])
      found++;
    else if (!allow_missing)
      return error_new(TFO_NOT_FOUND, "it has no key '%s'", transfer->keys[i]);
  }
  if (found) return NULL;
  return error_new(transfer->count ? TFO_NOT_FOUND : TFO_FAILED_PRECONDITION,
                   transfer->count ? "it has none of the keys" : "there are no variables yet");
}

static bool is_state_to_come(const Registry *registry, const char *key) {
  return is_optimizer_state(key) && !map_get(&registry->by_key, key);
}

static TfoError *note_unclaimed(TfoScope *root, Registry *registry, const char *key) {
  if (map_get(&registry->by_key, key) || map_get(&registry->unclaimed, key)) return NULL;
  const char *kept = scope_format(root, "%s", key);
  if (!kept) return tfo_scope_take_error(root);
  return map_put(&registry->unclaimed, kept, registry) ? NULL : error_no_memory();
}

/* An eager optimizer makes its state in its first step, and then finds what is made here. */
static TfoError *restore_eagerly(Transfer *transfer, TfoCheckpoint *checkpoint) {
  Registry *registry = registry_of(transfer->scope);
  TfoStrings keys = transfer->is_whole ? tfo_checkpoint_keys(checkpoint) : TFO_NO_STRINGS;
  TfoTensor **early = arena_alloc(&transfer->arena, keys.count, sizeof *early);
  if (!early) return error_no_memory();
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < keys.count; i++)
    if (is_state_to_come(registry, keys.data[i]))
      error = tfo_checkpoint_read(checkpoint, keys.data[i], &early[i]);
    else
      error = note_unclaimed(transfer->scope, registry, keys.data[i]);
  if (!error) error = transfer_assign(transfer);
  for (size_t i = 0; i < keys.count; i++) {
    if (!error && early[i]) {
      TfoOutput value = constant_from_tensor(transfer->scope, early[i]);
      tfo_var_from(transfer->scope, keys.data[i], value, .trainable = false);
      tfo_eager_release(value);
      error = tfo_scope_take_error(transfer->scope);
    }
    tfo_tensor_free(early[i]);
  }
  return error;
}

/* Beside state of the root's own, an imported variable need not be in the checkpoint. */
static TfoError *restore_in_session(Transfer *transfer, TfoScope *scope, TfoCheckpoint *checkpoint,
                                    bool allow_missing, ImportedValues *imported) {
  if (transfer->is_whole) TRY(imported_values_read(imported, scope, checkpoint, false));
  if (!transfer->count && imported->missing.count && !(allow_missing && imported->feeds.count))
    return error_new(TFO_NOT_FOUND, "it has no key '%s'", tfo_op_name(imported->missing.data[0]));
  TRY(read_tensors(transfer, checkpoint, allow_missing, imported->feeds.count));
  TRY(transfer_assign(transfer));
  return imported_values_assign(imported, transfer->session);
}

TfoError *tfo_checkpoint_restore(TfoScope *scope, TfoSession *session, const char *prefix,
                                 const TfoCheckpointOptions *given) {
  TfoCheckpoint *checkpoint;
  TRY(tfo_checkpoint_open(prefix, &checkpoint));
  Transfer transfer = {0};
  TfoCheckpointOptions options;
  TfoError *error = read_options(given, &options);
  if (!error) error = transfer_begin(&transfer, scope, session, options.variables, options.keys);
  ImportedValues imported = {0};
  if (!error && session)
    error = restore_in_session(&transfer, scope, checkpoint, options.allow_missing, &imported);
  if (!error && !session) error = read_tensors(&transfer, checkpoint, options.allow_missing, 0);
  if (!error && !session) error = restore_eagerly(&transfer, checkpoint);
  imported_values_free(&imported);
  transfer_free(&transfer);
  tfo_checkpoint_free(checkpoint);
  return error_prefix(error, "cannot restore checkpoint '%s'", prefix);
}

struct MemoryCheckpoint {
  Transfer transfer;
};

TfoError *memory_checkpoint_save(TfoSession *session, MemoryCheckpoint **checkpoint) {
  MemoryCheckpoint *made = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  TfoError *error = transfer_begin(&made->transfer, session_scope(session), session,
                                   (TfoOutputs){0}, TFO_NO_STRINGS);
  if (!error) error = transfer_fetch(&made->transfer);
  memory_checkpoint_free(error ? made : *checkpoint);
  if (!error) *checkpoint = made;
  return error;
}

TfoError *memory_checkpoint_restore(MemoryCheckpoint *checkpoint) {
  return transfer_assign(&checkpoint->transfer);
}

void memory_checkpoint_free(MemoryCheckpoint *checkpoint) {
  if (checkpoint) transfer_free(&checkpoint->transfer);
  free(checkpoint);
}
