#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

static TfoTensor *make(TfoDType dtype, TfoShape shape, const void *values) {
  TfoTensor *tensor = NULL;
  assert_ok(tfo_tensor_new(dtype, shape, values, &tensor));
  return tensor;
}

static void every_dtype_prints_its_values(void **state) {
  (void)state;
  const struct {
    TfoDType dtype;
    const void *values;
    const char *text;
  } cases[] = {
      {TFO_FLOAT, (float[]){0.1f, -INFINITY}, "float[2] [0.1, -inf]"},
      {TFO_DOUBLE, (double[]){1.0 / 3, NAN}, "double[2] [0.3333333333333333, nan]"},
      {TFO_HALF, (uint16_t[]){0x3e00, 0xfc00}, "half[2] [1.5, -inf]"},
      {TFO_BFLOAT16, (uint16_t[]){0x3fc0, 0xc000}, "bfloat16[2] [1.5, -2]"},
      {TFO_FLOAT8_E5M2, (uint8_t[]){0x3e, 0x7c}, "float8_e5m2[2] [1.5, inf]"},
      {TFO_FLOAT8_E4M3FN, (uint8_t[]){0x7e, 0x7f}, "float8_e4m3fn[2] [448, nan]"},
      {TFO_COMPLEX64, (float[]){1, 2, 3, -4}, "complex64[2] [1+2i, 3-4i]"},
      {TFO_COMPLEX128, (double[]){1, 2, 3, -4}, "complex128[2] [1+2i, 3-4i]"},
      {TFO_INT4, (int8_t[]){-8, 7}, "int4[2] [-8, 7]"},
      {TFO_UINT4, (uint8_t[]){0, 15}, "uint4[2] [0, 15]"},
      {TFO_INT8, (int8_t[]){-128, 127}, "int8[2] [-128, 127]"},
      {TFO_INT16, (int16_t[]){-32768, 1}, "int16[2] [-32768, 1]"},
      {TFO_INT32, (int32_t[]){INT32_MIN, 1}, "int32[2] [-2147483648, 1]"},
      {TFO_INT64, (int64_t[]){INT64_MIN, 1}, "int64[2] [-9223372036854775808, 1]"},
      {TFO_UINT8, (uint8_t[]){255, 1}, "uint8[2] [255, 1]"},
      {TFO_UINT16, (uint16_t[]){65535, 1}, "uint16[2] [65535, 1]"},
      {TFO_UINT32, (uint32_t[]){UINT32_MAX, 1}, "uint32[2] [4294967295, 1]"},
      {TFO_UINT64, (uint64_t[]){UINT64_MAX, 1}, "uint64[2] [18446744073709551615, 1]"},
      {TFO_QINT8, (int8_t[]){-1, 1}, "qint8[2] [-1, 1]"},
      {TFO_QINT16, (int16_t[]){-300, 1}, "qint16[2] [-300, 1]"},
      {TFO_QINT32, (int32_t[]){-70000, 1}, "qint32[2] [-70000, 1]"},
      {TFO_QUINT8, (uint8_t[]){200, 1}, "quint8[2] [200, 1]"},
      {TFO_QUINT16, (uint16_t[]){60000, 1}, "quint16[2] [60000, 1]"},
      {TFO_BOOL, (bool[]){true, false}, "bool[2] [true, false]"},
      {TFO_STRING, (const char *[]){"a\"\n", ""}, "string[2] [\"a\\\"\\n\", \"\"]"},
  };
  TfoScope *s = tfo_scope_new();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_tensor(make(cases[i].dtype, TFO_SHAPE(2), cases[i].values), cases[i].text);
    assert_value(s, tfo_constant(s, cases[i].dtype, TFO_SHAPE(2), cases[i].values), cases[i].text);
  }
  tfo_scope_free(s);
}

static void scalars_matrices_and_large_tensors_print(void **state) {
  (void)state;
  int32_t many[2000];
  for (int i = 0; i < 2000; i++) many[i] = i;
  assert_tensor(make(TFO_INT32, TFO_SCALAR, many + 7), "int32[] 7");
  assert_tensor(make(TFO_INT32, TFO_SHAPE(2, 2), many), "int32[2,2] [[0, 1], [2, 3]]");
  assert_tensor(make(TFO_INT32, TFO_SHAPE(0, 3), NULL), "int32[0,3] []");
  assert_tensor(make(TFO_INT32, TFO_SHAPE(1, 1, 1, 1, 1, 1, 1, 2), many),
                "int32[1,1,1,1,1,1,1,2] [[[[[[[[0, 1]]]]]]]]");
  assert_tensor(make(TFO_INT32, TFO_SHAPE(2000), many),
                "int32[2000] [0, 1, 2, ..., 1997, 1998, 1999]");
}

