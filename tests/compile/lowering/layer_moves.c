/* Moves that patterns fuse, and near misses of them. */
#include <math.h>

#include "random_graph.h"

static Value rounded(TfoOutput output) { return (Value){output, false}; }

/* Now and then a number that makes the formula another one. */
static TfoOutput number(Game *game, double value) {
  return tfo_f32(game->scope, (float)(pick(game, 0, 9) ? value : value * 1.25));
}

static TfoOutput activation(Game *game, TfoOutput x) {
  TfoScope *s = game->scope;
  TfoOutput one = number(game, 1), half_x = tfo_mul(s, number(game, 0.5), x), inner;
  switch (pick(game, 0, 8)) {
    case 0:
      return tfo_mul(s, half_x,
                     tfo_add_v2(s, one, tfo_erf(s, tfo_real_div(s, x, number(game, M_SQRT2)))));
    case 1:
      return tfo_mul(s, half_x, tfo_erfc(s, tfo_mul(s, tfo_neg(s, x), number(game, M_SQRT1_2))));
    case 2:
      inner = tfo_add_v2(s, x, tfo_mul(s, number(game, 0.044715), tfo_pow(s, x, tfo_f32(s, 3))));
      return tfo_mul(
          s, half_x,
          tfo_add_v2(s, tfo_tanh(s, tfo_mul(s, inner, number(game, sqrt(M_2_PI)))), one));
    case 3: return tfo_mul(s, x, tfo_sigmoid(s, tfo_mul(s, one, x)));
    case 4:
      return tfo_real_div(s, tfo_mul(s, x, tfo_relu6(s, tfo_add_v2(s, x, number(game, 3)))),
                          number(game, 6));
    case 5: return tfo_clip_by_value(s, tfo_relu(s, x), tfo_f32(s, -1), one);
    case 6: return coin(game) ? tfo_tanh(s, x) : tfo_leaky_relu(s, x, .alpha = 0.3F);
    default: return x;
  }
}

/* Some of: a bias, a batch norm, a residual and an activation. */
static TfoOutput epilogue(Game *game, TfoOutput y) {
  TfoScope *s = game->scope;
  TfoShape row = TFO_SHAPE(size_of(y, -1));
  if (coin(game)) y = tfo_bias_add(s, y, random_constant(game, row, 1));
  if (pick(game, 0, 3) == 0) y = tfo_mul(s, random_constant(game, row, 2), y);
  if (rank_of(y) == 4 && coin(game)) {
    TfoOutput variance = tfo_add_v2(s, random_constant(game, row, 0.5), tfo_f32(s, 1));
    TfoOutput scale = random_constant(game, row, 2), offset = random_constant(game, row, 1);
    y = tfo_fused_batch_norm_v3(s, y, scale, offset, random_constant(game, row, 1), variance,
                                .is_training = false)
            .y;
  }
  if (coin(game)) y = tfo_add_v2(s, y, companion(game, rounded(y)).output);
  return activation(game, y);
}

/* Now and then they depend on the input, so that they cannot be packed early. */
static TfoOutput weights(Game *game, TfoOutput x, TfoShape shape, int64_t depth) {
  TfoScope *s = game->scope;
  TfoOutput w = random_constant(game, shape, 1.5 / sqrt((double)depth));
  if (game->has_specials || pick(game, 0, 5)) return w;
  TfoOutput first = tfo_gather(s, tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1))), tfo_i32(s, 0));
  return tfo_mul(s, w, tfo_cos(s, first));
}

static TfoOutput dense_of(Game *game, TfoOutput x, int64_t units) {
  int64_t depth = size_of(x, -1);
  if (coin(game))
    return tfo_batch_mat_mul_v2(game->scope, x, weights(game, x, TFO_SHAPE(depth, units), depth));
  return tfo_batch_mat_mul_v2(game->scope, x, weights(game, x, TFO_SHAPE(units, depth), depth),
                              .adj_y = true);
}

static Value dense(Game *game, Value x) {
  return rounded(epilogue(game, dense_of(game, x.output, pick(game, 1, 70))));
}

