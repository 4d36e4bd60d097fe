/* What the table of cases cannot show: refusals, conventions, narrow dtypes and lean graphs. */
#include <math.h>
#include <string.h>

#include "support/support.h"

static TfoOutput gradient(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

static TfoOutput ones(TfoScope *s, TfoDType dtype, TfoInts shape) {
  return tfo_fill(s, tfo_i32s(s, shape), tfo_scalar(s, dtype, 1));
}

static void steps_pass_no_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(.3f, -1.7f));
  TfoOutput steps =
      tfo_add_n(s, TFO_OUTPUTS(tfo_floor(s, x), tfo_ceil(s, x), tfo_round(s, x), tfo_sign(s, x),
                               tfo_floor_div(s, x, x), tfo_stop_gradient(s, x)));
  assert_value(s, gradient(s, tfo_add_v2(s, steps, x), x), "float[2] [1, 1]");
}

static void a_prevented_gradient_is_an_error_with_its_message(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32(s, 1);
  gradient(s, tfo_prevent_gradient(s, x, .message = "frozen layer"), x);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "frozen layer");
}

static void an_input_without_a_rule_is_an_error_and_not_zeros(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_f32(s, 2);
  gradient(s, tfo_betainc(s, a, tfo_f32(s, 3), tfo_f32(s, .5f)), a);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "input 'a' has no gradient rule");
  gradient(s, tfo_zeta(s, a, tfo_f32(s, 3)), a);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "input 'x' has no gradient rule");
}

static void an_output_without_a_rule_is_an_error_and_not_zeros(void **state) {
  TfoScope *s = *state;
  TfoOutput logits = ones(s, TFO_FLOAT, TFO_INTS(2, 1, 3));
  TfoOutput indices = tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0});
  TfoCTCLossOutputs loss =
      tfo_ctc_loss(s, logits, indices, tfo_i32s(s, TFO_INTS(1)), tfo_i32s(s, TFO_INTS(2)));
  gradient(s, loss.gradient, logits);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "output 'gradient' has no gradient rule");
}

static void check_numerics_checks_the_gradient_too(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32(s, 0);
  TfoTensor *value;
  assert_fails(
      try_evaluate(s, gradient(s, tfo_sqrt(s, tfo_check_numerics(s, x, "root")), x), &value),
      TFO_INVALID_ARGUMENT, "gradient of: root");
}

static void quantising_to_the_values_own_range_clips_no_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(-2, 3)), unused = tfo_f32(s, 0);
  assert_value(s, gradient(s, tfo_quantize_and_dequantize_v4(s, x, unused, unused), x),
               "float[2] [1, 1]");
}

static void the_norm_of_zeros_has_a_zero_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(0, 0));
  assert_value(s, gradient(s, tfo_euclidean_norm(s, x, tfo_i32(s, 0)), x), "float[2] [0, 0]");
}

/* Parameters are the mean, the deviation and the two bounds. */
static double truncated_normal_mean(const double *p) {
  double low = (p[2] - p[0]) / p[1], high = (p[3] - p[0]) / p[1];
  double mass = (erf(high * M_SQRT1_2) - erf(low * M_SQRT1_2)) / 2;
  return p[0] + p[1] * (exp(-low * low / 2) - exp(-high * high / 2)) / sqrt(2 * M_PI) / mass;
}

static void truncated_samples_move_on_average_as_their_mean_does(void **state) {
  TfoScope *s = *state;
  double p[] = {.5, 1.5, -.25, 3};
  TfoOutput x[4];
  for (int i = 0; i < 4; i++) x[i] = tfo_f64(s, p[i]);
  TfoOutput samples = tfo_stateless_parameterized_truncated_normal(
      s, tfo_i32s(s, TFO_INTS(50000)), tfo_i32s(s, TFO_INTS(1, 2)), x[0], x[1], x[2], x[3]);
  for (int i = 0; i < 4; i++) {
    double before = truncated_normal_mean(p);
    p[i] += 1e-6;
    double slope = (truncated_normal_mean(p) - before) / 1e-6;
    TfoTensor *actual = evaluate(s, gradient(s, tfo_mean(s, samples, tfo_i32(s, 0)), x[i]));
    assert_true(fabs(element(actual, 0) - slope) < 5e-3);
    tfo_tensor_free(actual);
  }
}

static void half_and_bfloat16_keep_their_dtype(void **state) {
  TfoScope *s = *state;
  const TfoDType dtypes[] = {TFO_HALF, TFO_BFLOAT16};
  for (int i = 0; i < 2; i++) {
    TfoOutput x = ones(s, dtypes[i], TFO_INTS(2, 2)), w = ones(s, dtypes[i], TFO_INTS(2, 1));
    TfoOutput y = tfo_square(s, tfo_relu(s, tfo_mat_mul(s, x, w)));
    TfoOutput dw = gradient(s, tfo_mean(s, y, tfo_i32s(s, TFO_INTS(0, 1))), w);
    assert_int_equal(tfo_output_dtype(dw), dtypes[i]);
    assert_value(s, tfo_cast(s, dw, TFO_FLOAT), "float[2,1] [[4], [4]]");
  }
}

static void the_mean_of_many_halves_has_a_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = ones(s, TFO_HALF, TFO_INTS(1 << 17)), axis = tfo_i32(s, 0);
  TfoOutput dx = gradient(s, tfo_mean(s, x, axis), x);
  assert_value(s, tfo_sum(s, tfo_cast(s, dx, TFO_FLOAT), axis), "float[] 1");
}

