/* Seeded graphs of the ops that have steps, on odd sizes. */
#ifndef TESTS_COMPILE_LOWERING_RANDOM_GRAPH_H
#define TESTS_COMPILE_LOWERING_RANDOM_GRAPH_H

#include "support/support.h"

enum { RANDOM_INPUT_WIDTH = 2048 };

/* A float[?, RANDOM_INPUT_WIDTH]. */
TfoOutput random_placeholder(TfoScope *scope);

/* Multiples of 1/8 for it, with a few NaNs and infinities if asked. */
TfoTensor *random_batch(uint64_t seed, int64_t batch, bool has_specials);

/* Builds on the placeholder, and gives a vector of several of the graph's values end to end. For
 * inputs that have specials, it leaves out the ops where the engine's own kernels disagree on them.
 */
TfoOutput random_graph(TfoScope *scope, TfoOutput input, uint64_t seed, bool has_specials);

/* A session that runs each op as it is. The engine's optimizer fuses some that it then cannot run.
 */
TfoSession *plain_session(TfoScope *scope);

/* The first position where results differ by more than rounding, or -1. A NaN matches only a NaN,
 * and an infinity only itself. */
int64_t first_difference(const TfoTensor *expected, const float *found);

/* For the files of moves. */

typedef struct Value {
  TfoOutput output; /* floats, of which only the first size is open */
  bool is_exact;    /* no rounding has touched it, so an op may jump on it */
} Value;

typedef struct Game {
  TfoScope *scope;
  uint64_t random;
  bool has_specials;
  Value values[32];
  int count;
} Game;

/* Both ends are included. */
int64_t pick(Game *game, int64_t low, int64_t high);
static inline bool coin(Game *game) { return pick(game, 0, 1); }
#define PICK_FROM(game, array) ((array)[pick(game, 0, sizeof(array) / sizeof(array)[0] - 1)])

static inline int rank_of(TfoOutput x) { return tfo_output_shape(x).rank; }
int64_t size_of(TfoOutput x, int axis); /* a negative axis counts from the end */

/* An axis other than the first. */
int32_t pick_axis(Game *game, TfoOutput x);

/* The same elements in that many axes, which must be at least 2. */
TfoOutput with_rank(Game *game, TfoOutput x, int rank);

/* Floats between -scale and scale. */
TfoOutput random_constant(Game *game, TfoShape shape, double scale);

/* Something that broadcasts to x: an earlier value, a part of x, or a constant. */
Value companion(Game *game, Value x);

typedef Value (*Move)(Game *game, Value x);

/* Each ends in NULL. */
extern const Move layout_moves[], arithmetic_moves[], layer_moves[];

#endif
