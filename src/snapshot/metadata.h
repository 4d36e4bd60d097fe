/* The engine's own description of a snapshot, which Python reads too. */
#ifndef SNAPSHOT_METADATA_H
#define SNAPSHOT_METADATA_H

#include "base/arena.h"
#include "snapshot/manifest.h"

typedef struct Metadata {
  bool is_ours; /* so it must have a manifest */
  bool is_finished;
  bool fits; /* the request's dtypes, in the one version of the format */
  int64_t created_seconds;
} Metadata;

TFO_MUST_USE TfoError *metadata_read(int folder, const Request *request, Metadata *metadata);

/* The metadata of a finished snapshot of ours, in the arena. */
TFO_MUST_USE TfoError *metadata_pack(Arena *arena, const Request *request, TfoBytes *bytes);

#endif
