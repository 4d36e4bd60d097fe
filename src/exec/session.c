/* Making, extending and freeing sessions. */
#include "exec/private.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/engine.h>
#include <time.h>

#include "config.pb-c.h"
#include "engine/gpu_options.h"
#include "engine/process.h"
#include "engine/session_config.h"
#include "engine/status.h"
#include "graph/op.h"
#include "graph/scope.h"

enum { REMOTE_CLOSE_SECONDS = 2 };

static void *close_now(void *engine) {
  TF_CloseSession(engine, status_clear());
  TF_DeleteSession(engine, status_clear());
  return NULL;
}

/* Closing waits out the whole deadline for a task that has died, so a thread is left to it. The
 * engine keeps a graph alive until its last session is deleted. */
static void close_remote(TF_Session *engine) {
  pthread_t closer;
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += REMOTE_CLOSE_SECONDS;
  if (pthread_create(&closer, NULL, close_now, engine))
    close_now(engine);
  else if (pthread_timedjoin_np(closer, NULL, &limit))
    pthread_detach(closer);
}

static void close_engine(TfoSession *session) {
  if (session->engine && !process_has_forked()) {
    if (session->options.target)
      close_remote(session->engine);
    else
      close_now(session->engine);
  }
  session->engine = NULL;
}

static TfoError *open_engine(TfoSession *session, bool place_pruned) {
  TfoBytes config;
  config_unique_name(session->name);
  ConfigExtras extras = {session->name, session->executor, place_pruned};
  TRY(config_serialize(&session->options, extras, &config));
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Status *status = status_clear();
  TF_SetConfig(options, config.data, config.size, status);
  if (session->options.target) TF_SetTarget(options, session->options.target);
  if (TF_GetCode(status) == TF_OK)
    session->engine = TF_NewSession(tfo_engine_graph(session->root), options, status);
  TfoError *error = status_error(status);
  TF_DeleteSessionOptions(options);
  tfo_bytes_free(&config);
  return error;
}

/* The sessions of all roots. */
static TfoSession *living;
static pthread_mutex_t living_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_living(void) { pthread_mutex_lock(&living_lock); }
static void unlock_living(void) { pthread_mutex_unlock(&living_lock); }

/* A forked child may still free its sessions. */
__attribute__((constructor)) static void prepare_for_fork(void) {
  pthread_atfork(lock_living, unlock_living, unlock_living);
}

static void enlist(TfoSession *session) {
  lock_living();
  session->next_living = living;
  living = session;
  unlock_living();
}

static void delist(const TfoSession *session) {
  lock_living();
  TfoSession **link = &living;
  while (*link != session) link = &(*link)->next_living;
  *link = session->next_living;
  unlock_living();
}

bool op_is_in_session(const TfoOp *op) {
  bool is_held = false;
  lock_living();
  for (const TfoSession *session = living; session; session = session->next_living)
    is_held |= session->root == op_scope(op) && op_id(op) < session->offered;
  unlock_living();
  return is_held;
}

TfoScope *session_scope(const TfoSession *session) { return session->root; }
bool session_is_remote(const TfoSession *session) { return session->options.target; }

/* An explicit extension also stops the engine from extending before each run, so ops that it has
 * taken stay runnable whatever is added to the graph later. */
static TfoError *extend(TfoSession *session) {
  uint64_t reached = scope_next_id(session->root);
  TF_Status *status = status_clear();
  TF_ExtendSession(session->engine, status);
  session->offered = scope_next_id(session->root);
  TRY(status_error(status));
  session->known = reached;
  return NULL;
}

TfoError *session_extend(TfoSession *session, uint64_t id) {
  if (id < session->known) return NULL;
  pthread_mutex_lock(&session->lock);
  TfoError *error = id < session->known ? NULL : extend(session);
  pthread_mutex_unlock(&session->lock);
  if (session->options.target) return error;
  return error_prefix(error,
                      "the session cannot take the ops that were added to its graph (a new session "
                      "can run all that does not need the op at fault)");
}

static TfoError *list_devices(TfoSession *session) {
  TF_Status *status = status_clear();
  TF_DeviceList *list = TF_SessionListDevices(session->engine, status);
  TfoError *error = status_error(status);
  int count = error ? 0 : TF_DeviceListCount(list);
  TfoDevice *devices = arena_alloc(&session->arena, count, sizeof *devices);
  bool whole = devices != NULL;
  for (int i = 0; whole && i < count; i++) {
    const char *name = TF_DeviceListName(list, i, status);
    const char *type = TF_DeviceListType(list, i, status);
    devices[i] = (TfoDevice){arena_text(&session->arena, name, strlen(name)),
                             arena_text(&session->arena, type, strlen(type)),
                             TF_DeviceListMemoryBytes(list, i, status)};
    whole = devices[i].name && devices[i].type;
  }
  if (!error && !session->options.target) error = gpu_options_confirm(&session->options, list);
  TF_DeleteDeviceList(list);
  session->devices = (TfoDevices){devices, (size_t)count};
  return error || whole ? error : error_no_memory();
}

