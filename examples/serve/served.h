/* The model that is served, and keeping it at its latest version. */
#ifndef SERVE_SERVED_H
#define SERVE_SERVED_H

#include <pthread.h>
#include <tfops/serving.h>

typedef struct Served {
  const char *name;
  const char *path;
  TfoModelOptions load_options;
  TfoCallOptions call_options;
  TfoModelHandle *handle;

  pthread_mutex_t lock; /* guards the next two, which only the loading thread changes */
  TfoError *failure;    /* of the last load, or NULL */
  int64_t failed_version;
  int polls_since_failure;
} Served;

/* A model that is in no folder of versions counts as version 1. */
int64_t version_of(const TfoModel *model);

/* Loads the latest version if it is not the one served, or in any case if `forced`. It reports on
 * stderr, and returns whether a model is served. One thread calls it. */
bool served_refresh(Served *served, bool forced);

#endif
