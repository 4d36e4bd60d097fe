/* A caller claims a seat, which has a workspace and the plan that was last used there. While its
 * sizes stay the same, it writes to nothing that other callers touch. */
#include "model/frozen/runner.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/tensor.h>

#include "base/error.h"
#include "base/thread.h"
#include "tensor/tensor.h"

enum { SEATS = THREAD_NUMBERS, SEAT_BYTES = 128 };

typedef struct Entry {
  atomic_int holders;
  Plan *plan; /* NULL if these inputs are left to the engine */
  size_t workspace_bytes;
  TfoShape *shapes;
  const TfoTensor **values; /* NULL where the shape is all that counts */
  Arena arena;
} Entry;

typedef union Seat {
  struct {
    atomic_bool is_taken;
    Entry *entry;
    void **memory; /* a pointer to each input and output, and then the workspace */
    size_t bytes;
  };
  char apart[SEAT_BYTES];
} Seat;

struct Runner {
  Seat seats[SEATS];
  Machine *machine;
  const PlanRegion *region;
  pthread_mutex_t planning;     /* so that threads with the same sizes make one plan */
  pthread_mutex_t lock;         /* guards the cache, and is never held for long */
  Entry *entries[CACHED_PLANS]; /* the latest first */
  size_t entry_count;
};

static void entry_drop(Entry *entry) {
  if (!entry || --entry->holders) return;
  if (entry->plan) plan_free(entry->plan);
  arena_free(&entry->arena);
  free(entry);
}

static void seat_clear(Seat *seat) {
  entry_drop(seat->entry);
  free((void *)seat->memory);
}

Runner *runner_new(Machine *machine, const PlanRegion *region) {
  Runner *runner = calloc(1, sizeof *runner);
  if (!runner) return NULL;
  runner->machine = machine;
  runner->region = region;
  pthread_mutex_init(&runner->planning, NULL);
  pthread_mutex_init(&runner->lock, NULL);
  return runner;
}

void runner_free(Runner *runner) {
  if (!runner) return;
  for (size_t i = 0; i < SEATS; i++) seat_clear(&runner->seats[i]);
  for (size_t i = 0; i < runner->entry_count; i++) entry_drop(runner->entries[i]);
  pthread_mutex_destroy(&runner->planning);
  pthread_mutex_destroy(&runner->lock);
  free(runner);
}

static bool entry_fits(const Entry *entry, const TfoTensor *const *inputs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = tfo_tensor_shape(inputs[i]);
    if (shape.rank != entry->shapes[i].rank) return false;
    for (int axis = 0; axis < shape.rank; axis++)
      if (shape.dims[axis] != entry->shapes[i].dims[axis]) return false;
    const TfoTensor *value = entry->values[i];
    if (!value) continue;
    size_t bytes = tfo_tensor_count(value) * tfo_dtype_size(tfo_tensor_dtype(value));
    if (memcmp(tfo_tensor_data(inputs[i]), tfo_tensor_data(value), bytes) != 0) return false;
  }
  return true;
}

static TfoError *entry_fill(Entry *entry, const Runner *runner, const TfoTensor *const *inputs) {
  size_t count = runner->region->graph.input_count;
  entry->shapes = arena_alloc(&entry->arena, count, sizeof *entry->shapes);
  entry->values = arena_alloc(&entry->arena, count, sizeof(TfoTensor *));
  if (!entry->shapes || !entry->values) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = tfo_tensor_shape(inputs[i]);
    entry->shapes[i].dims = arena_copy(&entry->arena, shape.dims, shape.rank, sizeof(int64_t));
    entry->shapes[i].rank = shape.rank;
    if (!entry->shapes[i].dims) return error_no_memory();
    if (!runner->region->needs_value[i]) continue;
    /* A true copy, since the engine may lend a kernel the caller's own memory. */
    TfoTensor *copy;
    TRY(tfo_tensor_new(tfo_tensor_dtype(inputs[i]), shape, tfo_tensor_data(inputs[i]), &copy));
    if (!arena_defer(&entry->arena, tensor_release, copy)) return error_no_memory();
    entry->values[i] = copy;
  }
  Machine *machine = runner->machine;
  TfoError *error =
      region_lower(machine, runner->region, entry->shapes, entry->values, &entry->plan);
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  tfo_error_free(error);
  if (entry->plan)
    entry->workspace_bytes = plan_workspace_bytes(entry->plan, machine->threads.count);
  return NULL;
}

static void move_to_front(Runner *runner, size_t at, Entry *entry) {
  memmove((void *)(runner->entries + 1), (void *)runner->entries, at * sizeof(Entry *));
  runner->entries[0] = entry;
  entry->holders++;
}

static Entry *cache_find(Runner *runner, const TfoTensor *const *inputs) {
  Entry *found = NULL;
  pthread_mutex_lock(&runner->lock);
  for (size_t i = 0; !found && i < runner->entry_count; i++) {
    if (!entry_fits(runner->entries[i], inputs, runner->region->graph.input_count)) continue;
    found = runner->entries[i];
    move_to_front(runner, i, found);
  }
  pthread_mutex_unlock(&runner->lock);
  return found;
}

