/* The inside of an iterator. */
#ifndef DATA_ITERATOR_H
#define DATA_ITERATOR_H

#include <tfops/data_iterator.h>

#include "data/private.h"

/* What can be asked of an iterator from C. */
typedef enum Request { START, RESTART, NEXT, SAVE, RESTORE, REQUEST_COUNT } Request;

/* The ops that serve a request: outputs to fetch, or else an op to run. */
typedef struct Plan {
  TfoOutputs fetches;
  TfoOp *target;
} Plan;

struct TfoDataIterator {
  TfoScope *scope;
  const TfoData *data;
  TfoOutput resource;

  /* Only in the root's graph. An eager scope builds a plan each time that it is needed. */
  TfoOutput kept;     /* the table that holds the dataset from start to restart */
  TfoOutput position; /* the placeholder that RESTORE reads */
  const TfoOutput
      *fed; /* a placeholder for each of `inputs`, since what is fed cannot be fetched */
  TfoOutputs inputs;
  Plan plans[REQUEST_COUNT];
};

/* Refuses a NULL iterator, and a session that cannot run it. */
TFO_MUST_USE TfoError *iterator_check(const TfoDataIterator *iterator, const TfoSession *session);

/* Serves a request of a checked iterator. RESTORE takes one feed, whose output is `position`. */
TFO_MUST_USE TfoError *iterator_serve(TfoDataIterator *iterator, TfoSession *session,
                                      Request request, TfoFeeds feeds, TfoTensor **results);

/* Replaces an error from a pipeline with its cause, less the engine's account of the iterators that
 * passed it on. NULL stays NULL. */
TFO_MUST_USE TfoError *iterator_cause(TfoError *error);

#endif
