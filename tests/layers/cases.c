/* The twins of these are in tests/interop/nn_cases.py. */
#include "layers/cases.h"

/* Masks, ids and states are made of x, so that each case has one input. */
static TfoOutput is_high(TfoScope *s, TfoOutput x) {
  return tfo_greater(s, x, tfo_scalar_like(s, x, -.3));
}

static TfoOutput mask_of(TfoScope *s, TfoOutput x) {
  return is_high(s, tfo_gather_v2(s, x, tfo_i32(s, 0), tfo_i32(s, 2)));
}

static TfoOutput ids_of(TfoScope *s, TfoOutput x) {
  return tfo_cast(s, tfo_mul_scalar(s, tfo_abs(s, x), 3), TFO_INT32);
}

static TfoOutput turned(TfoScope *s, TfoOutput x) {
  return tfo_transpose(s, x, tfo_i32s(s, TFO_INTS(0, 2, 1)));
}

static TfoOutput span(TfoScope *s, TfoOutput x, int64_t from, int64_t to) {
  return tfo_strided_slice(s, x, tfo_i32s(s, TFO_INTS(0, from)), tfo_i32s(s, TFO_INTS(0, to)),
                           tfo_i32s(s, TFO_INTS(1, 1)), .end_mask = 1);
}

static TfoOutput state_of(TfoScope *s, TfoOutput x, int64_t width) {
  return span(s, tfo_nn_flatten(s, x), 0, width);
}

static TfoOutput all_of(TfoScope *s, TfoNnSequence y) {
  TfoOutput parts[] = {tfo_nn_flatten(s, y.outputs), y.last, y.state, y.cell};
  return tfo_concat_v2(s, ((TfoOutputs){parts, y.cell.op ? 4 : 3}), tfo_i32(s, 1));
}

static TfoOutput rotary_attention(TfoScope *s, TfoOutput x, TfoNnCache *cache) {
  return tfo_nn_attention(tfo_scope_with_reuse(s), "l", x, x, 4, 4, .causal = true,
                          .num_key_value_heads = 2, .rotary = true, .cache = cache);
}

static TfoNnCache empty_cache(TfoScope *s, TfoOutput x) {
  TfoOutput shape =
      tfo_pack(s, TFO_OUTPUTS(tfo_dim(s, x, 0), tfo_i32(s, 2), tfo_i32(s, 7), tfo_i32(s, 4)));
  TfoOutput stale = tfo_fill(s, shape, tfo_scalar_like(s, x, 3));
  return (TfoNnCache){stale, stale, tfo_i32(s, 0)};
}

static TfoOutput in_pieces(TfoScope *s, TfoOutput x, TfoNnCache cache) {
  TfoOutput first = rotary_attention(s, span(s, x, 0, 2), &cache);
  TfoOutput second = rotary_attention(s, span(s, x, 2, 3), &cache);
  TfoOutput third = rotary_attention(s, span(s, x, 3, 5), &cache);
  return tfo_concat_v2(s, TFO_OUTPUTS(first, second, third), tfo_i32(s, 1));
}

