/* What tfo_model_compile refuses, and that it then writes nothing. */
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "written.h"

static size_t count_files(const char *pattern) {
  glob_t found = {0};
  size_t count = glob(scratch_path("%s", pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  return count;
}

#define assert_refused(model, name, options, code, text)                                    \
  do {                                                                                      \
    assert_fails(tfo_model_compile(model, scratch_path("out"), name, options), code, text); \
    assert_int_equal(count_files("out"), 0);                                                \
  } while (0)

static TfoOutput rectified(TfoScope *s, TfoOutput x) { return tfo_relu(s, x); }

static TfoOutput of_known_shapes(TfoScope *s, TfoOutput x) {
  return tfo_lgamma(s, tfo_matrix_inverse(s, tfo_lgamma(s, x)));
}

static TfoOutput of_unknown_shapes(TfoScope *s, TfoOutput x) {
  return tfo_unique(s, tfo_reshape(s, of_known_shapes(s, x), tfo_i32s(s, TFO_INTS(-1)))).y;
}

static void assert_named_once(TfoModel *model, const char *text) {
  TfoError *error = tfo_model_compile(model, scratch_path("out"), "net", NULL);
  const char *first = strstr(tfo_error_message(error), text);
  assert_non_null(first);
  assert_null(strstr(first + 1, text));
  tfo_error_free(error);
}

static TfoOutput dropping_a_few(TfoScope *s, TfoOutput x) {
  TfoOutput noise = tfo_random_uniform(s, tfo_shape(s, x), TFO_FLOAT);
  return tfo_select_v2(s, tfo_greater_equal(s, noise, tfo_f32(s, 1e-6F)), x, tfo_f32(s, 0));
}

static void a_dropout_that_may_drop_is_refused(void **state) {
  (void)state;
  TfoModel *model = model_of_formula(dropping_a_few, TFO_SHAPE(-1));
  assert_refused(model, "net", NULL, TFO_UNIMPLEMENTED, "RandomUniform");
  tfo_model_free(model);
}

static void every_op_without_a_step_is_named(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    TfoModel *model =
        model_of_formula(i ? of_unknown_shapes : of_known_shapes, TFO_SHAPE(-1, 2, 2));
    assert_refused(model, "net", NULL, TFO_UNIMPLEMENTED, "Lgamma (Lgamma and 1 more)");
    assert_refused(model, "net", NULL, TFO_UNIMPLEMENTED, "MatrixInverse");
    if (i) assert_named_once(model, "Unique (");
    tfo_model_free(model);
  }
}

static void a_name_must_be_able_to_start_identifiers(void **state) {
  (void)state;
  TfoModel *model = model_of_formula(rectified, TFO_SHAPE(-1));
  static const char *const names[] = {"",   "1st",  "my-net", "../net", "a b",  "_net",
                                      "a_", "a__b", "né",     "a;",     "net\n"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    assert_refused(model, names[i], NULL, TFO_INVALID_ARGUMENT, "cannot start a C identifier");
  assert_refused(model, NULL, NULL, TFO_INVALID_ARGUMENT, "NULL");
  assert_refused(NULL, "net", NULL, TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_model_compile(model, "", "net", NULL), TFO_INVALID_ARGUMENT, "empty");
  tfo_model_free(model);
}

static void shapes_must_complete_the_signature(void **state) {
  (void)state;
  TfoModel *model = model_of_formula(rectified, TFO_SHAPE(-1, -1, 3));
  const struct {
    TfoInputShapes shapes;
    const char *text;
  } cases[] = {
      {{0}, "--shape x=SIZES"},
      {TFO_INPUT_SHAPES({"x", TFO_SHAPE(5)}), "the 2 sizes after the first, not [5]"},
      {TFO_INPUT_SHAPES({"x", TFO_SHAPE(1, 5, 3)}), "the 2 sizes after the first, not [1,5,3]"},
      {TFO_INPUT_SHAPES({"x", TFO_SHAPE(5, 4)}), "is [?,?,3], which [?,5,4] contradicts"},
      {TFO_INPUT_SHAPES({"x", TFO_SHAPE(0, 3)}), "at least 1"},
      {TFO_INPUT_SHAPES({"x", TFO_SHAPE(-1, 3)}), "at least 1"},
      {TFO_INPUT_SHAPES({"x", TFO_SHAPE(5, 3)}, {"x", TFO_SHAPE(5, 3)}), "twice"},
      {{NULL, 1}, "NULL"},
  };
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    options.shapes = cases[i].shapes;
    assert_refused(model, "net", &options, TFO_INVALID_ARGUMENT, cases[i].text);
  }
  options.shapes = TFO_INPUT_SHAPES({"image", TFO_SHAPE(5, 3)});
  assert_refused(model, "net", &options, TFO_NOT_FOUND, "image");
  options.shapes = TFO_INPUT_SHAPES({"x", TFO_SHAPE(5, 3)});
  options.batch = -1;
  assert_refused(model, "net", &options, TFO_INVALID_ARGUMENT, "batch size");
  tfo_model_free(model);
}

static TfoOutput with_a_large_weight(TfoScope *s, TfoOutput x) {
  float weights[32 * 32] = {[7] = 65520};
  return tfo_mat_mul(s, x, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(32, 32), weights), .name = "layer");
}

static void a_weight_too_large_for_a_half_is_refused(void **state) {
  (void)state;
  TfoModel *model = model_of_formula(with_a_large_weight, TFO_SHAPE(-1, 32));
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.half_weights = true;
  assert_refused(model, "net", &options, TFO_INVALID_ARGUMENT, "layer has the weight 65520");
  tfo_model_free(model);
}

static void one_file_that_cannot_be_written_stops_them_all(void **state) {
  (void)state;
  TfoModel *model = model_of_formula(rectified, TFO_SHAPE(-1));
  assert_int_equal(mkdir(scratch_path("blocked"), 0777), 0);
  assert_int_equal(mkdir(scratch_path("blocked/net.c"), 0777), 0);
  assert_fails(tfo_model_compile(model, scratch_path("blocked"), "net", NULL),
               TFO_FAILED_PRECONDITION, "net.c");
  assert_int_equal(count_files("blocked/*"), 1);
  tfo_model_free(model);
}

static TfoOutput decoded_sample(TfoScope *s, TfoOutput x) {
  x = tfo_add_v2(s, x, tfo_stateless_random_normal(s, tfo_shape(s, x), tfo_random_seed(s)));
  return tfo_nn_conv2d_transpose(s, "up", x, 1, 3, .strides = 2);
}

static void random_numbers_are_blamed_and_guards_are_not(void **state) {
  (void)state;
  TfoModel *model = model_of_formula(decoded_sample, TFO_SHAPE(-1, 2, 2, 1));
  TfoError *error = tfo_model_compile(model, scratch_path("sample"), "net", NULL);
  assert_null(strstr(tfo_error_message(error), "guard/"));
  assert_fails(error, TFO_UNIMPLEMENTED, "there is no step for random numbers");
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_numbers_are_blamed_and_guards_are_not),
      cmocka_unit_test(every_op_without_a_step_is_named),
      cmocka_unit_test(a_dropout_that_may_drop_is_refused),
      cmocka_unit_test(a_name_must_be_able_to_start_identifiers),
      cmocka_unit_test(shapes_must_complete_the_signature),
      cmocka_unit_test(a_weight_too_large_for_a_half_is_refused),
      cmocka_unit_test(one_file_that_cannot_be_written_stops_them_all),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
