#include "math/compute.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A smaller part is done before a sleeping thread would wake. Several parts for each thread even
 * out a late start. */
enum { PART_FLOATS = 1 << 17, PARTS_PER_THREAD = 8 };

size_t compute_parts(const Pool *pool, size_t floats) {
  size_t parts = floats / PART_FLOATS;
  size_t most = (size_t)pool_threads(pool) * PARTS_PER_THREAD;
  if (pool_threads(pool) == 1 || parts == 0) return 1;
  return parts < most ? parts : most;
}

typedef struct LookupJob {
  const Path *path;
  const Table *table;
  const Bags *bags;
  float *output;
  size_t parts;
} LookupJob;

static void lookup_part(void *argument, int part) {
  const LookupJob *job = argument;
  size_t count = job->bags->count;
  job->path->lookup(job->table, job->bags, count * part / job->parts,
                    count * (part + 1) / job->parts, job->output);
}

void compute_lookup(Machine machine, const Table *table, const Bags *bags, float *output) {
  size_t parts = compute_parts(machine.pool, (bags_id_count(bags) + bags->count) * table->width);
  LookupJob job = {machine.path, table, bags, output, parts};
  pool_run(machine.pool, lookup_part, &job, (int)parts);
}

static bool find_gradients(Update *update, size_t width, Source source,
                           const float *const *gradients) {
  const Bags *end = source.features + source.feature_count;
  size_t count = 0;
  for (const Bags *bags = source.features; bags < end; bags++)
    if (bags->table == source.table) count += bags->count;
  const float **next = update->gradients = count ? malloc(count * sizeof *next) : NULL;
  for (const Bags *bags = source.features; next && bags < end; bags++)
    for (size_t bag = 0; bags->table == source.table && bag < bags->count; bag++)
      *next++ = gradients[bags->placement.output] + bags_output_row(bags, bag) * width;
  return next;
}

typedef struct ListJob {
  Update *update;
  Source source;
  atomic_bool has_failed;
} ListJob;

static void list_part(void *argument, int part) {
  ListJob *job = argument;
  if (!hits_list(&job->update->sets[part], job->source, part, job->update->set_count))
    job->has_failed = true;
}

/* Plain SGD is linear, so a row's gradients need not be summed first. Summing rounds a little less,
 * so it is left out only where the table is large, and finding the few repeats is most of the cost.
 * Each set then reads all ids, which limits how many are worth having. */
enum { ROWS_PER_ID_OF_LARGE_TABLE = 4, MAX_SETS = 16 };

bool update_prepare(Update *update, Machine machine, const Table *table, Source source,
                    const float *const *gradients, Fault *fault) {
  size_t count = source_id_count(source);
  if (!count) return true;
  size_t parts =
      compute_parts(machine.pool, count * table->width * rule_plane_count(table->optimizer.rule));
  bool sums = !is_plain_sgd(&table->optimizer) || table->rows < ROWS_PER_ID_OF_LARGE_TABLE * count;
  size_t sets = sums ? 1 : (size_t)pool_threads(machine.pool);
  if (sets > parts) sets = parts;
  if (sets > MAX_SETS) sets = MAX_SETS;
  update->sets = calloc(sets, sizeof *update->sets);
  if (!update->sets) return fault_no_memory(fault);
  update->set_count = sets;
  update->parts = sums ? parts : 1;

  ListJob job = {update, source, !find_gradients(update, table->width, source, gradients)};
  if (!sums) pool_run(machine.pool, list_part, &job, (int)sets);
  if (sums && !hits_group(update->sets, source, table->rows)) job.has_failed = true;
  return !job.has_failed || fault_no_memory(fault);
}

typedef struct UpdateJob {
  const Path *path;
  const Table *table;
  const Update *update;
  float rate;
} UpdateJob;

/* Parts meet between rows. */
static size_t repeated_start(const Hits *hits, size_t part, size_t parts) {
  const Hit *repeated = hits->repeated;
  size_t count = hits->repeated_count, start = count * part / parts;
  while (start > 0 && start < count && repeated[start].id == repeated[start - 1].id) start++;
  return start;
}

static void update_part(void *argument, int index) {
  const UpdateJob *job = argument;
  size_t parts = job->update->parts, part = index % parts;
  Hits share = job->update->sets[index / parts];
  size_t first = share.stretch_count * part / parts;
  share.stretches += first;
  share.stretch_count = share.stretch_count * (part + 1) / parts - first;
  if (share.repeated_count) {
    first = repeated_start(&share, part, parts);
    share.repeated_count = repeated_start(&share, part + 1, parts) - first;
    share.repeated += first;
  }
  job->path->update(job->table, &share, job->update->gradients, job->rate);
}

void update_apply(const Update *update, Machine machine, const Table *table, float rate) {
  UpdateJob job = {machine.path, table, update, rate};
  if (update->set_count)
    pool_run(machine.pool, update_part, &job, (int)(update->set_count * update->parts));
}

void update_free(Update *update) {
  for (size_t i = 0; i < update->set_count; i++) hits_free(&update->sets[i]);
  free(update->sets);
  free(update->gradients);
}