static void approx_top_k_along_another_axis_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput x = ones(s, TFO_FLOAT, TFO_INTS(3, 3));
  gradient(s, tfo_approx_top_k(s, x, 2, .reduction_dimension = 0).values, x);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "reduction_dimension");
}

static size_t count_ops(const TfoScope *s, const char *type) {
  size_t count = 0;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(s, op));) count += !strcmp(tfo_op_type(op), type);
  return count;
}

/* Builds the gradients of a dense layer's weights and bias under the usual loss. */
static void differentiate_layer(TfoScope *s, int64_t batch) {
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(batch, 4));
  TfoOutput w = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(4, 3));
  TfoOutput bias = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(3));
  TfoOutput labels = tfo_placeholder(s, TFO_INT32, .shape = TFO_SHAPE(batch));
  TfoOutput logits = tfo_add_v2(s, tfo_mat_mul(s, x, w), bias);
  TfoOutput losses = tfo_sparse_softmax_cross_entropy_with_logits(s, logits, labels).loss;
  tfo_gradients(s, TFO_OUTPUTS(tfo_mean(s, losses, tfo_i32(s, 0))), TFO_OUTPUTS(w, bias),
                TFO_NO_OUTPUTS);
  assert_scope_ok(s);
}

static void static_shapes_need_no_shape_ops(void **state) {
  differentiate_layer(*state, 8);
  assert_int_equal(count_ops(*state, "Shape") + count_ops(*state, "Size"), 0);
  assert_int_equal(count_ops(*state, "MatMul"), 2);
  assert_int_equal(count_ops(*state, "Softmax"), 0);
}

static void an_unknown_batch_size_leaves_broadcasts_static(void **state) {
  differentiate_layer(*state, -1);
  assert_int_equal(count_ops(*state, "BroadcastGradientArgs"), 0);
  assert_int_equal(count_ops(*state, "Sum"), 1);
}

static void quantisation_passes_no_gradient_outside_a_given_range(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(-2, .5f, 2)), low = tfo_f32(s, -1), high = tfo_f32(s, 1);
  TfoOutput given = tfo_quantize_and_dequantize_v4(s, x, low, high, .range_given = true);
  assert_value(s, gradient(s, given, x), "float[3] [0, 1, 0]");
  TfoOutput measured = tfo_quantize_and_dequantize_v4(s, x, low, high);
  assert_value(s, gradient(s, measured, x), "float[3] [1, 1, 1]");
}

/* With static shapes the forward ops refuse this image, so the sweep of sizes cannot reach it. */
static void a_window_larger_than_the_image_has_a_zero_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder_with_default(s, ones(s, TFO_FLOAT, TFO_INTS(1, 1, 3, 1)),
                                             TFO_SHAPE(-1, -1, 3, 1));
  TfoOutput w = ones(s, TFO_FLOAT, TFO_INTS(3, 1, 1, 1));
  TfoInts strides = TFO_INTS(1, 2, 2, 1);
  TfoOutput y = tfo_conv2d(s, x, w, strides, "VALID");
  assert_value(s, tfo_squeeze(s, gradient(s, y, w)), "float[3] [0, 0, 0]");
  assert_value(s, tfo_squeeze(s, gradient(s, y, x)), "float[3] [0, 0, 0]");
  y = tfo_max_pool(s, x, TFO_INTS(1, 3, 1, 1), strides, "VALID");
  assert_value(s, tfo_squeeze(s, gradient(s, y, x)), "float[3] [0, 0, 0]");
}

static void a_convolution_of_a_known_image_size_needs_no_branch(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 4, 4, 1));
  TfoOutput w = ones(s, TFO_FLOAT, TFO_INTS(3, 3, 1, 1));
  gradient(s, tfo_conv2d(s, x, w, TFO_INTS(1, 1, 1, 1), "VALID"), w);
  assert_int_equal(count_ops(s, "Conv2DBackpropFilter"), 1);
  assert_int_equal(count_ops(s, "StatelessIf") + count_ops(s, "SelectV2"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(steps_pass_no_gradient),
      both_modes_test(a_prevented_gradient_is_an_error_with_its_message),
      both_modes_test(an_input_without_a_rule_is_an_error_and_not_zeros),
      both_modes_test(an_output_without_a_rule_is_an_error_and_not_zeros),
      graph_test(check_numerics_checks_the_gradient_too),
      both_modes_test(quantising_to_the_values_own_range_clips_no_gradient),
      both_modes_test(the_norm_of_zeros_has_a_zero_gradient),
      both_modes_test(truncated_samples_move_on_average_as_their_mean_does),
      both_modes_test(half_and_bfloat16_keep_their_dtype),
      both_modes_test(the_mean_of_many_halves_has_a_gradient),
      graph_test(approx_top_k_along_another_axis_is_refused),
      graph_test(a_window_larger_than_the_image_has_a_zero_gradient),
      graph_test(a_convolution_of_a_known_image_size_needs_no_branch),
      graph_test(static_shapes_need_no_shape_ops),
      graph_test(an_unknown_batch_size_leaves_broadcasts_static),
      graph_test(quantisation_passes_no_gradient_outside_a_given_range),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
