/* Which steps a graph gets, and what is refused. random_test checks what the steps compute. */
#include <math.h>
#include <stdlib.h>

#include "lowered.h"
#include "random_graph.h"

static TfoOutput input(TfoScope *s, TfoDType dtype, TfoShape shape) {
  return tfo_placeholder(s, dtype, .shape = shape);
}

static TfoOutput weights(TfoScope *s, TfoShape shape) {
  static uint64_t seed;
  Game game = {.scope = s, .random = ++seed};
  return random_constant(&game, shape, 1);
}

#define ONES TFO_INTS(1, 1, 1, 1)

/* Each step's line, followed by "; ". */
static void assert_steps(TfoScope *s, TfoOutput x, TfoOutput y, const char *expected) {
  Lowered lowered = lowered_begin(s, x, y);
  assert_ok(lowered_plan(&lowered, tfo_output_shape(x)));
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  for (size_t i = 0; i < lowered.plan->step_count; i++) {
    plan_step_write(&lowered.plan->steps[i], file);
    fputs("; ", file);
  }
  fclose(file);
  assert_string_equal(text, expected);
  free(text);
  lowered_end(&lowered);
}

static void a_convolution_takes_its_padding_batch_norm_residual_and_activation(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(2, 7, 5, 3));
  TfoOutput y = tfo_pad(
      s, x, tfo_constant(s, TFO_INT32, TFO_SHAPE(4, 2), (int32_t[]){0, 0, 1, 1, 2, 0, 0, 0}));
  y = tfo_conv2d(s, y, weights(s, TFO_SHAPE(3, 3, 3, 3)), ONES, "VALID");
  TfoOutput row = tfo_abs(s, weights(s, TFO_SHAPE(3)));
  y = tfo_fused_batch_norm_v3(s, y, row, row, row, row, .is_training = false).y;
  y = tfo_minimum(s, tfo_relu(s, tfo_add_v2(s, x, y)), tfo_f32(s, 6));
  assert_steps(s, x, y, "conv 2x7x5x3 by 3x3 to 2x7x5x3 + bias + residual, clamp; ");
}

static void an_inverted_residual_block_is_one_step(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(1, 7, 5, 3));
  TfoOutput y = tfo_relu6(s, tfo_conv2d(s, x, weights(s, TFO_SHAPE(1, 1, 3, 18)), ONES, "SAME"));
  y = tfo_relu6(
      s, tfo_depthwise_conv2d_native(s, y, weights(s, TFO_SHAPE(3, 3, 18, 1)), ONES, "SAME"));
  y = tfo_add_v2(s, x, tfo_conv2d(s, y, weights(s, TFO_SHAPE(1, 1, 18, 3)), ONES, "SAME"));
  assert_steps(s, x, y, "bottleneck 1x7x5x3 by 3x3 to 1x7x5x3 through 18 + residual; ");
}

static void gelu_is_fused_in_any_spelling_but_a_near_miss_is_not(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(2, 5)), half = tfo_f32(s, 0.5F);
  TfoOutput h = tfo_mat_mul(s, x, weights(s, TFO_SHAPE(5, 7)));
  TfoOutput curve = tfo_erf(s, tfo_real_div(s, h, tfo_f32(s, (float)M_SQRT2)));
  assert_steps(s, x, tfo_mul(s, h, tfo_add_v2(s, half, tfo_mul(s, half, curve))),
               "dense 2x5 by 5x7, gelu; ");
  assert_steps(s, x, tfo_mul(s, tfo_mul(s, tfo_add_v2(s, curve, tfo_f32(s, 1)), h), half),
               "dense 2x5 by 5x7, gelu; ");
  assert_steps(s, x, tfo_mul(s, h, tfo_add_v2(s, half, curve)),
               "dense 2x5 by 5x7; map 14, 8 instructions; ");
}

static void a_layer_norm_is_one_step(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(2, 3, 5)), last = tfo_i32(s, -1);
  TfoOutput mean = tfo_mean(s, x, last, .keep_dims = true);
  TfoOutput variance = tfo_mean(s, tfo_squared_difference(s, x, mean), last, .keep_dims = true);
  TfoOutput factor = tfo_mul(s, tfo_rsqrt(s, tfo_add_v2(s, variance, tfo_f32(s, 1e-3F))),
                             weights(s, TFO_SHAPE(5)));
  TfoOutput offset = tfo_sub(s, weights(s, TFO_SHAPE(5)), tfo_mul(s, mean, factor));
  assert_steps(s, x, tfo_add_v2(s, tfo_mul(s, x, factor), offset), "norm 6x5; ");
}

