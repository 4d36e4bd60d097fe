#include "train/transfer.h"

#include "exec/session.h"
#include "train/checkpoint_files.h"

void transfer_free(Transfer *transfer) {
  for (size_t i = 0; i < transfer->count; i++) {
    tfo_tensor_free(transfer->tensors[i]);
    tfo_tensor_free(transfer->present[i]);
  }
  arena_free(&transfer->arena);
}

static TfoError *make_room(Transfer *transfer, size_t count) {
  transfer->states = arena_alloc(&transfer->arena, count, sizeof *transfer->states);
  transfer->keys = arena_alloc(&transfer->arena, count, sizeof *transfer->keys);
  transfer->specs = arena_alloc(&transfer->arena, count, sizeof *transfer->specs);
  transfer->tensors = arena_alloc(&transfer->arena, count, sizeof *transfer->tensors);
  transfer->present = arena_alloc(&transfer->arena, count, sizeof *transfer->present);
  bool has_room = transfer->states && transfer->keys && transfer->specs && transfer->tensors &&
                  transfer->present;
  return has_room ? NULL : error_no_memory();
}

static void include(Transfer *transfer, const State *state, TfoStrings keys) {
  transfer->states[transfer->state_count++] = state;
  for (size_t i = 0; i < keys.count; i++) {
    transfer->keys[transfer->count + i] = keys.data[i];
    transfer->specs[transfer->count + i] = state->source.specs.data[i];
  }
  transfer->count += state->source.keys.count;
}

static TfoError *include_all(Transfer *transfer, const Registry *registry) {
  TRY(make_room(transfer, registry->count + registry->by_key.count));
  for (const State *state = registry->first; state; state = state->next)
    include(transfer, state, state->source.keys);
  return NULL;
}

/* An embedding table's first tensor has its rows, and the others are its optimizer's. */
static TfoError *include_weights(Transfer *transfer, const Registry *registry) {
  TRY(make_room(transfer, registry->count + registry->by_key.count));
  for (const State *state = registry->first; state; state = state->next)
    if ((state->variable || state->source.is_named_by) &&
        !is_optimizer_state(state->source.keys.data[0]))
      include(transfer, state, (TfoStrings){state->source.keys.data, 1});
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

static TfoError *include_chosen(Transfer *transfer, const Registry *registry, TfoOutputs variables,
                                TfoStrings keys) {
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

static TfoError *start(Transfer *transfer, TfoScope *scope, TfoSession *session,
                       TfoOutputs variables) {
  *transfer = (Transfer){.session = session, .is_whole = !variables.data && !variables.count};
  if (!registry_of(scope)) return scope_status(scope);
  transfer->scope = scope_root(scope);
  if (session && session_scope(session) != scope_root(scope))
    return error_invalid("the session belongs to another root");
  if (!session && !scope_root_is_eager(scope))
    return error_invalid("the session is NULL, but the scope is not eager");
  return NULL;
}

TfoError *transfer_begin(Transfer *transfer, TfoScope *scope, TfoSession *session,
                         TfoOutputs variables, TfoStrings keys) {
  TRY(start(transfer, scope, session, variables));
  if (!transfer->is_whole) return include_chosen(transfer, registry_of(scope), variables, keys);
  if (keys.count) return error_invalid("'keys' is set, but 'variables' is not");
  return include_all(transfer, registry_of(scope));
}

TfoError *transfer_begin_weights(Transfer *transfer, TfoScope *scope, TfoSession *session,
                                 TfoOutputs variables) {
  TRY(start(transfer, scope, session, variables));
  if (transfer->is_whole) return include_weights(transfer, registry_of(scope));
  return include_chosen(transfer, registry_of(scope), variables, TFO_NO_STRINGS);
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

TfoError *transfer_fetch(Transfer *transfer) {
  if (!transfer->count) return NULL;
  return transfer->session ? fetch_in_session(transfer) : fetch_eagerly(transfer);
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

TfoError *transfer_assign(Transfer *transfer) {
  if (!transfer->session) return assign_eagerly(transfer);
  return session_between_steps(transfer->session, assign_in_session, transfer);
}
