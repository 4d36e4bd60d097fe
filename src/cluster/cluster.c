#include "cluster/cluster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph/scope.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

bool address_parse(const char *text, Address *address) {
  bool bracketed = text[0] == '[';
  const char *host = text + bracketed;
  size_t length = strspn(host, bracketed ? LETTERS DIGITS ":.%" : LETTERS DIGITS ".-_");
  const char *separator = bracketed ? "]:" : ":";
  if (!length || length > MAX_HOST_LENGTH ||
      strncmp(host + length, separator, strlen(separator)) != 0) {
    return false;
  }
  const char *port = host + length + strlen(separator);
  size_t digits = strspn(port, DIGITS);
  if (!digits || digits >= sizeof address->port || port[digits] || port[0] == '0' ||
      strtol(port, NULL, 10) > UINT16_MAX) {
    return false;
  }
  *address = (Address){0};
  memcpy(address->host, host, length);
  memcpy(address->port, port, digits);
  return true;
}

static TfoError *check_job(const TfoJob *job, size_t *task_count) {
  const char *name = job->name;
  if (!name || !strspn(name, LETTERS) || name[strspn(name, LETTERS DIGITS "_")] ||
      strlen(name) > MAX_JOB_NAME_LENGTH) {
    return error_invalid(
        "a job's name is a letter and up to %d letters, digits and '_', not '%.300s'",
        MAX_JOB_NAME_LENGTH - 1, name ? name : "(null)");
  }
  if (!job->addresses.data || !job->addresses.count)
    return error_invalid("job '%s' has no tasks", name);
  if (job->addresses.count > TFO_MAX_CLUSTER_TASKS - *task_count) {
    return error_invalid("a cluster has at most %d tasks", TFO_MAX_CLUSTER_TASKS);
  }
  *task_count += job->addresses.count;
  for (size_t i = 0; i < job->addresses.count; i++) {
    const char *text = job->addresses.data[i];
    if (!text || !address_parse(text, &(Address){0})) {
      return error_invalid(
          "/job:%s/task:%zu: '%.300s' should be host:port, with a port from 1 to 65535", name, i,
          text ? text : "(null)");
    }
  }
  return NULL;
}

/* Whether a task before this one has its address. */
static bool address_repeats(TfoCluster cluster, const TfoJob *job, size_t task) {
  for (const TfoJob *other = cluster.data; other <= job; other++) {
    for (size_t i = 0; i < (other == job ? task : other->addresses.count); i++) {
      if (!strcmp(other->addresses.data[i], job->addresses.data[task])) return true;
    }
  }
  return false;
}

TfoError *cluster_check(TfoCluster cluster) {
  if (!cluster.data || !cluster.count) return error_invalid("the cluster has no jobs");
  if (cluster.count > TFO_MAX_CLUSTER_TASKS) {
    return error_invalid("a cluster has at most %d tasks", TFO_MAX_CLUSTER_TASKS);
  }
  size_t task_count = 0;
  for (const TfoJob *job = cluster.data; job < cluster.data + cluster.count; job++) {
    TRY(check_job(job, &task_count));
    for (const TfoJob *other = cluster.data; other < job; other++) {
      if (!strcmp(other->name, job->name))
        return error_invalid("two jobs are called '%s'", job->name);
    }
    for (size_t i = 0; i < job->addresses.count; i++) {
      if (address_repeats(cluster, job, i)) {
        return error_invalid("two tasks have the address %s", job->addresses.data[i]);
      }
    }
  }
  return NULL;
}

TfoError *cluster_find(TfoCluster cluster, const char *job, int task, const char **address) {
  TRY(cluster_check(cluster));
  if (!job) return error_invalid("the job's name is NULL");
  for (const TfoJob *other = cluster.data; other < cluster.data + cluster.count; other++) {
    if (strcmp(other->name, job) != 0) continue;
    if (task < 0 || (size_t)task >= other->addresses.count) {
      return error_new(TFO_NOT_FOUND, "job '%s' has tasks 0 to %zu, but no task %d", job,
                       other->addresses.count - 1, task);
    }
    *address = other->addresses.data[task];
    return NULL;
  }
  return error_new(TFO_NOT_FOUND, "the cluster has no job '%.300s'", job);
}

TfoScope *task_scope(TfoScope *scope, const char *job, int task) {
  return tfo_scope_with_device(scope, scope_format(scope, "/job:%s/task:%d", job, task));
}

TfoScope *tfo_cluster_scope(TfoScope *scope, TfoCluster cluster, const char *job, int task) {
  const char *address = NULL;
  if (!scope_ok(scope) || !scope_check(scope, cluster_find(cluster, job, task, &address)))
    return NULL;
  return task_scope(scope, job, task);
}

TfoError *cluster_copy(Arena *arena, TfoCluster cluster, TfoCluster *copy) {
  TRY(cluster_check(cluster));
  TfoJob *jobs = arena_copy(arena, cluster.data, cluster.count, sizeof *jobs);
  if (!jobs) return error_no_memory();
  for (TfoJob *job = jobs; job < jobs + cluster.count; job++) {
    const char **addresses = arena_alloc(arena, job->addresses.count, sizeof *addresses);
    job->name = arena_text(arena, job->name, strlen(job->name));
    if (!addresses || !job->name) return error_no_memory();
    for (size_t i = 0; i < job->addresses.count; i++) {
      addresses[i] = arena_text(arena, job->addresses.data[i], strlen(job->addresses.data[i]));
      if (!addresses[i]) return error_no_memory();
    }
    job->addresses.data = addresses;
  }
  *copy = (TfoCluster){jobs, cluster.count};
  return NULL;
}
