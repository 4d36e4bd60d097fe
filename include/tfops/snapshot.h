/* Snapshots: a dataset's elements kept on disk, in the format of the engine's SnapshotDataset.
 *
 * Each pass over the step decides anew. It reads a snapshot only after checking every file against
 * a manifest, and the source files and lookup tables against their fingerprints. A pass that writes
 * puts its snapshot in place, whole, when it reaches the end; one that stops early or fails changes
 * nothing. Any number of threads and processes may use one folder. */
#ifndef TFOPS_SNAPSHOT_H
#define TFOPS_SNAPSHOT_H

#include <tfops/data.h>

TFO_BEGIN_

/* The attrs of SnapshotDataset, and `sources`. For a number, -1 is the default.
 *
 *   mode          a sound snapshot   none, or a damaged or stale one   while another pass writes
 *   "auto"        is read            is written                        the input is passed on
 *   "read"        is read            is an error that names the file   the old one is read
 *   "write"       is replaced        is written                        is an error
 *   "passthrough" the input is passed on, and the disk is left alone */
typedef struct TfoDataSnapshotOptions {
  int field_count TFO_INIT_(16);
  const char *snapshot_name TFO_INIT_(); /* without one, a hash of the input's steps is the name */
  const char *mode TFO_INIT_();
  const char *compression TFO_INIT_();        /* "", "GZIP" or "SNAPPY" */
  TfoStrings sources TFO_INIT_();             /* patterns of further files to fingerprint */
  const char *reader_path_prefix TFO_INIT_(); /* a folder under which `path` is looked for first */
  const char *writer_path_prefix TFO_INIT_(); /* a folder under which it is written */
  int64_t shard_size_bytes TFO_INIT_(-1);     /* 10 GiB */
  int64_t pending_snapshot_expiry_seconds TFO_INIT_(-1); /* for writers other than tfops; a day */
  int64_t num_reader_threads TFO_INIT_(-1); /* 1; more mix the order of different shards */
  int64_t reader_buffer_size TFO_INIT_(-1); /* 32 elements */
  int64_t num_writer_threads TFO_INIT_(-1); /* 1; more store the elements in no fixed order */
  int64_t writer_buffer_size TFO_INIT_(-1); /* 32 elements */
  bool shuffle_on_read TFO_INIT_();         /* the order of shards, not of elements */
  int64_t seed TFO_INIT_();                 /* with seed2; both 0 is a random order */
  int64_t seed2 TFO_INIT_();
} TFO_NAMED_ TfoDataSnapshotOptions;

#define TFO_DATA_SNAPSHOT_FIELDS_                                                    \
  (.field_count = 16, .shard_size_bytes = -1, .pending_snapshot_expiry_seconds = -1, \
   .num_reader_threads = -1, .reader_buffer_size = -1, .num_writer_threads = -1,     \
   .writer_buffer_size = -1, .seed2 = 0)
#define TFO_DATA_SNAPSHOT_DEFAULTS TFO_DEFAULTS_(TFO_DATA_SNAPSHOT_FIELDS_)

/* The elements of `input`, kept under the local folder `path`. The source files are those whose
 * names the input's steps are given; add any whose names a callback computes to `sources`. */
TFO_API TfoData *tfo_data_snapshot_with(TfoScope *scope, const TfoData *input, const char *path,
                                        const TfoDataSnapshotOptions *options);
#define tfo_data_snapshot(...) TFO_DATA_SNAPSHOT_(__VA_ARGS__, )
#define TFO_DATA_SNAPSHOT_(scope, input, path, ...) \
  TFO_CALL_(tfo_data_snapshot_with(                 \
      TFO_HERE_(scope), input, path,                \
      TFO_OPTIONS_(TfoDataSnapshotOptions, TFO_DATA_SNAPSHOT_FIELDS_, __VA_ARGS__)))

typedef enum TfoSnapshotEvent {
  TFO_SNAPSHOT_READ,    /* a pass began to read the snapshot */
  TFO_SNAPSHOT_WRITTEN, /* a pass put a new one in place */
  TFO_SNAPSHOT_PASSED,  /* a pass began to hand on its input without writing */
  TFO_SNAPSHOT_DROPPED  /* a pass began to write, and kept nothing */
} TfoSnapshotEvent;

/* How often that has happened, in all sessions, to a dataset that tfo_data_snapshot returned; -1
 * for any other dataset or event. Any thread may ask. */
TFO_API int64_t tfo_data_snapshot_count(const TfoData *snapshot, TfoSnapshotEvent event);

/* What was wrong the last time that a pass in mode "auto" could not read the snapshot, such as
 * "... is stale: a.txt has changed". The caller frees it. NULL if that has not happened. */
TFO_API TFO_MUST_USE TfoError *tfo_data_snapshot_miss(const TfoData *snapshot);

TFO_END_

#endif
