#include <math.h>
#include <tfops/progress.h>

bool tfo_early_stop_note(TfoEarlyStop *stop, double value) {
  if (!stop) return false;
  double gain = stop->maximize ? value - stop->best : stop->best - value;
  bool is_best = stop->has_best ? gain > fabs(stop->min_delta) : !isnan(value);
  stop->waited = is_best ? 0 : stop->waited + 1;
  stop->has_best |= is_best;
  if (is_best) stop->best = value;
  return is_best;
}

bool tfo_early_stop_is_due(const TfoEarlyStop *stop) {
  return stop && stop->patience > 0 && stop->waited >= stop->patience;
}
