/* Points where a gradient's formula divides by zero. The table of cases has more, at zeros. */
#include <math.h>

#include "support/support.h"

#define MATRIX(rows, columns, ...) \
  tfo_constant(s, TFO_FLOAT, TFO_SHAPE(rows, columns), (float[]){__VA_ARGS__})

static TfoOutput gradient(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

static TfoOutput derivative(TfoScope *s, TfoOutput y, TfoOutput x, int order) {
  for (int i = 0; i < order; i++) y = gradient(s, y, x);
  return y;
}

static void assert_near(TfoScope *s, TfoOutput value, TfoFloats expected) {
  TfoTensor *actual = evaluate(s, value);
  assert_int_equal(tfo_tensor_count(actual), expected.count);
  for (size_t i = 0; i < expected.count; i++)
    if (!(fabs(element(actual, i) - expected.data[i]) < 1e-4))
      fail_msg("element %zu is %g, not %g", i, element(actual, i), expected.data[i]);
  tfo_tensor_free(actual);
}

static void assert_refused(TfoScope *s, TfoOutput value, const char *text) {
  TfoTensor *actual;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, value, &actual), TFO_INVALID_ARGUMENT, text);
}

static TfoOutput times_transpose(TfoScope *s, TfoOutput a, TfoOutput b) {
  return tfo_mat_mul(s, a, b, .transpose_b = true);
}

/* At c Q, the rotation changes by (dX - Q dX' Q) / 2c. */
static void the_nearest_rotation_has_a_gradient_at_equal_singular_values(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(2, 2, 1.2f, -1.6f, 1.6f, 1.2f);
  TfoSvdOutputs svd = tfo_svd(s, x);
  TfoOutput y = tfo_mul(s, MATRIX(2, 2, 1, 0, 0, 0), times_transpose(s, svd.u, svd.v));
  assert_near(s, gradient(s, y, x), TFO_FLOATS(.16f, .12f, -.12f, .16f));
}

static void the_nuclear_norm_has_a_gradient_at_equal_singular_values(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(3, 2, 2, 0, 0, 2, 0, 0);
  assert_near(s, gradient(s, tfo_svd(s, x).s, x), TFO_FLOATS(1, 0, 0, 1, 0, 0));
}

static void values_and_vectors_together_are_refused_at_a_tie(void **state) {
  TfoScope *s = *state;
  for (int size = 0; size < 2; size++) {
    TfoOutput x = MATRIX(2, 2, (float)size, 0, 0, (float)size), pick = MATRIX(2, 2, 0, 1, 0, 0);
    TfoSvdOutputs svd = tfo_svd(s, x);
    TfoOutput y = times_transpose(s, tfo_mul(s, svd.u, svd.s), svd.v);
    assert_refused(s, gradient(s, tfo_mul(s, pick, y), x), "are equal");
    TfoSelfAdjointEigV2Outputs eig = tfo_self_adjoint_eig_v2(s, x);
    y = times_transpose(s, tfo_mul(s, eig.v, eig.e), eig.v);
    assert_refused(s, gradient(s, tfo_mul(s, pick, y), x), "are equal");
  }
}

/* The projection on the last eigenvector turns by dX[2, 0] over the gap of 2. */
static void a_tie_among_unused_eigenvalues_does_no_harm(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(3, 3, 1, 0, 0, 0, 1, 0, 0, 0, 3), last = tfo_f32s(s, TFO_FLOATS(0, 0, 1));
  TfoSelfAdjointEigV2Outputs eig = tfo_self_adjoint_eig_v2(s, x);
  TfoOutput part = times_transpose(s, tfo_mul(s, eig.v, tfo_mul(s, eig.e, last)), eig.v);
  TfoOutput y = tfo_mul(s, MATRIX(3, 3, 0, 0, 1, 0, 0, 0, 0, 0, 0), part);
  assert_near(s, gradient(s, y, x), TFO_FLOATS(0, 0, 0, 0, 0, 0, 1.5f, 0, 0));
}

static void a_loss_that_depends_on_the_completing_columns_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(3, 1, 1, 2, 4);
  assert_refused(s, gradient(s, tfo_qr(s, x, .full_matrices = true).q, x), "complete the basis");
}

static void powers_have_every_derivative_at_zero(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(0, 0, 0, 0));
  TfoOutput y = tfo_pow(s, x, tfo_f32s(s, TFO_FLOATS(0, 1, 2, 3)));
  assert_near(s, derivative(s, y, x, 2), TFO_FLOATS(0, 0, 2, 0));
  assert_near(s, derivative(s, y, x, 3), TFO_FLOATS(0, 0, 0, 6));
}

/* Summed over all others, the third derivative of a b c by any one is 2. */
static void products_have_a_third_derivative_at_zeros(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(0, 0, 0)), axis = tfo_i32(s, 0);
  TfoOutput ys[] = {tfo_prod(s, x, axis), tfo_cumprod(s, x, axis),
                    tfo_segment_prod(s, x, tfo_i32s(s, TFO_INTS(0, 0, 0)))};
  for (int i = 0; i < 3; i++) assert_near(s, derivative(s, ys[i], x, 3), TFO_FLOATS(2, 2, 2));
}

static void special_functions_have_higher_derivatives_at_their_edges(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(0)), two = tfo_f32(s, 2);
  assert_near(s, derivative(s, tfo_bessel_i1(s, x), x, 3), TFO_FLOATS(.375f));
  assert_near(s, derivative(s, tfo_bessel_j1(s, x), x, 3), TFO_FLOATS(-.375f));
  assert_near(s, derivative(s, tfo_igamma(s, two, x), x, 2), TFO_FLOATS(1)); /* x exp(-x) */
  x = tfo_f32s(s, TFO_FLOATS(0, 1));
  assert_near(s, derivative(s, tfo_betainc(s, two, two, x), x, 2), TFO_FLOATS(6, -6));
}

/* The gradient of a gradient by its seed is the change along a direction, here all ones. */
static void a_running_logsumexp_is_linear_in_a_seed_of_zeros(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(-200, 1, 2)), seed = tfo_f32s(s, TFO_FLOATS(0, 0, 0));
  TfoOutput y = tfo_cumulative_logsumexp(s, x, tfo_i32(s, 0));
  TfoOutput dx = tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_OUTPUTS(seed)), 0);
  assert_near(s, gradient(s, dx, seed), TFO_FLOATS(1, 1, 1));
  x = tfo_f32s(s, TFO_FLOATS(-INFINITY, -INFINITY, 0));
  y = tfo_exp(s, tfo_cumulative_logsumexp(s, x, tfo_i32(s, 0)));
  assert_near(s, gradient(s, y, x), TFO_FLOATS(0, 0, 1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(the_nearest_rotation_has_a_gradient_at_equal_singular_values),
      eager_test(the_nuclear_norm_has_a_gradient_at_equal_singular_values),
      both_modes_test(values_and_vectors_together_are_refused_at_a_tie),
      eager_test(a_tie_among_unused_eigenvalues_does_no_harm),
      eager_test(a_loss_that_depends_on_the_completing_columns_is_refused),
      both_modes_test(powers_have_every_derivative_at_zero),
      eager_test(products_have_a_third_derivative_at_zeros),
      eager_test(special_functions_have_higher_derivatives_at_their_edges),
      eager_test(a_running_logsumexp_is_linear_in_a_seed_of_zeros),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
