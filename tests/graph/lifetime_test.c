/* The lifetimes that the headers promise. Freed memory is overwritten, so a use of it shows. */
#include <malloc.h>

#include "support/support.h"

/* Its cache and its seeds are resources of the session or context that makes it. */
static TfoData *threes(TfoScope *s) {
  return tfo_data_shuffle(s, tfo_data_cache(s, tfo_data_range(s, 3, 4, 1)), 2);
}

static void a_variant_outlives_what_made_it(void **state) {
  (void)state;
  for (int is_eager = 0; is_eager < 2; is_eager++) {
    TfoScope *s = is_eager ? tfo_eager_new(NULL) : tfo_scope_new();
    TfoTensor *value =
        evaluate(s, tfo_optional_from_value(s, TFO_OUTPUTS(tfo_data_handle(threes(s)))));
    tfo_scope_free(s);
    TfoTensor *copy = NULL;
    assert_ok(tfo_tensor_copy(value, &copy));
    tfo_tensor_free(value);
    assert_tensor(copy, "variant[] <variant>");
  }
}

static void assert_first(TfoDataIterator *iterator, const char *expected) {
  TfoTensor *value = NULL;
  bool more = false;
  assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  assert_ok(tfo_data_next(iterator, NULL, &value, &more));
  assert_tensor(value, expected);
}

static void iterators_and_steps_outlive_the_scope_of_their_dataset(void **state) {
  TfoScope *s = *state, *setup = tfo_scope_sub(s, "setup");
  TfoData *batches = tfo_data_batch(setup, threes(setup), 1, .drop_remainder = true);
  TfoDataIterator *iterator = tfo_data_iterator(s, batches);
  TfoData *step = tfo_data_take(s, batches, 1);
  tfo_scope_free(setup);
  assert_first(iterator, "int64[1] [3]");
  assert_int_equal(tfo_data_specs(step).data[0].shape.dims[0], 1);
  assert_first(tfo_data_iterator(s, step), "int64[1] [3]");
}

static void an_array_outlives_the_passes_that_write_it(void **state) {
  TfoScope *s = *state;
  TfoFlowArray array = tfo_flow_array(s, TFO_INT32, TFO_SCALAR, tfo_i32(s, 3));
  for (int i = 0; i < 3; i++) {
    TfoScope *pass = tfo_scope_sub(s, "pass");
    tfo_flow_array_write(pass, &array, tfo_i32(pass, i), tfo_i32(pass, i * i));
    tfo_scope_free(pass);
  }
  assert_value(s, tfo_flow_array_stack(s, &array), "int32[3] [0, 1, 4]");
}

static void freeing_the_parts_of_a_model_does_nothing(void **state) {
  TfoSession *session = NULL;
  TfoOutput y = tfo_f32(*state, 2);
  assert_ok(tfo_session_new(*state, NULL, &session));
  assert_ok(tfo_model_export(session, scratch_path("model"),
                             TFO_SIGNATURES({"serving_default", TFO_NO_PORTS, TFO_PORTS({"y", y})}),
                             NULL));
  tfo_session_free(session);
  for (int is_frozen = 0; is_frozen < 2; is_frozen++) {
    TfoModelOptions options = TFO_MODEL_DEFAULTS;
    options.frozen = is_frozen;
    TfoModel *model = NULL;
    TfoTensor *result = NULL;
    assert_ok(tfo_model_load(scratch_path("model"), &options, &model));
    tfo_session_free(tfo_model_session(model));
    tfo_scope_free(tfo_model_scope(model));
    assert_ok(tfo_model_call(model, NULL, TFO_NO_ARGUMENTS, TFO_STRINGS("y"), &result));
    tfo_model_free(model);
    assert_tensor(result, "float[] 2");
  }
}

static void assert_unknown(TfoShape shape) {
  assert_int_equal(shape.rank, -1);
  assert_int_equal(shape.dims[shape.rank - 1], -1);
  for (int i = 0; i < TFO_MAX_RANK; i++) assert_int_equal(shape.dims[i], -1);
}

static void what_failed_can_be_read(void **state) {
  TfoScope *s = *state;
  assert_unknown(tfo_output_shape(tfo_placeholder(s, TFO_FLOAT)));
  TfoOutput failed = tfo_add_v2(s, tfo_f32(s, 1), tfo_i32(s, 1));
  TfoData *data = tfo_data_range(s, 0, 1, 1);
  assert_unknown(tfo_output_shape(failed));
  assert_unknown(tfo_output_shape(tfo_op_inputs(failed.op).data[1]));
  assert_unknown(tfo_var_spec(failed).shape);
  assert_unknown(tfo_tensor_shape(NULL));
  assert_unknown(tfo_data_specs(data).data[1].shape);
  assert_unknown(tfo_data_shapes(data).data[1]);
  assert_unknown(tfo_function_result_shapes(NULL).data[1]);
  assert_unknown(tfo_flow_array(s, TFO_FLOAT, TFO_SCALAR, failed).element.shape);
  assert_int_equal(tfo_data_dtypes(data).data[1], TFO_NO_DTYPE);
  assert_int_equal(tfo_function_result_dtypes(NULL).data[1], TFO_NO_DTYPE);
  assert_null(tfo_function_captures(NULL).data[1].op);
  assert_null(tfo_op_control_inputs(failed.op).data[1]);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "AddV2");
}

int main(void) {
  mallopt(M_PERTURB, 165);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_variant_outlives_what_made_it),
      eager_test(iterators_and_steps_outlive_the_scope_of_their_dataset),
      eager_test(an_array_outlives_the_passes_that_write_it),
      graph_test(freeing_the_parts_of_a_model_does_nothing),
      graph_test(what_failed_can_be_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
