/* Finds names in the reference. Case, underscores, spaces and the prefix tfo_ do not count, so
 * MatMul, mat_mul and tfo_mat_mul are alike. site/theme/search.js follows the same rules. */
#ifndef REFERENCE_SEARCH_H
#define REFERENCE_SEARCH_H

#include "reference.h"

enum { SEARCH_MAX_QUERY = 200 };

/* What a query names. Either `op` or `declared` is set, or neither. */
typedef struct Found {
  const ApiOp *op;
  const char *declared;
  json_t *python; /* the rows of Python's names that led to it, if any did */
} Found;

/* A loose spelling of a hand-written or Python name counts only if no op's name has it in it. */
Found search_one(const Reference *reference, const char *query);

/* All names that have the query in them: ops in "matches", then "declarations" and "python". An
 * empty query gives only the ops, and a header's name gives all that it declares. */
json_t *search_all(const Reference *reference, const char *query);

/* The few names that are nearest to a query, joined with commas; or "". */
const char *search_near(const Reference *reference, const char *query);

#endif
