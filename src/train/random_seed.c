/* Seeds for stateless ops: a hash that tells the calls apart, and a count that tells the runs. */
#include "train/random_seed.h"

#include <string.h>
#include <tfops/random.h>

#include "base/checksum.h"
#include "cluster/replicas.h"
#include "data/element_draws.h"
#include "expr/shapes.h"
#include "train/private.h"

/* With this prefix, an eager restore keeps a counter that no call has needed yet. */
#define COUNTER_KEY OPTIMIZER_STATE "random_count"

/* A root's state. An eager one runs all in order, so one counter that each call advances serves. */
typedef struct Seeds {
  Map calls;       /* a uint32_t for each path: how many seeds were built under it */
  Map counters;    /* of Variable, by function */
  TfoOutput count; /* the root graph's counter, which a run advances once */
} Seeds;

static void seeds_free(void *state) {
  Seeds *seeds = state;
  map_free(&seeds->calls);
  map_free(&seeds->counters);
}

/* How many calls came before this one under the scope's path. Counting by path keeps the seeds of
 * one part of a model the same when another part changes. Each replica counts as one process would.
 */
static uint32_t call_number(TfoScope *scope, Seeds *seeds) {
  int replica = tfo_replica_index(scope);
  const char *key = scope_path(scope);
  if (replica && !(key = scope_format(scope, "%s%d", key, replica))) return 0;
  uint32_t *calls = map_get(&seeds->calls, key);
  if (calls) return ++*calls;
  calls = scope_alloc(scope_root(scope), 1, sizeof *calls);
  const char *path = scope_format(scope_root(scope), "%s", key);
  if (path && !map_put(&seeds->calls, path, calls)) scope_check(scope, error_no_memory());
  return 0;
}

static int32_t call_hash(const TfoScope *scope, uint32_t number, int stream) {
  int64_t words[2] = {0, (int64_t)stream << 32 | number};
  scope_seed(scope, &words[0]);
  const char *path = scope_path(scope);
  uint32_t hash = checksum_of(words, sizeof words);
  return (int32_t)checksum_extend(hash, path, strlen(path));
}

static const Variable *counter_named(TfoScope *scope, const char *key) {
  return variable_for_state(scope_on_host(scope), key, (TfoSpec){TFO_INT64, TFO_SCALAR}, 0);
}

/* Nothing orders two functions that one run calls, so each has a counter of its own. */
static const Variable *counter_of_body(TfoScope *scope, Seeds *seeds) {
  Variable *known = map_get_at(&seeds->counters, scope_function(scope), 0).pointer;
  if (known) return known;
  const char *key = scope_format(scope, COUNTER_KEY "_%zu", seeds->counters.count + 1);
  const Variable *counter = counter_named(scope, key);
  if (counter &&
      !map_put_at(&seeds->counters, scope_function(scope), 0, (MapValue){(void *)counter, 0}))
    scope_check(scope, error_no_memory());
  return counter;
}

/* XLA takes only int32 seeds. */
static TfoOutput advanced(TfoScope *scope, const Variable *counter) {
  if (!counter) return FAILED_OUTPUT;
  TfoOp *advance = tfo_var_add(scope, counter->handle, tfo_i64(scope, 1));
  TfoScope *after = tfo_scope_with_control_inputs(scope, TFO_OPS(advance));
  return tfo_cast(scope, tfo_var_read(after, counter->handle), TFO_INT32);
}

static TfoOutput next_count(TfoScope *scope, Seeds *seeds) {
  if (scope_root_is_eager(scope)) return advanced(scope, counter_named(scope, COUNTER_KEY));
  if (scope_function(scope)) return advanced(scope, counter_of_body(scope, seeds));
  if (!seeds->count.op) {
    TfoScope *home = tfo_scope_sub(home_scope(scope), "random");
    seeds->count = advanced(home, counter_named(scope, COUNTER_KEY));
  }
  return seeds->count;
}

static TfoOutput seed_of_stream(TfoScope *scope, int stream) {
  Seeds *seeds =
      scope_ok(scope) ? scope_extension(scope, "seeds", sizeof *seeds, seeds_free) : NULL;
  if (!seeds) return FAILED_OUTPUT;
  TfoOutput draw = data_element_draw(scope);
  bool is_numbered = draw.op || !scope_root_is_eager(scope);
  TfoOutput call =
      tfo_i32(scope, call_hash(scope, is_numbered ? call_number(scope, seeds) : 0, stream));
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  TfoOutput count = draw.op ? tfo_cast(scope, draw, TFO_INT32) : next_count(scope, seeds);
  return vector_of(scope, call, count);
}

TfoOutput tfo_random_seed(TfoScope *scope) {
  return seed_of_stream(scope, tfo_replica_index(scope));
}

/* Each value of Philox's counter gives the next four floats, so a replica skips those of the rows
 * before its own. */
TfoOutput random_uniform_of_batch(TfoScope *s, TfoOutput shape, bool has_rows) {
  enum { PHILOX = 1, PER_COUNT = 4 };
  TfoOutput seed = seed_of_stream(s, 0);
  const ReplicaRows *rows = replica_rows(s);
  if (!rows || !has_rows) return tfo_stateless_random_uniform(s, shape, seed);
  TfoOutput size = product_of(s, as_dtype(s, shape, TFO_INT64)), four = tfo_i64(s, PER_COUNT);
  TfoOutput before = tfo_floor_div(s, times(s, size, as_dtype(s, rows->first, TFO_INT64)),
                                   as_dtype(s, rows->count, TFO_INT64));
  TfoOutput skipped = vector_of(s, tfo_floor_div(s, before, four), tfo_i64(s, 0));
  TfoStatelessRandomGetKeyCounterOutputs start = tfo_stateless_random_get_key_counter(s, seed);
  TfoOutput counter = plus(s, tfo_bitcast(s, start.counter, TFO_INT64), skipped);
  TfoOutput draws =
      tfo_stateless_random_uniform_v2(s, vector_of(s, plus(s, size, four)), start.key,
                                      tfo_bitcast(s, counter, TFO_UINT64), tfo_i32(s, PHILOX));
  draws = tfo_slice(s, draws, vector_of(s, tfo_floor_mod(s, before, four)), vector_of(s, size));
  return tfo_reshape(s, draws, shape);
}
