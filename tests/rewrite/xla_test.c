#include <string.h>

#include "support/support.h"

static void square_plus(TfoScope *s, TfoOutputs args, void *offset) {
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_add_v2(s, tfo_square(s, tfo_at(args, 0)), *(TfoOutput *)offset)));
}

static void count_digits(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_string_length(s, tfo_as_string(s, tfo_at(args, 0)))));
}

static TfoOutput call_square_plus(TfoScope *s, TfoOutput x) {
  TfoOutput offset = tfo_f32(s, 1);
  TfoFunction *f =
      tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)}), square_plus, &offset);
  return tfo_at(tfo_function_call_xla(s, f, TFO_OUTPUTS(x)), 0);
}

static void a_compiled_function_gives_its_value(void **state) {
  TfoScope *s = *state;
  assert_value(s, call_square_plus(s, tfo_f32s(s, TFO_FLOATS(2, 3))), "float[2] [5, 10]");
}

static void the_call_runs_as_an_xla_program(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoOutput y = call_square_plus(s, x);
  TfoSession *session;
  TfoTensor *value, *result;
  TfoBytes metadata;
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  options.trace = true;
  options.metadata = &metadata;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(3), &value));
  assert_ok(tfo_session_run_with(session, TFO_FEEDS({x, value}), TFO_OUTPUTS(y), TFO_NO_OPS,
                                 &options, &result));
  assert_tensor(result, "float[3] [1, 1, 1]");
  /* The body was not inlined, as that of a plain call is. */
  assert_non_null(memmem(metadata.data, metadata.size, "_XlaMustCompile", 15));
  assert_null(memmem(metadata.data, metadata.size, "Square", 6));
  tfo_bytes_free(&metadata);
  tfo_tensor_free(value);
  tfo_session_free(session);
}

static void an_op_that_xla_lacks_is_named(void **state) {
  TfoScope *s = *state;
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_INT32, TFO_SCALAR}), count_digits, NULL);
  /* No constant, or the engine would fold the call away. */
  TfoOutput x =
      tfo_random_uniform_int(s, tfo_i32s(s, TFO_NO_INTS), tfo_i32(s, 100), tfo_i32(s, 999));
  assert_value(s, tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(x)), 0), "int32[] 3");
  TfoOutputs compiled = tfo_function_call_xla(s, f, TFO_OUTPUTS(x));
  TfoTensor *value = NULL;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, tfo_at(compiled, 0), &value), TFO_INVALID_ARGUMENT,
               "AsString");
}

static void a_compiled_call_has_a_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(2, 3));
  TfoOutputs gradients =
      tfo_gradients(s, TFO_OUTPUTS(call_square_plus(s, x)), TFO_OUTPUTS(x), TFO_NO_OUTPUTS);
  assert_value(s, tfo_at(gradients, 0), "float[2] [4, 6]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_compiled_function_gives_its_value),
      graph_test(the_call_runs_as_an_xla_program),
      both_modes_test(an_op_that_xla_lacks_is_named),
      graph_test(a_compiled_call_has_a_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
