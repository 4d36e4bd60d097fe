/* The parts of tfops bench. */
#ifndef CLI_BENCH_H
#define CLI_BENCH_H

#include "model.h"

/* Times in a fixed space, so that counting them does not add to the peak of memory. The buckets
 * start at a nanosecond, and each is 0.3 % wider than the last. */
enum { BUCKETS_IN_OCTAVE = 256, OCTAVES = 44 };

typedef struct Latencies {
  int64_t calls;
  double total, least, most; /* in seconds */
  int64_t buckets[BUCKETS_IN_OCTAVE * OCTAVES];
} Latencies;

void latencies_add(Latencies *latencies, double seconds);
void latencies_merge(Latencies *latencies, const Latencies *more);

/* The least time that `percent` of the calls kept within. */
double latencies_percentile(const Latencies *latencies, double percent);

/* Each of `callers` threads calls the model again and again for `seconds`, and at least once. */
typedef struct Traffic {
  const Model *model;
  TfoArguments arguments;
  int64_t callers;
  double seconds;
} Traffic;

/* Adds each call to `latencies`, unless that is NULL. `elapsed` ends with the last call. */
TFO_MUST_USE TfoError *traffic_run(Traffic traffic, Latencies *latencies, double *elapsed);

typedef struct Measurement {
  Traffic traffic;
  size_t given; /* the arguments after these are made up */
  int64_t rows; /* in each call, or 0 if no input's first size is open */
  double first_call_seconds, elapsed_seconds;
  int64_t start_bytes, peak_bytes; /* the most that was resident before the load, and in all */
  Latencies latencies;
  TfoProfile *profile; /* or NULL */
} Measurement;

TFO_MUST_USE TfoError *bench_report(const Measurement *measurement, bool json);

#endif
