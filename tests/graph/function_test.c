#include "support/support.h"

#define FLOAT_PARAMETER TFO_SPECS({TFO_FLOAT, TFO_SCALAR})
#define assert_refused(text) assert_scope_fails(s, TFO_INVALID_ARGUMENT, text)

static void scale(TfoScope *s, TfoOutputs args, void *factor) {
  TfoOutput outer = *(TfoOutput *)factor;
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, tfo_mul(s, args.data[0], outer), outer)));
}

static TfoOutput call(TfoScope *s, TfoFunction *function, TfoOutput x) {
  return tfo_at(tfo_function_call(s, function, TFO_OUTPUTS(x)), 0);
}

static void outer_values_are_captured_once(void **state) {
  TfoScope *s = *state;
  TfoOutput three = tfo_f32(s, 3), five = tfo_f32(s, 5);
  TfoFunction *by_nine = tfo_function(s, "scale", FLOAT_PARAMETER, scale, &three);
  TfoFunction *by_25 = tfo_function(s, "scale", FLOAT_PARAMETER, scale, &five);
  assert_int_equal(tfo_function_captures(by_nine).count, 1);
  assert_ptr_equal(tfo_function_captures(by_nine).data[0].op, three.op);
  assert_int_equal(tfo_function_result_dtypes(by_nine).data[0], TFO_FLOAT);
  TfoOutput y = call(s, by_25, call(s, by_nine, tfo_f32(s, 2)));
  assert_int_equal(tfo_output_shape(y).rank, 0);
  assert_ptr_equal(tfo_op_attr(y.op, "f").function, by_25);
  assert_value(s, y, "float[] 450");
}

typedef struct Nest {
  TfoOutput outermost;
  int depth;
} Nest;

static void nest(TfoScope *s, TfoOutputs args, void *user) {
  Nest inner = *(Nest *)user;
  TfoOutput y = inner.outermost;
  if (--inner.depth)
    y = call(s, tfo_function(s, "nest", FLOAT_PARAMETER, nest, &inner), args.data[0]);
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, y, args.data[0])));
}

static void functions_nest_up_to_the_limit(void **state) {
  TfoScope *s = *state;
  Nest four = {tfo_f32(s, 100), 4}, endless = {four.outermost, -1};
  assert_value(s, call(s, tfo_function(s, "nest", FLOAT_PARAMETER, nest, &four), tfo_f32(s, 2)),
               "float[] 108");
  assert_null(tfo_function(s, "nest", FLOAT_PARAMETER, nest, &endless));
  assert_refused("nested past the limit of 64");
}

static void set_then_double(TfoScope *s, TfoOutputs args, void *user) {
  TfoOutput variable = *(TfoOutput *)user;
  tfo_assign_variable_op(s, variable, args.data[0]);
  tfo_assign_add_variable_op(s, variable, tfo_read_variable_op(s, variable, TFO_FLOAT));
}

static void side_effects_run_in_order_without_a_result(void **state) {
  TfoScope *s = *state;
  TfoOutput variable = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "v");
  TfoFunction *update = tfo_function(s, "update", FLOAT_PARAMETER, set_then_double, &variable);
  TfoOp *done = tfo_outputs_op(tfo_function_call(s, update, TFO_OUTPUTS(tfo_f32(s, 21))));
  assert_value(s, tfo_read_variable_op(s, variable, TFO_FLOAT, .control_inputs = TFO_OPS(done)),
               "float[] 42");
}

static void below_ten(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, args.data[0], tfo_f32(s, 10))));
}

static void twice(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], args.data[0])));
}

static void same(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, args);
}

static void nothing(TfoScope *s, TfoOutputs args, void *user) { (void)s, (void)args, (void)user; }

