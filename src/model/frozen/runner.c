/* A caller claims a seat, which has a workspace and the plan that was last used there. While its
 * sizes stay the same, it writes to nothing that other callers touch. */
#include "model/frozen/runner.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/tensor.h>
#include <time.h>

#include "base/error.h"
#include "tensor/tensor.h"

enum { SEATS = 64, SEAT_BYTES = 128 };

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

static int64_t microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000;
}

static TfoError *run_steps(const Machine *machine, const Plan *plan, void **memory) {
  const void *const *inputs = (const void *const *)memory;
  void **outputs = memory + plan->input_count;
  void *workspace = (void *)(outputs + plan->output_count);
  if (!machine->timeout_ms)
    return plan_run(plan, machine->kernels, inputs, outputs, workspace, &machine->threads);
  int64_t start = microseconds();
  Plan one = *plan;
  one.step_count = 1;
  for (size_t i = 0; i < plan->step_count; i++) {
    one.steps = &plan->steps[i];
    TRY(plan_run(&one, machine->kernels, inputs, outputs, workspace, &machine->threads));
    if ((microseconds() - start) / 1000 >= machine->timeout_ms)
      return error_new(TFO_DEADLINE_EXCEEDED,
                       "the run passed its deadline of %" PRId64 " ms at '%s'", machine->timeout_ms,
                       one.steps->name);
  }
  return NULL;
}

static TfoError *lay_out(Seat *seat, const TfoTensor *const *inputs, TfoTensor **results) {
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
  for (size_t i = 0; i < plan->input_count; i++) seat->memory[i] = tensor_contents(inputs[i]);
  for (size_t i = 0; i < plan->output_count; i++) {
    TRY(tensor_reserve(plan->outputs[i].dtype, plan->outputs[i].shape, &results[i]));
    seat->memory[plan->input_count + i] = tensor_contents(results[i]);
  }
  return NULL;
}

static TfoError *run_in_seat(Runner *runner, Seat *seat, const TfoTensor *const *inputs,
                             TfoTensor **results, bool *is_done) {
  if (!seat->entry || !entry_fits(seat->entry, inputs, runner->region->graph.input_count))
    TRY(change_plan(runner, seat, inputs));
  if (!seat->entry->plan) return NULL;
  TRY(lay_out(seat, inputs, results));
  TfoError *error = run_steps(runner->machine, seat->entry->plan, seat->memory);
  *is_done = !error;
  if (!error || tfo_error_code(error) == TFO_DEADLINE_EXCEEDED) return error;
  tfo_error_free(error);
  return NULL;
}

/* A thread goes back to where it last sat, and moves on if it meets another there. */
static Seat *claim_seat(Runner *runner) {
  static _Thread_local unsigned habit;
  for (unsigned tried = 0; tried < SEATS; tried++) {
    unsigned at = (habit + tried) % SEATS;
    if (atomic_exchange_explicit(&runner->seats[at].is_taken, true, memory_order_acquire)) continue;
    habit = at;
    return &runner->seats[at];
  }
  return NULL;
}

TfoError *runner_run(Runner *runner, const TfoTensor *const *inputs, TfoTensor **results,
                     bool *is_done) {
  *is_done = false;
  TfoError *error;
  Seat *seat = claim_seat(runner);
  if (seat) {
    error = run_in_seat(runner, seat, inputs, results, is_done);
    atomic_store_explicit(&seat->is_taken, false, memory_order_release);
  } else {
    Seat spare = {.entry = NULL};
    error = run_in_seat(runner, &spare, inputs, results, is_done);
    seat_clear(&spare);
  }
  for (size_t i = 0; !*is_done && i < runner->region->graph.output_count; i++) {
    tfo_tensor_free(results[i]);
    results[i] = NULL;
  }
  return error;
}
