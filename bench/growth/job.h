/* Jobs whose cost should follow their size. */
#ifndef BENCH_GROWTH_JOB_H
#define BENCH_GROWTH_JOB_H

#include "../check.h"

/* A job runs in a process of its own, in an empty folder, and need not free anything. */
typedef struct Job {
  const char *key;
  const char *title;
  int size; /* the smaller one */
  void (*run)(TfoScope *graph, int size);
} Job;

/* Each ends on a row of zeros. */
extern const Job graph_jobs[], state_jobs[], data_jobs[];

/* Ends the part of a job in which it builds; the rest is running. */
void job_built(TfoScope *graph);

/* A session whose variables have their values. */
TfoSession *job_session(TfoScope *graph);

void *job_alloc(size_t count, size_t size);
const char *job_name(const char *prefix, int number);

#endif
