/* A checkpoint of all of a session's state that is never written. The session outlives it. */
#ifndef TRAIN_CHECKPOINT_IN_MEMORY_H
#define TRAIN_CHECKPOINT_IN_MEMORY_H

#include <tfops/session.h>

typedef struct MemoryCheckpoint MemoryCheckpoint;

/* Replaces *checkpoint, which may be NULL, or after an error leaves it as it was. */
TFO_MUST_USE TfoError *memory_checkpoint_save(TfoSession *session, MemoryCheckpoint **checkpoint);
TFO_MUST_USE TfoError *memory_checkpoint_restore(MemoryCheckpoint *checkpoint);
void memory_checkpoint_free(MemoryCheckpoint *checkpoint);

#endif
