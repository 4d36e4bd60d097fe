/* Running a region: a plan for each set of sizes, and a workspace for each thread that calls. */
#ifndef MODEL_FROZEN_RUNNER_H
#define MODEL_FROZEN_RUNNER_H

#include <pthread.h>
#include <tfops/session.h>

#include "compile/plan.h"
#include "model/frozen/split.h"
#include "model/watch.h"
#include "pool/pool.h"

/* How many plans a runner keeps, besides the one that each calling thread used last. */
enum { CACHED_PLANS = 64 };

/* What the runners of one model share. */
typedef struct Machine {
  const KernelSet *kernels;
  Pool *pool;
  Threads threads;
  int64_t timeout_ms; /* 0 is none */
  WeightStore *weights;
  pthread_mutex_t lowering;
} Machine;

/* Reads the threads and the deadline as a session with these options does. A machine is to be
 * closed also after an error. */
TFO_MUST_USE TfoError *machine_open(Machine *machine, const TfoSessionOptions *options);
void machine_close(Machine *machine);

/* `values` has a tensor for each input whose value the region needs, and otherwise NULL. */
TFO_MUST_USE TfoError *region_lower(Machine *machine, const PlanRegion *region,
                                    const TfoShape *shapes, const TfoTensor *const *values,
                                    Plan **plan);

typedef struct Runner Runner;

/* It borrows both. NULL when memory runs out. */
Runner *runner_new(Machine *machine, const PlanRegion *region);
void runner_free(Runner *runner);

typedef struct RunnerJob {
  const TfoTensor *const *inputs;
  const Watch *watch;  /* or NULL */
  TfoTensor **results; /* a NULL for each output, which stays so unless the job is done */
  bool has_targets;    /* `results` has the tensors to write into instead */

  /* If this stays false with no error, there is no plan for these inputs and targets, or a step
   * refused them. The engine must then say what becomes of them. */
  bool is_done;
} RunnerJob;

/* Any threads may call this at once. */
TFO_MUST_USE TfoError *runner_run(Runner *runner, RunnerJob *job);

#endif
