#include "pool/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum { MOST_PARTS = 9, JOBS = 3000, CALLERS = 4 };

static void count_part(void *counts, int part) { ((int *)counts)[part]++; }

/* Gives NULL if each part of each job ran once. Some pauses let the workers fall asleep. */
static void *run_jobs(void *pool) {
  for (int job = 0; job < JOBS; job++) {
    int counts[MOST_PARTS] = {0};
    int parts = job % MOST_PARTS;
    pool_run(pool, count_part, counts, parts);
    for (int i = 0; i < MOST_PARTS; i++)
      if (counts[i] != (i < parts)) return pool;
    if (job % 100 == 0) usleep(1000);
  }
  return NULL;
}

static void each_part_runs_once_for_any_number_of_callers(void **state) {
  (void)state;
  Pool *pool = pool_new(4);
  assert_null(run_jobs(pool));
  pthread_t callers[CALLERS];
  for (int i = 0; i < CALLERS; i++)
    assert_int_equal(pthread_create(&callers[i], NULL, run_jobs, pool), 0);
  for (int i = 0; i < CALLERS; i++) {
    void *fault;
    pthread_join(callers[i], &fault);
    assert_null(fault);
  }
  pool_free(pool);
}

/* Ends only if three parts run at once, and then outlasts the caller's spinning. */
static void meet(void *arrived, int part) {
  ++*(atomic_int *)arrived;
  while (*(atomic_int *)arrived < 3) sched_yield();
  if (part) usleep(3000);
  ++*(atomic_int *)arrived;
}

static void sleeping_workers_join_in_and_are_waited_for(void **state) {
  (void)state;
  Pool *pool = pool_new(3);
  for (int round = 0; round < 3; round++) {
    atomic_int arrived = 0;
    pool_run(pool, meet, &arrived, 3);
    assert_int_equal(arrived, 6);
    usleep(5000);
  }
  pool_free(pool);
}

static void a_child_of_a_fork_works_alone(void **state) {
  (void)state;
  Pool *pool = pool_new(3);
  assert_null(run_jobs(pool));
  pid_t child = fork();
  if (!child) {
    alarm(20);
    bool has_failed = run_jobs(pool) != NULL;
    pool_free(pool);
    _exit(has_failed);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  pool_free(pool);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_part_runs_once_for_any_number_of_callers),
      cmocka_unit_test(sleeping_workers_join_in_and_are_waited_for),
      cmocka_unit_test(a_child_of_a_fork_works_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
