/* Noting SIGINT and SIGTERM, so that a loop can stop between two steps. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <tfops/progress.h>

#include "base/clock.h"
#include "base/macros.h"

/* Tools such as timeout send one signal to a process and at once another to its group, and that is
 * not someone who insists. */
#define INSISTING_SECONDS 1

static const int signals[] = {SIGINT, SIGTERM};
static struct sigaction previous[COUNT_OF(signals)];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `depth` and `previous` */
static int depth;
static atomic_int noted;
static _Atomic double noted_at; /* 0 until there is a time */

static void note(int number) {
  int saved = errno, none = 0;
  double now = seconds_now();
  if (atomic_compare_exchange_strong(&noted, &none, number)) {
    noted_at = now;
  } else if (noted_at > 0 && now - noted_at >= INSISTING_SECONDS) {
    sigaction(number, &previous[number != signals[0]], NULL);
    raise(number);
  }
  errno = saved;
}

void tfo_interrupt_begin(void) {
  pthread_mutex_lock(&lock);
  struct sigaction noting = {.sa_handler = note, .sa_flags = SA_RESTART};
  for (size_t i = 0; !depth && i < COUNT_OF(signals); i++) {
    sigaction(signals[i], NULL, &previous[i]);
    if (previous[i].sa_handler != SIG_IGN) sigaction(signals[i], &noting, NULL);
  }
  depth++;
  pthread_mutex_unlock(&lock);
}

/* A handler that the program has set meanwhile stays. */
void tfo_interrupt_end(void) {
  pthread_mutex_lock(&lock);
  if (depth && !--depth) {
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
      struct sigaction present;
      sigaction(signals[i], NULL, &present);
      if (present.sa_handler == note) sigaction(signals[i], &previous[i], NULL);
    }
    noted_at = 0;
    noted = 0;
  }
  pthread_mutex_unlock(&lock);
}

int tfo_interrupt_signal(void) { return noted; }
