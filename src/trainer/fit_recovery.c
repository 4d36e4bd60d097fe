/* Going on from the last checkpoint after a cluster has lost a task. */
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "trainer/fit.h"

/* Tries in a row that get no further, before the loss of a task is an error. */
enum { MOST_TRIES = 10, TRY_MS = 500 };

/* A task that is back already shows only in the code, which a callback's own error may have too. */
static bool is_lost_task(const Fit *fit, const TfoError *error) {
  TfoCluster cluster = fit->trainer->options.cluster;
  if (!error || !cluster.count || !fit->options.folder || !fit->options.reconnect_ms) return false;
  TfoCode code = tfo_error_code(error);
  if (!fit->callback_has_failed &&
      (code == TFO_UNAVAILABLE || code == TFO_ABORTED || code == TFO_DEADLINE_EXCEEDED))
    return true;
  TfoError *absence = tfo_cluster_wait(cluster, TRY_MS);
  bool is_absent = absence != NULL;
  tfo_error_free(absence);
  return is_absent;
}

/* It waits in short turns, so that it notices a signal. */
static TfoError *reconnect(Fit *fit) {
  fit->callback_has_failed = false;
  double limit = seconds_now() + 1e-3 * (double)fit->options.reconnect_ms;
  for (;;) {
    TfoError *error = tfo_trainer_reconnect(fit->trainer, TRY_MS);
    if (!error) error = fit_begin(fit);
    if (!is_lost_task(fit, error) || seconds_now() >= limit) return error;
    tfo_error_free(error);
    TRY(fit_interruption(fit));
    poll(NULL, 0, TRY_MS);
  }
}

static void say_lost(const Fit *fit, const TfoError *error) {
  char cause[160];
  snprintf(cause, sizeof cause, "%s", tfo_error_message(error));
  for (char *end; (end = strchr(cause, '\n'));) *end = ' ';
  fit_say(fit, "waiting for the cluster, after this error: %s", cause);
}

TfoError *fit_run_despite_lost_tasks(Fit *fit) {
  int64_t furthest = -1;
  for (int tries = 1;; tries++) {
    TfoError *error = fit_run_epochs(fit);
    if (fit->trainer->counts.steps > furthest) {
      furthest = fit->trainer->counts.steps;
      tries = 1;
    }
    if (!is_lost_task(fit, error) || tries == MOST_TRIES) return error;
    say_lost(fit, error);
    tfo_error_free(error);
    TRY(reconnect(fit));
  }
}
