#include "data/error_log.h"

#include <pthread.h>

#include "graph/scope.h"

struct TfoDataErrorLog {
  TfoDataErrorLog *next;
  int64_t number, count;
  TfoError *errors[TFO_DATA_MAX_LOGGED];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TfoDataErrorLog *logs; /* by number */

static void withdraw(void *object) {
  TfoDataErrorLog *log = object, **link = &logs;
  pthread_mutex_lock(&lock);
  while (*link != log) link = &(*link)->next;
  *link = log->next;
  pthread_mutex_unlock(&lock);
  for (size_t i = 0; i < TFO_DATA_MAX_LOGGED; i++) tfo_error_free(log->errors[i]);
}

TfoDataErrorLog *tfo_data_error_log(TfoScope *scope) {
  if (!scope_ok(scope)) return NULL;
  TfoDataErrorLog *log = scope_alloc(scope_root(scope), 1, sizeof *log), **link = &logs;
  if (!log) return NULL;
  pthread_mutex_lock(&lock);
  for (; *link && (*link)->number == log->number; link = &(*link)->next) log->number++;
  log->next = *link;
  *link = log;
  pthread_mutex_unlock(&lock);
  return scope_defer(scope_root(scope), withdraw, log) ? log : NULL;
}

int64_t error_log_number(const TfoDataErrorLog *log) { return log ? log->number : -1; }

void error_log_add(int64_t number, TfoError *error) {
  pthread_mutex_lock(&lock);
  TfoDataErrorLog *log = logs;
  while (log && log->number != number) log = log->next;
  if (log && log->count++ < TFO_DATA_MAX_LOGGED)
    log->errors[log->count - 1] = error;
  else
    tfo_error_free(error);
  pthread_mutex_unlock(&lock);
}

int64_t tfo_data_error_count(const TfoDataErrorLog *log) {
  pthread_mutex_lock(&lock);
  int64_t count = log ? log->count : 0;
  pthread_mutex_unlock(&lock);
  return count;
}

const TfoError *tfo_data_error_at(const TfoDataErrorLog *log, int64_t index) {
  bool is_kept = index >= 0 && index < TFO_DATA_MAX_LOGGED && index < tfo_data_error_count(log);
  return is_kept ? log->errors[index] : NULL;
}
