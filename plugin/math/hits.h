/* The uses that a batch makes of one table's rows, grouped for its update. */
#ifndef MATH_HITS_H
#define MATH_HITS_H

#include "math/bags.h"

/* One use of a row: its gradient is `weight` times that of a bag. Bags are numbered through all
 * features of the table. */
typedef struct Hit {
  uint32_t id;
  uint32_t bag;
  float weight;
} Hit;

/* Hits of one bag and one weight, each of which is applied by itself. Their ids end where the next
 * stretch's start. */
typedef struct Stretch {
  const uint32_t *ids;
  uint32_t bag;
  float weight;
} Stretch;

/* Each list, and the last stretch's ids, can be read for MAX_LOOK_AHEAD items past its end. */
typedef struct Hits {
  Stretch *stretches;
  size_t stretch_count;
  Hit *repeated; /* all other hits, sorted by id */
  size_t repeated_count;

  void *memory[3];
} Hits;

/* The features of a batch, of which only those of one table count. */
typedef struct Source {
  const Bags *features;
  size_t feature_count;
  size_t table;
} Source;

size_t source_id_count(Source source);

/* Each of these fills hits that are zeroed before, and are freed whether or not it succeeds. False
 * if memory runs out.
 *
 * This one puts in stretches only rows that are hit once, of a table that has `rows`. The hits of
 * any other row keep the order of the batch. */
bool hits_group(Hits *hits, Source source, size_t rows);

/* This one cuts the table's rows into `parts` sets, and puts every hit of one set in stretches. */
bool hits_list(Hits *hits, Source source, size_t part, size_t parts);

void hits_free(Hits *hits);

#endif
