#include "native/run.h"

#include "native/base.h"
#include "native/denormals.h"

/* Handing a part to another thread costs about as much as this many multiply-adds. */
enum { WORK_OF_A_PART = 1 << 16 };

/* What moving one element through a simple loop costs, in multiply-adds of a matrix product. */
enum { WORK_OF_AN_ELEMENT = 8 };

static double product_of(const int64_t *sizes, int64_t count) {
  double product = 1;
  for (int64_t i = 0; i < count; i++) product *= (double)sizes[i];
  return product;
}

#define PRODUCT_OF(...) \
  product_of((const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / 8)

static double window_work(int64_t images, const WindowAxis *y, const WindowAxis *x) {
  return PRODUCT_OF(images, y->output, x->output, y->taps, x->taps);
}

static double bottleneck_work(const BottleneckStep *s) {
  return PRODUCT_OF(s->images, s->y.output, s->x.output, s->wide,
                    s->channels + s->filters + 2 * s->y.taps * s->x.taps);
}

static double map_work(const MapStep *s) {
  int64_t each = 0;
  for (int64_t i = 0; i < s->instruction_count; i++)
    each += s->instructions[i].op >= MAP_ACTIVATE ? 2 * WORK_OF_AN_ELEMENT : 3;
  return product_of(s->sizes, s->rank) * (double)each;
}

/* An estimate, in multiply-adds. Reading a weight counts as a few of them. */
static double step_work(const Step *s) {
  switch (s->kind) {
    case STEP_DENSE:
    case STEP_LSTM_CELL: return PRODUCT_OF(s->dense.rows + 3, s->dense.depth, s->dense.columns);
    case STEP_CONV:
    case STEP_DEPTHWISE:
    case STEP_TRANSPOSED_CONV:
      return window_work(s->conv.images, &s->conv.y, &s->conv.x) *
             PRODUCT_OF(s->conv.filters, s->conv.channels / larger(s->conv.groups, 1) + 2);
    case STEP_BOTTLENECK: return bottleneck_work(&s->bottleneck);
    case STEP_PRODUCT:
      return product_of(s->product.stack, STACK_RANK) *
             PRODUCT_OF(s->product.rows + 3, s->product.depth, s->product.columns);
    case STEP_ATTENTION:
      return product_of(s->attention.stack, STACK_RANK) *
             PRODUCT_OF(s->attention.queries + 3, s->attention.keys,
                        s->attention.size + s->attention.value_size + 16);
    case STEP_SOFTMAX:
      return PRODUCT_OF(s->softmax.rows, s->softmax.columns, 2, WORK_OF_AN_ELEMENT);
    case STEP_NORM: return PRODUCT_OF(s->norm.rows, s->norm.columns, 2, WORK_OF_AN_ELEMENT);
    case STEP_POOL:
      return window_work(s->pool.images, &s->pool.y, &s->pool.x) * PRODUCT_OF(s->pool.channels, 3);
    case STEP_RESAMPLE:
      return PRODUCT_OF(s->resample.outer, s->resample.output, s->resample.inner,
                        WORK_OF_AN_ELEMENT);
    case STEP_MAP: return map_work(&s->map);
    case STEP_REDUCE:
    case STEP_SCAN: return PRODUCT_OF(s->reduce.outer, s->reduce.middle, s->reduce.inner, 4);
    case STEP_TOP_K: return PRODUCT_OF(s->top_k.rows, s->top_k.columns, 4, WORK_OF_AN_ELEMENT);
    default:
      return PRODUCT_OF(s->gather.batches, s->gather.outer, s->gather.count, s->gather.inner, 4);
  }
}

typedef struct SharedStep {
  StepKernel kernel;
  Task task;
  int64_t scratch_bytes;
  unsigned failures; /* a bit for each StepStatus */
} SharedStep;

static void run_part(void *job, int part) {
  SharedStep *shared = job;
  Task task = shared->task;
  task.part = part;
  if (shared->scratch_bytes) task.scratch = (char *)task.scratch + part * shared->scratch_bytes;
  FloatMode mode = denormals_flush();
  StepStatus status = shared->kernel(&task);
  denormals_restore(mode);
  if (status != STEP_OK) __atomic_fetch_or(&shared->failures, 1U << status, __ATOMIC_RELAXED);
}

static StepStatus run_shared(StepKernel kernel, Task *task, const Threads *threads) {
  double worthwhile = step_work(task->step) / WORK_OF_A_PART;
  if (worthwhile < 2) return kernel(task);
  task->parts = worthwhile < threads->count ? (int)worthwhile : threads->count;
  SharedStep shared = {kernel, *task, step_scratch_bytes(task->step), 0};
  threads->each(threads->user, run_part, &shared, task->parts);
  return shared.failures ? (StepStatus)__builtin_ctz(shared.failures) : STEP_OK;
}

StepStatus step_run(const KernelSet *set, const Step *step, void *const *memory, void *scratch,
                    const Threads *threads) {
  StepKernel kernel = set->kernels[step->kind];
  Task task = {step, memory, scratch, 0, 1};
  return threads && threads->count > 1 ? run_shared(kernel, &task, threads) : kernel(&task);
}
