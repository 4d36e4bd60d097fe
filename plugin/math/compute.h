/* Lookups and updates of whole batches. A row of a result, or of a table, is computed by one thread
 * in a fixed order, so no result depends on the number of threads. */
#ifndef MATH_COMPUTE_H
#define MATH_COMPUTE_H

#include "math/path.h"
#include "pool/pool.h"

typedef struct Machine {
  const Path *path;
  Pool *pool;
} Machine;

/* How many parts to cut a job into that touches this many floats. */
size_t compute_parts(const Pool *pool, size_t floats);

void compute_lookup(Machine machine, const Table *table, const Bags *bags, float *output);

/* The gradients for one table. */
typedef struct Update {
  Hits *sets; /* of different rows */
  size_t set_count;
  size_t parts;            /* for each set */
  const float **gradients; /* of each bag */
} Update;

/* The features have at most BATCH_LIMIT ids and bags in all. `gradients` has one for each output,
 * and must outlive the update. The update is zeroed before, and is freed whether or not this
 * succeeds. */
bool update_prepare(Update *update, Machine machine, const Table *table, Source source,
                    const float *const *gradients, Fault *fault);

/* Cannot fail, so a step changes all its tables or none. */
void update_apply(const Update *update, Machine machine, const Table *table, float rate);
void update_free(Update *update);

#endif
