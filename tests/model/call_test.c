#include <pthread.h>

#include "sample.h"

static int set_up(void **state) {
  export_sample(scratch_path("sample"));
  *state = load_model(scratch_path("sample"));
  return 0;
}

static int tear_down(void **state) {
  tfo_model_free(*state);
  return 0;
}

static void an_exported_model_answers_every_signature(void **state) { assert_sample(*state); }

static void keys_come_in_any_order_and_defaults_can_be_overridden(void **state) {
  const TfoTensor *x = FLOATS(TFO_SHAPE(2), 1, 2), *factor = FLOATS(TFO_SCALAR, 5);
  assert_tensor(call_one(*state, "scale", TFO_ARGUMENTS({"x", x}, {"factor", factor}), "y"),
                "float[2] [5, 10]");
  assert_tensor(call_one(*state, "scale", TFO_ARGUMENTS({"factor", factor}, {"x", x}), "y"),
                "float[2] [5, 10]");
  TfoTensor *results[3];
  assert_ok(tfo_model_call(*state, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1, 2), 0, 0)}),
                           TFO_STRINGS("y", "twice", "y"), results));
  assert_tensor(results[0], "float[1,2] [[0.5, -0.5]]");
  assert_tensor(results[1], "float[1,2] [[1, -1]]");
  assert_tensor(results[2], "float[1,2] [[0.5, -0.5]]");
}

static void a_wrong_key_lists_the_right_ones(void **state) {
  const TfoTensor *x = FLOATS(TFO_SHAPE(1, 2), 1, 2);
  assert_fails(try_call(*state, "predict", TFO_ARGUMENTS({"x", x}), "y"), TFO_NOT_FOUND,
               "no signature 'predict'; it has: note, scale, serving_default, sparse, words");
  assert_fails(try_call(*state, "scale", TFO_ARGUMENTS({"z", x}), "y"), TFO_NOT_FOUND,
               "scale has no input 'z'; it has: factor, x");
  assert_fails(try_call(*state, NULL, TFO_ARGUMENTS({"x", x}), "z"), TFO_NOT_FOUND,
               "serving_default has no output 'z'; it has: twice, y");
  assert_null(tfo_model_output(*state, NULL, "z").op);
  assert_scope_fails(tfo_model_scope(*state), TFO_NOT_FOUND, "it has: twice, y");
}

static void inputs_are_checked(void **state) {
  const TfoTensor *x = FLOATS(TFO_SHAPE(1, 2), 1, 2);
  assert_fails(try_call(*state, NULL, TFO_NO_ARGUMENTS, "y"), TFO_INVALID_ARGUMENT,
               "input 'x' is missing");
  assert_fails(try_call(*state, NULL, TFO_ARGUMENTS({"x", x}, {"x", x}), "y"), TFO_INVALID_ARGUMENT,
               "input 'x' is given twice");
  assert_fails(try_call(*state, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(2), 1, 2)}), "y"),
               TFO_INVALID_ARGUMENT, "input 'x' is float[2], but must be float[?,2]");
  assert_fails(try_call(*state, NULL, TFO_ARGUMENTS({"x", INT64S(TFO_SHAPE(1, 2), 1, 2)}), "y"),
               TFO_INVALID_ARGUMENT, "input 'x' is int64[1,2], but must be float[?,2]");
}

static TfoError *try_sparse(TfoModel *model, const TfoTensor *indices, const TfoTensor *shape) {
  return try_call(model, "sparse",
                  TFO_ARGUMENTS({"m.values", FLOATS(TFO_SHAPE(1), 2)}, {"m.dense_shape", shape},
                                {"m.indices", indices}),
                  "product");
}

