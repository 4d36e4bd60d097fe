/* A compiled model. Its other threads spin between steps, as those of the peers do. */
#include "compiled.h"

#include <pthread.h>
#include <stdatomic.h>

#include "workload.h"

static void *inputs[MAX_INPUTS], *workspace;
static float *output;

static struct {
  void (*task)(void *argument, int part);
  void *argument;
  atomic_int unclaimed; /* is set after the fields above */
  _Alignas(64) atomic_int unfinished;
} job;

static void do_unclaimed_parts(void) {
  for (int part = job.unclaimed; part > 0; part = job.unclaimed) {
    if (!atomic_compare_exchange_weak(&job.unclaimed, &part, part - 1)) continue;
    job.task(job.argument, part);
    job.unfinished--;
  }
}

static void *help(void *unused) {
  for (;;) do_unclaimed_parts();
  return unused;
}

void pool_each(void *user, void (*task)(void *argument, int part), void *argument, int parts) {
  (void)user;
  job.task = task;
  job.argument = argument;
  job.unfinished = parts - 1;
  job.unclaimed = parts - 1;
  task(argument, 0);
  do_unclaimed_parts();
  while (job.unfinished) continue;
}

static void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  require(memory, "out of memory");
  return memory;
}

static void load(void) {
  size_t batch = (size_t)workload.batch;
  for (size_t i = 0; input_bytes[i]; i++) {
    inputs[i] = allocate(batch * input_bytes[i]);
    read_input(i, inputs[i], batch * input_bytes[i]);
  }
  output = allocate(batch * output_count * sizeof(float));
  workspace = allocate(workspace_bytes(workload.batch, workload.threads));
  for (int i = 1; i < workload.threads; i++) {
    pthread_t thread;
    require(!pthread_create(&thread, NULL, help, NULL), "cannot start a thread");
  }
}

static void infer(void) {
  require(!run_net(workload.batch, inputs, output, workspace, workload.threads), "net_run failed");
}

static Floats result(void) { return (Floats){output, (size_t)workload.batch * output_count}; }

int main(int argc, char **argv) { return contend(argc, argv); }
