#include "data/error_log.h"

#include <pthread.h>

#include "base/numbered.h"
#include "graph/scope.h"

struct TfoDataErrorLog {
  Numbered listed;
  int64_t count;
  TfoError *errors[TFO_DATA_MAX_LOGGED];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Numbered *logs;

static void withdraw(void *object) {
  TfoDataErrorLog *log = object;
  pthread_mutex_lock(&lock);
  numbered_remove(&logs, &log->listed);
  pthread_mutex_unlock(&lock);
  for (size_t i = 0; i < TFO_DATA_MAX_LOGGED; i++) tfo_error_free(log->errors[i]);
}

TfoDataErrorLog *tfo_data_error_log(TfoScope *scope) {
  if (!scope_ok(scope)) return NULL;
  TfoDataErrorLog *log = scope_alloc(scope_root(scope), 1, sizeof *log);
  if (!log) return NULL;
  pthread_mutex_lock(&lock);
  numbered_add(&logs, &log->listed);
  pthread_mutex_unlock(&lock);
  return scope_defer(scope_root(scope), withdraw, log) ? log : NULL;
}

int64_t error_log_number(const TfoDataErrorLog *log) { return log ? log->listed.number : -1; }

void error_log_add(int64_t number, TfoError *error) {
  pthread_mutex_lock(&lock);
  TfoDataErrorLog *log = numbered_find(logs, number);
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
