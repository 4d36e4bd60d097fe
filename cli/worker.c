/* tfops worker: serves one task of a cluster. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "generating.h"
#include "generator/tool.h"

enum { CLUSTER, JOB, TASK, OPEN_TO_ANYONE, LIBRARY };

/* "worker=a:2222,b:2222" */
static TfoJob parse_job(const char *text) {
  char *rest = tool_text("%s", text);
  const char **addresses = (const char **)tool_allocate(strlen(text), sizeof *addresses);
  TfoJob job = {strsep(&rest, "="), {addresses, 0}};
  if (!rest) tool_fail("--cluster '%s' should be JOB=HOST:PORT,...", text);
  while (rest) addresses[job.addresses.count++] = strsep(&rest, ",");
  return job;
}

static int parse_task(const char *text) {
  char *end;
  long task = strtol(text, &end, 10);
  if (end == text || *end || task < 0 || task > INT_MAX) {
    tool_fail("--task '%s' should be a number from 0", text);
  }
  return (int)task;
}

static void serve(const void *user) {
  const Invocation *invocation = user;
  TfoStrings texts = invocation->values[CLUSTER];
  const char *job = option_value(invocation, JOB);
  if (!texts.count || !job) tool_fail("--cluster and --job are needed; see `tfops worker --help`");
  TfoJob *jobs = tool_allocate(texts.count, sizeof *jobs);
  for (size_t i = 0; i < texts.count; i++) jobs[i] = parse_job(texts.data[i]);
  int task = option_value(invocation, TASK) ? parse_task(option_value(invocation, TASK)) : 0;
  if (!option_value(invocation, OPEN_TO_ANYONE)) {
    tool_fail(
        "a worker listens on every interface, and lets anyone who reaches its port read and "
        "write your files; to accept that, pass --open-to-anyone");
  }
  for (size_t i = 0; i < invocation->values[LIBRARY].count; i++) {
    stop_on(tfo_library_load(invocation->values[LIBRARY].data[i]));
  }
  TfoServeOptions options = TFO_SERVE_DEFAULTS;
  options.open_to_anyone = true;
  stop_on(tfo_cluster_serve((TfoCluster){jobs, texts.count}, job, task, &options));
  if (invocation->json) {
    stop_on(json_print(json_pack("{ss si}", "job", job, "task", task)));
  } else {
    printf("Serving /job:%s/task:%d\n", job, task);
  }
  fflush(stdout);
  for (;;) pause();
}

static TfoError *run_worker(const Invocation *invocation) {
  return run_stoppable(serve, invocation);
}

const Command worker_command = {
    .name = "worker",
    .operands = "",
    .summary = "Serve one task of a cluster, until it is killed",
    .details =
        "The server has no authentication and listens on every interface. Anyone who can reach\n"
        "its port can read and write your files. It prints a line when it is ready.",
    .options =
        {
            [CLUSTER] = {"cluster", "JOB=LIST",
                         "a job's addresses, as HOST:PORT,...; once for each job", true},
            [JOB] = {"job", "JOB", "this task's job", false},
            [TASK] = {"task", "N", "this task's place in the job (default: 0)", false},
            [OPEN_TO_ANYONE] = {"open-to-anyone", NULL, "accept that the port is open; required",
                                false},
            [LIBRARY] = {"library", "FILE", "load custom ops first", true},
        },
    .run = run_worker,
};
