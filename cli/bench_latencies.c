#include <math.h>

#include "bench.h"

static const double nanosecond = 1e-9;

static void widen(Latencies *latencies, double least, double most) {
  latencies->least = latencies->calls ? fmin(latencies->least, least) : least;
  latencies->most = fmax(latencies->most, most);
}

void latencies_add(Latencies *latencies, double seconds) {
  size_t bucket = (size_t)(log2(fmax(seconds / nanosecond, 1)) * BUCKETS_IN_OCTAVE);
  size_t last = COUNT_OF(latencies->buckets) - 1;
  widen(latencies, seconds, seconds);
  latencies->buckets[bucket < last ? bucket : last]++;
  latencies->calls++;
  latencies->total += seconds;
}

void latencies_merge(Latencies *latencies, const Latencies *more) {
  if (!more->calls) return;
  widen(latencies, more->least, more->most);
  for (size_t i = 0; i < COUNT_OF(more->buckets); i++) latencies->buckets[i] += more->buckets[i];
  latencies->calls += more->calls;
  latencies->total += more->total;
}

double latencies_percentile(const Latencies *latencies, double percent) {
  int64_t rank = (int64_t)ceil((double)latencies->calls * percent / 100);
  size_t bucket = 0;
  for (int64_t seen = latencies->buckets[0]; seen < rank;) seen += latencies->buckets[++bucket];
  double middle = nanosecond * exp2(((double)bucket + 0.5) / BUCKETS_IN_OCTAVE);
  return fmin(fmax(middle, latencies->least), latencies->most);
}