static TfoError *cache_add(Runner *runner, const TfoTensor *const *inputs, Entry **added) {
  Entry *entry = calloc(1, sizeof *entry);
  if (!entry) return error_no_memory();
  entry->holders = 1;
  TfoError *error = entry_fill(entry, runner, inputs);
  if (error) {
    entry_drop(entry);
    return error;
  }
  pthread_mutex_lock(&runner->lock);
  Entry *evicted =
      runner->entry_count == CACHED_PLANS ? runner->entries[--runner->entry_count] : NULL;
  move_to_front(runner, runner->entry_count++, entry);
  pthread_mutex_unlock(&runner->lock);
  entry_drop(evicted);
  *added = entry;
  return NULL;
}

static TfoError *change_plan(Runner *runner, Seat *seat, const TfoTensor *const *inputs) {
  entry_drop(seat->entry);
  seat->entry = cache_find(runner, inputs);
  if (seat->entry) return NULL;
  pthread_mutex_lock(&runner->planning);
  seat->entry = cache_find(runner, inputs);
  TfoError *error = seat->entry ? NULL : cache_add(runner, inputs, &seat->entry);
  pthread_mutex_unlock(&runner->planning);
  return error;
}

static TfoError *run_plan(const Machine *machine, const Plan *plan, void **memory) {
  void **outputs = memory + plan->input_count;
  return plan_run(plan, machine->kernels, (const void *const *)memory, outputs,
                  (void *)(outputs + plan->output_count), &machine->threads);
}

static TfoError *run_step_by_step(const Machine *machine, const Plan *plan, void **memory,
                                  const Watch *given) {
  Watch watch = given ? *given : (Watch){0};
  TRY(limits_check(&watch.limits, NULL));
  if (!watch.limits.timeout_ms) limits_set_timeout(&watch.limits, machine->timeout_ms);
  Plan one = *plan;
  one.step_count = 1;
  for (one.steps = plan->steps; one.steps < plan->steps + plan->step_count; one.steps++) {
    const char *name = one.steps->name ? one.steps->name : "";
    int64_t start = watch.recording ? recording_now() : 0;
    TRY(run_plan(machine, &one, memory));
    if (watch.recording)
      TRY(recording_note(watch.recording, step_kind_name(one.steps->step.kind), name, start));
    TRY(limits_check(&watch.limits, name));
  }
  return NULL;
}

static bool targets_fit(const Plan *plan, TfoTensor *const *targets) {
  for (size_t i = 0; i < plan->output_count; i++)
    if (!tensor_fits(targets[i], (TfoSpec){plan->outputs[i].dtype, plan->outputs[i].shape}))
      return false;
  return true;
}

static TfoError *lay_out(Seat *seat, const RunnerJob *job) {
  const Plan *plan = seat->entry->plan;
  size_t bytes =
      (plan->input_count + plan->output_count) * sizeof(void *) + seat->entry->workspace_bytes;
  if (bytes > seat->bytes || !seat->memory) {
    free((void *)seat->memory);
    seat->bytes = bytes;
    seat->memory = (void **)malloc(bytes + 1);
    if (!seat->memory)
      return error_new(TFO_RESOURCE_EXHAUSTED, "out of memory for a workspace of %zu bytes", bytes);
  }
  for (size_t i = 0; i < plan->input_count; i++) seat->memory[i] = tensor_contents(job->inputs[i]);
  for (size_t i = 0; i < plan->output_count; i++) {
    if (!job->has_targets)
      TRY(tensor_reserve(plan->outputs[i].dtype, plan->outputs[i].shape, &job->results[i]));
    seat->memory[plan->input_count + i] = tensor_contents(job->results[i]);
  }
  return NULL;
}

static TfoError *run_in_seat(Runner *runner, Seat *seat, RunnerJob *job) {
  if (!seat->entry || !entry_fits(seat->entry, job->inputs, runner->region->graph.input_count))
    TRY(change_plan(runner, seat, job->inputs));
  const Plan *plan = seat->entry->plan;
  if (!plan || (job->has_targets && !targets_fit(plan, job->results))) return NULL;
  TRY(lay_out(seat, job));
  const Machine *machine = runner->machine;
  TfoError *error = job->watch || machine->timeout_ms
                        ? run_step_by_step(machine, plan, seat->memory, job->watch)
                        : run_plan(machine, plan, seat->memory);
  job->is_done = !error;
  if (!error || tfo_error_code(error) != TFO_INVALID_ARGUMENT) return error;
  tfo_error_free(error);
  return NULL;
}

/* A thread goes back to where it last sat, and moves on if it meets another there. That keeps the
 * workspaces few, but a thread may need a new one at any call. A caller with targets counts on no
 * allocation after its first, so it starts from a seat of its own. */
static Seat *claim_seat(Runner *runner, bool wants_own) {
  static _Thread_local unsigned habit;
  unsigned first = wants_own ? thread_number() : habit;
  for (unsigned tried = 0; tried < SEATS; tried++) {
    unsigned at = (first + tried) % SEATS;
    if (atomic_exchange_explicit(&runner->seats[at].is_taken, true, memory_order_acquire)) continue;
    if (!wants_own) habit = at;
    return &runner->seats[at];
  }
  return NULL;
}

TfoError *runner_run(Runner *runner, RunnerJob *job) {
  TfoError *error;
  Seat *seat = claim_seat(runner, job->has_targets);
  if (seat) {
    error = run_in_seat(runner, seat, job);
    atomic_store_explicit(&seat->is_taken, false, memory_order_release);
  } else {
    Seat spare = {.entry = NULL};
    error = run_in_seat(runner, &spare, job);
    seat_clear(&spare);
  }
  if (!job->is_done && !job->has_targets)
    tensors_clear(job->results, runner->region->graph.output_count);
  return error;
}
