/* Moves that only put elements in other places. */
#include "random_graph.h"

static TfoOutput ints(Game *game, const int64_t *values, int count) {
  return tfo_i32s(game->scope, ((TfoInts){values, count}));
}

static Value moved(Value x, TfoOutput output) { return (Value){output, x.is_exact}; }

static Value reshape(Game *game, Value x) {
  return moved(x, with_rank(game, x.output, (int)pick(game, 2, 5)));
}

/* Now and then by way of an order that has the batch elsewhere. */
static Value transpose(Game *game, Value x) {
  int rank = rank_of(x.output);
  int64_t order[8] = {0, 1, 2, 3, 4, 5, 6, 7}, swap[8] = {1, 0, 2, 3, 4, 5, 6, 7};
  for (int axis = 1; axis < rank; axis++) {
    int64_t other = pick(game, 1, axis), was = order[axis];
    order[axis] = order[other];
    order[other] = was;
  }
  TfoScope *s = game->scope;
  TfoOutput y = tfo_transpose(s, x.output, ints(game, order, rank));
  if (coin(game)) return moved(x, y);
  y = tfo_neg(s, tfo_transpose(s, y, ints(game, swap, rank)));
  return moved(x, tfo_transpose(s, y, ints(game, swap, rank)));
}

static Value strided_slice(Game *game, Value x) {
  int64_t begins[8] = {0}, ends[8] = {0}, steps[8] = {coin(game) ? 1 : -1};
  int64_t open_begins = 1, open_ends = 1, items = 0, new_axes = 0, ellipses = 0;
  int count = 1, rank = rank_of(x.output), left = rank;
  for (int axis = 1; axis < rank && pick(game, 0, 5); count++) {
    int64_t size = size_of(x.output, axis), first = pick(game, 0, size - 1),
            kind = pick(game, 0, 9);
    int64_t bit = (int64_t)1 << count;
    steps[count] = kind == 2 ? 1 : pick(game, 1, 3) * (coin(game) ? 1 : -1);
    begins[count] = coin(game) ? first : first - size;
    ends[count] =
        steps[count] > 0 ? pick(game, first + 1, size + 2) : pick(game, -2, first - 1) - size;
    if (kind == 0 && !new_axes && rank < 5) {
      new_axes = bit;
    } else if (kind == 1 && !ellipses) {
      ellipses = bit;
      axis = rank - 1;
      begins[++count] = 0;
      steps[count] = 2;
      open_ends |= bit << 1;
      axis++;
    } else {
      if (kind == 2 && left > 2) {
        items |= bit;
        left--;
      }
      open_begins |= kind == 3 ? bit : 0;
      open_ends |= kind == 4 ? bit : 0;
      axis++;
    }
  }
  return moved(x, tfo_strided_slice(game->scope, x.output, ints(game, begins, count),
                                    ints(game, ends, count), ints(game, steps, count),
                                    .begin_mask = open_begins, .end_mask = open_ends,
                                    .ellipsis_mask = ellipses, .new_axis_mask = new_axes,
                                    .shrink_axis_mask = items));
}

static Value pad(Game *game, Value x) {
  TfoScope *s = game->scope;
  int rank = rank_of(x.output), kind = (int)pick(game, 0, 4);
  int32_t pairs[16] = {0};
  for (int i = 2; i < 2 * rank; i++) {
    int64_t most = size_of(x.output, i / 2) - (kind == 3);
    pairs[i] = coin(game) ? 0 : (int32_t)pick(game, 0, most < 2 ? most : 2);
  }
  TfoOutput paddings = tfo_constant(s, TFO_INT32, TFO_SHAPE(rank, 2), pairs);
  if (kind == 0) return moved(x, tfo_pad(s, x.output, paddings));
  if (kind > 2)
    return moved(x, tfo_mirror_pad(s, x.output, paddings, kind == 3 ? "REFLECT" : "SYMMETRIC"));
  TfoOutput flat = tfo_reshape(s, x.output, tfo_i32s(s, TFO_INTS(-1)));
  TfoOutput filling = kind == 1 ? tfo_f32(s, 1.5F) : tfo_gather(s, flat, tfo_i32(s, 0));
  return moved(x, tfo_pad_v2(s, x.output, paddings, filling));
}

static Value split_and_join(Game *game, Value x) {
  TfoScope *s = game->scope;
  int32_t axis = pick_axis(game, x.output);
  int64_t first = pick(game, 0, size_of(x.output, axis));
  TfoOutputs parts =
      tfo_split_v(s, x.output, tfo_i64s(s, TFO_INTS(first, -1)), tfo_i32(s, axis), 2);
  TfoOutput negated = tfo_neg(s, tfo_at(parts, 0));
  return moved(x, tfo_concat_v2(s, TFO_OUTPUTS(tfo_at(parts, 1), negated, x.output),
                                tfo_i32(s, axis - rank_of(x.output))));
}

