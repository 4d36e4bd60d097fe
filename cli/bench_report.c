/* What tfops bench writes, as text and as JSON. */
#include <inttypes.h>

#include "bench.h"

enum { PROFILE_ROWS = 15 };

typedef struct Statistic {
  const char *name;
  double seconds;
} Statistic;

typedef struct Statistics {
  Statistic items[6];
} Statistics;

static Statistics statistics_of(const Latencies *latencies) {
  return (Statistics){{
      {"min", latencies->least},
      {"p50", latencies_percentile(latencies, 50)},
      {"p90", latencies_percentile(latencies, 90)},
      {"p99", latencies_percentile(latencies, 99)},
      {"max", latencies->most},
      {"mean", latencies->total / (double)latencies->calls},
  }};
}

static double calls_per_second(const Measurement *m) {
  return (double)m->latencies.calls / m->elapsed_seconds;
}

/* With three digits, and no exponent. */
static void print_amount(const char *before, double amount, const char *after) {
  printf("%s%.*f%s", before,
         amount >= 100  ? 0
         : amount >= 10 ? 1
         : amount >= 1  ? 2
                        : 3,
         amount, after);
}

static void print_time(const char *before, double seconds) {
  if (seconds >= 1)
    print_amount(before, seconds, " s");
  else if (seconds >= 1e-3)
    print_amount(before, seconds * 1e3, " ms");
  else
    print_amount(before, seconds * 1e6, " us");
}

static void print_call(const Measurement *m) {
  fputs("signature    ", stdout);
  print_text(m->traffic.model->signature->key, stdout);
  for (size_t i = 0; i < m->traffic.arguments.count; i++) {
    const TfoArgument *argument = &m->traffic.arguments.data[i];
    fputs("\ninput        ", stdout);
    print_text(argument->key, stdout);
    fputs(": ", stdout);
    print_spec(spec_of_tensor(argument->tensor), stdout);
    if (i >= m->given) fputs(", made up", stdout);
  }
}

static TfoError *print_report(const Measurement *m) {
  print_call(m);
  print_time("\nload         ", m->traffic.model->load_seconds);
  print_time("\nfirst call   ", m->first_call_seconds);
  Statistics statistics = statistics_of(&m->latencies);
  for (size_t i = 0; i < COUNT_OF(statistics.items); i++) {
    printf("%s%s", i ? ", " : "\nlatency      ", statistics.items[i].name);
    print_time(" ", statistics.items[i].seconds);
  }
  print_amount("\nthroughput   ", calls_per_second(m), " calls/s");
  if (m->rows) print_amount(", ", calls_per_second(m) * (double)m->rows, " rows/s");
  printf("\ncalls        %" PRId64, m->latencies.calls);
  print_time(" in ", m->elapsed_seconds);
  if (m->traffic.callers > 1) printf(", from %" PRId64 " callers", m->traffic.callers);
  print_amount("\npeak memory  ", (double)m->peak_bytes / 1e6, " MB");
  print_amount(", of which ", (double)m->start_bytes / 1e6, " MB before the load\n");
  if (!m->profile) return NULL;
  putchar('\n');
  return tfo_profile_print(m->profile, PROFILE_ROWS, stdout);
}

static json_t *json_inputs(const Measurement *m) {
  json_t *inputs = json_object();
  for (size_t i = 0; i < m->traffic.arguments.count; i++) {
    const TfoArgument *argument = &m->traffic.arguments.data[i];
    json_t *spec = json_spec(spec_of_tensor(argument->tensor));
    inputs =
        json_put(inputs, argument->key, json_put(spec, "made_up", json_boolean(i >= m->given)));
  }
  return inputs;
}

static json_t *json_profile(const TfoProfile *profile) {
  json_t *list = json_array();
  TfoProfileOps ops = tfo_profile_ops(profile);
  double runs = (double)tfo_profile_run_count(profile);
  for (const TfoProfileOp *op = ops.data; op < ops.data + ops.count; op++)
    list = json_push(list, json_pack("{s:o,s:o,s:f}", "name", json_text(op->name), "type",
                                     json_text(op->type), "seconds", op->seconds / runs));
  return list;
}

static json_t *json_report(const Measurement *m) {
  json_t *latency = json_object();
  Statistics statistics = statistics_of(&m->latencies);
  for (size_t i = 0; i < COUNT_OF(statistics.items); i++)
    latency = json_put(latency, statistics.items[i].name, json_real(statistics.items[i].seconds));
  double rate = calls_per_second(m);
  json_t *report = json_pack("{s:o}", "signature", json_text(m->traffic.model->signature->key));
  report = json_put(report, "inputs", json_inputs(m));
  report = json_put(report, "load_seconds", json_real(m->traffic.model->load_seconds));
  report = json_put(report, "first_call_seconds", json_real(m->first_call_seconds));
  report = json_put(report, "latency_seconds", latency);
  report = json_put(report, "calls_per_second", json_real(rate));
  report = json_put(report, "rows_per_second",
                    m->rows ? json_real(rate * (double)m->rows) : json_null());
  report = json_put(report, "calls", json_integer(m->latencies.calls));
  report = json_put(report, "seconds", json_real(m->elapsed_seconds));
  report = json_put(report, "callers", json_integer(m->traffic.callers));
  report = json_put(report, "peak_bytes", json_integer(m->peak_bytes));
  report = json_put(report, "bytes_before_load", json_integer(m->start_bytes));
  return m->profile ? json_put(report, "profile", json_profile(m->profile)) : report;
}

TfoError *bench_report(const Measurement *measurement, bool json) {
  return json ? json_print(json_report(measurement)) : print_report(measurement);
}