static void attention_reads_and_writes_its_heads_in_place(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(2, 7, 3, 5));
  TfoOutput scores =
      tfo_mul(s, tfo_einsum(s, TFO_OUTPUTS(x, x), "bknh,bqnh->bnqk"), tfo_f32(s, 0.4F));
  scores = tfo_add_v2(s, tfo_add_v2(s, scores, weights(s, TFO_SHAPE(7))), tfo_f32(s, 1e-9F));
  TfoOutput y = tfo_einsum(s, TFO_OUTPUTS(tfo_softmax(s, scores), x), "bnqk,bknh->bqnh");
  y = tfo_mat_mul(s, tfo_reshape(s, y, tfo_i32s(s, TFO_INTS(14, 15))),
                  weights(s, TFO_SHAPE(15, 4)));
  assert_steps(s, x, y, "attention 6x7x5 over 7, masked; dense 14x15 by 15x4; ");
}

static void the_inputs_of_all_time_steps_are_multiplied_at_once(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(2, 3, 5));
  TfoOutput w = weights(s, TFO_SHAPE(5, 4)), u = weights(s, TFO_SHAPE(4, 4));
  TfoOutputs times = tfo_unpack(s, x, 3, .axis = 1);
  TfoOutput y = tfo_mat_mul(s, tfo_at(times, 0), w);
  for (size_t time = 1; time < 3; time++)
    y = tfo_tanh(s, tfo_add_v2(s, tfo_mat_mul(s, tfo_at(times, time), w), tfo_mat_mul(s, y, u)));
  assert_steps(
      s, x, y,
      "dense 6x5 by 5x4; dense 2x4 by 4x4 + residual, tanh; dense 2x4 by 4x4 + residual, tanh; ");
}

static void plans_for_other_sizes_share_their_weights(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(-1, 5));
  TfoOutput y = tfo_mul(s, tfo_mat_mul(s, x, weights(s, TFO_SHAPE(7, 5)), .transpose_b = true),
                        weights(s, TFO_SHAPE(7)));
  Lowered lowered = lowered_begin(s, x, y);
  assert_ok(lowered_plan(&lowered, TFO_SHAPE(2, 5)));
  Plan *first = lowered.plan;
  lowered.plan = NULL;
  assert_ok(lowered_plan(&lowered, TFO_SHAPE(9, 5)));
  assert_int_equal(first->constant_count, 1);
  assert_ptr_equal(first->constants[0].data, lowered.plan->constants[0].data);
  plan_free(first);
  lowered_end(&lowered);
}

static void a_chain_needs_two_buffers_however_long_it_is(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(4, 16)), y = x, w = weights(s, TFO_SHAPE(16, 16));
  for (int i = 0; i < 3000; i++) y = tfo_mat_mul(s, y, w);
  Lowered lowered = lowered_begin(s, x, y);
  assert_ok(lowered_plan(&lowered, TFO_SHAPE(4, 16)));
  assert_int_equal(lowered.plan->buffer_bytes, 2 * sizeof(float[4][16]));
  lowered_end(&lowered);
}

static void every_op_without_a_step_is_named(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(3));
  TfoOutput y = tfo_lgamma(s, tfo_relu(s, tfo_lgamma(s, x, .name = "first")));
  y = tfo_cast(s, tfo_digamma(s, y, .name = "second"), TFO_DOUBLE, .name = "wide");
  Lowered lowered = lowered_begin(s, x, y);
  assert_fails(lowered_plan(&lowered, TFO_SHAPE(3)), TFO_UNIMPLEMENTED,
               "Lgamma (first and 1 more): there is no step for this op\n"
               "Digamma (second): there is no step for this op\n"
               "Cast (wide): there is no step for doubles");
  lowered_end(&lowered);
}

static void what_the_engine_would_refuse_gets_no_plan(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(-1, -1));
  TfoOutput pairs = tfo_constant(s, TFO_INT32, TFO_SHAPE(2, 2), (int32_t[]){0, 0, 3, 0});
  Lowered lowered = lowered_begin(s, x, tfo_mirror_pad(s, x, pairs, "REFLECT"));
  assert_ok(lowered_plan(&lowered, TFO_SHAPE(1, 4)));
  assert_fails(lowered_plan(&lowered, TFO_SHAPE(1, 3)), TFO_UNIMPLEMENTED,
               "reaches outside its input");
  lowered_end(&lowered);
}

