/* Clusters: one graph run by several processes, over the engine's gRPC runtime.
 *
 * Each process that holds devices is a task, and serves its part of the cluster. A client builds a
 * graph with ops placed on tasks, and connects a session. Any thread may make these calls, and they
 * copy what they keep. */
#ifndef TFOPS_CLUSTER_H
#define TFOPS_CLUSTER_H

#include <tfops/session.h>

TFO_BEGIN_

/* A group of tasks, numbered from 0. The name is a letter followed by letters, digits and "_". An
 * address is "host:port", or "[address]:port" for IPv6. */
typedef struct TfoJob {
  const char *name;
  TfoStrings addresses;
} TfoJob; /* frozen */

typedef struct TfoCluster {
  const TfoJob *data;
  size_t count;
} TfoCluster;

/* TFO_CLUSTER({"ps", TFO_STRINGS("a:2222")}, {"worker", TFO_STRINGS("b:2222", "c:2222")}) */
#define TFO_CLUSTER(...) TFO_LIST_(TfoCluster, TfoJob, __VA_ARGS__)

#define TFO_MAX_CLUSTER_TASKS 4096

/* Start from TFO_SERVE_DEFAULTS. */
typedef struct TfoServeOptions {
  int field_count TFO_INIT_(3);
  /* Must be set. The server listens on every interface, whatever its address says, has neither
   * authentication nor encryption, and runs any op. Whoever can reach the port can read and write
   * this user's files, and so take over the account. */
  bool open_to_anyone TFO_INIT_();
  TfoBytes config TFO_INIT_(); /* a serialized ConfigProto, for the task's devices and threads */
} TfoServeOptions;

#define TFO_SERVE_DEFAULTS TFO_DEFAULTS_((.field_count = 3))

/* Starts to serve one task, on threads of its own, and returns. The engine cannot stop a server, so
 * it runs until the process ends. */
TFO_API TFO_MUST_USE TfoError *tfo_cluster_serve(TfoCluster cluster, const char *job, int task,
                                                 const TfoServeOptions *options);

/* A scope whose ops are placed on a task; an error if the cluster has no such task. */
TFO_API TfoScope *tfo_cluster_scope(TfoScope *scope, TfoCluster cluster, const char *job, int task);

/* Waits until every task answers. After `wait_ms` it gives TFO_UNAVAILABLE, and names a task that
 * has not. Looking up a host's name may take longer, as the system's resolver decides. */
TFO_API TFO_MUST_USE TfoError *tfo_cluster_wait(TfoCluster cluster, int64_t wait_ms);

/* Start from TFO_CONNECT_DEFAULTS. */
typedef struct TfoConnectOptions {
  int field_count TFO_INIT_(5);
  const char *job TFO_INIT_(); /* of the task that directs the runs; NULL is the first job */
  int task TFO_INIT_();
  int64_t wait_ms TFO_INIT_(10000);             /* for tasks that are not up yet */
  const TfoSessionOptions *session TFO_INIT_(); /* its `target` is ignored */
} TfoConnectOptions;

#define TFO_CONNECT_DEFAULTS TFO_DEFAULTS_((.field_count = 5, .wait_ms = 10000))

/* Waits for the cluster, then makes a session on it. NULL options are the defaults. Variables live
 * in their tasks, outlast the session, and are shared with other sessions by name. */
TFO_API TFO_MUST_USE TfoError *tfo_cluster_connect(TfoScope *scope, TfoCluster cluster,
                                                   const TfoConnectOptions *options,
                                                   TfoSession **session);

TFO_END_

#endif
