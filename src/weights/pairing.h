/* Pairing a root's variables with a file's keys, by the rules. A load and a save share this. */
#ifndef WEIGHTS_PAIRING_H
#define WEIGHTS_PAIRING_H

#include "train/transfer.h"
#include "weights/file.h"
#include "weights/layout.h"

/* A variable, or a part of it, and the tensor that keeps it. */
typedef struct Pair {
  size_t variable; /* in the transfer */
  const char *key;
  TfoShape shape;       /* of the stored tensor */
  const Layout *layout; /* NULL if that is the variable's own */
  bool add;
  bool has_other_rank; /* it has no rule, though one for another rank fits its name */
} Pair;

typedef struct Pairs {
  const Pair *data;
  size_t count;
} Pairs;

typedef struct Pairing {
  TfoWeightsOptions options;
  Transfer transfer;
  const Axes **axes;  /* of each rule, or NULL */
  VECTOR(Pair) pairs; /* those of a variable follow each other, and fill it exactly */
  Arena arena;
} Pairing;

/* After an error too, the pairing is to be freed. */
TFO_MUST_USE TfoError *pairing_begin(Pairing *pairing, TfoScope *scope, TfoSession *session,
                                     const TfoWeightsOptions *options);
void pairing_free(Pairing *pairing);

/* Whether a rule says that a key is meant to stay unused. */
bool pairing_ignores(const Pairing *pairing, const char *key);

/* Checks that the pairs give each of the `count` elements on one side exactly once. On the
 * variable's side, those that are added do not count. */
TFO_MUST_USE TfoError *pairs_check_fill(Pairs pairs, AxesSide side, int64_t count);

#endif
