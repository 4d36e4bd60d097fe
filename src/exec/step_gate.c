#include "exec/step_gate.h"

#include <errno.h>
#include <tfops/tensor.h>
#include <time.h>

#include "engine/process.h"
#include "exec/private.h"
#include "graph/function.h"
#include "graph/walk.h"

/* A process that uses less than IDLE_US of CPU time in WATCH_MS is idle. It does not see a server's
 * work, so a remote session is watched for longer. */
enum { WATCH_MS = 200, REMOTE_WATCH_MS = 10000, IDLE_US = 2000, PATIENCE_MS = 120000 };

void gate_init(StepGate *gate) {
  *gate = (StepGate){0};
  pthread_mutex_init(&gate->lock, NULL);
  pthread_condattr_t clock;
  pthread_condattr_init(&clock);
  pthread_condattr_setclock(&clock, CLOCK_MONOTONIC);
  pthread_cond_init(&gate->changed, &clock);
  pthread_condattr_destroy(&clock);
}

/* In a forked child, this would wait for threads that are not there. */
void gate_destroy(StepGate *gate) {
  if (process_has_forked()) return;
  pthread_cond_destroy(&gate->changed);
  pthread_mutex_destroy(&gate->lock);
}

typedef struct Survey {
  bool changes_state;
  bool waits;
} Survey;

static void meet_type(Survey *survey, const OpDef *def) {
  bool waits = def->traits & (TRAIT_WAITS | TRAIT_ENQUEUES_IDS);
  survey->waits |= waits;
  survey->changes_state |=
      def->effect == EFFECT_WRITES && !waits && !(def->traits & TRAIT_REPEATABLE);
}

static void meet_node(const Pb__NodeDef *node, void *survey) {
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  if (def) meet_type(survey, def);
}

static TfoFunction *writing_body(TfoFunction *function, void *user) {
  (void)user;
  return function && function_effect(function) == EFFECT_WRITES ? function : NULL;
}

static Survey survey_run(const CheckedRun *run) {
  Survey survey = {0};
  Walk walk = {.body = writing_body, .node = meet_node, .user = &survey};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < run->writer_count; i++)
    error = walk_from(&walk, run->writers[i]);
  for (size_t i = 0; !error && i < walk.ops.count; i++)
    meet_type(&survey, op_def(walk.ops.data[i]));
  walk_free(&walk);
  if (error) survey.changes_state = survey.waits = true;
  tfo_error_free(error);
  return survey;
}

bool run_only_reads(const CheckedRun *run) {
  Survey survey = survey_run(run);
  return !survey.changes_state && !survey.waits;
}

static RunKind kind_of(const CheckedRun *run) {
  Survey survey = survey_run(run);
  if (!survey.changes_state) return RUN_HARMLESS;
  return survey.waits ? RUN_WAITING_STEP : RUN_STEP;
}

void gate_enter(StepGate *gate, Passage *passage) {
  pthread_mutex_lock(&gate->lock);
  if (gate->is_held && !pthread_equal(gate->holder, pthread_self())) {
    passage->kind = kind_of(passage->run);
    while (gate->is_held && passage->kind != RUN_HARMLESS)
      pthread_cond_wait(&gate->changed, &gate->lock);
  }
  passage->next = gate->running;
  gate->running = passage;
  pthread_mutex_unlock(&gate->lock);
}

void gate_leave(StepGate *gate, const Passage *passage) {
  pthread_mutex_lock(&gate->lock);
  Passage **link = &gate->running;
  while (*link != passage) link = &(*link)->next;
  *link = passage->next;
  if (gate->is_held && passage->kind != RUN_HARMLESS) pthread_cond_broadcast(&gate->changed);
  pthread_mutex_unlock(&gate->lock);
}

static size_t count_steps(StepGate *gate, bool *all_may_wait) {
  size_t count = 0;
  *all_may_wait = true;
  for (Passage *passage = gate->running; passage; passage = passage->next) {
    if (!passage->kind) passage->kind = kind_of(passage->run);
    count += passage->kind != RUN_HARMLESS;
    *all_may_wait &= passage->kind != RUN_STEP;
  }
  return count;
}

static int64_t microseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000;
}

/* Whether a while passes in which no step ends and the process does next to nothing. */
static bool stays_idle(StepGate *gate, int64_t milliseconds) {
  int64_t used = microseconds(CLOCK_PROCESS_CPUTIME_ID);
  int64_t end = microseconds(CLOCK_MONOTONIC) + milliseconds * 1000;
  struct timespec limit = {end / 1000000, end % 1000000 * 1000};
  return pthread_cond_timedwait(&gate->changed, &gate->lock, &limit) == ETIMEDOUT &&
         microseconds(CLOCK_PROCESS_CPUTIME_ID) - used < IDLE_US;
}

/* Waits for the steps to end, but for those that wait for input: that may have to come from this
 * very thread. It counts those in `stalled`. */
static TfoError *settle(TfoSession *session, size_t *stalled) {
  StepGate *gate = &session->gate;
  int64_t end = microseconds(CLOCK_MONOTONIC) + PATIENCE_MS * INT64_C(1000);
  TfoError *error = NULL;
  bool all_may_wait, was_idle = false;
  pthread_mutex_lock(&gate->lock);
  while (!error && (*stalled = count_steps(gate, &all_may_wait)) && !(all_may_wait && was_idle)) {
    if (microseconds(CLOCK_MONOTONIC) > end)
      error = error_new(TFO_DEADLINE_EXCEEDED,
                        "another thread's run, which changes variables, has not ended in %d s",
                        PATIENCE_MS / 1000);
    else
      was_idle = stays_idle(gate, session_is_remote(session) ? REMOTE_WATCH_MS : WATCH_MS);
  }
  pthread_mutex_unlock(&gate->lock);
  return error;
}

/* A stalled step that ends has woken, and perhaps during the work. No new step can begin. */
static TfoError *work_while_settled(TfoSession *session, SessionWork work, void *user) {
  size_t before, after;
  TRY(settle(session, &after));
  do {
    before = after;
    TRY(work(user));
    if (before) TRY(settle(session, &after));
  } while (after != before);
  return NULL;
}

TfoError *session_between_steps(TfoSession *session, SessionWork work, void *user) {
  if (process_has_forked()) return process_claim_engine();
  StepGate *gate = &session->gate;
  pthread_mutex_lock(&gate->lock);
  while (gate->is_held) pthread_cond_wait(&gate->changed, &gate->lock);
  gate->is_held = true;
  gate->holder = pthread_self();
  pthread_mutex_unlock(&gate->lock);

  TfoError *error = work_while_settled(session, work, user);

  pthread_mutex_lock(&gate->lock);
  gate->is_held = false;
  pthread_cond_broadcast(&gate->changed);
  pthread_mutex_unlock(&gate->lock);
  return error;
}

typedef struct Fetch {
  TfoSession *session;
  TfoOutputs values;
  TfoTensor **results;
} Fetch;

static TfoError *fetch_anew(void *user) {
  const Fetch *fetch = user;
  for (size_t i = 0; i < fetch->values.count; i++) tfo_tensor_free(fetch->results[i]);
  return tfo_session_run(fetch->session, TFO_NO_FEEDS, fetch->values, TFO_NO_OPS, fetch->results);
}

TfoError *session_fetch_between_steps(TfoSession *session, TfoOutputs values, TfoTensor **results) {
  return session_between_steps(session, fetch_anew, &(Fetch){session, values, results});
}
