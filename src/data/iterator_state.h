/* Reading and changing what SerializeIterator gives. It has an entry for each step's iterator,
 * under a path such as "Iterator::Root::BatchV2::Range". An entry has a tensor under each key. */
#ifndef DATA_ITERATOR_STATE_H
#define DATA_ITERATOR_STATE_H

#include <tfops/types.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct IteratorState IteratorState;

/* The state lives in the arena. `serialized` is a TensorProto. */
TFO_MUST_USE TfoError *state_parse(Arena *arena, TfoBytes serialized, IteratorState **state);

/* Free the result with tfo_bytes_free. This also gives the first error of the calls below. */
TFO_MUST_USE TfoError *state_serialize(IteratorState *state, TfoBytes *serialized);

size_t state_entry_count(const IteratorState *state);
const char *state_entry_path(const IteratorState *state, size_t index);

/* With a NULL key, whether there is such an entry at all. */
bool state_has(IteratorState *state, const char *path, const char *key);

/* An element of an int64 tensor, or `absent` if there is none. */
int64_t state_int(IteratorState *state, const char *path, const char *key, size_t index,
                  int64_t absent);

/* These add a value, and its entry if need be, or replace one. */
void state_set_int(IteratorState *state, const char *path, const char *key, int64_t value);
void state_set_ints(IteratorState *state, const char *path, const char *key, TfoInts values);

#endif
