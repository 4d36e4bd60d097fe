#include "snapshot/doomed_writer.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "snapshot/job.h"

static int line; /* to the other process */

static void die_in(long microseconds) {
  if (!microseconds) raise(SIGKILL);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  struct itimerspec delay = {.it_value.tv_nsec = 1000 * microseconds};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &delay, NULL))
    abort();
}

static void write_and_die(const Doom *doom) {
  Job job = job_new(doom->root, doom->count, .mode = "write", .compression = doom->compression);
  job_start(&job, doom->edition);
  assert_ok(job_read(&job, doom->elements));
  die_in(doom->microseconds);
  tfo_error_free(job_read(&job, INT64_MAX));
  pause();
}

static void serve(void) {
  for (Doom doom; recv(line, &doom, sizeof doom, 0) == sizeof doom;) {
    int status = 0;
    pid_t writer = fork();
    if (!writer) write_and_die(&doom);
    bool was_killed =
        waitpid(writer, &status, 0) == writer && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    send(line, &was_killed, sizeof was_killed, 0);
  }
  _exit(0);
}

void doomed_writers_prepare(void) {
  /* The first op makes the engine set up its registry. */
  TfoScope *s = tfo_scope_new();
  tfo_i64(s, 0);
  tfo_scope_free(s);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) abort();
  bool is_server = fork() == 0;
  line = ends[is_server];
  close(ends[!is_server]);
  if (is_server) serve();
}

bool doomed_writer_run(const Doom *doom) {
  bool was_killed = false;
  return send(line, doom, sizeof *doom, 0) > 0 && recv(line, &was_killed, 1, 0) == 1 && was_killed;
}
