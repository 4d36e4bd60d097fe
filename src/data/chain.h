/* The steps that tfops puts around a user's, on bare handles: no names, no guards, no lineage.
 * After an error each call gives a chain with a failed handle, and takes one. */
#ifndef DATA_CHAIN_H
#define DATA_CHAIN_H

#include "data/dataset.h"

typedef struct Chain {
  TfoOutput handle;
  TfoDTypes dtypes;
  TfoShapes shapes;
} Chain;

/* Builds an op whose inputs are no lists, and gives it a role by which it is found again: an attr's
 * name that starts with "_". A dataset op takes `like` for its output_types and output_shapes. */
TfoOutput build_with_role(TfoScope *scope, const char *role, const char *type, TfoOutputs inputs,
                          const Chain *like);
bool op_has_role(const TfoOp *op, const char *role);

Chain chain_of(const TfoData *data);

/* Another handle, whose elements are like those of `like`. */
static inline Chain chain_like(Chain like, TfoOutput handle) {
  return (Chain){handle, like.dtypes, like.shapes};
}

/* The int64 scalars from 0, short of `stop`. */
Chain chain_range(TfoScope *scope, int64_t stop);
Chain chain_once(TfoScope *scope, TfoOutputs element);
Chain chain_zip(TfoScope *scope, Chain first, Chain second);
Chain chain_concatenate(TfoScope *scope, Chain first, Chain second);

/* `expand` returns a handle with elements like those of `like`. It runs as it is built. */
Chain chain_flat_map(TfoScope *scope, Chain input, const char *name, TfoBody expand, void *user,
                     Chain like);

/* `step` takes an int64 scalar, which is 0 at first, and an element. It returns the next such
 * number and an element. The number is part of a position, and stays as it is after an error.
 * `step` runs on the reader's thread. */
Chain chain_scan(TfoScope *scope, Chain input, const char *name, TfoBody step, void *user);

/* Each element with a further component that is true; then zeros with false, without end. */
Chain chain_flag(TfoScope *scope, Chain input);

/* The components that chain_flag gives, with no handle. */
Chain chain_flagged(TfoScope *scope, Chain input);

/* Ends at the first element whose last component is false, and leaves that component out. */
Chain chain_unflag(TfoScope *scope, Chain input);

/* No elements. To find its end, a read calls `ending`, which returns false or fails; after a
 * failure the next read calls it again. With NULL it fails only if the iterator is cancelled. */
Chain chain_ending(TfoScope *scope, Chain like, TfoBody ending, void *user);

#endif