static Value einsum(Game *game, Value x) {
  static const char *const equations[] = {"abcd,de->aceb", "abcd,de->abe", "...d,de->...e",
                                          "abcd,de->aebc"};
  static const char *const with_itself[] = {"abcd,abed->abce", "abcd,aecd->acbe", "abcd,abcd->ac",
                                            "a...d,a...d->a..."};
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 4);
  int64_t depth = size_of(y, 3);
  if (coin(game))
    return rounded(
        tfo_asinh(s, tfo_einsum(s, TFO_OUTPUTS(y, tfo_tanh(s, y)), PICK_FROM(game, with_itself))));
  TfoOutput w = weights(game, y, TFO_SHAPE(depth, pick(game, 1, 9)), depth);
  return rounded(epilogue(game, tfo_einsum(s, TFO_OUTPUTS(y, w), PICK_FROM(game, equations))));
}

static const char *padding_for(Game *game, TfoOutput x, int64_t span) {
  return size_of(x, 1) >= span && size_of(x, 2) >= span && coin(game) ? "VALID" : "SAME";
}

static TfoOutput images(Game *game, TfoOutput x) {
  x = with_rank(game, x, 4);
  int32_t pairs[] = {0, 0, (int32_t)pick(game, 0, 2), 1, 0, (int32_t)pick(game, 0, 2), 0, 0};
  return pick(game, 0, 3) ? x
                          : tfo_pad(game->scope, x,
                                    tfo_constant(game->scope, TFO_INT32, TFO_SHAPE(4, 2), pairs));
}

static Value convolution(Game *game, Value x) {
  TfoOutput y = images(game, x.output);
  bool is_plain = coin(game);
  int64_t height = is_plain ? 3 : pick(game, 1, 4), width = is_plain ? 3 : pick(game, 1, 4);
  int64_t stride = is_plain ? 1 : pick(game, 1, 3),
          dilation = stride > 1 || is_plain ? 1 : pick(game, 1, 2);
  int64_t channels = size_of(y, 3),
          groups = dilation == 1 && channels % 2 == 0 && !pick(game, 0, 3) ? 2 : 1;
  TfoOutput w =
      weights(game, y, TFO_SHAPE(height, width, channels / groups, groups * pick(game, 1, 36)),
              height * width * channels);
  TfoInts strides = TFO_INTS(1, stride, dilation > 1 || is_plain ? 1 : pick(game, 1, 2), 1);
  TfoInts dilations = TFO_INTS(1, dilation, dilation, 1);
  if (groups == 1 && !pick(game, 0, 3))
    return rounded(
        epilogue(game, tfo_conv2d(game->scope, y, w, strides, "EXPLICIT", .dilations = dilations,
                                  .explicit_paddings = TFO_INTS(0, 0, 2, 4, 5, 1, 0, 0))));
  return rounded(
      epilogue(game, tfo_conv2d(game->scope, y, w, strides, padding_for(game, y, 4 * dilation),
                                .dilations = dilations)));
}

/* With a 1 x 1 convolution before it, after it, both or neither. */
static Value depthwise(Game *game, Value x) {
  TfoOutput y = with_rank(game, x.output, 4);
  if (coin(game)) y = epilogue(game, dense_of(game, y, pick(game, 1, 50)));
  y = images(game, y);
  int64_t taps = coin(game) ? 3 : pick(game, 1, 5), stride = pick(game, 1, 2);
  TfoOutput w =
      weights(game, y, TFO_SHAPE(taps, taps, size_of(y, 3), pick(game, 0, 3) ? 1 : 2), taps * taps);
  y = epilogue(game, tfo_depthwise_conv2d_native(game->scope, y, w, TFO_INTS(1, stride, stride, 1),
                                                 padding_for(game, y, taps)));
  return coin(game) ? rounded(y) : dense(game, rounded(y));
}

static Value transposed_convolution(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 4);
  int64_t taps = pick(game, 1, 4), stride = pick(game, 1, 3), filters = pick(game, 1, 19);
  bool is_same = coin(game);
  int64_t extra = is_same ? 1 + pick(game, 0, stride - 1) : taps + pick(game, 0, stride - 1);
  int64_t height = (size_of(y, 1) - 1) * stride + extra,
          width = (size_of(y, 2) - 1) * stride + extra;
  TfoOutput batch = tfo_gather(s, tfo_shape(s, y), tfo_i32s(s, TFO_INTS(0)));
  TfoOutput sizes = tfo_concat_v2(
      s, TFO_OUTPUTS(batch, tfo_i32s(s, TFO_INTS(height, width, filters))), tfo_i32(s, 0));
  TfoOutput w =
      weights(game, y, TFO_SHAPE(taps, taps, filters, size_of(y, 3)), taps * size_of(y, 3));
  y = tfo_conv2d_backprop_input(s, sizes, w, y, TFO_INTS(1, stride, stride, 1),
                                is_same ? "SAME" : "VALID");
  return rounded(epilogue(game, tfo_ensure_shape(s, y, TFO_SHAPE(-1, height, width, filters))));
}

