/* The caller takes parts like any worker, so a worker that is late or asleep delays nothing. */
#include "pool/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* Spinning lasts a few times as long as waking does. */
enum { MAX_THREADS = 256, SPIN_NANOSECONDS = 200000, SPINS_BETWEEN_YIELDS = 256, CACHE_LINE = 64 };

/* Where threads wait for one condition. */
typedef struct Bench {
  atomic_int sleepers;
  pthread_cond_t wake;
} Bench;

struct Pool {
  int threads;
  unsigned forks;       /* as many as there had been when it was made */
  pthread_mutex_t lock; /* for sleeping */
  Bench idle;
  Bench waiting;
  atomic_bool is_closing;

  /* These belong to the caller that has set is_busy. */
  atomic_bool is_busy;
  pthread_t workers[MAX_THREADS];
  int started;
  fenv_t environment;

  /* The workers watch these, so they have cache lines to themselves. */
  char gap[CACHE_LINE];
  atomic_int untaken;
  int parts;
  PoolTask task;
  void *job;
  char second_gap[CACHE_LINE];
  atomic_int unfinished;
};

static atomic_uint forks;

static void count_fork(void) { forks++; }

static void watch_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

static int core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Pool *pool_new(int threads) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  Pool *pool = calloc(1, sizeof *pool);
  if (!pool) return NULL;
  if (threads <= 0) threads = core_count();
  pool->threads = threads < MAX_THREADS ? threads : MAX_THREADS;
  pool->forks = forks;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->idle.wake, NULL);
  pthread_cond_init(&pool->waiting.wake, NULL);
  return pool;
}

int pool_threads(const Pool *pool) { return pool->threads; }

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* It yields now and then, in case the thread that it waits for needs this core. */
static bool spin_until(Pool *pool, bool (*holds)(Pool *)) {
  for (int64_t end = 0;; sched_yield()) {
    for (int i = 0; i < SPINS_BETWEEN_YIELDS; i++) {
      if (holds(pool)) return true;
      relax();
    }
    if (!end) end = now() + SPIN_NANOSECONDS;
    if (now() > end) return false;
  }
}

static void wait_until(Pool *pool, Bench *bench, bool (*holds)(Pool *)) {
  if (spin_until(pool, holds)) return;
  pthread_mutex_lock(&pool->lock);
  bench->sleepers++;
  /* Woken once, a worker spins again even if it came too late for that job. */
  if (!holds(pool)) pthread_cond_wait(&bench->wake, &pool->lock);
  bench->sleepers--;
  pthread_mutex_unlock(&pool->lock);
}

/* After the condition was made true. */
static void wake(Pool *pool, Bench *bench) {
  if (!bench->sleepers) return;
  pthread_mutex_lock(&pool->lock);
  pthread_cond_broadcast(&bench->wake);
  pthread_mutex_unlock(&pool->lock);
}

static bool has_news(Pool *pool) { return pool->untaken || pool->is_closing; }

static bool is_finished(Pool *pool) { return !pool->unfinished; }

/* The job stays in place from when one of its parts is taken until that is finished. */
static bool take_part(Pool *pool, int *part) {
  int left = pool->untaken;
  while (left && !atomic_compare_exchange_weak(&pool->untaken, &left, left - 1)) continue;
  if (left) *part = pool->parts - left;
  return left != 0;
}

static void *work(void *argument) {
  Pool *pool = argument;
  while (!pool->is_closing) {
    int part;
    if (!take_part(pool, &part)) {
      wait_until(pool, &pool->idle, has_news);
      continue;
    }
    /* Some of the engine's threads flush denormals; a result must not depend on who computed it. */
    fesetenv(&pool->environment);
    pool->task(pool->job, part);
    if (--pool->unfinished == 0) wake(pool, &pool->waiting);
  }
  return NULL;
}

static void run_shared(Pool *pool, PoolTask task, void *job, int parts) {
  while (pool->started + 1 < pool->threads && pool->started + 1 < parts &&
         pthread_create(&pool->workers[pool->started], NULL, work, pool) == 0)
    pool->started++;
  fegetenv(&pool->environment);
  pool->task = task;
  pool->job = job;
  pool->parts = parts;
  pool->unfinished = parts;
  pool->untaken = parts - 1;
  wake(pool, &pool->idle);
  int part = 0;
  do {
    task(job, part);
    pool->unfinished--;
  } while (take_part(pool, &part));
  while (!is_finished(pool)) wait_until(pool, &pool->waiting, is_finished);
}

void pool_run(Pool *pool, PoolTask task, void *job, int parts) {
  if (parts > 1 && pool->forks == forks && !atomic_exchange(&pool->is_busy, true)) {
    run_shared(pool, task, job, parts);
    pool->is_busy = false;
    return;
  }
  for (int part = 0; part < parts; part++) task(job, part);
}

void pool_free(Pool *pool) {
  if (pool && pool->forks == forks) {
    pool->is_closing = true;
    wake(pool, &pool->idle);
    for (int i = 0; i < pool->started; i++) pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->waiting.wake);
    pthread_cond_destroy(&pool->idle.wake);
    pthread_mutex_destroy(&pool->lock);
  }
  free(pool);
}