/* clang-format off */
#define CASES(X) \
  X(dense, false, tfo_nn_dense(s, "l", x, 12)) \
  X(dense_rank4, false, tfo_nn_dense(s, "l", x, 16, .use_bias = false, \
    .kernel_initializer = TFO_NORMAL)) \
  X(conv1d, false, tfo_nn_conv1d(s, "l", x, 5, 3, .strides = 2, .padding = "same")) \
  X(conv1d_causal, false, tfo_nn_conv1d(s, "l", x, 5, 3, .padding = "causal", \
    .dilation_rate = 2)) \
  X(conv2d, false, tfo_nn_conv2d(s, "l", x, 6, 3)) \
  X(conv2d_strided, false, tfo_nn_conv2d(s, "l", x, 6, 3, .strides = 2, .padding = "SAME", \
    .kernel_initializer = TFO_HE_NORMAL)) \
  X(conv2d_by_axis, false, tfo_nn_conv2d(s, "l", x, 3, 0, .padding = "same", \
    .axis_sizes = TFO_INTS(2, 4), .axis_strides = TFO_INTS(3, 1))) \
  X(conv2d_dilated, false, tfo_nn_conv2d(s, "l", x, 3, 2, .padding = "same", \
    .axis_dilation_rates = TFO_INTS(3, 2))) \
  X(conv2d_groups, false, tfo_nn_conv2d(s, "l", x, 6, 3, .groups = 2)) \
  X(conv3d, false, tfo_nn_conv3d(s, "l", x, 3, 3, .padding = "same", \
    .axis_strides = TFO_INTS(2, 1, 3))) \
  X(conv3d_dilated, false, tfo_nn_conv3d(s, "l", x, 3, 2, .dilation_rate = 2)) \
  X(conv3d_groups, false, tfo_nn_conv3d(s, "l", x, 4, 2, .groups = 2)) \
  X(transpose1d, false, tfo_nn_conv1d_transpose(s, "l", x, 3, 2, .strides = 3)) \
  X(transpose1d_dilated, false, tfo_nn_conv1d_transpose(s, "l", x, 3, 3, .padding = "same", \
    .dilation_rate = 2)) \
  X(transpose2d, false, tfo_nn_conv2d_transpose(s, "l", x, 3, 4, .strides = 2, \
    .padding = "same")) \
  X(transpose2d_padded, false, tfo_nn_conv2d_transpose(s, "l", x, 3, 3, .output_padding = 1, \
    .axis_strides = TFO_INTS(2, 3))) \
  X(transpose2d_same_padded, false, tfo_nn_conv2d_transpose(s, "l", x, 3, 3, .strides = 2, \
    .padding = "same", .output_padding = 0)) \
  X(transpose3d, false, tfo_nn_conv3d_transpose(s, "l", x, 3, 3, .strides = 2, \
    .padding = "same")) \
  X(transpose3d_valid, false, tfo_nn_conv3d_transpose(s, "l", x, 2, 2, \
    .axis_strides = TFO_INTS(3, 1, 2))) \
  X(depthwise1d, false, tfo_nn_depthwise_conv1d(s, "l", x, 3, .strides = 2, .padding = "same", \
    .depth_multiplier = 2)) \
  X(depthwise2d, false, tfo_nn_depthwise_conv2d(s, "l", x, 3, .strides = 2)) \
  X(depthwise2d_dilated, false, tfo_nn_depthwise_conv2d(s, "l", x, 2, .padding = "same", \
    .dilation_rate = 3)) \
  X(depthwise2d_by_axis, false, tfo_nn_depthwise_conv2d(s, "l", x, 2, .depth_multiplier = 2, \
    .axis_strides = TFO_INTS(2, 1))) \
  X(separable1d, false, tfo_nn_separable_conv1d(s, "l", x, 5, 3, .strides = 2)) \
  X(separable2d, false, tfo_nn_separable_conv2d(s, "l", x, 5, 3, .padding = "same", \
    .depth_multiplier = 2)) \
  X(max_pool1d, false, tfo_nn_max_pool1d(s, x, 2)) \
  X(max_pool2d, false, tfo_nn_max_pool2d(s, x, 3, .strides = 2, .padding = "same")) \
  X(max_pool3d, false, tfo_nn_max_pool3d(s, x, 0, .padding = "same", .axis_sizes = TFO_INTS(2, \
    3, 2))) \
  X(average_pool1d, false, tfo_nn_average_pool1d(s, x, 3, .strides = 1, .padding = "same")) \
  X(average_pool2d, false, tfo_nn_average_pool2d(s, x, 2, .axis_strides = TFO_INTS(1, 2))) \
  X(average_pool3d, false, tfo_nn_average_pool3d(s, x, 3, .strides = 2, .padding = "same")) \
  X(global_max, false, tfo_nn_global_max_pool(s, x, .keepdims = true)) \
  X(global_average, false, tfo_nn_global_average_pool(s, x)) \
  X(global_average_masked, false, tfo_nn_global_average_pool(s, x, .mask = mask_of(s, x))) \
  X(global_max_masked, false, tfo_nn_global_max_pool(s, x, .mask = mask_of(s, x))) \
  X(upsample1d, false, tfo_nn_upsample1d(s, x, 3)) \
  X(upsample2d, false, tfo_nn_upsample2d(s, x, 0, .axis_sizes = TFO_INTS(2, 3))) \
  X(upsample3d, false, tfo_nn_upsample3d(s, x, 2)) \
  X(bilinear, false, tfo_nn_upsample2d(s, x, 2, .interpolation = "bilinear")) \
  X(bicubic, false, tfo_nn_upsample2d(s, x, 2, .interpolation = "bicubic")) \
  X(lanczos3, false, tfo_nn_upsample2d(s, x, 2, .interpolation = "lanczos3")) \
  X(flatten, false, tfo_nn_flatten(s, x)) \
  X(dropout, false, tfo_nn_dropout(s, x, .5)) \
  X(batch_norm, false, tfo_nn_batch_norm(s, "l", x)) \
  X(batch_norm_training, true, tfo_nn_batch_norm(s, "l", x)) \
  X(batch_norm_rank2, true, tfo_nn_batch_norm(s, "l", x, .momentum = .5, .epsilon = .1, \
    .center = false, .scale = false)) \
  X(batch_norm_axis, true, tfo_nn_batch_norm(s, "l", x, .axis = 1, .momentum = .5)) \
  X(batch_norm_frozen, true, tfo_nn_batch_norm(s, "l", x, .trainable = false)) \
  X(batch_norm_masked, true, tfo_nn_batch_norm(s, "l", x, .momentum = .5, .mask = mask_of(s, \
    x))) \
  X(batch_norm_twice, true, tfo_nn_batch_norm(tfo_scope_with_reuse(s), "l", tfo_exp(s, \
    tfo_nn_batch_norm(s, "l", x, .momentum = .5)), .momentum = .5)) \
  X(layer_norm, false, tfo_nn_layer_norm(s, "l", x)) \
  X(layer_norm_axes, false, tfo_nn_layer_norm(s, "l", x, .epsilon = .1, .axes = TFO_INTS(1, \
    -1))) \
  X(layer_norm_bare, false, tfo_nn_layer_norm(s, "l", x, .axis = 1, .center = false, \
    .scale = false)) \
  X(group_norm, false, tfo_nn_group_norm(s, "l", x, 2)) \
  X(instance_norm, false, tfo_nn_group_norm(s, "l", x, -1, .center = false)) \
  X(rms_norm, false, tfo_nn_rms_norm(s, "l", x)) \
  X(layer_norm_training, true, tfo_nn_layer_norm(s, "l", x)) \
  X(group_norm_training, true, tfo_nn_group_norm(s, "l", x, 2)) \
  X(rms_norm_training, true, tfo_nn_rms_norm(s, "l", x, .axes = TFO_INTS(1, 2))) \
  X(gelu_training, true, tfo_nn_gelu(s, x)) \
  X(embedding, false, tfo_nn_embedding(s, "l", ids_of(s, x), 20, 6)) \
  X(embedding_tied, false, tfo_nn_embedding_logits(s, "l", tfo_nn_embedding(s, "l", ids_of(s, \
    x), 20, 6, .sparse = true))) \
  X(attention, false, tfo_nn_attention(s, "l", x, x, 4, 6)) \
  X(attention_causal, false, tfo_nn_attention(s, "l", x, x, 2, 3, .causal = true)) \
  X(attention_cross, false, tfo_nn_attention(s, "l", x, turned(s, x), 2, 3, .causal = true, \
    .value_dim = 4, .output_shape = 7, .key = tfo_sin(s, turned(s, x)), .use_bias = false)) \
  X(attention_masked, false, tfo_nn_attention(s, "l", x, turned(s, x), 2, 3, \
    .mask = is_high(s, x))) \
  X(attention_padded, false, tfo_nn_attention(s, "l", x, x, 2, 3, .causal = true, \
    .value_mask = mask_of(s, x))) \
  X(attention_with_dropout, false, tfo_nn_attention(s, "l", x, x, 2, 3, \
    .query_mask = mask_of(s, x), .dropout = .5)) \
  X(attention_grouped, false, tfo_nn_attention(s, "l", x, x, 6, 4, .causal = true, \
    .sliding_window = 2, .num_key_value_heads = 2)) \
  X(attention_rotary, false, rotary_attention(s, x, NULL)) \
  X(growing_cache, false, in_pieces(s, x, (TfoNnCache){0})) \
  X(fixed_cache, false, in_pieces(s, x, empty_cache(s, x))) \
  X(rotary, false, tfo_nn_rotary(s, x, .max_wavelength = 50, .start_index = tfo_i32(s, 3))) \
  X(lstm, false, all_of(s, tfo_nn_lstm(s, "l", x, 8))) \
  X(lstm_masked, false, all_of(s, tfo_nn_lstm(s, "l", x, 8, .mask = mask_of(s, x), \
    .initial_state = state_of(s, x, 8), .initial_cell = tfo_cos(s, state_of(s, x, 8))))) \
  X(lstm_backwards, false, all_of(s, tfo_nn_lstm(s, "l", x, 8, .mask = mask_of(s, x), \
    .go_backwards = true, .zero_output_for_mask = true, .use_bias = false))) \
  X(lstm_both_ways, false, all_of(s, tfo_nn_lstm(s, "l", x, 8, .mask = mask_of(s, x), \
    .initial_state = state_of(s, x, 16), .initial_cell = tfo_cos(s, state_of(s, x, 16)), \
    .bidirectional = true))) \
  X(lstm_unrolled, false, all_of(s, tfo_nn_lstm(s, "l", x, 8, .dropout = .5, \
    .unit_forget_bias = false, .unroll = true))) \
  X(lstm_training, true, all_of(s, tfo_nn_lstm(s, "l", x, 8))) \
  X(lstm_training_masked, true, all_of(s, tfo_nn_lstm(s, "l", x, 8, .mask = mask_of(s, x), \
    .initial_state = state_of(s, x, 8), .initial_cell = tfo_cos(s, state_of(s, x, 8))))) \
  X(gru, false, all_of(s, tfo_nn_gru(s, "l", x, 8))) \
  X(gru_masked, false, all_of(s, tfo_nn_gru(s, "l", x, 8, .mask = mask_of(s, x), \
    .initial_state = state_of(s, x, 8)))) \
  X(gru_both_ways, false, all_of(s, tfo_nn_gru(s, "l", x, 8, .bidirectional = true, \
    .reset_after = false))) \
  X(relu6, false, tfo_nn_relu6(s, tfo_mul_scalar(s, x, 4))) \
  X(selu, false, tfo_nn_selu(s, tfo_mul_scalar(s, x, 4))) \
  X(silu, false, tfo_nn_silu(s, tfo_mul_scalar(s, x, 4))) \
  X(hard_silu, false, tfo_nn_hard_silu(s, tfo_mul_scalar(s, x, 4))) \
  X(mish, false, tfo_nn_mish(s, tfo_mul_scalar(s, x, 4))) \
  X(sigmoid, false, tfo_nn_sigmoid(s, tfo_mul_scalar(s, x, 4))) \
  X(hard_sigmoid, false, tfo_nn_hard_sigmoid(s, tfo_mul_scalar(s, x, 4))) \
  X(log_sigmoid, false, tfo_nn_log_sigmoid(s, tfo_mul_scalar(s, x, 4))) \
  X(tanh, false, tfo_nn_tanh(s, tfo_mul_scalar(s, x, 4))) \
  X(hard_tanh, false, tfo_nn_hard_tanh(s, tfo_mul_scalar(s, x, 4))) \
  X(softplus, false, tfo_nn_softplus(s, tfo_mul_scalar(s, x, 4))) \
  X(softsign, false, tfo_nn_softsign(s, tfo_mul_scalar(s, x, 4))) \
  X(relu, false, tfo_nn_relu(s, tfo_mul_scalar(s, x, 4))) \
  X(leaky_relu, false, tfo_nn_leaky_relu(s, tfo_mul_scalar(s, x, 4))) \
  X(elu, false, tfo_nn_elu(s, tfo_mul_scalar(s, x, 4))) \
  X(celu, false, tfo_nn_celu(s, tfo_mul_scalar(s, x, 4))) \
  X(gelu, false, tfo_nn_gelu(s, tfo_mul_scalar(s, x, 4))) \
  X(softmax, false, tfo_nn_softmax(s, tfo_mul_scalar(s, x, 4))) \
  X(log_softmax, false, tfo_nn_log_softmax(s, tfo_mul_scalar(s, x, 4))) \
  X(glu, false, tfo_nn_glu(s, tfo_mul_scalar(s, x, 4))) \
  X(relu_options, false, tfo_nn_relu(s, x, .negative_slope = .1, .max_value = 1, \
    .threshold = .3)) \
  X(elu_alpha, false, tfo_nn_elu(s, x, .alpha = .3)) \
  X(celu_alpha, false, tfo_nn_celu(s, x, .alpha = .3)) \
  X(gelu_approximate, false, tfo_nn_gelu(s, x, .approximate = true)) \
  X(softmax_masked, false, tfo_nn_softmax(s, x, .axis = 1, .mask = is_high(s, x))) \
  X(prelu, false, tfo_nn_prelu(s, "l", x, .shared_axes = TFO_INTS(1, 2)))
/* clang-format on */

#define DEFINE(name, training, call) \
  static TfoOutput build_##name(TfoScope *s, TfoOutput x) { return call; }
CASES(DEFINE)

#define ROW(name, training, call) {#name, training, build_##name},
const LayerCase layer_cases[] = {CASES(ROW){NULL, false, NULL}};
