/* A pipeline with a snapshot, for tests. Element i is (i, "<edition>:<i>", i % 3 + 1 floats of
 * i / 2), so the elements of a pass tell which input made them, and whether any are missing. */
#ifndef TESTS_SNAPSHOT_JOB_H
#define TESTS_SNAPSHOT_JOB_H

#include "support/support.h"

extern const char *const compressions[3];

/* Turns off the graph optimizer, which is most of the cost of starting a pass. */
extern bool jobs_start_quickly;
TfoSession *job_session(TfoScope *scope);

TfoData *make_elements(TfoScope *scope, int64_t count, TfoOutput edition);

typedef struct Job {
  TfoScope *scope;
  TfoSession *session;
  TfoOutput edition;
  TfoData *snapshot;
  TfoDataIterator *iterator;

  /* What the current pass has given. */
  int64_t seen;
  int64_t found_edition; /* -1 before the first element */
  bool is_in_order;
  bool more;
} Job;

/* The name is "n" and shards are small, unless the options say otherwise. */
#define job_new(...) JOB_NEW(__VA_ARGS__, )
#define JOB_NEW(path, count, ...)                                                  \
  TFO_CALL_(                                                                       \
      job_new_with(path, count,                                                    \
                   TFO_OPTIONS_(TfoDataSnapshotOptions, TFO_DATA_SNAPSHOT_FIELDS_, \
                                .snapshot_name = "n", .shard_size_bytes = 600, __VA_ARGS__)))
Job job_new_with(const char *path, int64_t count, const TfoDataSnapshotOptions *options);

/* The same around the engine's bare op, as another program would use it. */
Job bare_job_new(const char *path, int64_t count, const char *compression);

void job_free(Job *job);

/* Begins a pass whose input has this edition, and drops the one before. */
void job_start(Job *job, int64_t edition);

/* Reads up to `count` elements. One that is malformed or of another edition fails the test. */
TfoError *job_read(Job *job, int64_t count);

/* A whole pass. */
TfoError *job_run(Job *job, int64_t edition);

/* The same while no file can grow past `most_bytes`. */
TfoError *job_run_limited(Job *job, int64_t edition, int64_t most_bytes);

/* A whole pass that must succeed and give `count` elements in order. Returns their edition. */
int64_t job_edition(Job *job, int64_t edition, int64_t count);

/* Changing files. */
int64_t file_size(const char *path);
void flip_bit(const char *path, int64_t offset, int bit);

/* The number of paths that match a pattern. */
size_t count_matches(const char *pattern);

#endif
