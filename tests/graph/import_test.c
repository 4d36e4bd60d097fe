/* Graphs onto existing values, and functions on their own. */
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

/* y = top_k(x * 2).values, which waits for "check" and for the placeholder x. */
static TfoBytes sample_graph(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1), .name = "x");
  TfoOp *check = tfo_no_op(s, .name = "check");
  TfoTopKV2Outputs top = tfo_top_k_v2(s, tfo_mul_scalar(s, x, 2), tfo_i32(s, 1), .name = "top");
  tfo_identity(s, top.values, .name = "y", .control_inputs = TFO_OPS(check, x.op));
  tfo_neg(s, top.indices, .name = "index");
  TfoBytes bytes;
  assert_ok(tfo_graph_save_bytes(s, &bytes));
  tfo_scope_free(s);
  return bytes;
}

static void a_graph_is_imported_onto_values(void **state) {
  TfoScope *s = *state;
  TfoBytes bytes = sample_graph();
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 5, 3)), first[4], second[2];
  assert_ok(tfo_graph_import(tfo_scope_sub(s, "net"), bytes, TFO_MAPPINGS({"x", x}),
                             TFO_STRINGS("y", "top:1", "x:0", "check"), first));
  assert_ok(tfo_graph_import(tfo_scope_sub(s, "net"), bytes,
                             TFO_MAPPINGS({"x:0", first[0]}, {"top:1", tfo_i32s(s, TFO_INTS(7))}),
                             TFO_STRINGS("y", "index"), second));
  assert_value(s, first[1], "int32[1] [1]");
  assert_ptr_equal(first[2].op, x.op);
  assert_string_equal(tfo_op_name(first[3].op), "net/check");
  assert_string_equal(tfo_op_name(second[0].op), "net_1/y");
  assert_value(s, second[0], "float[1] [20]");
  assert_value(s, second[1], "int32[1] [-7]");
  tfo_bytes_free(&bytes);
}

static void an_import_waits_for_the_ops_that_it_is_given(void **state) {
  TfoScope *s = *state;
  TfoBytes bytes = sample_graph();
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1));
  TfoOutput no = {tfo_assert(s, tfo_less(s, tfo_f32(s, 1), tfo_f32(s, 0)), TFO_OUTPUTS(x)), 0};
  TfoOutput remapped[2], waiting;
  assert_ok(tfo_graph_import(tfo_scope_sub(s, "a"), bytes, TFO_MAPPINGS({"x", x}, {"^check", no}),
                             TFO_STRINGS("y", "index"), remapped));
  TfoScope *after = tfo_scope_with_control_inputs(tfo_scope_sub(s, "b"), TFO_OPS(no.op));
  assert_ok(tfo_graph_import(after, bytes, TFO_MAPPINGS({"x", x}), TFO_STRINGS("index"), &waiting));
  TfoTensor *value;
  assert_fails(try_evaluate(s, remapped[0], &value), TFO_INVALID_ARGUMENT, "assertion failed");
  assert_fails(try_evaluate(s, waiting, &value), TFO_INVALID_ARGUMENT, "assertion failed");
  assert_value(s, remapped[1], "int32[1] [0]");
  tfo_bytes_free(&bytes);
}

static void a_wrong_import_adds_nothing(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new(), *eager = tfo_eager_new(NULL);
  TfoBytes bytes = sample_graph();
  TfoOutput foreign = tfo_f32s(other, TFO_FLOATS(1)), whole = tfo_i32s(s, TFO_INTS(1));
  TfoOutput scalar = tfo_f32(s, 1), x = tfo_f32s(s, TFO_FLOATS(1)), y = x;
  const struct {
    TfoMappings inputs;
    const char *output;
    TfoCode code;
    const char *text;
  } cases[] = {
      {TFO_MAPPINGS({"z", x}), "y", TFO_NOT_FOUND, "input 'z'"},
      {TFO_MAPPINGS({"x:1", x}), "y", TFO_NOT_FOUND, "no output 'x:1'"},
      {TFO_MAPPINGS({"^z", x}), "y", TFO_NOT_FOUND, "input '^z'"},
      {TFO_MAPPINGS({"x", x}), "z", TFO_NOT_FOUND, "no op named 'z'"},
      {TFO_MAPPINGS({"x", x}), NULL, TFO_INVALID_ARGUMENT, "NULL"},
      {TFO_MAPPINGS({NULL, x}), "y", TFO_INVALID_ARGUMENT, "NULL"},
      {TFO_MAPPINGS({"x", whole}), "y", TFO_INVALID_ARGUMENT, "float[?], but is mapped to int32"},
      {TFO_MAPPINGS({"x", scalar}), "y", TFO_INVALID_ARGUMENT, "mapped to float[]"},
      {TFO_MAPPINGS({"x", foreign}), "y", TFO_INVALID_ARGUMENT, "input 'x'"},
      {TFO_MAPPINGS({"x", {NULL, 0}}), "y", TFO_INVALID_ARGUMENT, "input 'x'"},
      {TFO_MAPPINGS({"^check", foreign}), "y", TFO_INVALID_ARGUMENT, "input '^check'"},
      {TFO_MAPPINGS({"^check", {NULL, 0}}), "y", TFO_INVALID_ARGUMENT, "input '^check'"},
      {TFO_MAPPINGS({"check", x}), "y", TFO_INVALID_ARGUMENT, "map '^check'"},
      {TFO_MAPPINGS({"x", x}, {"x:0", x}), "y", TFO_INVALID_ARGUMENT, "twice"},
      {{NULL, 1}, "y", TFO_INVALID_ARGUMENT, "NULL"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    y = x;
    assert_fails(tfo_graph_import(s, bytes, cases[i].inputs, TFO_STRINGS(cases[i].output), &y),
                 cases[i].code, cases[i].text);
    assert_null(y.op);
    assert_null(tfo_scope_next_op(s, x.op));
  }
  assert_fails(tfo_graph_import(s, bytes, TFO_NO_MAPPINGS, TFO_STRINGS("y"), NULL),
               TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_graph_import(eager, bytes, TFO_NO_MAPPINGS, TFO_NO_STRINGS, NULL),
               TFO_FAILED_PRECONDITION, "eager");
  tfo_bytes_free(&bytes);
  tfo_scope_free(other);
  tfo_scope_free(eager);
}

static void square(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_square(s, args.data[0])));
}