static void the_parts_of_a_sparse_input_must_agree(void **state) {
  const TfoTensor *shape = INT64S(TFO_SHAPE(2), 3, 2), *origin = INT64S(TFO_SHAPE(1, 2), 0, 0);
  assert_fails(try_sparse(*state, INT64S(TFO_SHAPE(1, 2), 1, 2), shape), TFO_INVALID_ARGUMENT,
               "'m.indices': row 0 has 2 on axis 1, whose size is 2");
  assert_fails(try_sparse(*state, INT64S(TFO_SHAPE(1, 2), -1, 0), shape), TFO_INVALID_ARGUMENT,
               "row 0 has -1 on axis 0");
  assert_fails(try_sparse(*state, INT64S(TFO_SHAPE(2, 2), 0, 0, 1, 1), shape), TFO_INVALID_ARGUMENT,
               "they must be [count,rank], [count] and [rank]");
  assert_fails(try_sparse(*state, origin, INT64S(TFO_SHAPE(2), INT64_MAX, 2)), TFO_INVALID_ARGUMENT,
               "negative or overflows");
}

static void a_listing_gives_sorted_keys_with_dtypes_and_shapes(void **state) {
  (void)state;
  TfoListing *listing;
  assert_ok(tfo_listing_read(scratch_path("sample/saved_model.pb"), &listing));
  assert_null(tfo_listing_graph(listing, 1));
  const TfoListedGraph *graph = tfo_listing_graph(listing, 0);
  assert_string_equal(graph->tags.data[0], "serve");
  assert_string_equal(graph->assets.data[1], "note.txt");
  assert_int_equal(graph->signatures.count, 5);
  const TfoListedSignature *usual = &graph->signatures.data[2],
                           *sparse = &graph->signatures.data[3];
  assert_string_equal(usual->key, "serving_default");
  assert_string_equal(usual->outputs.data[1].key, "y");
  assert_string_equal(usual->outputs.data[1].tensor, "dense/y:0");
  assert_int_equal(sparse->inputs.count, 3);
  assert_string_equal(sparse->inputs.data[1].key, "m.indices");
  assert_int_equal(sparse->inputs.data[1].spec.dtype, TFO_INT64);
  assert_memory_equal(sparse->inputs.data[1].spec.shape.dims, ((int64_t[]){-1, 2}),
                      2 * sizeof(int64_t));
  tfo_listing_free(listing);
}

static void wrong_tags_list_the_right_ones(void **state) {
  (void)state;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.tags = TFO_STRINGS("serve", "gpu");
  TfoModel *model;
  assert_fails(tfo_model_load(scratch_path("sample"), &options, &model), TFO_NOT_FOUND,
               "no graph has the tags {serve, gpu}; there are: {serve}");
}

typedef struct Caller {
  TfoModel *model;
  float value;
  int right;
} Caller;

static void *call_often(void *user) {
  Caller *caller = user;
  TfoTensor *x;
  tfo_error_free(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(1, 2), (float[]){caller->value, 0}, &x));
  for (int i = 0; i < 200; i++) {
    TfoTensor *y;
    tfo_error_free(tfo_model_call(caller->model, NULL, TFO_ARGUMENTS({"x", x}),
                                  TFO_STRINGS(i % 2 ? "twice" : "y"), &y));
    caller->right += y && element(y, 0) == (caller->value + .5) * (1 + i % 2);
    tfo_tensor_free(y);
  }
  tfo_tensor_free(x);
  return NULL;
}

static void threads_share_a_model_from_its_first_call(void **state) {
  (void)state;
  TfoModel *model = load_model(scratch_path("sample"));
  Caller callers[4];
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) {
    callers[i] = (Caller){model, (float)i, 0};
    pthread_create(&threads[i], NULL, call_often, &callers[i]);
  }
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < 4; i++) assert_int_equal(callers[i].right, 200);
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_exported_model_answers_every_signature),
      cmocka_unit_test(keys_come_in_any_order_and_defaults_can_be_overridden),
      cmocka_unit_test(a_wrong_key_lists_the_right_ones),
      cmocka_unit_test(inputs_are_checked),
      cmocka_unit_test(the_parts_of_a_sparse_input_must_agree),
      cmocka_unit_test(a_listing_gives_sorted_keys_with_dtypes_and_shapes),
      cmocka_unit_test(wrong_tags_list_the_right_ones),
      cmocka_unit_test(threads_share_a_model_from_its_first_call),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
