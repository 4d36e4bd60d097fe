#include "random_graph.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ELEMENTS = 6000 }; /* in one row of the batch */

int64_t pick(Game *game, int64_t low, int64_t high) {
  uint64_t choices = high > low ? (uint64_t)(high - low) + 1 : 1;
  assert_true(low <= high);
  return low + (int64_t)(next_random(&game->random) % choices);
}

int64_t size_of(TfoOutput x, int axis) {
  TfoShape shape = tfo_output_shape(x);
  assert_true(shape.rank > 0);
  return shape.dims[axis < 0 ? shape.rank + axis : axis];
}

int32_t pick_axis(Game *game, TfoOutput x) { return (int32_t)pick(game, 1, rank_of(x) - 1); }

static int64_t row_count(TfoOutput x) {
  int64_t count = 1;
  for (int axis = 1; axis < rank_of(x); axis++) count *= size_of(x, axis);
  return count;
}

TfoOutput with_rank(Game *game, TfoOutput x, int rank) {
  if (rank_of(x) == rank) return x;
  int64_t sizes[8] = {-1}, left = row_count(x);
  for (int axis = 1; axis < rank - 1; axis++) {
    sizes[axis] = pick(game, 1, 13);
    while (left % sizes[axis] != 0) sizes[axis]--;
    left /= sizes[axis];
  }
  sizes[rank - 1] = left;
  return tfo_reshape(game->scope, x, tfo_i32s(game->scope, ((TfoInts){sizes, rank})));
}

TfoOutput random_constant(Game *game, TfoShape shape, double scale) {
  TfoTensor *tensor;
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, shape, &tensor));
  float *values = tfo_tensor_mutable_data(tensor);
  for (size_t i = 0; i < tfo_tensor_count(tensor); i++)
    values[i] = (float)(scale * (double)(2 * pick(game, -8, 7) + 1) / 16);
  TfoOutput constant = tfo_const(game->scope, tensor, TFO_FLOAT);
  tfo_tensor_free(tensor);
  return constant;
}

static bool has_same_shape(TfoOutput a, TfoOutput b) {
  for (int axis = 0; rank_of(a) == rank_of(b) && axis < rank_of(a); axis++)
    if (size_of(a, axis) != size_of(b, axis)) return false;
  return rank_of(a) == rank_of(b);
}

Value companion(Game *game, Value x) {
  TfoScope *s = game->scope;
  for (int tries = 0; tries < 2; tries++) {
    Value earlier = game->values[pick(game, 0, game->count - 1)];
    if (has_same_shape(earlier.output, x.output) && earlier.output.op != x.output.op)
      return earlier;
  }
  int rank = rank_of(x.output);
  int64_t sizes[8] = {0}, starts[8] = {0};
  for (int axis = 0; axis < rank; axis++) sizes[axis] = coin(game) ? 1 : size_of(x.output, axis);
  if (pick(game, 0, 2) == 0) {
    TfoOutput part = tfo_slice(s, x.output, tfo_i32s(s, ((TfoInts){starts, rank})),
                               tfo_i32s(s, ((TfoInts){sizes, rank})));
    return (Value){part, x.is_exact};
  }
  int kept = (int)pick(game, 0, rank - 1);
  return (Value){random_constant(game, (TfoShape){sizes + rank - kept, kept}, 2), true};
}

static Move pick_move(Game *game) {
  static const Move *const families[] = {layout_moves, arithmetic_moves, layer_moves};
  const Move *moves = PICK_FROM(game, families);
  int count = 0;
  while (moves[count]) count++;
  return moves[pick(game, 0, count - 1)];
}

static Value first_value(Game *game, TfoOutput input) {
  TfoScope *s = game->scope;
  int64_t height = pick(game, 1, 12), width = pick(game, 1, 12),
          most = RANDOM_INPUT_WIDTH / (height * width);
  int64_t channels = pick(game, 1, most < 40 ? most : 40);
  TfoOutput part = tfo_slice(s, input, tfo_i32s(s, TFO_INTS(0, 0)),
                             tfo_i32s(s, TFO_INTS(-1, height * width * channels)));
  return (Value){tfo_reshape(s, part, tfo_i32s(s, TFO_INTS(-1, height, width, channels))), true};
}

TfoOutput random_graph(TfoScope *scope, TfoOutput input, uint64_t seed, bool has_specials) {
  Game game = {.scope = scope, .random = seed, .has_specials = has_specials, .count = 1};
  game.values[0] = first_value(&game, input);
  for (int moves = (int)pick(&game, 2, 9); moves > 0; moves--) {
    Value from = game.values[pick(&game, 0, 3) ? game.count - 1 : pick(&game, 0, game.count - 1)];
    Value made = pick_move(&game)(&game, from);
    assert_scope_ok(scope);
    if (row_count(made.output) <= MOST_ELEMENTS) game.values[game.count++] = made;
  }
  TfoOutput flat = tfo_i32s(scope, TFO_INTS(-1));
  TfoOutput last = tfo_reshape(scope, game.values[game.count - 1].output, flat);
  if (coin(&game)) return last;
  TfoOutput other = tfo_reshape(scope, game.values[pick(&game, 0, game.count - 1)].output, flat);
  return tfo_concat_v2(scope, TFO_OUTPUTS(last, other), tfo_i32(scope, 0));
}

TfoOutput random_placeholder(TfoScope *scope) {
  return tfo_placeholder(scope, TFO_FLOAT, .shape = TFO_SHAPE(-1, RANDOM_INPUT_WIDTH));
}

TfoTensor *random_batch(uint64_t seed, int64_t batch, bool has_specials) {
  static const float specials[] = {NAN, INFINITY, -INFINITY};
  Game game = {.random = ~seed};
  TfoTensor *tensor;
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(batch, RANDOM_INPUT_WIDTH), &tensor));
  float *values = tfo_tensor_mutable_data(tensor);
  for (int64_t i = 0; i < batch * RANDOM_INPUT_WIDTH; i++) {
    bool is_special = has_specials && pick(&game, 0, 20 + i % RANDOM_INPUT_WIDTH) == 0;
    values[i] = is_special ? PICK_FROM(&game, specials) : (float)pick(&game, -24, 24) / 8;
  }
  return tensor;
}

TfoSession *plain_session(TfoScope *scope) {
  /* graph_options { rewrite_options { disable_meta_optimizer: true } } */
  static const uint8_t config[] = {0x52, 5, 0x52, 3, 0x98, 1, 1};
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.config = (TfoBytes){config, sizeof config};
  TfoSession *session;
  assert_ok(tfo_session_new(scope, &options, &session));
  return session;
}

int64_t first_difference(const TfoTensor *expected, const float *found) {
  const float *values = tfo_tensor_data(expected);
  for (size_t i = 0; i < tfo_tensor_count(expected); i++) {
    bool is_same = isnan(values[i]) ? isnan(found[i])
                   : isinf(values[i])
                       ? found[i] == values[i]
                       : fabsf(found[i] - values[i]) <= 5e-4F * (1 + fabsf(values[i]));
    if (!is_same) return (int64_t)i;
  }
  return -1;
}
