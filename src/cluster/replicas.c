/* A sum over replicas needs a value from each, so their callbacks are run as coroutines: each has a
 * thread, and only the one whose turn it is runs. */
#include "cluster/replicas.h"

#include <pthread.h>
#include <string.h>

#include "cluster/cluster.h"
#include "expr/shapes.h"
#include "expr/sum_of_terms.h"

#define EXTENSION "replicas"

typedef struct Replica {
  struct Team *team;
  TfoScope *scope;
  TfoOutputs batch;
  ReplicaRows rows;
  TfoOutput own_count; /* rows.count, or 0 if its row is another's */
  pthread_t thread;
  bool has_thread;
  bool is_done;
} Replica;

typedef struct Team {
  Replica *replicas;
  int count;
  TfoBody build;
  void *user;
  TfoOutput *terms; /* each replica's part of the next sum */
  TfoOutput sum;    /* the last one */
  pthread_mutex_t lock;
  pthread_cond_t changed;
  int turn; /* only this needs the lock */
} Team;

static Replica *current_replica(const TfoScope *scope) {
  Team *const *team = scope ? scope_find_extension(scope, EXTENSION) : NULL;
  return team && *team ? &(*team)->replicas[(*team)->turn] : NULL;
}

const ReplicaRows *replica_rows(const TfoScope *scope) {
  const Replica *replica = current_replica(scope);
  return replica ? &replica->rows : NULL;
}

static int index_of(const Replica *replica) { return (int)(replica - replica->team->replicas); }

int tfo_replica_index(const TfoScope *scope) {
  const Replica *replica = current_replica(scope);
  return replica ? index_of(replica) : 0;
}

static void await_turn(const Replica *replica) {
  Team *team = replica->team;
  pthread_mutex_lock(&team->lock);
  while (team->turn != index_of(replica)) pthread_cond_wait(&team->changed, &team->lock);
  pthread_mutex_unlock(&team->lock);
}

static void add_terms(Team *team) {
  TfoScope *first = team->replicas[0].scope;
  for (int i = 0; i < team->count; i++)
    if (team->replicas[i].is_done)
      scope_invalid(first, "tfo_replicate: replica %d makes fewer sums than another does", i);
  team->sum = sum_of_terms(first, (TfoOutputs){team->terms, (size_t)team->count});
}

/* To the next replica that is not done, if there is one. A round ends in a sum. */
static void pass_turn(const Replica *replica) {
  Team *team = replica->team;
  for (int i = 1; i <= team->count; i++) {
    int next = (index_of(replica) + i) % team->count;
    if (team->replicas[next].is_done) continue;
    if (next <= index_of(replica)) add_terms(team);
    pthread_mutex_lock(&team->lock);
    team->turn = next;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    return;
  }
}

static TfoOutput sum_with_others(Replica *replica, TfoOutput term) {
  if (!scope_ok(replica->scope)) return FAILED_OUTPUT;
  replica->team->terms[index_of(replica)] = term;
  pass_turn(replica);
  await_turn(replica);
  return replica->team->sum;
}

static bool check_term(TfoScope *scope, const Replica *replica, TfoOutput x, const char *call) {
  if (!scope_ok(scope) || !scope_check_output(scope, x, call)) return false;
  if (!replica || !scope_function(scope)) return true;
  return scope_invalid(scope,
                       "%s: a function's body cannot wait for the other replicas, as a batch norm "
                       "in training and a loss do",
                       call);
}

TfoOutput tfo_replica_sum(TfoScope *s, TfoOutput x) {
  Replica *replica = current_replica(s);
  if (!check_term(s, replica, x, "tfo_replica_sum")) return FAILED_OUTPUT;
  if (!replica) return x;
  TfoOutput counts = tfo_greater(s, replica->own_count, tfo_i32(s, 0));
  return sum_with_others(replica, only_where(s, counts, x));
}

TfoOutput tfo_replica_mean(TfoScope *s, TfoOutput x) {
  Replica *replica = current_replica(s);
  if (!check_term(s, replica, x, "tfo_replica_mean")) return FAILED_OUTPUT;
  if (!dtype_is_floating(tfo_output_dtype(x))) {
    scope_invalid(s, "tfo_replica_mean: the value is %s, but must be floating",
                  tfo_dtype_name(tfo_output_dtype(x)));
    return FAILED_OUTPUT;
  }
  if (!replica) return x;
  TfoOutput share = over(s, as_dtype(s, replica->own_count, TFO_DOUBLE),
                         as_dtype(s, replica->rows.total, TFO_DOUBLE));
  return sum_with_others(replica, times(s, x, as_dtype_of(s, share, x)));
}

static void *run_replica(void *user) {
  Replica *replica = user;
  await_turn(replica);
  if (scope_ok(replica->scope))
    replica->team->build(replica->scope, replica->batch, replica->team->user);
  replica->is_done = true;
  pass_turn(replica);
  return NULL;
}

