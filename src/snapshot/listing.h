/* A listing is the ops that match patterns of paths, and those that compute a dataset's values from
 * the matches. Each epoch runs a copy, so that what it reads is what it has stamped. */
#ifndef SNAPSHOT_LISTING_H
#define SNAPSHOT_LISTING_H

#include "graph/op.h"
#include "graph/scope.h"

/* In the scope's memory. */
typedef struct Listing {
  VECTOR(TfoOp *) ops; /* inputs first */
} Listing;

/* Empty if the values depend on matches through an op that might not give the same twice. */
Listing listing_of(TfoScope *scope, TfoOutputs values);

/* The op's position in the listing, or -1. */
int listing_position(const Listing *listing, const TfoOp *op);

/* The values, of which those from the listing are made again. A pattern may match nothing. */
TfoOutputs listing_copy(TfoScope *scope, const Listing *listing, TfoOutputs values);

/* The outputs for the patterns of tfo_data_files, each of which must match something. */
TfoOutputs listing_required(TfoScope *scope, const Listing *listing);

#endif
