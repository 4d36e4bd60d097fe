#include "math/compute.h"

#include <stdlib.h>
#include <string.h>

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

/* Hits are grouped by a stable radix sort, which also makes the update walk the table upward. */
enum { MAX_DIGIT_BITS = 11, MAX_DIGITS = 3 };

typedef struct Sort {
  int digits;
  int bits;
  uint32_t mask;
  uint32_t places[MAX_DIGITS][1 << MAX_DIGIT_BITS]; /* of the next hit with each value of a digit */
} Sort;

static void sort_begin(Sort *sort, size_t rows) {
  int bits = 1;
  while ((rows - 1) >> bits) bits++;
  sort->digits = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS;
  sort->bits = (bits + sort->digits - 1) / sort->digits;
  sort->mask = (1U << sort->bits) - 1;
  for (int digit = 0; digit < sort->digits; digit++)
    memset(sort->places[digit], 0, sizeof(uint32_t) << sort->bits);
}

static void sort_count(Sort *sort, const Bags *bags) {
  size_t count = bags_id_count(bags);
  uint32_t mask = sort->mask;
  for (int digit = 0; digit < sort->digits; digit++) {
    int shift = digit * sort->bits;
    for (size_t i = 0; i < count; i++) sort->places[digit][bags->ids[i] >> shift & mask]++;
  }
}

static void sort_find_places(Sort *sort) {
  for (int digit = 0; digit < sort->digits; digit++) {
    uint32_t place = 0;
    for (uint32_t value = 0; value <= sort->mask; value++) {
      uint32_t count = sort->places[digit][value];
      sort->places[digit][value] = place;
      place += count;
    }
  }
}

/* The hits go to too many places at once for the processor to foresee, so each asks for its next
 * cache line. */
static inline void sort_put(Hit *to, uint32_t *place, Hit hit) {
  to += (*place)++;
  __builtin_prefetch(to + 6, 1);
  *to = hit;
}

/* Makes a feature's hits, in the order of their lowest digit. */
static void sort_first_digit(Sort *sort, const Bags *bags, uint32_t first_bag, Hit *restrict hits) {
  uint32_t mask = sort->mask;
  for (uint32_t bag = 0; bag < bags->count; bag++) {
    float scale = bags->scales ? bags->scales[bag] : 1;
    for (size_t i = bags->starts[bag], end = bags->starts[bag + 1]; i < end; i++) {
      uint32_t id = bags->ids[i];
      float weight = bags->weights ? bags->weights[i] * scale : scale;
      sort_put(hits, &sort->places[0][id & mask], (Hit){id, first_bag + bag, weight});
    }
  }
}

static void sort_digit(Sort *sort, int digit, const Hit *from, size_t count, Hit *restrict to) {
  int shift = digit * sort->bits;
  uint32_t mask = sort->mask;
  for (size_t i = 0; i < count; i++)
    sort_put(to, &sort->places[digit][from[i].id >> shift & mask], from[i]);
}

bool update_prepare(Update *update, const Table *table, size_t table_index, const Bags *features,
                    size_t feature_count, const float *const *gradients, Fault *fault) {
  const Bags *end = features + feature_count;
  Sort sort;
  sort_begin(&sort, table->rows);
  size_t bag_count = 0;
  for (const Bags *bags = features; bags < end; bags++) {
    if (bags->table != table_index) continue;
    sort_count(&sort, bags);
    update->count += bags_id_count(bags);
    bag_count += bags->count;
  }
  if (!update->count || !bag_count) return true;
  sort_find_places(&sort);

  /* The digits move the hits between two halves, and end in the first. */
  size_t half = update->count + MAX_LOOK_AHEAD;
  update->hits = malloc(2 * half * sizeof *update->hits);
  update->gradients = malloc(bag_count * sizeof *update->gradients);
  if (!update->hits || !update->gradients) return fault_no_memory(fault);
  Hit *halves[] = {update->hits, update->hits + half};
  int side = (sort.digits - 1) % 2;

  uint32_t first_bag = 0;
  for (const Bags *bags = features; bags < end; bags++) {
    if (bags->table != table_index) continue;
    sort_first_digit(&sort, bags, first_bag, halves[side]);
    for (size_t bag = 0; bag < bags->count; bag++)
      update->gradients[first_bag++] =
          gradients[bags->placement.output] + bags_output_row(bags, bag) * table->width;
  }
  for (int digit = 1; digit < sort.digits; digit++, side = !side)
    sort_digit(&sort, digit, halves[side], update->count, halves[!side]);
  memset(update->hits + update->count, 0, MAX_LOOK_AHEAD * sizeof *update->hits);
  return true;
}

typedef struct UpdateJob {
  const Path *path;
  const Table *table;
  const Update *update;
  float rate;
  size_t parts;
} UpdateJob;

/* Parts meet between rows. */
static size_t part_start(const UpdateJob *job, size_t part) {
  const Hit *hits = job->update->hits;
  size_t count = job->update->count;
  size_t start = count * part / job->parts;
  while (start > 0 && start < count && hits[start].id == hits[start - 1].id) start++;
  return start;
}

static void update_part(void *argument, int part) {
  const UpdateJob *job = argument;
  size_t start = part_start(job, part);
  job->path->update(job->table, job->update->hits + start, part_start(job, part + 1) - start,
                    job->update->gradients, job->rate);
}

void update_apply(const Update *update, Machine machine, const Table *table, float rate) {
  if (!update->count) return;
  size_t floats = update->count * table->width * rule_plane_count(table->optimizer.rule);
  UpdateJob job = {machine.path, table, update, rate, compute_parts(machine.pool, floats)};
  pool_run(machine.pool, update_part, &job, (int)job.parts);
}

void update_free(Update *update) {
  free(update->hits);
  free(update->gradients);
}
