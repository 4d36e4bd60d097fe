/* What a snapshot step asks of each epoch. */
#ifndef SNAPSHOT_REQUEST_H
#define SNAPSHOT_REQUEST_H

#include <tfops/types.h>

typedef struct Request {
  const char *read_root;  /* the folder in which a snapshot is looked for first */
  const char *write_root; /* and the one in which it is written */
  const char *name;       /* "" for none */
  const char *mode;
  const char *compression;
  int64_t expiry_seconds;
  TfoSpecs specs;
} Request;

#endif