static void what_would_abort_the_engine_is_refused(void **state) {
  (void)state;
  int64_t ones[300];
  for (int i = 0; i < 300; i++) ones[i] = 1;
  const int64_t big = INT64_C(1) << 40;
  const struct {
    TfoDType dtype;
    TfoShape shape;
    TfoCode code;
    const char *text;
  } cases[] = {
      {TFO_FLOAT, TFO_SHAPE(-1), TFO_INVALID_ARGUMENT, "must be known"},
      {TFO_FLOAT, TFO_SHAPE(-2), TFO_INVALID_ARGUMENT, "negative size"},
      {TFO_FLOAT, TFO_UNKNOWN_SHAPE, TFO_INVALID_ARGUMENT, "must be known"},
      {TFO_FLOAT, TFO_SHAPE(big, big), TFO_INVALID_ARGUMENT, "too many elements"},
      {TFO_FLOAT, TFO_SHAPE(big, big, 0), TFO_INVALID_ARGUMENT, "too many elements"},
      {TFO_FLOAT, TFO_SHAPE(big), TFO_RESOURCE_EXHAUSTED, "past the limit"},
      {TFO_FLOAT, {ones, 300}, TFO_INVALID_ARGUMENT, "rank 300"},
      {TFO_FLOAT, {NULL, 2}, TFO_INVALID_ARGUMENT, "NULL dims"},
      {(TfoDType)77, TFO_SCALAR, TFO_INVALID_ARGUMENT, "77 is not a dtype"},
      {TFO_VARIANT, TFO_SCALAR, TFO_INVALID_ARGUMENT, "only come from an op"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    TfoTensor *tensor = (TfoTensor *)ones;
    assert_fails(tfo_tensor_zeros(cases[i].dtype, cases[i].shape, &tensor), cases[i].code,
                 cases[i].text);
    assert_null(tensor);
  }
}

static void values_of_the_wrong_c_type_are_refused(void **state) {
  (void)state;
  TfoTensor *t = NULL;
  assert_fails(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(2), (double[]){1, 2}, &t), TFO_INVALID_ARGUMENT,
               "the dtype is float, but the values are double");
  assert_fails(tfo_tensor_new(TFO_INT64, TFO_SHAPE(2), (int[]){1, 2}, &t), TFO_INVALID_ARGUMENT,
               "the values are int32");
  assert_fails(tfo_tensor_new(TFO_STRING, TFO_SCALAR, "text", &t), TFO_INVALID_ARGUMENT,
               "not an array of const char *");
  assert_fails(tfo_tensor_new(TFO_STRING, TFO_SHAPE(2), (const char *[]){"a", NULL}, &t),
               TFO_INVALID_ARGUMENT, "string 1 is NULL");
  assert_fails(tfo_tensor_new(TFO_BOOL, TFO_SHAPE(2), (uint8_t[]){1, 2}, &t), TFO_INVALID_ARGUMENT,
               "bool element 1 is 2");
  const double rows[2][2] = {{1, 2}, {3, 4}};
  char words[2][16] = {"good", "bad"};
  float pair[2] = {1, 2};
  assert_fails(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(2, 2), rows, &t), TFO_INVALID_ARGUMENT,
               "the values are double");
  assert_fails(tfo_tensor_new(TFO_STRING, TFO_SHAPE(2), words, &t), TFO_INVALID_ARGUMENT,
               "not an array of const char *");
  assert_fails(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(2, 2), pair, &t), TFO_INVALID_ARGUMENT,
               "has 4 elements, but there are only 2 values");
  assert_ok(tfo_tensor_new(TFO_DOUBLE, TFO_SHAPE(2, 2), rows, &t));
  assert_tensor(t, "double[2,2] [[1, 2], [3, 4]]");
  assert_fails(tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, NULL, &t), TFO_INVALID_ARGUMENT, "NULL");
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, (void *)(uint32_t[]){0x40000000}, &t));
  assert_tensor(t, "float[] 2");
}

static void byte_strings_keep_their_nuls(void **state) {
  (void)state;
  const char long_text[] = "more than twenty-two bytes\0 with a NUL";
  TfoTensor *t = NULL;
  assert_ok(tfo_tensor_from_bytes(TFO_SHAPE(2),
                                  (TfoBytes[]){{"a\0\xff", 3}, {long_text, sizeof long_text}}, &t));
  assert_null(tfo_tensor_data(t));
  assert_int_equal(tfo_tensor_string(t, 1).size, sizeof long_text);
  assert_memory_equal(tfo_tensor_string(t, 1).data, long_text, sizeof long_text);
  assert_null(tfo_tensor_string(t, 2).data);
  assert_ok(tfo_tensor_set_string(t, 1, tfo_tensor_string(t, 0)));
  assert_tensor(t, "string[2] [\"a\\000\\377\", \"a\\000\\377\"]");
}

