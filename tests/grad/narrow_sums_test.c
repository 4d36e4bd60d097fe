/* Sums of half and bfloat16 gradients. Each has more terms than those dtypes can add one by one. */
#include "support/support.h"

enum { TERMS = 4608 }; /* which both dtypes hold exactly */

#define INTS(...) tfo_i32s(s, TFO_INTS(__VA_ARGS__))
#define ONES(like, ...) tfo_fill(s, INTS(__VA_ARGS__), tfo_scalar(s, tfo_output_dtype(like), 1))
#define IDS(...) tfo_fill(s, INTS(__VA_ARGS__), tfo_i32(s, 0))
#define RESHAPED(x, ...) tfo_reshape(s, x, INTS(__VA_ARGS__))
#define UNIT TFO_INTS(1, 1, 1, 1)

static TfoOutput gradient(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

/* `use` takes the one element of x[1] TERMS times. */
static void check_uses(TfoScope *s, TfoOutput (*use)(TfoScope *s, TfoOutput x)) {
  const TfoDType dtypes[] = {TFO_HALF, TFO_BFLOAT16};
  for (int i = 0; i < 2; i++) {
    TfoOutput x = tfo_fill(s, INTS(1), tfo_scalar(s, dtypes[i], 1)), dx = gradient(s, use(s, x), x);
    assert_scope_ok(s);
    assert_int_equal(tfo_output_dtype(dx), dtypes[i]);
    assert_value(s, tfo_cast(s, dx, TFO_FLOAT), "float[1] [4608]");
  }
}

#define USE(name, ...)                                                         \
  static TfoOutput name##_of(TfoScope *s, TfoOutput x) { return __VA_ARGS__; } \
  static void name##_sums_in_float(void **state) { check_uses(*state, name##_of); }

static TfoOutput variable_of(TfoScope **s, TfoOutput x) {
  TfoOutput handle = tfo_var_handle_op(*s, tfo_output_dtype(x), tfo_output_shape(x),
                                       .shared_name = tfo_dtype_name(tfo_output_dtype(x)));
  *s = tfo_scope_with_control_inputs(*s, TFO_OPS(tfo_assign_variable_op(*s, handle, x)));
  return handle;
}

static TfoOutput consumers(TfoScope *s, TfoOutput x) {
  static TfoOutput copies[TERMS];
  for (int i = 0; i < TERMS; i++) copies[i] = x;
  return tfo_pack(s, ((TfoOutputs){copies, TERMS}));
}

static void passes_remain(TfoScope *s, TfoOutputs args, void *x) {
  (void)x;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, args.data[0], tfo_i32(s, TERMS))));
}

static void add_once(TfoScope *s, TfoOutputs args, void *x) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1)),
                                     tfo_add_v2(s, args.data[1], *(TfoOutput *)x)));
}

static TfoOutput array_gather(TfoScope *s, TfoOutput x) {
  TfoFlowArray array = tfo_flow_array(s, tfo_output_dtype(x), TFO_SHAPE(1), tfo_i32(s, 1));
  tfo_flow_array_write(s, &array, tfo_i32(s, 0), x);
  return tfo_flow_array_gather(s, &array, IDS(TERMS));
}

USE(a_gather, tfo_gather(s, x, IDS(TERMS)))
USE(a_gather_of_columns, tfo_gather_v2(s, RESHAPED(x, 1, 1), IDS(TERMS), tfo_i32(s, 1)))
USE(a_gather_nd, tfo_gather_nd(s, x, IDS(TERMS, 1)))
USE(a_sparse_segment, tfo_sparse_segment_sum(s, x, IDS(TERMS), IDS(TERMS)))
USE(a_broadcast, tfo_mul(s, RESHAPED(x, 1, 1), ONES(x, TERMS, 1)))
USE(a_broadcast_of_rows, tfo_mul(s, tfo_pad(s, x, RESHAPED(INTS(0, 2), 1, 2)), ONES(x, TERMS, 3)))
USE(a_bias, tfo_bias_add(s, ONES(x, TERMS, 3), tfo_pad(s, x, RESHAPED(INTS(0, 2), 1, 2))))
USE(a_tile, tfo_tile(s, x, INTS(TERMS)))
USE(a_fill, tfo_fill(s, INTS(TERMS), tfo_squeeze(s, x)))
USE(a_running_total,
    tfo_cumsum(s, tfo_pad(s, x, RESHAPED(INTS(0, TERMS - 1), 1, 2)), tfo_i32(s, 0)))