static void run_team(Team *team) {
  pthread_mutex_init(&team->lock, NULL);
  pthread_cond_init(&team->changed, NULL);
  for (Replica *replica = team->replicas + 1; replica < team->replicas + team->count; replica++) {
    int failure = pthread_create(&replica->thread, NULL, run_replica, replica);
    replica->has_thread = !failure;
    replica->is_done = failure;
    if (failure)
      scope_fail(replica->scope, TFO_RESOURCE_EXHAUSTED, "tfo_replicate: cannot start a thread: %s",
                 strerror(failure));
  }
  run_replica(&team->replicas[0]);
  for (int i = 1; i < team->count; i++)
    if (team->replicas[i].has_thread) pthread_join(team->replicas[i].thread, NULL);
  pthread_cond_destroy(&team->changed);
  pthread_mutex_destroy(&team->lock);
}

/* The number of rows, once the values are known to agree on it. */
static TfoOutput row_count(TfoScope *s, TfoOutputs batch) {
  for (size_t i = 0; i < batch.count; i++)
    if (tfo_output_shape(batch.data[i]).rank == 0)
      scope_invalid(s, "tfo_replicate: value %zu of the batch is a scalar, and has no rows", i);
  TfoOutput total = dim_of(s, batch.data[0], 0), agree = tfo_greater(s, total, tfo_i32(s, 0));
  for (size_t i = 1; i < batch.count; i++)
    agree = tfo_logical_and(s, agree, tfo_equal(s, total, dim_of(s, batch.data[i], 0)));
  TfoOutput text = tfo_str(s, "the values of a replicated batch need one first size, above 0");
  TfoOp *check = tfo_assert(s, agree, TFO_OUTPUTS(text));
  return tfo_identity(s, total, .control_inputs = TFO_OPS(check));
}

static TfoOutput boundary(TfoScope *s, TfoOutput total, int index, int count) {
  TfoOutput product = times(s, as_dtype(s, total, TFO_INT64), tfo_i64(s, index));
  return as_dtype(s, tfo_floor_div(s, product, tfo_i64(s, count)), TFO_INT32);
}

/* The rows are cut out on the first task, so that each of the others is sent only its own. */
static void deal_rows(Replica *replica, TfoOutputs batch, TfoOutput total) {
  const Team *team = replica->team;
  TfoScope *s = team->replicas[0].scope;
  int index = index_of(replica);
  TfoOutput first = boundary(s, total, index, team->count);
  replica->own_count = minus(s, boundary(s, total, index + 1, team->count), first);
  replica->rows = (ReplicaRows){first, tfo_maximum(s, replica->own_count, tfo_i32(s, 1)), total};
  TfoOutput *values = scope_alloc(s, batch.count, sizeof *values);
  for (size_t i = 0; values && i < batch.count; i++) {
    TfoOutput rows = span_between(s, batch.data[i], 0, first, plus(s, first, replica->rows.count));
    values[i] = tfo_identity(replica->scope, rows);
    TfoShape shape = tfo_output_shape(batch.data[i]);
    int64_t *dims = shape.rank > 0 ? scope_copy(s, shape.dims, shape.rank, sizeof *dims) : NULL;
    if (!dims) continue;
    int64_t own = dims[0] * (index + 1) / team->count - dims[0] * index / team->count;
    if (dims[0] > 0) dims[0] = own ? own : 1;
    output_refine_shape(s, values[i], (TfoShape){dims, shape.rank});
  }
  replica->batch = (TfoOutputs){values, batch.count};
}

static void enlist(Team *team, TfoScope *scope, TfoCluster cluster, const char *job) {
  size_t room = 0;
  for (size_t i = 0; i < cluster.count; i++) room += cluster.data[i].addresses.count;
  team->replicas = scope_alloc(scope, room, sizeof *team->replicas);
  team->terms = scope_alloc(scope, room, sizeof *team->terms);
  for (const TfoJob *each = cluster.data; each < cluster.data + cluster.count; each++) {
    if (job && strcmp(job, each->name) != 0) continue;
    for (int task = 0; scope_ok(scope) && task < (int)each->addresses.count; task++) {
      TfoScope *placed = task_scope(scope, each->name, task);
      TfoScope *own = team->count ? tfo_scope_with_reuse(placed) : placed;
      team->replicas[team->count++] = (Replica){.team = team, .scope = own};
    }
  }
}

void tfo_replicate(TfoScope *scope, TfoCluster cluster, const char *job, TfoOutputs batch,
                   TfoBody build, void *user) {
  const char *address;
  if (!scope_ok(scope) ||
      !scope_check(scope, job ? cluster_find(cluster, job, 0, &address) : cluster_check(cluster)) ||
      !scope_check_outputs(scope, batch, "tfo_replicate: the batch"))
    return;
  if (!batch.count || !build)
    scope_invalid(scope, "tfo_replicate: the %s", build ? "batch is empty" : "callback is NULL");
  if (scope_root_is_eager(scope) || scope_function(scope) || current_replica(scope))
    scope_fail(scope, TFO_FAILED_PRECONDITION,
               "tfo_replicate cannot be in an eager scope, a function's body or another replica");
  Team team = {.build = build, .user = user};
  Team **running =
      scope_ok(scope) ? scope_extension(scope, EXTENSION, sizeof *running, NULL) : NULL;
  enlist(&team, scope, cluster, job);
  if (!running || !scope_ok(scope)) return;
  TfoOutput total = row_count(team.replicas[0].scope, batch);
  for (int i = 0; i < team.count; i++) deal_rows(&team.replicas[i], batch, total);
  *running = &team;
  run_team(&team);
  *running = NULL;
}
