/* Serves a model over TensorFlow Serving's REST API, and moves to each new version that appears in
 * its folder. docs/server.md has the requests.
 *
 *   http.c -> routes.c -> predict.c, describe.c -> json_read.c, json_write.c
 *
 * The main thread loads models (served.c), and each connection has a thread that calls them. */
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/log.h>

#include "base64.h"
#include "http.h"
#include "refusal.h"

TFO_LOG_QUIET_AT_START;

static const char usage[] =
    "usage: serve [OPTION...] MODEL\n"
    "MODEL is a model, or a folder of its numbered versions.\n"
    "  --name NAME       the model's name in URLs; by default its folder's\n"
    "  --host ADDRESS    where to listen; by default 127.0.0.1, for this machine alone\n"
    "  --port NUMBER     by default 8501; 0 takes a free one\n"
    "  --frozen          run the model on tfops's own kernels\n"
    "  --threads NUMBER  threads within an op; by default one for each core\n"
    "  --max-body BYTES  the largest request; by default 16777216\n"
    "  --timeout-ms MS   the deadline of a prediction; by default 30000; 0 is none\n"
    "  --poll-ms MS      how often to look for a new version; by default 1000\n";

typedef struct Settings {
  Served served;
  Listener listener;
  TfoSessionOptions session;
  int64_t threads;
  int64_t poll_ms;
} Settings;

static bool read_number(const char *text, int64_t least, int64_t most, int64_t *number) {
  char *end;
  *number = strtoll(text, &end, 10);
  if (end != text && !*end && *number >= least && *number <= most) return true;
  fprintf(stderr, "serve: '%s' is no number from %" PRId64 " to %" PRId64 "\n", text, least, most);
  return false;
}

static bool read_option(Settings *s, int letter, const char *text) {
  switch (letter) {
    case 'n': s->served.name = text; return true;
    case 'a': s->listener.host = text; return true;
    case 'f': s->served.load_options.frozen = true; return true;
    case 'p': return read_number(text, 0, UINT16_MAX, &s->listener.port);
    case 't': return read_number(text, 0, TFO_MAX_THREADS, &s->threads);
    case 'b': return read_number(text, 1, INT32_MAX, &s->listener.most_body_bytes);
    case 'd': return read_number(text, 0, INT32_MAX, &s->served.call_options.timeout_ms);
    case 'w': return read_number(text, 1, INT32_MAX, &s->poll_ms);
    default: return false;
  }
}

static const char *last_name(char *path) {
  for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';) path[--end] = '\0';
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* Ends the program, unless they are right. */
static void read_arguments(Settings *s, int count, char **arguments) {
  static const struct option options[] = {{"name", required_argument, NULL, 'n'},
                                          {"host", required_argument, NULL, 'a'},
                                          {"port", required_argument, NULL, 'p'},
                                          {"frozen", no_argument, NULL, 'f'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"max-body", required_argument, NULL, 'b'},
                                          {"timeout-ms", required_argument, NULL, 'd'},
                                          {"poll-ms", required_argument, NULL, 'w'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  int letter;
  while ((letter = getopt_long(count, arguments, "h", options, NULL)) != -1)
    if (!read_option(s, letter, optarg)) break;
  if (letter != -1 || optind != count - 1) {
    fputs(usage, letter == 'h' ? stdout : stderr);
    exit(letter == 'h' ? EXIT_SUCCESS : 2);
  }
  s->served.path = arguments[optind];
  if (!s->served.name) s->served.name = last_name(arguments[optind]);
  s->session.intra_op_threads = (int)s->threads;
}

/* SIGHUP reloads at once, and the other signals end the wait. */
static void follow_versions(Settings *s, const sigset_t *signals) {
  struct timespec pause = {s->poll_ms / 1000, s->poll_ms % 1000 * 1000000};
  for (int caught; (caught = sigtimedwait(signals, NULL, &pause)) < 0 || caught == SIGHUP;)
    served_refresh(&s->served, caught == SIGHUP);
}

static TfoError *serve(Settings *s, const sigset_t *signals, TfoCancel *cancel) {
  s->served.call_options.cancel = cancel;
  TRY(tfo_model_handle_new(&s->served.handle));
  if (!served_refresh(&s->served, true))
    return refusal(TFO_NOT_FOUND, "there is no model to serve");
  TRY(base64_open());
  TRY(listener_start(&s->listener));
  fprintf(stderr, "serving %s on %s, port %" PRId64 "\n", s->served.name, s->listener.host,
          s->listener.port);
  follow_versions(s, signals);
  tfo_cancel_set(cancel, true);
  listener_stop(&s->listener);
  return NULL;
}

int main(int argc, char **argv) {
  Settings s = {.served = {.load_options = TFO_MODEL_DEFAULTS,
                           .call_options = TFO_CALL_DEFAULTS,
                           .lock = PTHREAD_MUTEX_INITIALIZER},
                .listener = {"127.0.0.1", 8501, .most_body_bytes = 16 << 20, .served = &s.served},
                .session = TFO_SESSION_DEFAULTS,
                .poll_ms = 1000};
  s.served.load_options.session = &s.session;
  s.served.load_options.warm_up = true;
  s.served.call_options.timeout_ms = 30000;
  read_arguments(&s, argc, argv);

  /* Later threads inherit the mask, so only this one takes the signals. */
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);

  TfoCancel *cancel = NULL;
  TfoError *error = tfo_cancel_new(&cancel);
  if (!error) error = serve(&s, &signals, cancel);
  if (error) fprintf(stderr, "serve: %s\n", tfo_error_message(error));

  int status = error ? EXIT_FAILURE : EXIT_SUCCESS;
  tfo_error_free(error);
  tfo_error_free(s.served.failure);
  tfo_model_handle_free(s.served.handle);
  tfo_cancel_free(cancel);
  base64_close();
  return status;
}