static TfoFunction *unary(TfoScope *s, const char *name, TfoBody body, void *user) {
  return tfo_function(s, name, TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), body, user);
}

static TfoOutput call(TfoScope *s, TfoFunction *function, TfoOutputs args) {
  return tfo_at(tfo_function_call(s, function, args), 0);
}

static void square_and_add(TfoScope *s, TfoOutputs args, void *term) {
  TfoOutput squared = call(s, unary(s, "square", square, NULL), args);
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, squared, *(TfoOutput *)term)));
}

/* Of f(x, term) = x * x + term. */
static TfoBytes sample_function(TfoScope *s) {
  TfoOutput term = tfo_neg(s, tfo_f32(s, 1));
  TfoBytes bytes;
  assert_ok(tfo_function_save_bytes(unary(s, "outer", square_and_add, &term), &bytes));
  return bytes;
}

static void a_function_travels_with_those_that_it_calls(void **state) {
  TfoBytes bytes = sample_function(*state), again;
  TfoScope *targets[] = {tfo_scope_new(), tfo_eager_new(NULL), *state};
  for (size_t i = 0; i < 3; i++) {
    TfoScope *s = targets[i];
    TfoFunction *f;
    assert_ok(tfo_function_load_bytes(s, bytes, &f));
    assert_memory_equal(tfo_function_name(f), "outer", 5);
    assert_int_equal(tfo_function_parameter_dtypes(f).count, 2);
    TfoOutput x = tfo_f32(s, 3), term = tfo_f32(s, -1);
    TfoOutput y =
        call(s, f, tfo_function_captures(f).count ? TFO_OUTPUTS(x) : TFO_OUTPUTS(x, term));
    assert_value(s, tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0),
                 "float[] 6");
    assert_value(s, y, "float[] 8");
    assert_ok(tfo_function_save_bytes(f, &again));
    TfoScope *fresh = tfo_scope_new();
    assert_ok(tfo_function_load_bytes(fresh, again, &f));
    assert_int_equal(tfo_graph_functions(fresh).count, 2);
    tfo_scope_free(fresh);
    tfo_bytes_free(&again);
  }
  tfo_scope_free(targets[0]);
  tfo_scope_free(targets[1]);
  tfo_bytes_free(&bytes);
}

static void a_graph_lists_its_functions(void **state) {
  TfoScope *s = *state;
  assert_int_equal(tfo_graph_functions(s).count, 0);
  TfoFunction *b = unary(s, "b", square, NULL), *a = unary(s, "a", square, NULL);
  TfoFunctions all = tfo_graph_functions(s);
  assert_true(all.count == 2 && all.data[0] == a && all.data[1] == b);
  assert_int_equal(tfo_graph_functions(NULL).count, 0);
}