static void a_copy_shares_memory_until_it_is_written(void **state) {
  (void)state;
  TfoTensor *original = make(TFO_INT32, TFO_SHAPE(2), (int32_t[]){1, 2}), *copy = NULL;
  assert_ok(tfo_tensor_copy(original, &copy));
  assert_ptr_equal(tfo_tensor_data(original), tfo_tensor_data(copy));
  int32_t *cells = tfo_tensor_mutable_data(copy);
  cells[0] = 9;
  assert_tensor(original, "int32[2] [1, 2]");
  assert_ok(tfo_tensor_copy(copy, &original));
  cells[1] = 8;
  assert_tensor(original, "int32[2] [9, 2]");
  assert_tensor(copy, "int32[2] [9, 8]");
}

static void wrapped_memory_is_not_copied(void **state) {
  (void)state;
  alignas(64) float memory[3] = {1, 2, 3};
  for (int offset = 0; offset < 2; offset++) {
    TfoTensor *t = NULL;
    assert_ok(tfo_tensor_wrap(TFO_FLOAT, TFO_SHAPE(2), memory + offset, 2 * sizeof(float), &t));
    assert_ptr_equal(tfo_tensor_data(t), memory + offset);
    assert_ptr_equal(tfo_tensor_mutable_data(t), memory + offset);
    tfo_tensor_free(t);
    assert_fails(tfo_tensor_wrap(TFO_FLOAT, TFO_SHAPE(4), memory, sizeof memory, &t),
                 TFO_INVALID_ARGUMENT, "has 16 bytes, but the size given is 12");
  }
}

/* The engine multiplies all the sizes, in whatever order an op has put them. */
static void a_size_of_zero_does_not_excuse_an_overflow(void **state) {
  (void)state;
  const int64_t huge = INT64_C(1) << 32;
  TfoTensor *tensor;
  assert_fails(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(0, huge, huge), &tensor), TFO_INVALID_ARGUMENT,
               "too many elements");
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(0, huge), &tensor));
  tfo_tensor_free(tensor);
}

static void an_element_is_found_by_its_indices(void **state) {
  (void)state;
  TfoTensor *numbers, *copy, *words, *scalar, *empty;
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SHAPE(2, 3), (int32_t[]){0, 1, 2, 3, 4, 5}, &numbers));
  assert_ok(tfo_tensor_copy(numbers, &copy));
  assert_int_equal(tfo_tensor_index(numbers, TFO_INTS(1, 0)), 3);
  assert_int_equal(*(const int32_t *)tfo_tensor_element(numbers, TFO_INTS(-2, -1)), 2);
  *(int32_t *)tfo_tensor_mutable_element(numbers, TFO_INTS(1, 1)) = 9;
  const TfoInts bad[] = {TFO_INTS(2, 0),    TFO_INTS(0, 3),         TFO_INTS(0, -4), TFO_INTS(0),
                         TFO_INTS(0, 0, 0), TFO_INTS(INT64_MIN, 0), TFO_NO_INTS,     {NULL, 2}};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
    assert_true(tfo_tensor_index(numbers, bad[i]) == SIZE_MAX);
    assert_null(tfo_tensor_element(numbers, bad[i]));
    assert_null(tfo_tensor_mutable_element(numbers, bad[i]));
  }
  assert_tensor(numbers, "int32[2,3] [[0, 1, 2], [3, 9, 5]]");
  assert_tensor(copy, "int32[2,3] [[0, 1, 2], [3, 4, 5]]");

  assert_ok(tfo_tensor_new(TFO_STRING, TFO_SHAPE(2, 1), (const char *[]){"a", "b"}, &words));
  assert_memory_equal(tfo_tensor_string(words, tfo_tensor_index(words, TFO_INTS(1, 0))).data, "b",
                      1);
  assert_null(tfo_tensor_element(words, TFO_INTS(1, 0)));
  assert_ok(tfo_tensor_zeros(TFO_HALF, TFO_SCALAR, &scalar));
  assert_ptr_equal(tfo_tensor_element(scalar, TFO_NO_INTS), tfo_tensor_data(scalar));
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(2, 0), &empty));
  assert_null(tfo_tensor_element(empty, TFO_INTS(0, 0)));
  assert_null(tfo_tensor_mutable_element(NULL, TFO_NO_INTS));
  tfo_tensor_free(words);
  tfo_tensor_free(scalar);
  tfo_tensor_free(empty);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_dtype_prints_its_values),
      cmocka_unit_test(scalars_matrices_and_large_tensors_print),
      cmocka_unit_test(what_would_abort_the_engine_is_refused),
      cmocka_unit_test(values_of_the_wrong_c_type_are_refused),
      cmocka_unit_test(byte_strings_keep_their_nuls),
      cmocka_unit_test(a_copy_shares_memory_until_it_is_written),
      cmocka_unit_test(wrapped_memory_is_not_copied),
      cmocka_unit_test(a_size_of_zero_does_not_excuse_an_overflow),
      cmocka_unit_test(an_element_is_found_by_its_indices),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
