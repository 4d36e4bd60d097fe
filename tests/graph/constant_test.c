#include <math.h>

#include "support/support.h"

static void scalars_and_vectors_have_their_dtypes(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_f32(s, 1.5f), "float[] 1.5");
  assert_value(s, tfo_f64(s, 0.1), "double[] 0.1");
  assert_value(s, tfo_i32(s, -3), "int32[] -3");
  assert_value(s, tfo_i64(s, INT64_C(1) << 40), "int64[] 1099511627776");
  assert_value(s, tfo_bool(s, true), "bool[] true");
  assert_value(s, tfo_str(s, "text"), "string[] \"text\"");
  assert_value(s, tfo_i32s(s, TFO_INTS(-1, 28)), "int32[2] [-1, 28]");
  assert_value(s, tfo_i64s(s, TFO_NO_INTS), "int64[0] []");
  assert_value(s, tfo_f32s(s, TFO_FLOATS(.5f)), "float[1] [0.5]");
  assert_value(s, tfo_strs(s, TFO_STRINGS("a", "b")), "string[2] [\"a\", \"b\"]");
}

static void a_number_takes_any_numeric_dtype(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_scalar(s, TFO_INT8, -128), "int8[] -128");
  assert_value(s, tfo_scalar(s, TFO_UINT64, 0x1p63), "uint64[] 9223372036854775808");
  assert_value(s, tfo_scalar(s, TFO_COMPLEX64, 2), "complex64[] 2+0i");
  assert_value(s, tfo_scalar(s, TFO_BOOL, 1), "bool[] true");
  tfo_scalar(s, TFO_INT8, 128);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "int8 cannot hold 128");
  tfo_scalar(s, TFO_INT32, 0.5);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "int32 cannot hold 0.5");
  tfo_scalar(s, TFO_STRING, 1);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "a number cannot be string");
  tfo_i32s(s, TFO_INTS(INT64_C(1) << 31));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "int32 cannot hold 2147483648");
}

static void sixteen_bit_floats_round_as_the_engine_casts(void **state) {
  TfoScope *s = *state;
  const float edges[] = {0,        -0.0f,      65504,      65520,   0x1p-24f,
                         0x1p-25f, 0x1.002p0f, 0x1.006p0f, INFINITY};
  uint64_t seed = 1;
  for (size_t i = 0; i < 500; i++) {
    float value = i < sizeof edges / sizeof *edges
                      ? edges[i]
                      : ldexpf((float)((int)(next_random(&seed) % 8192) - 4096),
                               (int)(next_random(&seed) % 50) - 40);
    for (int brain = 0; brain < 2; brain++) {
      TfoDType dtype = brain ? TFO_BFLOAT16 : TFO_HALF;
      TfoTensor *ours = evaluate(s, tfo_scalar(s, dtype, value));
      TfoTensor *cast = evaluate(s, tfo_cast(s, tfo_f32(s, value), dtype));
      assert_memory_equal(tfo_tensor_data(ours), tfo_tensor_data(cast), 2);
      tfo_tensor_free(ours);
      tfo_tensor_free(cast);
    }
  }
}

static void a_constant_is_a_copy(void **state) {
  TfoScope *s = *state;
  int32_t cells[2] = {1, 2};
  TfoTensor *wrapped = NULL;
  assert_ok(tfo_tensor_wrap(TFO_INT32, TFO_SHAPE(2), cells, sizeof cells, &wrapped));
  TfoOutput constant = tfo_const(s, wrapped, TFO_INT32, .name = "c");
  cells[0] = 7;
  assert_value(s, constant, "int32[2] [1, 2]");
  assert_int_equal(tfo_tensor_count(tfo_op_attr(constant.op, "value").tensor), 2);
  assert_int_equal(tfo_op_attr(constant.op, "dtype").dtype, TFO_INT32);
  tfo_const(s, wrapped, TFO_FLOAT);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'value' is int32, but attr 'dtype' is float");
  tfo_tensor_free(wrapped);
  tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2), (int[]){1, 2});
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the dtype is float, but the values are int32");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(scalars_and_vectors_have_their_dtypes),
      both_modes_test(a_number_takes_any_numeric_dtype),
      eager_test(sixteen_bit_floats_round_as_the_engine_casts),
      both_modes_test(a_constant_is_a_copy),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