/* The engine's kernels differ on the largest of a NaN and a number. */
static Value pool(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = images(game, x.output);
  int64_t height = pick(game, 1, 3), width = pick(game, 1, 3), stride = pick(game, 1, 3);
  TfoInts taps = TFO_INTS(1, height, width, 1), strides = TFO_INTS(1, stride, 2, 1);
  if (game->has_specials || coin(game))
    return rounded(tfo_avg_pool(s, y, taps, strides, padding_for(game, y, 3)));
  if (coin(game))
    return rounded(tfo_lrn(s, y, .depth_radius = height, .alpha = 0.1F, .beta = 0.75F));
  return (Value){tfo_max_pool(s, y, taps, strides, padding_for(game, y, 3)), x.is_exact};
}

static Value resize(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 4);
  int64_t height = pick(game, 1, 17), width = pick(game, 1, 9), convention = pick(game, 0, 2);
  TfoOutput size = tfo_i32s(s, TFO_INTS(height, width));
  bool corners = convention == 1, centers = convention == 2;
  switch (pick(game, 0, game->has_specials ? 1 : 4)) {
    case 0:
      return (Value){tfo_resize_nearest_neighbor(s, y, size, .align_corners = corners,
                                                 .half_pixel_centers = centers),
                     x.is_exact};
    case 1:
      return rounded(
          tfo_resize_bilinear(s, y, size, .align_corners = corners, .half_pixel_centers = centers));
    case 2:
      return rounded(
          tfo_resize_bicubic(s, y, size, .align_corners = corners, .half_pixel_centers = centers));
    case 3: return rounded(tfo_resize_area(s, y, size, .align_corners = corners));
    default: {
      TfoOutput scale = tfo_f32s(s, TFO_FLOATS((float)height / (float)size_of(y, 1), 0.7F));
      return rounded(tfo_scale_and_translate(s, y, size, scale, tfo_f32s(s, TFO_FLOATS(0, 0.5F)),
                                             .antialias = corners));
    }
  }
}

static Value norm(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = x.output, axis = tfo_i32(s, pick(game, 0, 3) ? -1 : pick_axis(game, y));
  TfoOutput mean = tfo_mean(s, y, axis, .keep_dims = true),
            centered = coin(game) ? tfo_sub(s, y, mean) : y;
  TfoOutput variance = tfo_mean(s, tfo_square(s, centered), axis, .keep_dims = true);
  variance = tfo_add_v2(s, variance, tfo_f32(s, 0.05F));
  TfoShape row = TFO_SHAPE(size_of(y, -1));
  TfoOutput gain = random_constant(game, row, 2), offset = random_constant(game, row, 1);
  if (coin(game)) return rounded(epilogue(game, tfo_real_div(s, centered, tfo_sqrt(s, variance))));
  TfoOutput factor = tfo_mul(s, tfo_rsqrt(s, variance), gain);
  return rounded(
      tfo_add_v2(s, tfo_mul(s, y, factor), tfo_sub(s, offset, tfo_mul(s, mean, factor))));
}

static Value softmax(Game *game, Value x) {
  return rounded(coin(game) ? tfo_softmax(game->scope, x.output)
                            : tfo_log_softmax(game->scope, x.output));
}

static TfoOutput heads_of(Game *game, TfoOutput x, int64_t heads, int64_t size) {
  TfoScope *s = game->scope;
  TfoOutput y = tfo_reshape(s, dense_of(game, x, heads * size),
                            tfo_i32s(s, TFO_INTS(-1, size_of(x, 1), heads, size)));
  return tfo_transpose(s, y, tfo_i32s(s, TFO_INTS(0, 2, 1, 3)));
}