USE(a_product, tfo_mat_mul(s, ONES(x, TERMS, 1), RESHAPED(x, 1, 1)))
USE(an_einsum, tfo_einsum(s, TFO_OUTPUTS(ONES(x, TERMS), x), "i,j->ij"))
USE(a_convolution, tfo_conv2d(s, ONES(x, 2, 48, 48, 1), RESHAPED(x, 1, 1, 1, 1), UNIT, "SAME"))
USE(a_depthwise_convolution,
    tfo_depthwise_conv2d_native(s, ONES(x, 2, 48, 48, 1), RESHAPED(x, 1, 1, 1, 1), UNIT, "SAME"))
USE(a_resize, tfo_resize_nearest_neighbor(s, RESHAPED(x, 1, 1, 1, 1), INTS(48, 96)))
USE(a_value_with_many_consumers, consumers(s, x))
USE(a_loop, tfo_at(tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), tfo_zeros_like(s, ONES(x, 1))),
                                  passes_remain, add_once, &x),
                   1))
USE(an_array_gather, array_gather(s, x))

static void a_gather_from_a_variable_sums_in_float(void **state) {
  TfoScope *s = *state;
  TfoOutput handle = variable_of(&s, tfo_fill(s, INTS(1), tfo_scalar(s, TFO_BFLOAT16, 1)));
  TfoOutput y = tfo_resource_gather(s, handle, IDS(TERMS), TFO_BFLOAT16);
  assert_value(s, tfo_cast(s, gradient(s, y, handle), TFO_FLOAT), "float[1] [4608]");
}

static void rows_that_were_cast_down_are_never_rounded(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 1));
  TfoOutput y = tfo_gather(s, tfo_cast(s, x, TFO_BFLOAT16), IDS(1001));
  assert_value(s, gradient(s, y, x), "float[2] [1001, 0]");
}

static void ties_are_counted_in_float(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_fill(s, INTS(4096), tfo_scalar(s, TFO_BFLOAT16, 1));
  TfoOutput dx = gradient(s, tfo_segment_max(s, x, IDS(4096)), x);
  assert_value(s, tfo_sum(s, tfo_cast(s, dx, TFO_FLOAT), tfo_i32(s, 0)), "float[] 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(a_gather_sums_in_float),
      eager_test(a_gather_of_columns_sums_in_float),
      eager_test(a_gather_nd_sums_in_float),
      eager_test(a_sparse_segment_sums_in_float),
      both_modes_test(a_broadcast_sums_in_float),
      eager_test(a_broadcast_of_rows_sums_in_float),
      eager_test(a_bias_sums_in_float),
      eager_test(a_tile_sums_in_float),
      eager_test(a_fill_sums_in_float),
      eager_test(a_running_total_sums_in_float),
      eager_test(a_product_sums_in_float),
      eager_test(an_einsum_sums_in_float),
      both_modes_test(a_convolution_sums_in_float),
      eager_test(a_depthwise_convolution_sums_in_float),
      eager_test(a_resize_sums_in_float),
      eager_test(a_value_with_many_consumers_sums_in_float),
      graph_test(a_loop_sums_in_float),
      eager_test(an_array_gather_sums_in_float),
      both_modes_test(a_gather_from_a_variable_sums_in_float),
      both_modes_test(rows_that_were_cast_down_are_never_rounded),
      eager_test(ties_are_counted_in_float),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
