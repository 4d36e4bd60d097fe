/* The lookup and update of a Path, for the file that includes this (see vector.h).
 *
 * Both wait on memory, so they ask for the rows of later ids early. They work on a block of a row's
 * columns at a time, whose sums stay in registers. */
#ifndef MATH_LOOPS_H
#define MATH_LOOPS_H

#include "math/path.h"
#include "math/rules.h"

/* A lookup takes two cache lines of each row in a pass, which measures a third faster than whole
 * rows. */
enum { LINE_FLOATS = 16, LOOKUP_VECTORS = 2 * LINE_FLOATS / LANES, UPDATE_VECTORS = 4 };

/* How far ahead of their use rows are asked for. */
enum { LOOKUP_LEAD_FLOATS = 8192, UPDATE_LEAD_FLOATS = 2048 };

static size_t look_ahead(size_t lead, size_t floats_per_id) {
  size_t ids = lead / floats_per_id;
  return ids < 4 ? 4 : ids > MAX_LOOK_AHEAD ? MAX_LOOK_AHEAD : ids;
}

/* `vectors` vectors of `lanes` floats, from `column` on. */
typedef struct Block {
  size_t column;
  int vectors;
  int64_t lanes;
} Block;

/* The second-level cache can wait for many more lines at once than the first. */
enum { INTO_L2 = 2 };

SPECIALIZED void prefetch_block(const float *start, Block block) {
  for (int i = 0; i < block.vectors * LANES; i += LINE_FLOATS)
    __builtin_prefetch(start + i, 0, INTO_L2);
  if (block.lanes < LANES) __builtin_prefetch(start + block.lanes - 1, 0, INTO_L2);
}

typedef struct Bag {
  const float *table;
  size_t width;
  const uint32_t *ids;
  const float *weights;
  size_t count;
  size_t ahead;
  float scale;
  float *output;
} Bag;

/* Returns the column after the block. */
SPECIALIZED size_t combine_block(const Bag *bag, Block block, bool weighted) {
  const float *table = bag->table + block.column;
  Vector sums[LOOKUP_VECTORS];
  for (int v = 0; v < block.vectors; v++) sums[v] = splat(0);
  for (size_t i = 0; i < bag->count; i++) {
    prefetch_block(table + bag->ids[i + bag->ahead] * bag->width, block);
    const float *row = table + bag->ids[i] * bag->width;
    for (int v = 0; v < block.vectors; v++) {
      Vector value = load_up_to(row + v * LANES, block.lanes);
      sums[v] += weighted ? value * bag->weights[i] : value;
    }
  }
  for (int v = 0; v < block.vectors; v++)
    store_up_to(bag->output + block.column + v * LANES, block.lanes, sums[v] * bag->scale);
  return block.column + block.vectors * block.lanes;
}

SPECIALIZED void combine(const Bag *bag, bool weighted) {
  size_t width = bag->width;
  size_t done = 0;
  while (width - done >= (size_t)LOOKUP_VECTORS * LANES)
    done = combine_block(bag, (Block){done, LOOKUP_VECTORS, LANES}, weighted);
  if (LOOKUP_VECTORS > 4 && width - done >= (size_t)4 * LANES)
    done = combine_block(bag, (Block){done, 4, LANES}, weighted);
  if (LOOKUP_VECTORS > 2 && width - done >= (size_t)2 * LANES)
    done = combine_block(bag, (Block){done, 2, LANES}, weighted);
  if (width - done >= LANES) done = combine_block(bag, (Block){done, 1, LANES}, weighted);
  if (width > done) combine_block(bag, (Block){done, 1, width % LANES}, weighted);
}

static void lookup(const Table *table, const Bags *bags, size_t first, size_t end, float *output) {
  Bag bag = {.table = table->planes[0],
             .width = table->width,
             .ahead = look_ahead(LOOKUP_LEAD_FLOATS, table->width)};
  for (size_t i = first; i < end; i++) {
    bag.ids = bags->ids + bags->starts[i];
    bag.count = bags->starts[i + 1] - bags->starts[i];
    bag.scale = bags->scales ? bags->scales[i] : 1;
    bag.output = output + bags_output_row(bags, i) * bag.width;
    if (bags->weights) {
      bag.weights = bags->weights + bags->starts[i];
      combine(&bag, true);
    } else {
      combine(&bag, false);
    }
  }
}

/* The hits of one row. */
typedef struct Run {
  const Table *table;
  const float *const *gradients;
  const Hit *hits;
  size_t count;
  size_t ahead;
  int planes;
  float rate;
} Run;

SPECIALIZED size_t step_block(const Run *run, Block block, bool plain) {
  const Table *table = run->table;
  Vector sums[UPDATE_VECTORS];
  for (int v = 0; v < block.vectors; v++) sums[v] = splat(0);
  for (const Hit *hit = run->hits; hit < run->hits + run->count; hit++) {
    size_t later = hit[run->ahead].id * table->width + block.column;
    for (int plane = 0; plane < (plain ? 1 : run->planes); plane++)
      prefetch_block(table->planes[plane] + later, block);
    prefetch_block(run->gradients[hit[run->ahead / 2].bag] + block.column, block);
    const float *gradient = run->gradients[hit->bag] + block.column;
    for (int v = 0; v < block.vectors; v++)
      sums[v] += load_up_to(gradient + v * LANES, block.lanes) * hit->weight;
  }
  Cell cell = {table->planes, run->hits->id * table->width + block.column, block.lanes};
  for (int v = 0; v < block.vectors; v++, cell.at += LANES) {
    if (plain)
      put(cell, 0, get(cell, 0) - sums[v] * run->rate);
    else
      step_cell(&table->optimizer, cell, sums[v], run->rate);
  }
  return block.column + block.vectors * block.lanes;
}

SPECIALIZED void step_rows(Run run, const Hit *end, bool plain) {
  size_t width = run.table->width;
  for (; run.hits < end; run.hits += run.count) {
    run.count = 1;
    while (run.hits + run.count < end && run.hits[run.count].id == run.hits->id) run.count++;
    size_t done = 0;
    while (width - done >= (size_t)UPDATE_VECTORS * LANES)
      done = step_block(&run, (Block){done, UPDATE_VECTORS, LANES}, plain);
    while (width - done >= LANES) done = step_block(&run, (Block){done, 1, LANES}, plain);
    if (width > done) step_block(&run, (Block){done, 1, width % LANES}, plain);
  }
}

static void update(const Table *shared, const Hit *hits, size_t count,
                   const float *const *gradients, float rate) {
  /* A copy, which the compiler knows that no store to a row can change. */
  const Table table = *shared;
  int planes = rule_plane_count(table.optimizer.rule);
  Run run = {.table = &table,
             .gradients = gradients,
             .hits = hits,
             .ahead = look_ahead(UPDATE_LEAD_FLOATS, table.width * planes),
             .planes = planes,
             .rate = rate};
  if (is_plain_sgd(&table.optimizer))
    step_rows(run, hits + count, true);
  else
    step_rows(run, hits + count, false);
}

#endif
