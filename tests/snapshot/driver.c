/* driver PATH NAME MODE COMPRESSION COUNT EDITION [ELEMENTS MICROSECONDS]
 *
 * Makes one pass over the test pipeline, and prints the number of elements, their edition, and how
 * often it read and wrote the snapshot. With the last two arguments it is killed, that long after
 * it has had that many elements. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "snapshot/job.h"

static void die_in(long microseconds) {
  if (!microseconds) raise(SIGKILL);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  struct itimerspec delay = {.it_value.tv_nsec = 1000 * microseconds};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &delay, NULL))
    abort();
}

int main(int argc, char **argv) {
  if (argc != 7 && argc != 9) return 2;
  jobs_start_quickly = argc == 9;
  Job job = job_new(argv[1], strtoll(argv[5], NULL, 10), .snapshot_name = argv[2], .mode = argv[3],
                    .compression = argv[4]);
  job_start(&job, strtoll(argv[6], NULL, 10));
  if (argc == 9) {
    assert_ok(job_read(&job, strtoll(argv[7], NULL, 10)));
    die_in(strtol(argv[8], NULL, 10));
  }
  TfoError *error = job_read(&job, INT64_MAX);
  if (argc == 9) pause();
  if (error) fprintf(stderr, "%s\n", tfo_error_message(error));
  int status = error || !job.is_in_order;
  printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", job.seen, job.found_edition,
         tfo_data_snapshot_count(job.snapshot, TFO_SNAPSHOT_READ),
         tfo_data_snapshot_count(job.snapshot, TFO_SNAPSHOT_WRITTEN));
  tfo_error_free(error);
  job_free(&job);
  return status;
}