static void a_damaged_function_is_refused_or_runs(void **state) {
  TfoBytes bytes = sample_function(*state), graph = sample_graph();
  TfoFunction *f;
  assert_fails(tfo_function_load_bytes(*state, graph, &f), TFO_INVALID_ARGUMENT, "FunctionDef");
  assert_fails(tfo_function_load_bytes(*state, (TfoBytes){0}, &f), TFO_INVALID_ARGUMENT, "empty");
  assert_fails(tfo_function_load_bytes(*state, bytes, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_function_save_bytes(NULL, &(TfoBytes){0}), TFO_INVALID_ARGUMENT, "NULL");
  uint8_t *cells = (uint8_t *)bytes.data;
  uint64_t seed = 16;
  size_t refused = 0;
  for (size_t at = 0; at < bytes.size; at++) {
    TfoScope *s = tfo_scope_new();
    uint8_t bit = 1 << next_random(&seed) % 8;
    TfoError *error = tfo_function_load_bytes(s, (TfoBytes){cells, at}, &f);
    assert_true(error && !f);
    tfo_error_free(error);
    cells[at] ^= bit;
    error = tfo_function_load_bytes(s, bytes, &f);
    cells[at] ^= bit;
    TfoTensor *value = NULL;
    if (!error && at % 8 == 0)
      error = try_evaluate(s, call(s, f, TFO_OUTPUTS(tfo_f32(s, 1), tfo_f32(s, 1))), &value);
    refused += error != NULL;
    tfo_error_free(error);
    tfo_tensor_free(value);
    tfo_scope_free(s);
  }
  assert_true(refused > bytes.size / 4);
  tfo_bytes_free(&bytes);
  tfo_bytes_free(&graph);
}

static void seven_times(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul_scalar(s, tfo_mul(s, args.data[0], args.data[1]), 7)));
}

static void call_twice(TfoScope *s, TfoOutputs args, void *f) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, call(s, f, args), call(s, f, args))));
}

static void a_function_keeps_its_own_gradient(void **state) {
  TfoScope *s = *state, *loaded = tfo_scope_new();
  TfoFunction *f = unary(s, "square", square, NULL);
  TfoSpec scalar = {TFO_FLOAT, TFO_SCALAR};
  tfo_function_set_gradient(s, f, f);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "must take the dtypes of the 1 parameters");
  tfo_function_set_gradient(s, f, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "NULL");
  tfo_function_set_gradient(loaded, f, f);
  assert_scope_fails(loaded, TFO_INVALID_ARGUMENT, "another root");
  tfo_function_set_gradient(s, f,
                            tfo_function(s, "slope", TFO_SPECS(scalar, scalar), seven_times, NULL));
  TfoOutputs x = TFO_OUTPUTS(tfo_identity(s, tfo_f32(s, 3), .name = "x"));
  tfo_add_v2(s, call(s, f, x), call(s, unary(s, "twice", call_twice, f), x), .name = "y");
  TfoBytes bytes;
  assert_ok(tfo_graph_save_bytes(s, &bytes));
  assert_ok(tfo_graph_load_bytes(loaded, bytes));
  TfoScope *both[] = {s, loaded};
  for (size_t i = 0; i < 2; i++) {
    TfoOutputs dx = tfo_gradients(both[i], TFO_OUTPUTS(tfo_scope_find(both[i], "y")),
                                  TFO_OUTPUTS(tfo_scope_find(both[i], "x")), TFO_NO_OUTPUTS);
    assert_value(both[i], tfo_at(dx, 0), "float[] 63");
  }
  tfo_bytes_free(&bytes);
  tfo_scope_free(loaded);
}

static void a_function_is_made_of_ops(void **state) {
  TfoScope *s = *state;
  TfoOutput unfed = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR), x = tfo_neg(s, unfed);
  TfoOutput weight = tfo_var_from(s, "weight", tfo_f32(s, 5));
  TfoOutput product = tfo_mul(s, x, tfo_var_read(s, weight), .control_inputs = TFO_OPS(x.op));
  TfoOutput y = tfo_add_scalar(s, product, 1);
  TfoFunction *f = tfo_function_from(s, "f", TFO_OUTPUTS(x), TFO_OUTPUTS(y, x));
  assert_int_equal(tfo_function_captures(f).count, 1);
  TfoOutput twice = call(s, f, TFO_OUTPUTS(call(s, f, TFO_OUTPUTS(tfo_f32(s, 2)))));
  TfoSession *session;
  TfoTensor *value;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(twice), TFO_NO_OPS, &value));
  assert_tensor(value, "float[] 56");
  tfo_session_free(session);

  f = tfo_function_from(s, "g", TFO_NO_OUTPUTS, TFO_OUTPUTS(x));
  assert_ptr_equal(tfo_at(tfo_function_captures(f), 0).op, unfed.op);
  assert_null(tfo_function_from(s, "h", TFO_OUTPUTS(x, x), TFO_OUTPUTS(y)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "twice");
  assert_null(tfo_function_from(s, "h", TFO_OUTPUTS(x), TFO_OUTPUTS({NULL, 0})));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "outputs");
  assert_null(tfo_function_from(NULL, "h", TFO_OUTPUTS(x), TFO_OUTPUTS(y)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_graph_is_imported_onto_values),
      graph_test(an_import_waits_for_the_ops_that_it_is_given),
      graph_test(a_wrong_import_adds_nothing),
      both_modes_test(a_function_travels_with_those_that_it_calls),
      graph_test(a_graph_lists_its_functions),
      graph_test(a_damaged_function_is_refused_or_runs),
      graph_test(a_function_keeps_its_own_gradient),
      graph_test(a_function_is_made_of_ops),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
