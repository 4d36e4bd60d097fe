/* The engine aborts when it cannot start a thread, so an iterator tries its steps' threads first.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/data_steps.h>

#include "data/iterator.h"
#include "graph/function.h"
#include "tensor/tensor.h"

/* Fewer are not worth a trial, since any session starts as many. No system gives more. */
enum { FEWEST_TRIED = 8, MOST_COUNTED = 1 << 22 };

/* `otherwise` if the input is computed, or left to the engine. */
static int64_t setting(const TfoOp *op, int input, int64_t otherwise) {
  TfoTensor *known = output_constant(op_input_list(op, input).data[0]);
  int64_t value = known && tfo_tensor_count(known) == 1 ? tensor_int(known, 0) : -1;
  tfo_tensor_free(known);
  return value < 0 ? otherwise : value < MOST_COUNTED ? value : MOST_COUNTED;
}

/* A step's own threads, and how many datasets of its function it keeps open. */
typedef struct Demand {
  int64_t threads;
  int64_t inputs;
} Demand;

static Demand demand_of(const TfoOp *op) {
  const char *type = tfo_op_type(op);
  if (strstr(type, "InterleaveDataset")) {
    int64_t cycle = setting(op, 2, 1);
    if (op_is(op, "LegacyParallelInterleaveDatasetV2")) {
      int64_t open = cycle + setting(op, 5, 0);
      return (Demand){open, open};
    }
    if (!op_is(op, "ParallelInterleaveDatasetV4")) return (Demand){0, cycle};
    int64_t open = cycle + setting(op, 5, 2 * cycle);
    return (Demand){open + cycle + 1, open};
  }
  if (op_is(op, "SnapshotDataset")) {
    int64_t readers = tfo_op_attr(op, "num_reader_threads").i;
    int64_t writers = tfo_op_attr(op, "num_writer_threads").i;
    return (Demand){readers > writers ? llabs(readers) : llabs(writers), 0};
  }
  return (Demand){op_is(op, "PrefetchDataset") || strstr(type, "ParallelMapDataset"), 1};
}

/* Functions are nested at most TFO_MAX_FUNCTION_DEPTH deep. */
static int64_t threads_of(const TfoOp *op) {
  if (!op_has_trait(op, TRAIT_MAKES_DATASET)) return 0;
  Demand demand = demand_of(op);
  TfoAttr f = op_def(op)->has_functions ? tfo_op_attr(op, "f") : (TfoAttr){0};
  const TfoOp *inner =
      f.kind == TFO_ATTR_FUNCTION && f.function ? function_first_op(f.function) : NULL;
  int64_t count = demand.threads;
  for (; inner && count < MOST_COUNTED; inner = op_next(inner))
    count += demand.inputs * threads_of(inner);
  return count < MOST_COUNTED ? count : MOST_COUNTED;
}

int64_t steps_thread_count(const StepList *steps) {
  int64_t count = 0;
  for (size_t i = 0; i < steps->ops.count; i++) count += threads_of(steps->ops.data[i]);
  return count;
}

static void *wait_at(void *gate) {
  pthread_rwlock_rdlock(gate);
  pthread_rwlock_unlock(gate);
  return NULL;
}

/* Limits on processes, on a control group's tasks and on address space all show in a trial. */
TfoError *threads_check(int64_t count) {
  if (count < FEWEST_TRIED) return NULL;
  int64_t wanted = count + FEWEST_TRIED, started = 0;
  pthread_t *threads = calloc(wanted, sizeof *threads);
  if (!threads) return error_no_memory();
  pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_wrlock(&gate);
  while (started < wanted && pthread_create(&threads[started], NULL, wait_at, &gate) == 0)
    started++;
  pthread_rwlock_unlock(&gate);
  for (int64_t i = 0; i < started; i++) pthread_join(threads[i], NULL);
  free(threads);
  if (started == wanted) return NULL;
  return error_new(TFO_RESOURCE_EXHAUSTED,
                   "the dataset's steps need about %" PRId64
                   " threads, but the system allows only %" PRId64
                   " more: shorten the interleave's cycle, or raise the limit (ulimit -u)",
                   wanted, started);
}
