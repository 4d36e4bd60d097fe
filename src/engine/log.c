/* The C API has no control over logging, so this file reaches the engine's two loggers through
 * their C++ symbols. It looks each one up, and does without any that is missing. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/log.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/cxx_symbols.h"

enum { SEVERITY_FATAL = 3 };

/* A tsl::TFLogSink, as the Itanium C++ ABI lays it out. An entry starts with its severity. */
typedef struct Sink Sink;

typedef struct SinkMethods {
  void (*destroy)(Sink *);
  void (*destroy_and_free)(Sink *);
  void (*send)(Sink *, const int *entry);
  void (*wait_till_sent)(Sink *);
} SinkMethods;

struct Sink {
  const SinkMethods *methods;
};

/* A std::vector of them. */
typedef struct Sinks {
  Sink **begin;
  Sink **end;
  Sink **capacity;
} Sinks;

/* `function` points to a function pointer, which ISO C lets no object pointer be cast to. */
static bool find(const char *symbol, void *function) {
  void *address = dlsym(RTLD_DEFAULT, symbol);
  memcpy(function, (const void *)&address, sizeof address);
  return address != NULL;
}

static void set_abseil_level(int level) {
  static const char *const symbols[] = {SYMBOLS_LOG_LEVEL};
  for (size_t i = 0; i < COUNT_OF(symbols); i++) {
    void (*set_level)(int) = NULL;
    if (find(symbols[i], (void *)&set_level)) set_level(level);
  }
}

static Sink *stderr_sink;

static void do_nothing(Sink *sink) { (void)sink; }

static void send_if_fatal(Sink *sink, const int *entry) {
  (void)sink;
  if (*entry >= SEVERITY_FATAL) stderr_sink->methods->send(stderr_sink, entry);
}

/* TensorFlow's own logger fixes its level before main, so a filter takes its sink's place. */
static void filter_tensorflow_sink(void) {
  static const SinkMethods methods = {do_nothing, do_nothing, send_if_fatal, do_nothing};
  static Sink filter = {&methods};
  Sinks (*get_sinks)(void) = NULL;
  void (*add_sink)(Sink *) = NULL;
  void (*remove_sink)(Sink *) = NULL;
  void (*operator_delete)(void *) = NULL;
  if (!find(SYMBOL_GET_LOG_SINKS, (void *)&get_sinks) ||
      !find(SYMBOL_ADD_LOG_SINK, (void *)&add_sink) ||
      !find(SYMBOL_REMOVE_LOG_SINK, (void *)&remove_sink) ||
      !find("_ZdlPv", (void *)&operator_delete)) {
    return;
  }
  Sinks sinks = get_sinks();
  if (sinks.begin != sinks.end) {
    stderr_sink = *sinks.begin;
    add_sink(&filter);
    remove_sink(stderr_sink);
  }
  operator_delete((void *)sinks.begin);
}

/* Abseil's level is set at every call, because loading its flags resets it. */
void tfo_log_quiet(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const char *level = getenv("TF_CPP_MIN_LOG_LEVEL");
  if (level && level[0] >= '0' && level[0] <= '3' && !level[1]) {
    set_abseil_level(level[0] - '0');
  } else {
    set_abseil_level(SEVERITY_FATAL);
    pthread_once(&once, filter_tensorflow_sink);
    /* libtensorflow has a private copy of that logger, which reads this at its first message. */
    setenv("TF_CPP_MIN_LOG_LEVEL", "3", true);
  }
}

/* No library's constructors have run yet. The loggers need none, but getenv needs libc's. */
void tfo_log_quiet_at_start_(int argc, char **argv, char **environment) {
  (void)argc;
  (void)argv;
  if (!environ) environ = environment;
  tfo_log_quiet();
}
