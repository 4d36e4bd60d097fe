#include <stdatomic.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/message.h"
#include "base/options.h"
#include "cluster/cluster.h"
#include "engine/process.h"
#include "engine/session_config.h"
#include "engine/status.h"
#include "server.pb-c.h"

/* Deleting a server that has started aborts, so each stays on this list for good. */
typedef struct Running {
  TF_Server *server;
  struct Running *next;
} Running;

static _Atomic(Running *) servers;

static bool describe_job(Arena *arena, const TfoJob *job, Pb__Server__Job *message) {
  size_t count = job->addresses.count;
  Pb__Server__Task *tasks = arena_alloc(arena, count, sizeof *tasks);
  *message = (Pb__Server__Job)PB__SERVER__JOB__INIT;
  message->name = (char *)job->name;
  message->n_tasks = count;
  message->tasks = (Pb__Server__Task **)arena_alloc(arena, count, sizeof *message->tasks);
  if (!tasks || !message->tasks) return false;
  for (size_t i = 0; i < count; i++) {
    tasks[i] = (Pb__Server__Task)PB__SERVER__TASK__INIT;
    tasks[i].has_index = true;
    tasks[i].index = (int32_t)i;
    tasks[i].address = (char *)job->addresses.data[i];
    message->tasks[i] = &tasks[i];
  }
  return true;
}

static TfoError *describe_server(Arena *arena, TfoCluster cluster, const char *job, int task,
                                 TfoBytes config, TfoBytes *server_def) {
  Pb__Server__Job *jobs = arena_alloc(arena, cluster.count, sizeof *jobs);
  Pb__Server__Cluster list = PB__SERVER__CLUSTER__INIT;
  list.n_job = cluster.count;
  list.job = (Pb__Server__Job **)arena_alloc(arena, cluster.count, sizeof *list.job);
  if (!jobs || !list.job) return error_no_memory();
  for (size_t i = 0; i < cluster.count; i++) {
    list.job[i] = &jobs[i];
    if (!describe_job(arena, &cluster.data[i], &jobs[i])) return error_no_memory();
  }
  Pb__Server server = PB__SERVER__INIT;
  server.cluster = &list;
  server.job_name = (char *)job;
  server.has_task_index = true;
  server.task_index = task;
  server.has_default_session_config = true;
  server.default_session_config = (ProtobufCBinaryData){config.size, (uint8_t *)config.data};
  server.protocol = "grpc";
  return message_append((TfoBytes){0}, &server.base, server_def);
}

static TfoError *start(TfoBytes server_def) {
  Running *running = malloc(sizeof *running);
  if (!running) return error_no_memory();
  TF_Status *status = status_clear();
  running->server = TF_NewServer(server_def.data, server_def.size, status);
  if (!running->server) {
    free(running);
    return TF_GetCode(status) == TF_UNKNOWN
               ? error_new(TFO_UNAVAILABLE, "cannot listen on the port, which may be in use")
               : status_error(status);
  }
  running->next = atomic_exchange(&servers, running);
  TF_ServerStart(running->server, status);
  return status_error(status);
}

OPTIONS_READER(read_options, TfoServeOptions, TFO_SERVE_DEFAULTS, 3, OPTION(config));

TfoError *tfo_cluster_serve(TfoCluster cluster, const char *job, int task,
                            const TfoServeOptions *given) {
  const char *address = NULL;
  TRY(cluster_find(cluster, job, task, &address));
  TfoServeOptions options;
  TRY(read_options(given, &options));
  if (!options.open_to_anyone) {
    return error_new(TFO_PERMISSION_DENIED,
                     "a server listens on every interface, and runs any op for anyone who reaches "
                     "its port; to accept that, set TfoServeOptions.open_to_anyone");
  }
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.config = options.config;
  TRY(config_check(&session));
  TRY(process_claim_engine());

  Arena arena = {0};
  TfoBytes server_def = {0};
  TfoError *error = describe_server(&arena, cluster, job, task, options.config, &server_def);
  if (!error) error = start(server_def);
  tfo_bytes_free(&server_def);
  arena_free(&arena);
  return error_prefix(error, "/job:%s/task:%d at %s", job, task, address);
}