/* Without a deadline, the engine waits for an absent server for ever. */
static int64_t remote_timeout(TfoBytes raw) {
  Pb__Config *config = pb__config__unpack(NULL, raw.size, raw.data);
  int64_t given = config ? config->operation_timeout_in_ms : 0;
  pb__config__free_unpacked(config, NULL);
  return given > 0 ? given : TFO_REMOTE_TIMEOUT_MS;
}

static TfoError *keep_options(TfoSession *session, const TfoSessionOptions *options) {
  TfoSessionOptions *kept = &session->options;
  *kept = *options;
  kept->config.data = arena_text(&session->arena, options->config.data, options->config.size);
  kept->target = NULL;
  if (!kept->config.data) return error_no_memory();
  TRY(config_keep_gpus(&session->arena, kept));
  if (!options->target || !*options->target) return NULL;
  if (!kept->timeout_ms) kept->timeout_ms = remote_timeout(kept->config);
  kept->target = arena_text(&session->arena, options->target, strlen(options->target));
  return kept->target ? NULL : error_no_memory();
}

static TfoError *start(TfoSession *session) {
  TRY(open_engine(session, false));
  TfoError *error = extend(session);
  if (error && !session->options.target) {
    /* One op that cannot be placed fails the whole graph. Placing only what each run needs avoids
     * that, but turns the graph optimiser off, so it is kept for this case. */
    tfo_error_free(error);
    close_engine(session);
    error = open_engine(session, true);
    if (!error) error = extend(session);
  }
  return error ? error : list_devices(session);
}

static void session_close(void *object) {
  TfoSession *session = object;
  close_engine(session);
  if (!process_has_forked()) config_release_name(session->name);
  arena_free(&session->arena);
  pthread_mutex_destroy(&session->lock);
  gate_destroy(&session->gate);
  free(session);
}

static TfoError *session_new(TfoScope *root, const TfoSessionOptions *options, const char *executor,
                             TfoSession **session) {
  TfoSession *made = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  made->root = root;
  made->owner = (Owner){1, session_close, made};
  made->executor = executor;
  enlist(made);
  pthread_mutex_init(&made->lock, NULL);
  gate_init(&made->gate);
  TfoError *error = keep_options(made, options);
  if ((graph_flags(root) & GRAPH_NEEDS_SOFT_PLACEMENT) && !made->options.target)
    made->options.soft_placement = true;
  if (!error) error = start(made);
  if (error)
    tfo_session_free(made);
  else
    *session = made;
  return error;
}

TfoError *tfo_session_new(TfoScope *scope, const TfoSessionOptions *given, TfoSession **session) {
  if (!session) return error_invalid("the pointer to receive the session is NULL");
  *session = NULL;
  TRY(scope_status(scope));
  if (scope_root_is_eager(scope) || scope_function(scope))
    return error_new(TFO_FAILED_PRECONDITION, "a session needs the scope of a graph, not %s",
                     scope_function(scope) ? "of a function's body" : "an eager one");
  TfoSessionOptions options;
  TRY(config_read(given, &options));
  TRY(process_claim_engine());
  return session_new(scope_root(scope), &options, NULL, session);
}

/* It keeps the intra-op thread count, on which the rounding of sums depends. */
TfoError *session_light(TfoSession *session, TfoSession **light) {
  TfoSessionOptions options = session->options;
  options.inter_op_threads = -1; /* the caller's thread */
  TfoError *error = NULL;
  pthread_mutex_lock(&session->lock);
  if (!session->light)
    error = session_new(session->root, &options, "SINGLE_THREADED_EXECUTOR", &session->light);
  *light = session->light;
  pthread_mutex_unlock(&session->lock);
  return error;
}

void session_lend(TfoSession *session) { session->is_lent = true; }

void session_free_lent(TfoSession *session) {
  if (!session) return;
  session_free_lent(session->light);
  delist(session);
  owner_drop(&session->owner);
}

void tfo_session_free(TfoSession *session) {
  if (session && !session->is_lent) session_free_lent(session);
}

TfoDevices tfo_session_devices(const TfoSession *session) {
  return session ? session->devices : (TfoDevices){NULL, 0};
}

TF_Session *tfo_engine_session(TfoSession *session) {
  if (!session) return NULL;
  /* If this fails, the ops that the session has are still there to run. */
  tfo_error_free(session_extend(session, UINT64_MAX));
  return session->engine;
}