static void assert_planned_only_for(TfoScope *s, TfoOutput x, TfoOutput y, TfoShape good,
                                    TfoShape bad, const char *text) {
  Lowered lowered = lowered_begin(s, x, y);
  assert_ok(lowered_plan(&lowered, good));
  assert_fails(lowered_plan(&lowered, bad), TFO_UNIMPLEMENTED, text);
  lowered_end(&lowered);
}

/* The engine's shape functions pass these, and only its kernels refuse them. */
static void operands_that_would_merely_broadcast_get_no_plan(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_FLOAT, TFO_SHAPE(-1, -1));
  TfoOutput row = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 2), (float[]){1, 2});
  assert_planned_only_for(s, x, tfo_clip_by_value(s, x, tfo_f32(s, 0), row), TFO_SHAPE(1, 2),
                          TFO_SHAPE(3, 2), "neither a scalar");

  x = input(s, TFO_FLOAT, TFO_SHAPE(-1, -1, 4));
  TfoOutput ids = tfo_constant(s, TFO_INT32, TFO_SHAPE(3, 2, 1), (int32_t[6]){0});
  assert_planned_only_for(s, x, tfo_gather_v2(s, x, ids, tfo_i32(s, 2), .batch_dims = 2),
                          TFO_SHAPE(3, 2, 4), TFO_SHAPE(2, 3, 4), "do not agree");

  x = input(s, TFO_FLOAT, TFO_UNKNOWN_SHAPE);
  assert_planned_only_for(s, x, tfo_one_hot(s, tfo_i32(s, 1), tfo_i32(s, 3), x, tfo_f32(s, 0)),
                          TFO_SCALAR, TFO_SHAPE(3), "no scalars");
}

static void assert_run_fails(TfoScope *s, TfoOutput x, TfoOutput y, const int32_t ids[2],
                             const char *text) {
  Lowered lowered = lowered_begin(s, x, y);
  TfoTensor *given, *result;
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SHAPE(2), (const void *)ids, &given));
  assert_ok(lowered_plan(&lowered, TFO_SHAPE(2)));
  assert_fails(lowered_run(&lowered, kernel_set_find(NULL), given, &result), TFO_INVALID_ARGUMENT,
               text);
  tfo_tensor_free(given);
  tfo_tensor_free(result);
  lowered_end(&lowered);
}

static void a_bad_index_or_divisor_is_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutput x = input(s, TFO_INT32, TFO_SHAPE(2)), table = weights(s, TFO_SHAPE(2, 3));
  assert_run_fails(s, x, tfo_gather(s, table, x, .name = "ids"), (int32_t[]){0, 2},
                   "ids: an index is out of range");
  assert_run_fails(s, x, tfo_gather_nd(s, table, x), (int32_t[]){0, 3}, "an index is out of range");
  assert_run_fails(s, x, tfo_gather_nd(s, table, x), (int32_t[]){1, -1},
                   "an index is out of range");
  assert_run_fails(s, x, tfo_reverse_sequence(s, table, x, 1), (int32_t[]){3, 4},
                   "an index is out of range");
  assert_run_fails(s, x, tfo_floor_div(s, tfo_i32(s, 7), x), (int32_t[]){1, 0}, "divided by zero");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_convolution_takes_its_padding_batch_norm_residual_and_activation),
      graph_test(an_inverted_residual_block_is_one_step),
      graph_test(gelu_is_fused_in_any_spelling_but_a_near_miss_is_not),
      graph_test(a_layer_norm_is_one_step),
      graph_test(attention_reads_and_writes_its_heads_in_place),
      graph_test(the_inputs_of_all_time_steps_are_multiplied_at_once),
      graph_test(plans_for_other_sizes_share_their_weights),
      graph_test(a_chain_needs_two_buffers_however_long_it_is),
      graph_test(every_op_without_a_step_is_named),
      graph_test(what_the_engine_would_refuse_gets_no_plan),
      graph_test(operands_that_would_merely_broadcast_get_no_plan),
      graph_test(a_bad_index_or_divisor_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