static void functions_serve_as_attrs(void **state) {
  TfoScope *s = *state;
  TfoFunction *more = tfo_function(s, "more", FLOAT_PARAMETER, below_ten, NULL);
  TfoFunction *grow = tfo_function(s, "grow", FLOAT_PARAMETER, twice, NULL);
  TfoFunction *keep = tfo_function(s, "keep", FLOAT_PARAMETER, same, NULL);
  TfoOutputs three = TFO_OUTPUTS(tfo_f32(s, 3));
  assert_value(s, tfo_at(tfo_while(s, three, more, grow), 0), "float[] 12");
  TfoOutputs chosen =
      tfo_case(s, tfo_i32(s, 1), three, TFO_DTYPES(TFO_FLOAT), TFO_FUNCTIONS(keep, grow));
  assert_value(s, tfo_at(chosen, 0), "float[] 6");
  assert_ptr_equal(tfo_op_attr(tfo_outputs_op(chosen), "branches").functions.data[1], grow);
}

static void signatures_are_checked_when_built(void **state) {
  TfoScope *s = *state;
  TfoOutput three = tfo_f32(s, 3);
  TfoFunction *more = tfo_function(s, "more", FLOAT_PARAMETER, below_ten, NULL);
  TfoFunction *grow = tfo_function(s, "grow", FLOAT_PARAMETER, twice, NULL);
  TfoFunction *empty = tfo_function(s, "empty", FLOAT_PARAMETER, nothing, NULL);
  TfoFunction *scaled = tfo_function(s, "scaled", FLOAT_PARAMETER, scale, &three);
  tfo_while(s, TFO_OUTPUTS(three), more, empty);
  assert_refused("function 'body' returns 0 values, but the loop has 1");
  tfo_while(s, TFO_OUTPUTS(three), empty, grow);
  assert_refused("function 'cond' returns 0 values");
  tfo_if(s, tfo_bool(s, true), TFO_OUTPUTS(three), TFO_DTYPES(TFO_FLOAT), grow, more);
  assert_refused("function 'else_branch' returns bool as value 0, but Tout has float");
  tfo_partitioned_call(s, TFO_OUTPUTS(three), TFO_DTYPES(TFO_FLOAT), scaled);
  assert_refused("takes 2 values, of which the last 1 are tfo_function_captures, but gets 1");
  call(s, grow, tfo_i32(s, 1));
  assert_refused("takes float as value 0, but gets int32");
  call(s, grow, tfo_f32s(s, TFO_FLOATS(1)));
  assert_refused("takes shape [] as value 0, but gets [1]");
  tfo_function_call(s, scaled, TFO_NO_OUTPUTS);
  assert_refused("takes 1 arguments, but was given 0");
}

typedef struct Leak {
  TfoScope *body;
  TfoOutput value;
} Leak;

static void leak(TfoScope *s, TfoOutputs args, void *user) {
  *(Leak *)user = (Leak){s, args.data[0]};
}

static void wait_for_outer(TfoScope *s, TfoOutputs args, void *op) {
  tfo_neg(s, args.data[0], .control_inputs = TFO_OPS(op));
}

static void with_placeholder(TfoScope *s, TfoOutputs args, void *user) {
  (void)args, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_placeholder(s, TFO_FLOAT)));
}

static void only_values_cross_into_a_body_and_none_out(void **state) {
  TfoScope *s = *state;
  Leak leaked;
  TfoFunction *function = tfo_function(s, "leak", FLOAT_PARAMETER, leak, &leaked);
  tfo_neg(s, leaked.value);
  assert_refused("belongs to the body of a function");
  tfo_neg(leaked.body, leaked.value);
  assert_scope_fails(s, TFO_FAILED_PRECONDITION, "the body is finished");
  tfo_function(s, "wait", FLOAT_PARAMETER, wait_for_outer, tfo_no_op(s));
  assert_refused("in function 'wait': Neg: control_inputs: 'NoOp' is across the edge");
  tfo_function(s, "fed", TFO_NO_SPECS, with_placeholder, NULL);
  assert_refused("has a Placeholder in its body");
  TfoScope *other = tfo_scope_new();
  call(other, function, tfo_f32(other, 1));
  assert_scope_fails(other, TFO_INVALID_ARGUMENT, "the function belongs to another graph");
  tfo_scope_free(other);
}

