/* Giving the variables of a session their initial values.
 *
 * Nothing orders the ops of one run, and each new run costs as much as the whole graph. So the
 * variables go in as few runs as can be: each in the one after the last of those that it reads.
 * Where that makes many runs, they go in one, through copies of their initializers. */
#include <limits.h>

#include "exec/session.h"
#include "graph/walk.h"
#include "train/private.h"

/* In place of a run, for an op that changes state, reads a variable that we cannot name, or may
 * be in a cycle. */
enum { IN_TURN = INT_MAX };

enum { MANY_RUNS = 8 };

typedef struct Schedule {
  Walk walk;
  Map first_runs; /* for each op in the walk and each handle, the first run that may use it */
  int last_run;
  int first_reading_run; /* 0 unless a variable had to go in turn */
} Schedule;

static int larger(int a, int b) { return a > b ? a : b; }

static int first_run_of(const Schedule *schedule, const TfoOp *op) {
  return map_get_at(&schedule->first_runs, op, 0).index;
}

static TfoError *set_first_run(Schedule *schedule, TfoOp *op, int run) {
  return map_put_at(&schedule->first_runs, op, 0, (MapValue){op, run}) ? NULL : error_no_memory();
}

/* Run 0 is for ops that need no state. */
static int find_first_run(const Schedule *schedule, const TfoOp *op) {
  if (op_has_trait(op, TRAIT_VARIABLE) && !variable_of(op_output(op, 0))) return IN_TURN;
  if (op_has_trait(op, TRAIT_ENTERS_LOOP)) return IN_TURN;
  int run = first_run_of(schedule, op);
  for (int edge = 0; edge < op_input_count(op) + op_control_count(op); edge++) {
    run = larger(run, first_run_of(schedule, edge_source(op, edge)));
    if (tfo_output_dtype(edge_value(op, edge)) == TFO_RESOURCE)
      run = larger(run, op_effect(op) == EFFECT_WRITES ? IN_TURN : 1);
  }
  return run;
}

/* Variables come in the order in which they were made. */
static TfoError *choose_run(Schedule *schedule, const Variable *variable, int *run) {
  Walk *walk = &schedule->walk;
  size_t known = walk->ops.count;
  TRY(walk_from(walk, variable->initial.op));
  for (size_t i = known; i < walk->ops.count; i++)
    TRY(set_first_run(schedule, walk->ops.data[i], find_first_run(schedule, walk->ops.data[i])));
  *run = first_run_of(schedule, variable->initial.op);
  if (*run == IN_TURN) {
    *run = schedule->last_run + 1;
    schedule->first_reading_run = *run + 1;
  } else if (*run) {
    *run = larger(*run, schedule->first_reading_run);
  }
  schedule->last_run = larger(schedule->last_run, *run);
  return set_first_run(schedule, variable->handle.op, *run + 1);
}

typedef struct Candidates {
  const Variable **variables;
  TfoOutput *questions;
  TfoTensor **answers;
  int *runs; /* -1 for a variable that has a value */
  TfoOp **batch;
  size_t count;
} Candidates;

static TfoError *run_batch(TfoSession *session, const Candidates *all, int run) {
  size_t count = 0;
  for (size_t i = 0; i < all->count; i++)
    if (all->runs[i] == run) all->batch[count++] = all->variables[i]->initializer;
  if (!count) return NULL;
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, (TfoOps){all->batch, count}, NULL);
}

static TfoError *run_as_one(TfoSession *session, const Candidates *all) {
  size_t count = 0;
  for (size_t i = 0; i < all->count; i++)
    if (all->runs[i] >= 0) all->variables[count++] = all->variables[i];
  TRY(initializers_in_order(session_scope(session), all->variables, count, all->batch));
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, (TfoOps){all->batch, count}, NULL);
}

static TfoError *initialize(TfoSession *session, const Candidates *all) {
  if (!all->count) return NULL;
  TRY(tfo_session_run(session, TFO_NO_FEEDS, (TfoOutputs){all->questions, all->count}, TFO_NO_OPS,
                      all->answers));
  Schedule schedule = {0};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < all->count; i++) {
    all->runs[i] = -1;
    if (!*(const bool *)tfo_tensor_data(all->answers[i]))
      error = choose_run(&schedule, all->variables[i], &all->runs[i]);
  }
  walk_free(&schedule.walk);
  map_free(&schedule.first_runs);
  if (!error && schedule.last_run >= MANY_RUNS && !schedule.first_reading_run)
    return run_as_one(session, all);
  for (int run = 0; !error && run <= schedule.last_run; run++) error = run_batch(session, all, run);
  return error;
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
                    arena_alloc(&arena, room, sizeof *all.runs),
                    arena_alloc(&arena, room, sizeof *all.batch),
                    0};
  bool allocated = all.variables && all.questions && all.answers && all.runs && all.batch;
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
