/* Deciding whether a snapshot can be read. */
#ifndef SNAPSHOT_VERIFY_H
#define SNAPSHOT_VERIFY_H

#include "snapshot/inventory.h"
#include "snapshot/request.h"

/* A snapshot that has been checked and is held. */
typedef struct Verified {
  int folder;       /* -1 if none */
  json_t *files;    /* the shards in order, then the metadata, with their stamps */
  json_t *manifest; /* NULL if it has none */
} Verified;

/* TFO_NOT_FOUND if there is none; TFO_DATA_LOSS if it is damaged or unfinished;
 * TFO_FAILED_PRECONDITION if it is stale, or not what the request describes. `known` is the `files`
 * of an earlier call, or NULL. Shards that have not changed since then are not read. */
TFO_MUST_USE TfoError *snapshot_verify(const char *path, const Request *request,
                                       const Origin *origin, const json_t *known,
                                       Verified *verified);
void verified_release(Verified *verified);

#endif