static void flatten(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_reshape(s, args.data[0], tfo_i32s(s, TFO_INTS(-1)))));
}

static void one_body_for_two_shapes_makes_two_functions(void **state) {
  TfoScope *s = *state;
  TfoFunction *of_pair = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(2)}), flatten, NULL);
  TfoFunction *of_scalar = tfo_function(s, "f", FLOAT_PARAMETER, flatten, NULL);
  assert_string_not_equal(tfo_function_name(of_pair), tfo_function_name(of_scalar));
  assert_value(s, call(s, of_scalar, tfo_f32(s, 3)), "float[1] [3]");
}

static void three_ones(TfoScope *s, TfoOutputs args, void *user) {
  (void)args, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(1, 1, 1))));
}

static void is_short(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, tfo_size(s, args.data[0]), tfo_i32(s, 3))));
}

static void results_must_have_the_shapes_that_the_graph_assumes(void **state) {
  TfoScope *s = *state;
  TfoSpecs vector = TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)});
  TfoFunction *more = tfo_function(s, "more", vector, is_short, NULL);
  TfoFunction *grow = tfo_function(s, "grow", vector, three_ones, NULL);
  TfoFunction *narrow =
      tfo_function(s, "narrow", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(1)}), three_ones, NULL);
  TfoOutputs one = TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(1)));
  tfo_while(s, one, more, grow);
  assert_refused("value 0 enters with shape [1], but function 'body' returns [3]");
  tfo_while(s, one, more, narrow);
  assert_refused("function 'body' takes shape [1] as value 0, but returns [3]");
  tfo_if(s, tfo_bool(s, true), one, TFO_DTYPES(TFO_FLOAT), grow, grow,
         .output_shapes = TFO_SHAPES(TFO_SHAPE(4)));
  assert_refused("returns shape [3] as value 0, but output_shapes has [4]");
  TfoOutputs grown = tfo_while(s, one, more, grow, .output_shapes = TFO_SHAPES(TFO_SHAPE(-1)));
  assert_value(s, tfo_size(s, tfo_at(grown, 0)), "int32[] 3");
}

static void forward(TfoScope *s, TfoOutputs args, void *function) {
  tfo_function_return(s, tfo_function_call(s, function, args));
}

static void a_function_lasts_while_ops_outside_its_scope_use_it(void **state) {
  TfoScope *s = *state, *pass = tfo_scope_sub(s, "pass");
  TfoOutput three = tfo_f32(pass, 3), x = tfo_f32(s, 2);
  TfoOutput y = call(s, tfo_function(pass, "called", FLOAT_PARAMETER, twice, NULL), x);
  TfoFunction *inner = tfo_function(pass, "nested", FLOAT_PARAMETER, scale, &three);
  TfoFunction *outer = tfo_function(s, "outer", FLOAT_PARAMETER, forward, inner);
  tfo_scope_free(pass);
  assert_memory_equal(tfo_function_name(tfo_op_attr(y.op, "f").function), "called", 6);
  TfoOutput z = call(s, outer, y);
  assert_value(s, z, "float[] 36");
  TfoOutputs slopes = tfo_gradients(s, TFO_OUTPUTS(z), TFO_OUTPUTS(x), TFO_NO_OUTPUTS);
  assert_value(s, tfo_at(slopes, 0), "float[] 18");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(outer_values_are_captured_once),
      both_modes_test(functions_nest_up_to_the_limit),
      both_modes_test(side_effects_run_in_order_without_a_result),
      both_modes_test(one_body_for_two_shapes_makes_two_functions),
      graph_test(results_must_have_the_shapes_that_the_graph_assumes),
      both_modes_test(a_function_lasts_while_ops_outside_its_scope_use_it),
      both_modes_test(functions_serve_as_attrs),
      both_modes_test(signatures_are_checked_when_built),
      both_modes_test(only_values_cross_into_a_body_and_none_out),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
