/* driver PATH NAME MODE COMPRESSION COUNT EDITION
 *
 * Makes one pass over the test pipeline, and prints the number of elements, their edition, and how
 * often it read and wrote the snapshot. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "snapshot/job.h"

int main(int argc, char **argv) {
  if (argc != 7) return 2;
  Job job = job_new(argv[1], strtoll(argv[5], NULL, 10), .snapshot_name = argv[2], .mode = argv[3],
                    .compression = argv[4]);
  job_start(&job, strtoll(argv[6], NULL, 10));
  TfoError *error = job_read(&job, INT64_MAX);
  if (error) fprintf(stderr, "%s\n", tfo_error_message(error));
  int status = error || !job.is_in_order;
  printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", job.seen, job.found_edition,
         tfo_data_snapshot_count(job.snapshot, TFO_SNAPSHOT_READ),
         tfo_data_snapshot_count(job.snapshot, TFO_SNAPSHOT_WRITTEN));
  tfo_error_free(error);
  job_free(&job);
  return status;
}
