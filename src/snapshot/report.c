#include "snapshot/report.h"

#include <pthread.h>

#include "base/numbered.h"
#include "graph/scope.h"

typedef struct Report {
  Numbered listed;
  const TfoData *data;
  int64_t counts[TFO_SNAPSHOT_DROPPED + 1];
  TfoError *miss;
  json_t *files;
} Report;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Numbered *reports;

static void withdraw(void *object) {
  Report *report = object;
  pthread_mutex_lock(&lock);
  numbered_remove(&reports, &report->listed);
  pthread_mutex_unlock(&lock);
  tfo_error_free(report->miss);
  json_decref(report->files);
}

/* The number is part of the graph, and so of the hash of any later snapshot in the pipeline. */
int64_t report_new(TfoScope *scope) {
  Report *report = scope_alloc(scope, 1, sizeof *report);
  if (!report) return -1;
  pthread_mutex_lock(&lock);
  numbered_add(&reports, &report->listed);
  pthread_mutex_unlock(&lock);
  return scope_defer(scope, withdraw, report) ? report->listed.number : -1;
}

/* By either key. Takes the lock, which the caller lets go. */
static Report *lock_report(int64_t number, const TfoData *data) {
  pthread_mutex_lock(&lock);
  if (!data) return numbered_find(reports, number);
  Numbered *item = reports;
  while (item && ((Report *)item)->data != data) item = item->next;
  return (Report *)item;
}

void report_attach(int64_t number, const TfoData *data) {
  Report *report = lock_report(number, NULL);
  if (report) report->data = data;
  pthread_mutex_unlock(&lock);
}

void report_event(int64_t number, TfoSnapshotEvent event) {
  Report *report = lock_report(number, NULL);
  if (report) report->counts[event]++;
  pthread_mutex_unlock(&lock);
}

void report_miss(int64_t number, TfoError *miss) {
  Report *report = lock_report(number, NULL);
  tfo_error_free(report ? report->miss : miss);
  if (report) report->miss = miss;
  pthread_mutex_unlock(&lock);
}

bool report_has_written(int64_t number) {
  const Report *report = lock_report(number, NULL);
  bool has_written = report && report->counts[TFO_SNAPSHOT_WRITTEN];
  pthread_mutex_unlock(&lock);
  return has_written;
}

void report_remember(int64_t number, json_t *files) {
  Report *report = lock_report(number, NULL);
  if (report) {
    json_decref(report->files);
    report->files = json_incref(files);
  }
  pthread_mutex_unlock(&lock);
}

json_t *report_recall(int64_t number) {
  const Report *report = lock_report(number, NULL);
  json_t *files = report ? json_incref(report->files) : NULL;
  pthread_mutex_unlock(&lock);
  return files;
}

int64_t tfo_data_snapshot_count(const TfoData *snapshot, TfoSnapshotEvent event) {
  const Report *report = lock_report(-1, snapshot);
  int64_t count = report && (size_t)event < COUNT_OF(report->counts) ? report->counts[event] : -1;
  pthread_mutex_unlock(&lock);
  return count;
}

TfoError *tfo_data_snapshot_miss(const TfoData *snapshot) {
  const Report *report = lock_report(-1, snapshot);
  TfoError *miss = report && report->miss ? error_copy(report->miss) : NULL;
  pthread_mutex_unlock(&lock);
  return miss;
}
