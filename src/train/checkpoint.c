/* Moving a root's state into a checkpoint, and back. */
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "exec/session.h"
#include "train/checkpoint_files.h"
#include "train/checkpoint_in_memory.h"

#define OBJECT_ENDING "/.ATTRIBUTES/VARIABLE_VALUE"

/* The state that one call moves. Its keys and tensors are laid end to end. */
typedef struct Transfer {
  TfoScope *scope;
  TfoSession *session; /* NULL for an eager root */
  TfoCheckpointOptions options;
  bool is_whole;
  const State **states;
  size_t state_count;
  const char **keys;   /* NULL for a tensor that was not chosen */
  TfoTensor **tensors; /* NULL where the key is, or where a checkpoint lacks it */
  TfoTensor **present; /* in a restore, the values now of the states that it has only a part of */
  size_t count;
  Arena arena;
} Transfer;

static void transfer_free(Transfer *transfer) {
  for (size_t i = 0; i < transfer->count; i++) {
    tfo_tensor_free(transfer->tensors[i]);
    tfo_tensor_free(transfer->present[i]);
  }
  arena_free(&transfer->arena);
}

static TfoError *make_room(Transfer *transfer, size_t count) {
  transfer->states = arena_alloc(&transfer->arena, count, sizeof *transfer->states);
  transfer->keys = arena_alloc(&transfer->arena, count, sizeof *transfer->keys);
  transfer->tensors = arena_alloc(&transfer->arena, count, sizeof *transfer->tensors);
  transfer->present = arena_alloc(&transfer->arena, count, sizeof *transfer->present);
  bool has_room = transfer->states && transfer->keys && transfer->tensors && transfer->present;
  return has_room ? NULL : error_no_memory();
}

static void include(Transfer *transfer, const State *state, TfoStrings keys) {
  transfer->states[transfer->state_count++] = state;
  for (size_t i = 0; i < keys.count; i++) transfer->keys[transfer->count + i] = keys.data[i];
  transfer->count += state->source.keys.count;
}

static TfoError *include_all(Transfer *transfer, const Registry *registry) {
  if (transfer->options.keys.count) return error_invalid("'keys' is set, but 'variables' is not");
  TRY(make_room(transfer, registry->count + registry->by_key.count));
  for (const State *state = registry->first; state; state = state->next)
    include(transfer, state, state->source.keys);
  return NULL;
}

static const State *state_named_by(const Transfer *transfer, const Registry *registry,
                                   TfoOutput value) {
  const Variable *variable = variable_of(value);
  if (variable) return scope_shares_root(variable->home, transfer->scope) ? variable->state : NULL;
  for (const State *state = registry->first; state; state = state->next)
    if (state->source.is_named_by && state->source.is_named_by(value, state->source.user))
      return state;
  return NULL;
}

static TfoError *include_chosen(Transfer *transfer, const Registry *registry) {
  TfoOutputs variables = transfer->options.variables;
  TfoStrings keys = transfer->options.keys;
  if (!variables.data || !variables.count) return error_invalid("'variables' is empty or failed");
  if (keys.count && (!keys.data || keys.count != variables.count))
    return error_invalid("there are %zu variables, but %zu keys", variables.count,
                         keys.data ? keys.count : 0);
  const char **chosen = arena_alloc(&transfer->arena, variables.count, sizeof *chosen);
  const State **states = arena_alloc(&transfer->arena, variables.count, sizeof *states);
  if (!chosen || !states) return error_no_memory();
  size_t count = 0;
  for (size_t i = 0; i < variables.count; i++) {
    states[i] = state_named_by(transfer, registry, variables.data[i]);
    if (!states[i]) return error_invalid("item %zu of 'variables' is no variable of this root", i);
    chosen[i] = keys.count ? keys.data[i] : states[i]->source.keys.data[0];
    count += states[i]->source.keys.count;
  }
  TRY(make_room(transfer, count));
  for (size_t i = 0; i < variables.count; i++)
    include(transfer, states[i], (TfoStrings){&chosen[i], 1});
  return checkpoint_check_keys((TfoStrings){chosen, variables.count});
}

OPTIONS_READER(read_options, TfoCheckpointOptions, TFO_CHECKPOINT_DEFAULTS, 4,
               OPTION(allow_missing), OPTION(extra_keys), OPTION(extras));

