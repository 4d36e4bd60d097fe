/* A hook by which a higher layer makes one run as several of the engine's. It is asked only of a
 * graph that has GRAPH_MAY_NEED_SPLIT. */
#ifndef EXEC_SPLIT_H
#define EXEC_SPLIT_H

#include <tensorflow/c/c_api.h>
#include <tfops/op.h>

#include "base/arena.h"
#include "base/error.h"

/* What the engine would have been asked in one go. */
typedef struct WholeRun {
  TF_Session *engine;
  const char *session_name;
  const TF_Buffer *options; /* or NULL */
  size_t feed_count;
  size_t fetch_count;
} WholeRun;

typedef struct Splitter {
  /* Sets *split, to something in the arena, if the run needs splitting and can be split. */
  TfoError *(*find)(Arena *arena, TfoOutputs feeds, TfoOutputs fetches, TfoOps targets,
                    const void **split);

  /* Takes the place of TF_SessionRun. There may be results to delete after an error. */
  void (*run)(const void *split, const WholeRun *whole, TF_Tensor *const *inputs,
              TF_Tensor **results, TF_Buffer *metadata, TF_Status *status);
} Splitter;

/* For a constructor to call. */
void splitter_register(const Splitter *hook);

#endif