static Value unpack_and_pack(Game *game, Value x) {
  TfoScope *s = game->scope;
  int32_t axis = pick_axis(game, x.output);
  int64_t size = size_of(x.output, axis);
  if (size > 16) return x;
  TfoOutputs items = tfo_unpack(s, x.output, size, .axis = axis);
  TfoOutput chosen = tfo_at(items, pick(game, 0, size - 1));
  return moved(x, tfo_pack(s, TFO_OUTPUTS(chosen, tfo_at(items, 0), tfo_abs(s, chosen)),
                           .axis = pick_axis(game, x.output)));
}

static Value tile(Game *game, Value x) {
  int64_t times[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (int i = 0; i < 2; i++) times[pick_axis(game, x.output)] = pick(game, 1, 3);
  return moved(x, tfo_tile(game->scope, x.output, ints(game, times, rank_of(x.output))));
}

static Value reverse_or_roll(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput axis = tfo_i32s(s, TFO_INTS(pick_axis(game, x.output)));
  if (coin(game)) return moved(x, tfo_reverse_v2(s, x.output, axis));
  return moved(x, tfo_roll(s, x.output, tfo_i32s(s, TFO_INTS(pick(game, -20, 20))), axis));
}

static Value gather(Game *game, Value x) {
  TfoScope *s = game->scope;
  int32_t axis = pick_axis(game, x.output);
  int64_t indices[5], count = pick(game, 1, 5);
  for (int i = 0; i < count; i++) indices[i] = pick(game, 0, size_of(x.output, axis) - 1);
  TfoInts list = {indices, count};
  return moved(x, tfo_gather_v2(s, x.output, coin(game) ? tfo_i32s(s, list) : tfo_i64s(s, list),
                                tfo_i32(s, axis)));
}

static TfoOutput batch_size(TfoScope *s, TfoOutput x) {
  return tfo_gather(s, tfo_shape(s, x), tfo_i32(s, 0));
}

/* Indices that are worked out from the batch size. */
static Value index_by_row(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 3);
  TfoOutput rows = tfo_range(s, tfo_i32(s, 0), batch_size(s, y), tfo_i32(s, 1));
  TfoOutput places =
      tfo_floor_mod(s, tfo_add_v2(s, rows, tfo_i32(s, 3)), tfo_i32(s, (int32_t)size_of(y, 1)));
  switch (pick(game, 0, 2)) {
    case 0: return moved(x, tfo_reverse_sequence(s, y, places, 1));
    case 1: y = tfo_gather_v2(s, y, places, tfo_i32(s, 1), .batch_dims = 1); break;
    default: y = tfo_gather_nd(s, y, tfo_pack(s, TFO_OUTPUTS(rows, places), .axis = 1));
  }
  return moved(x, y);
}

static Value blocks(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 4);
  int32_t height = (int32_t)size_of(y, 1), width = (int32_t)size_of(y, 2);
  if (height % 2 == 0 && width % 2 == 0) return moved(x, tfo_space_to_depth(s, y, 2));
  if (size_of(y, 3) % 4 == 0) return moved(x, tfo_depth_to_space(s, y, 2));
  int32_t pairs[] = {1, (height + 1) % 2, 0, (3 - width % 3) % 3}, crops[] = {0, 1, pairs[3], 0};
  TfoOutput block = tfo_i32s(s, TFO_INTS(2, 3));
  y = tfo_space_to_batch_nd(s, y, block, tfo_constant(s, TFO_INT32, TFO_SHAPE(2, 2), pairs));
  y = tfo_reverse_v2(s, y, tfo_i32s(s, TFO_INTS(1)));
  return moved(
      x, tfo_batch_to_space_nd(s, y, block, tfo_constant(s, TFO_INT32, TFO_SHAPE(2, 2), crops)));
}

static Value patches(Game *game, Value x) {
  int64_t taps = pick(game, 1, 3), stride = pick(game, 1, 3);
  return moved(x, tfo_extract_image_patches(game->scope, with_rank(game, x.output, 4),
                                            TFO_INTS(1, taps, 2, 1), TFO_INTS(1, 2, stride, 1),
                                            TFO_INTS(1, 1, pick(game, 1, 2), 1), "SAME"));
}

static Value band(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 3), below = tfo_i64(s, pick(game, -1, size_of(y, 1)));
  return moved(x, tfo_matrix_band_part(s, y, below, tfo_i64(s, pick(game, -1, 1))));
}

const Move layout_moves[] = {reshape,        transpose,
                             strided_slice,  pad,
                             split_and_join, unpack_and_pack,
                             tile,           reverse_or_roll,
                             gather,         index_by_row,
                             blocks,         patches,
                             band,           NULL};
