/* Sessions, which run a graph and hold its variables.
 *
 * Any number of threads may run one session at once. A session must be freed before its scope. Ops
 * may be added to the graph after the session is made. The engine's threads do not survive fork, so
 * a child of a process that has made a session can neither run one nor make one. */
#ifndef TFOPS_SESSION_H
#define TFOPS_SESSION_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

typedef struct TfoSession TfoSession;

#define TFO_MAX_THREADS 4096

/* The deadline in a session with a `target`, unless its options give one. */
#define TFO_REMOTE_TIMEOUT_MS 60000

/* Start from TFO_SESSION_DEFAULTS. A field that is set overrides `config`. */
typedef struct TfoSessionOptions {
  int field_count TFO_INIT_(11);
  int inter_op_threads TFO_INIT_();   /* ops that run at once; 0 is one for each core */
  int intra_op_threads TFO_INIT_();   /* threads within an op; 0 is one for each core */
  int64_t timeout_ms TFO_INIT_();     /* the deadline of each run; 0 is none, but see above */
  bool soft_placement TFO_INIT_();    /* move an op whose device is absent or cannot run it */
  bool xla TFO_INIT_();               /* compile clusters of ops with XLA */
  bool gpu_memory_growth TFO_INIT_(); /* take GPU memory as it is needed */
  const char *target TFO_INIT_();     /* "grpc://host:port"; NULL is this process */
  TfoBytes config TFO_INIT_();        /* a serialized ConfigProto, for everything else */

  /* The engine sets a GPU up once for the process, so give every session the same two values. */
  double gpu_memory_fraction TFO_INIT_(); /* the most of each GPU's memory, up to 1; 0 is no cap */
  const char *visible_gpus TFO_INIT_();   /* "2,0" makes those GPU:0 and GPU:1; "" none, NULL all */
} TfoSessionOptions;

#define TFO_SESSION_DEFAULTS TFO_DEFAULTS_((.field_count = 11))

/* Reports the scope's error, if it has one. NULL options are the defaults. */
TFO_API TFO_MUST_USE TfoError *tfo_session_new(TfoScope *scope, const TfoSessionOptions *options,
                                               TfoSession **session);

TFO_API void tfo_session_free(TfoSession *session);

/* A value for an output, usually a placeholder's. It must fit its dtype and static shape. A
 * resource handle cannot be fed. */
typedef struct TfoFeed {
  TfoOutput output;
  const TfoTensor *tensor;
} TfoFeed; /* frozen */

typedef struct TfoFeeds {
  const TfoFeed *data;
  size_t count;
} TfoFeeds;

#define TFO_FEEDS(...) TFO_LIST_(TfoFeeds, TfoFeed, __VA_ARGS__)
#define TFO_NO_FEEDS TFO_EMPTY_(TfoFeeds, TfoFeed)

/* Computes `fetches` and runs `targets`. `results` gets a tensor for each fetch, the caller's to
 * free, or NULLs after an error; with no fetches it may be NULL. */
TFO_API TFO_MUST_USE TfoError *tfo_session_run(TfoSession *session, TfoFeeds feeds,
                                               TfoOutputs fetches, TfoOps targets,
                                               TfoTensor **results);

/* Start from TFO_RUN_DEFAULTS. */
typedef struct TfoRunOptions {
  int field_count TFO_INIT_(5);
  int64_t timeout_ms TFO_INIT_(); /* this run's deadline; 0 is the session's */
  bool trace TFO_INIT_();         /* record each op's time, and the graphs that ran */
  TfoBytes config TFO_INIT_();    /* a serialized RunOptions message, for everything else */
  TfoBytes *metadata TFO_INIT_(); /* gets a serialized RunMetadata; free it with tfo_bytes_free */
} TfoRunOptions;

#define TFO_RUN_DEFAULTS TFO_DEFAULTS_((.field_count = 5))

TFO_API TFO_MUST_USE TfoError *tfo_session_run_with(TfoSession *session, TfoFeeds feeds,
                                                    TfoOutputs fetches, TfoOps targets,
                                                    const TfoRunOptions *options,
                                                    TfoTensor **results);

typedef struct TfoDevice {
  const char *name; /* "/job:localhost/replica:0/task:0/device:CPU:0" */
  const char *type; /* "CPU" */
  int64_t memory_bytes;
} TfoDevice; /* frozen */

typedef struct TfoDevices {
  const TfoDevice *data;
  size_t count;
} TfoDevices;

/* The list belongs to the session. */
TFO_API TfoDevices tfo_session_devices(const TfoSession *session);

TFO_END_

#endif
