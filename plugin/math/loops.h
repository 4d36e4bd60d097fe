/* The lookup and update of a Path, for the file that includes this (see vector.h).
 *
 * Both wait on memory, so they ask for the rows of later ids early. They work on a block of a row's
 * columns at a time, whose sums stay in registers. */
#ifndef MATH_LOOPS_H
#define MATH_LOOPS_H

#include "math/path.h"
#include "math/rules.h"

/* With AVX-512 a lookup takes two cache lines of each row in a pass, which measures a third faster
 * there than whole rows. Processors without it gain from blocks that are as wide as can be. */
enum {
  LINE_FLOATS = 16,
  LOOKUP_VECTORS = LANES == 16 ? 2 : 8,
  UPDATE_VECTORS = LANES == 16 ? 4 : 8
};

/* How far ahead of their use rows are asked for. */
enum { LOOKUP_LEAD_FLOATS = LANES == 16 ? 8192 : 1536, UPDATE_LEAD_FLOATS = 1536 };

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

/* Asks for a block of the row that comes `ahead` ids on. The second half of a long block is asked
 * for later, when the processor has mostly fetched it unasked. */
SPECIALIZED void prefetch_ahead(const float *table, size_t width, const uint32_t *id, size_t ahead,
                                Block block) {
  if (block.vectors * LANES >= 4 * LINE_FLOATS) {
    block.vectors /= 2;
    prefetch_block(table + id[ahead / 4] * width + (size_t)block.vectors * LANES, block);
  }
  prefetch_block(table + id[ahead] * width, block);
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
    prefetch_ahead(table, bag->width, bag->ids + i, bag->ahead, block);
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

/* The rows of a stretch, or else one row with its repeated hits. */
typedef struct Run {
  const Table *table;
  const float *const *gradients;
  const Stretch *stretch;
  const Hit *hits;
  size_t count; /* of the stretch's ids, or of the hits */
  size_t ahead;
  int planes;
  float rate;
} Run;

SPECIALIZED void add_gradient(Vector *sums, const float *gradient, float weight, Block block) {
  for (int v = 0; v < block.vectors; v++)
    sums[v] += load_up_to(gradient + block.column + v * LANES, block.lanes) * weight;
}

SPECIALIZED void step_row(const Run *run, uint32_t id, const Vector *sums, Block block,
                          bool plain) {
  const Table *table = run->table;
  Cell cell = {table->planes, id * table->width + block.column, block.lanes};
  for (int v = 0; v < block.vectors; v++, cell.at += LANES) {
    if (plain)
      put(cell, 0, get(cell, 0) - sums[v] * run->rate);
    else
      step_cell(&table->optimizer, cell, sums[v], run->rate);
  }
}

SPECIALIZED void step_stretch(const Run *run, Vector *sums, Block block, bool plain) {
  const Table *table = run->table;
  const Stretch *stretch = run->stretch;
  prefetch_block(run->gradients[stretch[run->count < 4 ? run->ahead / 2 : 2].bag] + block.column,
                 block);
  add_gradient(sums, run->gradients[stretch->bag], stretch->weight, block);
  for (const uint32_t *id = stretch->ids, *end = id + run->count; id < end; id++) {
    for (int plane = 0; plane < (plain ? 1 : run->planes); plane++)
      prefetch_ahead(table->planes[plane] + block.column, table->width, id, run->ahead, block);
    step_row(run, *id, sums, block, plain);
  }
}

SPECIALIZED void step_repeated(const Run *run, Vector *sums, Block block, bool plain) {
  const Table *table = run->table;
  for (const Hit *hit = run->hits; hit < run->hits + run->count; hit++) {
    size_t later = hit[run->ahead].id * table->width + block.column;
    for (int plane = 0; plane < (plain ? 1 : run->planes); plane++)
      prefetch_block(table->planes[plane] + later, block);
    prefetch_block(run->gradients[hit[run->ahead / 2].bag] + block.column, block);
    add_gradient(sums, run->gradients[hit->bag], hit->weight, block);
  }
  step_row(run, run->hits->id, sums, block, plain);
}

SPECIALIZED size_t step_block(const Run *run, Block block, bool single, bool plain) {
  Vector sums[UPDATE_VECTORS];
  for (int v = 0; v < block.vectors; v++) sums[v] = splat(0);
  if (single)
    step_stretch(run, sums, block, plain);
  else
    step_repeated(run, sums, block, plain);
  return block.column + block.vectors * block.lanes;
}

SPECIALIZED void step_columns(const Run *run, bool single, bool plain) {
  size_t width = run->table->width, done = 0;
  while (width - done >= (size_t)UPDATE_VECTORS * LANES)
    done = step_block(run, (Block){done, UPDATE_VECTORS, LANES}, single, plain);
  while (width - done >= (size_t)2 * LANES)
    done = step_block(run, (Block){done, 2, LANES}, single, plain);
  if (width - done >= LANES) done = step_block(run, (Block){done, 1, LANES}, single, plain);
  if (width > done) step_block(run, (Block){done, 1, width % LANES}, single, plain);
}

SPECIALIZED void step_rows(Run run, const Hits *part, bool plain) {
  for (run.stretch = part->stretches; run.stretch < part->stretches + part->stretch_count;
       run.stretch++) {
    run.count = run.stretch[1].ids - run.stretch->ids;
    step_columns(&run, true, plain);
  }
  if (!part->repeated_count) return;
  const Hit *end = part->repeated + part->repeated_count;
  for (run.hits = part->repeated; run.hits < end; run.hits += run.count) {
    run.count = 1;
    while (run.hits + run.count < end && run.hits[run.count].id == run.hits->id) run.count++;
    step_columns(&run, false, plain);
  }
}

static void update(const Table *shared, const Hits *part, const float *const *gradients,
                   float rate) {
  /* A copy, which the compiler knows that no store to a row can change. */
  const Table table = *shared;
  int planes = rule_plane_count(table.optimizer.rule);
  Run run = {.table = &table,
             .gradients = gradients,
             .ahead = look_ahead(UPDATE_LEAD_FLOATS, table.width * planes),
             .planes = planes,
             .rate = rate};
  if (is_plain_sgd(&table.optimizer))
    step_rows(run, part, true);
  else
    step_rows(run, part, false);
}

#endif
