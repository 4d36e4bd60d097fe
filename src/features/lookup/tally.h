/* Counting tokens. A zeroed Tally is empty. */
#ifndef FEATURES_LOOKUP_TALLY_H
#define FEATURES_LOOKUP_TALLY_H

#include "base/map.h"
#include "base/vector.h"
#include "features/token.h"

typedef struct TallyEntry {
  Token token;
  int64_t count;
} TallyEntry;

typedef struct Tally {
  VECTOR(TallyEntry *) entries; /* in the order in which they were first seen */
  Map by_key;
  VECTOR(char) key; /* of the token at hand */
  Arena arena;
} Tally;

/* Counts each element of a string or int64 tensor. */
TFO_MUST_USE TfoError *tally_add(Tally *tally, const TfoTensor *tokens);

/* Puts the most frequent first, and among equals the greatest. */
void tally_sort(Tally *tally);

void tally_free(Tally *tally);

/* An error that names a token that the tensor has twice. `noun` is what it calls one. */
TFO_MUST_USE TfoError *tokens_check_distinct(const TfoTensor *tokens, const char *noun);

#endif
