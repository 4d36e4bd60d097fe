/* How the parts of a step share a matrix product. */
#ifndef NATIVE_SHARE_H
#define NATIVE_SHARE_H

#include "native/blocks.h"
#include "native/run.h"

/* A part's share of a matrix. */
typedef struct Share {
  Range rows, columns;
} Share;

/* Of the grids with a cell for each part, this takes the one whose parts read the least. A row of
 * the input counts as `row_cost` columns of weights. */
SEPARATE Share share_of_matrix(int64_t rows, int64_t columns, int64_t row_cost, int64_t part,
                               int64_t parts) {
  if (parts == 1) return (Share){{0, rows}, {0, columns}};
  int64_t panels = divide_up(columns, PANEL_COLUMNS), best = 1, least = INT64_MAX;
  for (int64_t across = 1; across <= parts; across++) {
    if (parts % across) continue;
    int64_t height = divide_up(rows, parts / across);
    int64_t width = divide_up(panels, across) * PANEL_COLUMNS;
    int64_t cost = height * width + 4 * (height * row_cost + width);
    if (cost < least) least = cost, best = across;
  }
  Range mine = share_of(panels, part % best, best);
  return (Share){
      share_of(rows, part / best, parts / best),
      {smaller(mine.first * PANEL_COLUMNS, columns), smaller(mine.end * PANEL_COLUMNS, columns)}};
}

/* A part that takes whole rows mostly finds them in its own cache, from the step before. It reads
 * all the weights, so it needs enough rows for that to pay. */
SEPARATE Share share_of_product(int64_t rows, int64_t depth, int64_t columns, const Task *task) {
  int64_t enough = depth * columns <= CACHED_FLOATS ? 8 : 32;
  if (rows >= enough * task->parts)
    return (Share){share_of(rows, task->part, task->parts), {0, columns}};
  return share_of_matrix(rows, columns, 2, task->part, task->parts);
}

static inline bool is_empty(Share share) {
  return share.rows.first == share.rows.end || share.columns.first == share.columns.end;
}

#endif