static Value attention(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 3);
  int64_t heads = pick(game, 1, 3), size = pick(game, 1, 19), length = size_of(y, 1);
  if (length > 64) return x;
  TfoOutput queries = heads_of(game, y, heads, size),
            keys = heads_of(game, y, coin(game) ? 1 : heads, size);
  TfoOutput scores = tfo_batch_mat_mul_v2(s, queries, keys, .adj_y = true);
  if (!pick(game, 0, 3)) scores = tfo_transpose(s, scores, tfo_i32s(s, TFO_INTS(0, 1, 3, 2)));
  scores = tfo_real_div(s, scores, tfo_f32(s, (float)size));
  TfoOutput mask =
      random_constant(game, TFO_SHAPE(coin(game) ? 1 : length, coin(game) ? 1 : length), 2);
  switch (pick(game, 0, 3)) {
    case 0: scores = tfo_add_v2(s, mask, scores); break;
    case 1: scores = tfo_sub(s, scores, mask); break;
    case 2:
      scores = tfo_select_v2(s, tfo_less(s, mask, tfo_f32(s, 1)), scores, tfo_f32(s, -100));
      break;
    default: scores = tfo_add_v2(s, scores, tfo_f32(s, 1e-9F));
  }
  y = tfo_batch_mat_mul_v2(s, softmax(game, rounded(scores)).output,
                           heads_of(game, y, heads, pick(game, 1, 19)));
  return rounded(tfo_asinh(s, tfo_transpose(s, y, tfo_i32s(s, TFO_INTS(0, 2, 1, 3)))));
}

static Value recurrent(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 3), states[13];
  int64_t length = size_of(y, 1), depth = size_of(y, 2), units = pick(game, 1, 20);
  if (length > 13) return x;
  TfoOutput w = weights(game, y, TFO_SHAPE(depth, units), depth),
            u = weights(game, y, TFO_SHAPE(units, units), 2 * units);
  if (coin(game)) y = tfo_reverse_v2(s, y, tfo_i32s(s, TFO_INTS(1)));
  TfoOutputs inputs = tfo_unpack(s, y, length, .axis = 1);
  for (int64_t time = 0; time < length; time++) {
    TfoOutput sum = tfo_mat_mul(s, tfo_at(inputs, time), w);
    states[time] =
        tfo_tanh(s, time ? tfo_add_v2(s, sum, tfo_mat_mul(s, states[time - 1], u)) : sum);
  }
  return rounded(tfo_pack(s, ((TfoOutputs){states, length}), .axis = 1));
}

static Value fused_cell(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = with_rank(game, x.output, 3), swap = tfo_i32s(s, TFO_INTS(1, 0, 2));
  int64_t length = size_of(y, 1), depth = size_of(y, 2), units = pick(game, 1, 20),
          kind = pick(game, 0, 3);
  if (length > 13 || game->has_specials) return x;
  TfoOutput times = tfo_transpose(s, y, swap), first = tfo_gather(s, times, tfo_i32(s, 0));
  TfoOutput h = tfo_tanh(s, dense_of(game, first, units)), state = dense_of(game, first, units);
  int64_t gates = (kind ? 4 : 2) * units;
  TfoOutput w = weights(game, y, TFO_SHAPE(depth + units, gates), depth + units);
  TfoOutput b = random_constant(game, TFO_SHAPE(gates), 1), rows[3];
  for (int i = 0; i < 3; i++) rows[i] = random_constant(game, TFO_SHAPE(units), 1);
  if (kind == 0) {
    TfoOutput fresh = weights(game, y, TFO_SHAPE(depth + units, units), depth + units);
    return rounded(tfo_at(tfo_op_outputs(tfo_gru_block_cell(s, first, h, w, fresh, b, rows[0]).op),
                          pick(game, 0, 3)));
  }
  bool peeps = coin(game);
  float clip = coin(game) ? 0.5F : 0;
  if (kind == 1) {
    TfoOp *cell = tfo_lstm_block_cell(s, first, state, h, w, rows[0], rows[1], rows[2], b,
                                      .cell_clip = clip, .use_peephole = peeps)
                      .op;
    return rounded(tfo_at(tfo_op_outputs(cell), pick(game, 0, 6)));
  }
  TfoOutput most = tfo_i64(s, pick(game, 1, length));
  y = kind == 2 ? tfo_block_lstm(s, most, times, state, h, w, rows[0], rows[1], rows[2], b,
                                 .use_peephole = peeps)
                      .h
                : tfo_block_lstm_v2(s, most, times, state, h, w, rows[0], rows[1], rows[2], b,
                                    .cell_clip = clip)
                      .cs;
  return rounded(tfo_transpose(s, y, swap));
}

const Move layer_moves[] = {
    dense,      einsum, convolution, convolution, depthwise, transposed_convolution,
    pool,       resize, norm,        softmax,     attention, recurrent,
    fused_cell, NULL};
