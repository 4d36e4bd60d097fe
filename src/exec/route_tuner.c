#include "exec/route.h"

enum {
  /* The first run also optimises the graph, so the second is the first to tell anything. */
  OPENING_RUNS = 2,
  ROUNDS = 6,
  /* Past this, handing the work to other threads is too small a part of it to matter. */
  HEAVY_NANOSECONDS = 20 * 1000 * 1000
};

Route trial_next(Trial *trial, Route lightest) {
  unsigned run = trial->runs;
  return run < OPENING_RUNS ? ROUTE_POOL : (Route)((run - OPENING_RUNS + 1) % (lightest + 1));
}

/* A heavier route must win by a tenth, since it also keeps other cores busy. */
static Route winner(const Trial *trial, Route lightest) {
  Route best = ROUTE_POOL;
  for (Route route = ROUTE_CALLER; route <= lightest; route++)
    if (trial->fastest[route] && trial->fastest[route] / 11 <= trial->fastest[best] / 10)
      best = route;
  return best;
}

void trial_record(Trial *trial, Route lightest, Route route, int64_t nanoseconds) {
  int64_t before = trial->fastest[route];
  if (!before || nanoseconds < before) trial->fastest[route] = nanoseconds ? nanoseconds : 1;
  unsigned runs = ++trial->runs;
  if (runs == OPENING_RUNS && trial->fastest[ROUTE_POOL] > HEAVY_NANOSECONDS)
    trial->settled = ROUTE_POOL + 1;
  else if (runs >= OPENING_RUNS + ROUNDS * (lightest + 1))
    trial->settled = (int)winner(trial, lightest) + 1;
}
