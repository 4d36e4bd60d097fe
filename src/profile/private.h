/* The inside of a profile. */
#ifndef PROFILE_PRIVATE_H
#define PROFILE_PRIVATE_H

#include <tfops/profile.h>

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"

typedef struct Node {
  TfoProfileOp op;
  bool only_waits;
} Node;

/* One call of a node. */
typedef struct Span {
  const Node *node;
  int device; /* its place in `devices` */
  uint32_t thread;
  int64_t start; /* in nanoseconds, as is the duration */
  int64_t duration;
} Span;

struct TfoProfile {
  int64_t run_count;
  Map by_key; /* of Node, by "<type> <name>" */
  VECTOR(Node *) nodes;
  VECTOR(const char *) devices;
  VECTOR(Span) spans;
  VECTOR(TfoProfileOp) sorted;
  Arena arena; /* holds the nodes and all texts */
};

/* For qsort. Ties go by name, so that the order is the same each time. */
int profile_slowest_first(const void *a, const void *b);

#endif
