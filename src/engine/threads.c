#include "engine/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <tfops/session.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/plain_locale.h"

enum { WATCHED_THREADS = 4, STARTING = -1, POLL_MICROSECONDS = 200, MOST_POLLS = 25000 };

static _Atomic pid_t watched[WATCHED_THREADS]; /* a thread's id, STARTING or 0 */

static bool were_lost;

/* What a new thread is told. The engine aborts if it gets no thread, so these are not allocated. */
typedef struct Start {
  atomic_bool is_taken;
  void *(*run)(void *);
  void *argument;
  _Atomic pid_t *id; /* NULL unless the thread is watched */
} Start;

static Start starts[256];

/* A thread frees its own as soon as it runs. */
static Start *take_start(void) {
  for (;; usleep(POLL_MICROSECONDS))
    for (size_t i = 0; i < COUNT_OF(starts); i++)
      if (!atomic_exchange(&starts[i].is_taken, true)) return &starts[i];
}

static void *begin(void *given) {
  Start *start = given;
  void *(*run)(void *) = start->run;
  void *argument = start->argument;
  _Atomic pid_t *id = start->id;
  start->is_taken = false;
  plain_locale_enter();
  if (id) *id = (pid_t)syscall(SYS_gettid);
  void *result = run(argument);
  if (id) *id = 0;
  return result;
}

static _Atomic pid_t *watch(void) {
  for (int i = 0; i < WATCHED_THREADS; i++)
    if (atomic_compare_exchange_strong(&watched[i], &(pid_t){0}, STARTING)) return &watched[i];
  return NULL;
}

int threads_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
  Start *start = take_start();
  start->run = run;
  start->argument = argument;
  start->id = watch();
  int failure = pthread_create(thread, attributes, begin, start);
  if (!failure) return 0;
  if (start->id) *start->id = 0;
  start->is_taken = false;
  return failure;
}

/* The kernel gives a thread's state as a letter after its name, which is in brackets. */
static bool is_busy(pid_t id) {
  if (id <= 0) return id == STARTING;
  char text[128];
  snprintf(text, sizeof text, "/proc/self/task/%d/stat", (int)id);
  int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ssize_t size = read(file, text, sizeof text);
  close(file);
  const char *end = size > 2 ? memrchr(text, ')', (size_t)size - 2) : NULL;
  return end && (end[2] == 'R' || end[2] == 'D');
}

/* A thread also sleeps while it waits for a lock, so it must be seen asleep twice running. */
void threads_await_idle(void) {
  int saved = errno;
  for (int i = 0; i < WATCHED_THREADS; i++)
    for (int polls = 0, asleep = 0; watched[i] && polls < MOST_POLLS; polls++) {
      asleep = is_busy(watched[i]) ? 0 : asleep + 1;
      if (asleep == 2) break;
      usleep(POLL_MICROSECONDS);
    }
  errno = saved;
}

void threads_forget(void) {
  for (int i = 0; i < WATCHED_THREADS; i++) were_lost |= atomic_exchange(&watched[i], 0) != 0;
  for (size_t i = 0; i < COUNT_OF(starts); i++) starts[i].is_taken = false;
}

int threads_from_environment(void) {
  const char *text = getenv("TF_NUM_INTRAOP_THREADS");
  long count = text ? strtol(text, NULL, 10) : 0;
  return count > 0 && count <= TFO_MAX_THREADS ? (int)count : 0;
}

bool threads_were_lost(void) { return were_lost; }
