/* Giving the variables of a session their initial values. */
#include "exec/session.h"
#include "graph/walk.h"
#include "train/private.h"

typedef struct Search {
  int budget; /* of edges */
  bool may_read;
} Search;

static TfoOp *edge_until_a_variable(TfoOp *op, int edge, void *user) {
  Search *search = user;
  TfoOutput value = edge_value(op, edge);
  search->may_read |= !value.op || tfo_output_dtype(value) == TFO_RESOURCE || --search->budget <= 0;
  return search->may_read ? NULL : value.op;
}

/* Whether a value may come from a variable. What takes too long to rule out may. */
static TfoError *may_read_variables(TfoOutput value, bool *may_read) {
  Search search = {.budget = 256};
  Walk walk = {.edge = edge_until_a_variable, .user = &search};
  TfoError *error = walk_from(&walk, value.op);
  walk_free(&walk);
  *may_read = search.may_read;
  return error;
}

static TfoError *run_batch(TfoSession *session, TfoOp *const *batch, size_t count) {
  if (!count) return NULL;
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, (TfoOps){batch, count}, NULL);
}

typedef struct Candidates {
  const Variable **variables;
  TfoOutput *questions;
  TfoTensor **answers;
  TfoOp **batch;
  size_t count;
} Candidates;

static TfoError *initialize(TfoSession *session, const Candidates *all) {
  if (!all->count) return NULL;
  TRY(tfo_session_run(session, TFO_NO_FEEDS, (TfoOutputs){all->questions, all->count}, TFO_NO_OPS,
                      all->answers));
  size_t waiting = 0;
  for (size_t i = 0; i < all->count; i++) {
    if (*(const bool *)tfo_tensor_data(all->answers[i])) continue;
    /* Nothing orders the ops of one run, so earlier variables get a run of their own. */
    bool may_read;
    TRY(may_read_variables(all->variables[i]->initial, &may_read));
    if (may_read) {
      TRY(run_batch(session, all->batch, waiting));
      waiting = 0;
    }
    all->batch[waiting++] = all->variables[i]->initializer;
  }
  return run_batch(session, all->batch, waiting);
}

TfoError *tfo_var_initialize(TfoSession *session) {
  if (!session) return error_invalid("tfo_var_initialize: the session is NULL");
  TfoScope *scope = session_scope(session);
  const Registry *registry = registry_of(scope);
  if (!registry) return scope_status(scope);
  for (const State *state = registry->first; state; state = state->next)
    if (state->source.prepare) TRY(state->source.prepare(session, state->source.user));

  Arena arena = {0};
  size_t room = registry->count;
  Candidates all = {arena_alloc(&arena, room, sizeof *all.variables),
                    arena_alloc(&arena, room, sizeof *all.questions),
                    arena_alloc(&arena, room, sizeof *all.answers),
                    arena_alloc(&arena, room, sizeof *all.batch), 0};
  bool allocated = all.variables && all.questions && all.answers && all.batch;
  for (const State *state = registry->first; allocated && state; state = state->next) {
    if (!state->variable || !state->variable->is_initialized.op) continue;
    all.variables[all.count] = state->variable;
    all.questions[all.count++] = state->variable->is_initialized;
  }
  TfoError *error = allocated ? initialize(session, &all) : error_no_memory();
  for (size_t i = 0; i < all.count; i++) tfo_tensor_free(all.answers[i]);
  arena_free(&arena);
  return error;
}
