/* Seeded pipelines of int64 scalars, over a source of the numbers 0 to SOURCE_COUNT - 1. */
#ifndef TESTS_SNAPSHOT_RANDOM_PIPELINE_H
#define TESTS_SNAPSHOT_RANDOM_PIPELINE_H

#include <stdatomic.h>

#include "support/support.h"

enum { SOURCE_COUNT = 20, NOWHERE = -1 };

typedef struct Pipeline {
  uint64_t random;
  const char *folder; /* of its source file; its snapshots are in "kept" under that */
  TfoScope *scope;
  TfoData *data;
  char text[256]; /* the names of its steps */
  bool reads_file;
  int held;  /* how many other elements a failed one may take along, as in a batch */
  int steps; /* so far */

  /* The source's element that is next to fail, or to be slow, once. */
  atomic_int fails_at, is_slow_at;
} Pipeline;

/* With `keeps_numbers`, each pass gives each number equally often, in whatever order. */
void pipeline_build(Pipeline *pipeline, uint64_t seed, bool keeps_numbers);

/* Writes the source file, with `offset` added to each number. */
void pipeline_write_source(const Pipeline *pipeline, int offset);

void pipeline_remove_snapshots(const Pipeline *pipeline);
int pipeline_below(Pipeline *pipeline, int limit);

#endif
