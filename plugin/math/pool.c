#include "math/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

/* A smaller part is done before a sleeping thread would wake. Several parts for each thread even
 * out a late start. */
enum { PART_FLOATS = 1 << 17, PARTS_PER_THREAD = 8, MAX_THREADS = 256 };

struct Pool {
  size_t threads;
  pthread_mutex_t lock; /* guards all below */
  pthread_cond_t work;
  pthread_cond_t done;
  pthread_t workers[MAX_THREADS];
  size_t started;
  bool closing;

  PoolTask task; /* NULL while the pool is idle */
  void *job;
  fenv_t environment;
  size_t parts;
  size_t taken;
  size_t finished;
};

static int core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Pool *pool_new(int threads) {
  Pool *pool = calloc(1, sizeof *pool);
  if (!pool) return NULL;
  if (threads <= 0) threads = core_count();
  pool->threads = threads < MAX_THREADS ? threads : MAX_THREADS;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->work, NULL);
  pthread_cond_init(&pool->done, NULL);
  return pool;
}

void pool_free(Pool *pool) {
  if (!pool) return;
  pthread_mutex_lock(&pool->lock);
  pool->closing = true;
  pthread_cond_broadcast(&pool->work);
  pthread_mutex_unlock(&pool->lock);
  for (size_t i = 0; i < pool->started; i++) pthread_join(pool->workers[i], NULL);
  pthread_cond_destroy(&pool->done);
  pthread_cond_destroy(&pool->work);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}

size_t pool_parts(const Pool *pool, size_t floats) {
  size_t parts = floats / PART_FLOATS;
  size_t most = pool->threads * PARTS_PER_THREAD;
  if (pool->threads == 1 || parts == 0) return 1;
  return parts < most ? parts : most;
}

/* Called with the lock, which it lets go of meanwhile. */
static void run_next_part(Pool *pool) {
  PoolTask task = pool->task;
  void *job = pool->job;
  size_t part = pool->taken++;
  pthread_mutex_unlock(&pool->lock);
  task(job, part);
  pthread_mutex_lock(&pool->lock);
  if (++pool->finished == pool->parts) pthread_cond_signal(&pool->done);
}

static void *work(void *argument) {
  Pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (!pool->closing) {
    if (pool->taken == pool->parts) {
      pthread_cond_wait(&pool->work, &pool->lock);
      continue;
    }
    /* Some of the engine's threads flush denormals; a result must not depend on who computed it. */
    fesetenv(&pool->environment);
    run_next_part(pool);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

static bool run_shared(Pool *pool, PoolTask task, void *job, size_t parts) {
  pthread_mutex_lock(&pool->lock);
  bool idle = !pool->task;
  if (idle) {
    while (pool->started + 1 < pool->threads && pool->started + 1 < parts &&
           pthread_create(&pool->workers[pool->started], NULL, work, pool) == 0)
      pool->started++;
    pool->task = task;
    pool->job = job;
    pool->parts = parts;
    pool->taken = pool->finished = 0;
    fegetenv(&pool->environment);
    pthread_cond_broadcast(&pool->work);
    while (pool->taken < parts) run_next_part(pool);
    while (pool->finished < parts) pthread_cond_wait(&pool->done, &pool->lock);
    pool->task = NULL;
  }
  pthread_mutex_unlock(&pool->lock);
  return idle;
}

void pool_run(Pool *pool, PoolTask task, void *job, size_t parts) {
  if (parts > 1 && run_shared(pool, task, job, parts)) return;
  for (size_t part = 0; part < parts; part++) task(job, part);
}
