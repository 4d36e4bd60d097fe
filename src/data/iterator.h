/* The inside of an iterator. */
#ifndef DATA_ITERATOR_H
#define DATA_ITERATOR_H

#include <pthread.h>
#include <tfops/data_iterator.h>

#include "data/private.h"
#include "data/step_list.h"

/* The engine saves only what its living iterators hold, and drops those of steps that have ended.
 * So two further iterators, which are never read, share the state that lasts from pass to pass. */
typedef enum Track {
  ELEMENTS,
  DRAWS,  /* how many seeds each shuffle has drawn */
  CACHES, /* the contents of the caches that come after a shuffle */
  TRACK_COUNT
} Track;

/* What can be asked of an iterator from C. Opening goes to the first element. */
typedef enum Request {
  MAKE,               /* computes the dataset */
  REMAKE,             /* builds its steps again, on the same values but for the fed seeds */
  REMAKE_AS_RELEASED, /* the same, as steps_copy_as_released does */
  FACTS,              /* gives the drawn seeds, and the settings, as two int64 vectors */
  NEXT,
  OPEN_AS_RELEASED, /* opens ELEMENTS on the dataset as it is, without data_finalize */
  OPEN,             /* to this and the next two, add a Track */
  SAVE = OPEN + TRACK_COUNT,
  RESTORE = SAVE + TRACK_COUNT, /* takes what SAVE gave */
  REQUEST_COUNT = RESTORE + TRACK_COUNT
} Request;

/* The ops that serve a request: outputs to fetch, or else an op to run. */
typedef struct Plan {
  TfoOutputs fetches;
  TfoOp *target;
} Plan;

/* What a position must know of the steps. */
typedef struct Outline {
  uint32_t layout; /* a hash of their types and shapes */
  size_t seed_count;
  TfoStrings setting_names; /* of the inputs that shape a step's state, such as "batch_size" */
  size_t probe_counts[TRACK_COUNT];
  bool has_guards;      /* see steps_have_guards */
  int64_t thread_count; /* that they may start */
} Outline;

/* What is true of an iterator in one session. */
typedef enum Condition {
  IS_STARTED = 1 << 0,
  IS_BROKEN = 1 << 1,   /* the pass cannot give the rest of its elements */
  IS_UNFINAL = 1 << 2,  /* this pass was opened as released */
  IS_UNGUARDED = 1 << 3 /* the steps were remade as released */
} Condition;

struct TfoDataIterator {
  TfoScope *scope;
  const TfoData *data;
  TfoOutput tracks[TRACK_COUNT]; /* failed values for those that are not needed */

  /* Not in a function's body. */
  Outline outline;
  TfoOutput kept;       /* the table that holds the datasets from MAKE on */
  pthread_mutex_t lock; /* guards `conditions` */
  Map conditions;       /* by session */

  /* Only in the root's graph. An eager scope builds a plan each time that it is needed. */
  TfoOutput state; /* the placeholder that RESTORE reads */
  TfoOutput seeds; /* and the one that REMAKE reads */
  const TfoOutput
      *fed; /* a placeholder for each of `inputs`, since what is fed cannot be fetched */
  TfoOutputs inputs;
  Plan plans[REQUEST_COUNT];
};

/* iterator.c */

/* Refuses a NULL iterator, and a session that cannot run it. */
TFO_MUST_USE TfoError *iterator_check(const TfoDataIterator *iterator, const TfoSession *session);

/* Serves a request of a checked iterator. A feed's output is `state` or `seeds`, unless it is for
 * MAKE. */
TFO_MUST_USE TfoError *iterator_serve(TfoDataIterator *iterator, TfoSession *session,
                                      Request request, TfoFeeds feeds, TfoTensor **results);

/* The Conditions in a session, joined with "|". Only the first change in a session can fail. */
unsigned iterator_condition(TfoDataIterator *iterator, const TfoSession *session);
bool iterator_change(TfoDataIterator *iterator, const TfoSession *session, unsigned cleared,
                     unsigned set);

/* iterator_plans.c */

/* Empty for a request that the iterator has no need of. */
Plan iterator_plan(TfoScope *scope, const TfoDataIterator *iterator, Request request);

/* The values of the next element, which are zeros at the end. */
TfoDataElement iterator_pull(TfoScope *scope, const TfoDataIterator *iterator, TfoOutput optional);

/* iterator_outline.c */

Outline outline_of(TfoScope *scope, const StepList *steps);
OutputVector steps_settings(TfoScope *scope, const StepList *steps);

/* For DRAWS or CACHES, datasets of int64 scalars that share the steps' state. */
OutputVector steps_probes(TfoScope *scope, const StepList *steps, Track track);

/* iterator_threads.c */

int64_t steps_thread_count(const StepList *steps);

/* Refuses a number of threads that the process cannot start now. The engine would abort. */
TFO_MUST_USE TfoError *threads_check(int64_t count);

/* iterator_position.c */

/* Opens DRAWS and CACHES, and leaves the state that they share as it was. */
TFO_MUST_USE TfoError *iterator_open_probes(TfoDataIterator *iterator, TfoSession *session);

/* iterator_error.c */

/* Replaces an error from a pipeline with its cause, less the engine's account of the iterators that
 * passed it on. NULL stays NULL. */
TFO_MUST_USE TfoError *iterator_cause(TfoError *error);

GIVES_ERROR TfoError *iterator_broken(void);

#endif