static TfoError *transfer_begin(Transfer *transfer, TfoScope *scope, TfoSession *session,
                                const TfoCheckpointOptions *options) {
  *transfer = (Transfer){.session = session};
  const Registry *registry = registry_of(scope);
  if (!registry) return scope_status(scope);
  transfer->scope = scope_root(scope);
  if (session && session_scope(session) != scope_root(scope))
    return error_invalid("the session belongs to another root");
  if (!session && !scope_root_is_eager(scope))
    return error_invalid("the session is NULL, but the scope is not eager");
  TRY(read_options(options, &transfer->options));
  transfer->is_whole = !transfer->options.variables.data && !transfer->options.variables.count;
  return transfer->is_whole ? include_all(transfer, registry) : include_chosen(transfer, registry);
}

static TfoError *fetch_in_session(Transfer *transfer) {
  TfoOutput *values = arena_alloc(&transfer->arena, transfer->count, sizeof *values);
  if (!values) return error_no_memory();
  for (size_t i = 0, next = 0; i < transfer->state_count; i++)
    for (size_t j = 0; j < transfer->states[i]->values.count; j++)
      values[next++] = transfer->states[i]->values.data[j];
  return session_fetch_between_steps(transfer->session, (TfoOutputs){values, transfer->count},
                                     transfer->tensors);
}

static TfoError *read_eagerly(const State *state, TfoTensor **tensors) {
  TfoScope *passing = passing_scope(state->home);
  TfoOutputs values = state->source.read(passing, state->source.user);
  for (size_t i = 0; i < state->source.keys.count && scope_ok(passing); i++)
    scope_check(passing, tfo_output_value(values.data[i], &tensors[i]));
  tfo_scope_free(passing);
  return tfo_scope_take_error(state->home);
}

static TfoError *fetch_eagerly(Transfer *transfer) {
  for (size_t i = 0, first = 0; i < transfer->state_count; i++) {
    TRY(read_eagerly(transfer->states[i], transfer->tensors + first));
    first += transfer->states[i]->source.keys.count;
  }
  return NULL;
}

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

static TfoError *write_with_extras(Transfer *transfer, const char *prefix) {
  size_t own = transfer->count, count = own + transfer->options.extras.count;
  const char **keys = arena_alloc(&transfer->arena, count, sizeof *keys);
  const TfoTensor **tensors = arena_alloc(&transfer->arena, count, sizeof *tensors);
  if (!keys || !tensors) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    keys[i] = i < own ? transfer->keys[i] : transfer->options.extra_keys.data[i - own];
    tensors[i] = i < own ? transfer->tensors[i] : transfer->options.extras.data[i - own];
  }
  return checkpoint_write(prefix, (TfoStrings){keys, count}, (TfoTensors){tensors, count});
}

TfoError *tfo_checkpoint_save(TfoScope *scope, TfoSession *session, const char *prefix,
                              const TfoCheckpointOptions *options) {
  Place place;
  TRY(place_of(prefix, &place));
  Transfer transfer;
  TfoError *error = transfer_begin(&transfer, scope, session, options);
  if (!error) error = check_extras(&transfer.options);
  if (!error && transfer.count)
    error = session ? fetch_in_session(&transfer) : fetch_eagerly(&transfer);
  error = error_prefix(error, "cannot save checkpoint '%s'", prefix);
  drop_unchosen(&transfer);
  if (!error) error = write_with_extras(&transfer, prefix);
  transfer_free(&transfer);
  return error;
}

