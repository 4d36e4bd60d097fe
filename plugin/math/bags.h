/* A feature's ids, checked and grouped by the row of the result that they add to. */
#ifndef MATH_BAGS_H
#define MATH_BAGS_H

#include <stddef.h>
#include <stdint.h>

#include "math/fault.h"

/* The most ids, and the most bags, of a batch. */
#define BATCH_LIMIT INT32_MAX

/* How many ids the loops may look ahead. */
enum { MAX_LOOK_AHEAD = 64 };

typedef enum Combiner { COMBINER_SUM, COMBINER_MEAN, COMBINER_SQRTN } Combiner;

/* Integers or floats of 32 bits or, if `wide`, 64. */
typedef struct Numbers {
  const void *data;
  size_t count;
  bool wide;
} Numbers;

/* A feature as an op is given it. */
typedef struct Feature {
  Numbers ids;
  Numbers weights; /* none: ones */

  /* Which example each id is of: row splits if `columns` is 0, or else that many indices for each
   * id. If there are none, each id is an example. */
  Numbers samples;
  size_t columns;

  size_t examples;

  /* If `rank` is not 0, the first indices are an example's coordinates in this shape. */
  const int32_t *shape;
  size_t rank;

  /* If not 0, each example has a bag for each of this many positions. */
  size_t sequence_length;

  size_t table_rows;
  Combiner combiner;
} Feature;

/* Where bags go in their output: of each `stride` rows they fill `group`, from `offset` on. */
typedef struct Placement {
  size_t output;
  size_t group;
  size_t stride;
  size_t offset;
} Placement;

typedef struct Bags {
  size_t count;
  uint32_t *starts; /* where the ids of each bag start, and then their end */
  uint32_t *ids;    /* followed by MAX_LOOK_AHEAD zeros */
  float *weights;   /* or NULL */
  float *scales;    /* what the combiner multiplies each bag by, or NULL */

  /* The caller's to set. */
  size_t table;
  Placement placement;
} Bags;

/* Copies all that it needs. Free the bags whether or not this succeeds. */
bool bags_fill(Bags *bags, const Feature *feature, Fault *fault);
void bags_free(Bags *bags);

static inline size_t bags_id_count(const Bags *bags) { return bags->starts[bags->count]; }

static inline size_t bags_output_row(const Bags *bags, size_t bag) {
  const Placement *place = &bags->placement;
  if (place->group == place->stride) return bag;
  return bag / place->group * place->stride + place->offset + bag % place->group;
}

#endif
