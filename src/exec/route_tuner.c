#include "exec/route.h"

enum {
  /* The first run also optimises the graph, so the second is the first to tell anything. */
  OPENING_RUNS = 2,
  ROUNDS = 6,
  /* Past this, handing the work to other threads is too small a part of it to matter. */
  HEAVY_NANOSECONDS = 20 * 1000 * 1000
};

Route tuner_next(RouteTuner *tuner, Route lightest) {
  unsigned run = tuner->runs;
  return run < OPENING_RUNS ? ROUTE_POOL : (Route)((run - OPENING_RUNS + 1) % (lightest + 1));
}

/* A heavier route must win by a tenth, since it also keeps other cores busy. */
static Route winner(const RouteTuner *tuner, Route lightest) {
  Route best = ROUTE_POOL;
  for (Route route = ROUTE_CALLER; route <= lightest; route++)
    if (tuner->fastest[route] && tuner->fastest[route] / 11 <= tuner->fastest[best] / 10)
      best = route;
  return best;
}

void tuner_note(RouteTuner *tuner, Route lightest, Route route, int64_t nanoseconds) {
  int64_t before = tuner->fastest[route];
  if (!before || nanoseconds < before) tuner->fastest[route] = nanoseconds ? nanoseconds : 1;
  unsigned runs = ++tuner->runs;
  if (runs == OPENING_RUNS && tuner->fastest[ROUTE_POOL] > HEAVY_NANOSECONDS)
    tuner->settled = ROUTE_POOL + 1;
  else if (runs >= OPENING_RUNS + ROUNDS * (lightest + 1))
    tuner->settled = (int)winner(tuner, lightest) + 1;
}
