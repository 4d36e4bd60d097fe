/* What a snapshot step asks of each epoch. */
#ifndef SNAPSHOT_REQUEST_H
#define SNAPSHOT_REQUEST_H

#include <tfops/types.h>

#include "snapshot/inventory.h"

typedef struct Request {
  const char *read_root;  /* the folder in which a snapshot is looked for first */
  const char *write_root; /* and the one in which it is written */
  const char *name;       /* "" for none */
  const char *mode;
  const char *compression;
  int64_t expiry_seconds;
  TfoSpecs specs;
} Request;

/* What an epoch's elements depend on, besides the steps. */
typedef struct Origin {
  Paths sources;
  const char *pipe; /* a source that can be read only once, or NULL */
  TfoInts tables;   /* a digest of each lookup table */
  TfoInts seeds;    /* that were drawn for steps without one */
  bool lists_files; /* some paths come from patterns */
  uint64_t recipe;  /* see identity_recipe; 0 for none */
} Origin;

/* The digest of a table that cannot be looked in yet. It matches any other. */
#define TABLE_UNFILLED INT64_MIN

#endif