/* Reads one tensor, or leaves it NULL if the checkpoint has neither spelling of its key. */
static TfoError *read_tensor(Transfer *transfer, TfoCheckpoint *checkpoint, size_t index,
                             TfoSpec wanted) {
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

static TfoError *read_tensors(Transfer *transfer, TfoCheckpoint *checkpoint) {
  size_t next = 0, found = 0;
  for (size_t i = 0; i < transfer->state_count; i++) {
    TfoSpecs specs = transfer->states[i]->source.specs;
    for (size_t j = 0; j < specs.count; j++, next++) {
      if (!transfer->keys[next]) continue;
      TRY(read_tensor(transfer, checkpoint, next, specs.data[j]));
      if (transfer->tensors[next])
        found++;
      else if (!transfer->options.allow_missing)
        return error_new(TFO_NOT_FOUND, "it has no key '%s'", transfer->keys[next]);
    }
  }
  if (found) return NULL;
  return error_new(transfer->count ? TFO_NOT_FOUND : TFO_FAILED_PRECONDITION,
                   transfer->count ? "it has none of the keys" : "there are no variables yet");
}

static size_t count_read(const Transfer *transfer, const State *state, size_t first) {
  size_t count = 0;
  for (size_t i = 0; i < state->source.keys.count; i++)
    count += transfer->tensors[first + i] != NULL;
  return count;
}

/* A state is written whole, so what was not read is written with the value that it has. */
static TfoError *fill_gaps(Transfer *transfer, const State *state, size_t first) {
  size_t count = state->source.keys.count;
  if (count_read(transfer, state, first) == count) return NULL;
  TfoTensor **present = transfer->present + first;
  if (!transfer->session) return read_eagerly(state, present);
  for (size_t i = 0; i < count; i++) tfo_tensor_free(present[i]);
  return tfo_session_run(transfer->session, TFO_NO_FEEDS, state->values, TFO_NO_OPS, present);
}

static const TfoTensor *value_to_write(const Transfer *transfer, size_t index) {
  return transfer->tensors[index] ? transfer->tensors[index] : transfer->present[index];
}

static TfoError *assign_in_session(void *user) {
  Transfer *transfer = user;
  TfoFeed *feeds = arena_alloc(&transfer->arena, transfer->count, sizeof *feeds);
  TfoOp **targets = arena_alloc(&transfer->arena, transfer->state_count, sizeof *targets);
  if (!feeds || !targets) return error_no_memory();
  size_t feed_count = 0, target_count = 0, first = 0;
  for (size_t i = 0; i < transfer->state_count; first += transfer->states[i++]->source.keys.count) {
    const State *state = transfer->states[i];
    if (!count_read(transfer, state, first)) continue;
    if (state->source.prepare) TRY(state->source.prepare(transfer->session, state->source.user));
    TRY(fill_gaps(transfer, state, first));
    for (size_t j = 0; j < state->feeds.count; j++)
      feeds[feed_count++] = (TfoFeed){state->feeds.data[j], value_to_write(transfer, first + j)};
    targets[target_count++] = state->restore;
  }
  return tfo_session_run(transfer->session, (TfoFeeds){feeds, feed_count}, TFO_NO_OUTPUTS,
                         (TfoOps){targets, target_count}, NULL);
}

static TfoError *assign_eagerly(Transfer *transfer) {
  size_t first = 0;
  for (size_t i = 0; i < transfer->state_count; first += transfer->states[i++]->source.keys.count) {
    const State *state = transfer->states[i];
    size_t count = state->source.keys.count;
    if (!count_read(transfer, state, first)) continue;
    TRY(fill_gaps(transfer, state, first));
    TfoScope *passing = passing_scope(state->home);
    TfoOutput *values = scope_alloc(passing, count, sizeof *values);
    for (size_t j = 0; values && j < count; j++)
      values[j] = constant_from_tensor(passing, value_to_write(transfer, first + j));
    if (scope_ok(passing))
      state->source.write(passing, (TfoOutputs){values, count}, state->source.user);
    tfo_scope_free(passing);
    TRY(tfo_scope_take_error(transfer->scope));
  }
  return NULL;
}

static bool is_state_to_come(const Registry *registry, const char *key) {
  return strncmp(key, OPTIMIZER_STATE, strlen(OPTIMIZER_STATE)) == 0 &&
         !map_get(&registry->by_key, key);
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
  if (!error) error = assign_eagerly(transfer);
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

TfoError *tfo_checkpoint_restore(TfoScope *scope, TfoSession *session, const char *prefix,
                                 const TfoCheckpointOptions *options) {
  TfoCheckpoint *checkpoint;
  TRY(tfo_checkpoint_open(prefix, &checkpoint));
  Transfer transfer;
  TfoError *error = transfer_begin(&transfer, scope, session, options);
  if (!error) error = read_tensors(&transfer, checkpoint);
  if (!error)
    error = session ? session_between_steps(session, assign_in_session, &transfer)
                    : restore_eagerly(&transfer, checkpoint);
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
  TfoError *error = transfer_begin(&made->transfer, session_scope(session), session, NULL);
  if (!error) error = fetch_in_session(&made->transfer);
  memory_checkpoint_free(error ? made : *checkpoint);
  if (!error) *checkpoint = made;
  return error;
}

TfoError *memory_checkpoint_restore(MemoryCheckpoint *checkpoint) {
  Transfer *transfer = &checkpoint->transfer;
  return session_between_steps(transfer->session, assign_in_session, transfer);
}

void memory_checkpoint_free(MemoryCheckpoint *checkpoint) {
  if (checkpoint) transfer_free(&checkpoint->transfer);
  free(checkpoint);
}
