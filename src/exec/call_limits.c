#include "exec/call_limits.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/options.h"
#include "engine/session_config.h"

struct TfoCancel {
  atomic_bool is_on;
};

TfoError *tfo_cancel_new(TfoCancel **cancel) {
  if (!cancel) return error_invalid("the pointer to receive the cancel switch is NULL");
  *cancel = calloc(1, sizeof **cancel);
  return *cancel ? NULL : error_no_memory();
}

void tfo_cancel_free(TfoCancel *cancel) { free(cancel); }

void tfo_cancel_set(TfoCancel *cancel, bool on) {
  if (cancel) cancel->is_on = on;
}

OPTIONS_READER(read_options, TfoCallOptions, TFO_CALL_DEFAULTS, 3, OPTION(cancel));

TfoError *limits_start(const TfoCallOptions *given, Limits *limits) {
  *limits = (Limits){0};
  if (!given) return NULL;
  TfoCallOptions options;
  TRY(read_options(given, &options));
  TRY(timeout_check(options.timeout_ms));
  limits->cancel = options.cancel;
  TRY(limits_check(limits, NULL));
  limits_set_timeout(limits, options.timeout_ms);
  return NULL;
}

void limits_set_timeout(Limits *limits, int64_t timeout_ms) {
  limits->timeout_ms = timeout_ms;
  if (timeout_ms) limits->end = seconds_now() + 1e-3 * (double)timeout_ms;
}

TfoError *limits_check(const Limits *limits, const char *place) {
  bool is_cancelled = limits->cancel && limits->cancel->is_on;
  if (!is_cancelled && (!limits->timeout_ms || seconds_now() < limits->end)) return NULL;
  const char *before = place ? " at '" : "", *after = place ? "'" : "";
  if (!place) place = "";
  if (is_cancelled)
    return error_new(TFO_CANCELLED, "the run was cancelled%s%s%s", before, place, after);
  return error_new(TFO_DEADLINE_EXCEEDED, "the run passed its deadline of %" PRId64 " ms%s%s%s",
                   limits->timeout_ms, before, place, after);
}

int64_t limits_milliseconds_left(const Limits *limits) {
  double left = 1e3 * (limits->end - seconds_now());
  if (left >= (double)limits->timeout_ms - 1) return limits->timeout_ms;
  return left > 0 ? (int64_t)left + 1 : 1;
}
