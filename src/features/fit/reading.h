/* Reading a whole dataset while a graph is being built, or in an eager scope. */
#ifndef FEATURES_FIT_READING_H
#define FEATURES_FIT_READING_H

#include <tfops/data.h>
#include <tfops/function.h>
#include <tfops/session.h>

/* Whether the dataset can be read now. One that was made in a function's body cannot. */
bool reading_check(TfoScope *s, const char *call, const TfoData *data);

/* A pass over one component. */
typedef struct Reading {
  TfoSpec spec; /* of the component; for a sparse or ragged one, of a vector of its values */
  const TfoData *values;

  /* The caller may set these. Without a session, a graph gets one for the while. */
  TfoSession *session;
  TfoFeeds feeds;
} Reading;

/* Finds a component by its name; NULL stands for the only one. If it holds integers or floats, they
 * will be read as the dtype `numbers`. */
bool reading_begin(TfoScope *s, const char *call, const TfoData *data, const char *component,
                   TfoDType numbers, Reading *reading);

/* Shows `visit` all values of the component. A tensor holds one element, or several along a new
 * first axis. An error from `visit` ends the pass. */
typedef TfoError *(*ReadingVisit)(const TfoTensor *values, void *user);
TFO_MUST_USE TfoError *reading_run(TfoScope *s, const Reading *reading, ReadingVisit visit,
                                   void *user);

/* Stacks all elements, of which there must be some, into one. `convert`, which may be NULL, is a
 * map of that batch, whose user data is `call`. The caller frees the tensors, which start as NULLs,
 * even after an error. */
bool reading_stack(TfoScope *s, const char *call, const TfoData *data, TfoBody convert,
                   TfoTensor **stacked);

#endif
