/* examples/serve under wrk, through 100 reloads of which every fourth is bad. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

/* Keeping each old version would take 1 MiB or more for each. */
enum { RELOADS = 100, BAD_EVERY = 4, STRETCH = 20, MOST_GROWTH_KIB = 4096, SERVED_US = 100000 };

static long resident_kib(const Process *process) {
  char text[128];
  snprintf(text, sizeof text, "/proc/%d/statm", (int)process->id);
  FILE *file = fopen(text, "r");
  assert_true(file && fgets(text, sizeof text, file));
  fclose(file);
  return strtol(strchr(text, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* Gives the mean of the server's memory over some reloads. */
static long reload(Process *server, int first, int count) {
  long total = 0;
  for (int at = first; at < first + count; at++) {
    int version = at + 1;
    Flaw flaw = at % BAD_EVERY ? FLAW_NONE : 1 + at / BAD_EVERY % (FLAW_COUNT - 1);
    publish(version, flaw, NULL);
    assert_int_equal(server_took(server, version), flaw == FLAW_NONE);
    withdraw(version - 1);
    usleep(SERVED_US);
    total += resident_kib(server);
  }
  print_message("reloads %3d to %3d: %.1f MiB\n", first, first + count - 1, total / 1024. / count);
  return total / count;
}

static void no_request_fails_and_memory_stays_flat(void **state) {
  publish(1, FLAW_NONE, NULL);
  Process server = server_start(*state);
  const char *script = "--script=" SOURCE_DIR "/tests/serve/check.lua";
  const char *url = "http://127.0.0.1:8501" MODEL_URL ":predict";
  Process wrk = process_start(ARGS("/usr/bin/env", "wrk", "--threads=1", "--connections=8",
                                   "--duration=1h", "--timeout=30s", "--latency", script, url));
  reload(&server, 1, STRETCH);
  long early = reload(&server, 1 + STRETCH, STRETCH), late = early;
  for (int done = 2 * STRETCH; done < RELOADS; done += STRETCH)
    late = reload(&server, 1 + done, STRETCH);
  assert_int_equal(kill(wrk.id, SIGINT), 0);
  const char *report = process_finish(&wrk, 0);
  printf("%s", report);
  assert_has(report, "failed: 0; wrong: 0; versions: ");
  long versions = strtol(strstr(report, "versions: ") + strlen("versions: "), NULL, 10);
  assert_true(versions >= RELOADS - RELOADS / BAD_EVERY);
  assert_true(late - early < MOST_GROWTH_KIB);
  server_stop(&server);
  withdraw(RELOADS + 1);
}

int main(void) {
  enter_private_network();
  const struct CMUnitTest tests[] = {
      {"on the engine", no_request_fails_and_memory_stays_flat, .initial_state = "--threads=1"},
      {"frozen", no_request_fails_and_memory_stays_flat, .initial_state = "--frozen"},
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
