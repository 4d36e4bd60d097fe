/* Freezing and specializing. A specialized graph is run by giving it its inputs as constants. */
#include "rewrite/freeze/freeze.h"

#include <string.h>

#include "graph/deep.h"
#include "support/starve.h"
#include "support/support.h"

typedef struct Frozen {
  TfoSession *session;
  Freezer *freezer;
  FlatGraph *graph;
} Frozen;

static TfoError *try_freeze(TfoScope *s, TfoOutputs inputs, TfoOutputs outputs, TfoOutputs served,
                            Frozen *frozen) {
  *frozen = (Frozen){0};
  TfoError *error = tfo_session_new(s, NULL, &frozen->session);
  if (!error) error = tfo_var_initialize(frozen->session);
  if (!error) error = freezer_new(s, frozen->session, served, &frozen->freezer);
  return error ? error : freeze(frozen->freezer, inputs, outputs, &frozen->graph);
}

static Frozen frozen_of(TfoScope *s, TfoOutput input, TfoOutput output) {
  Frozen frozen;
  assert_ok(try_freeze(s, TFO_OUTPUTS(input), TFO_OUTPUTS(output), TFO_OUTPUTS(output), &frozen));
  return frozen;
}

static void thaw(Frozen frozen) {
  flat_free(frozen.graph);
  freezer_free(frozen.freezer);
  tfo_session_free(frozen.session);
}

static size_t count_of(const FlatGraph *graph, const char *type) {
  size_t count = 0;
  for (size_t i = 0; i < graph->node_count; i++) count += flat_is(graph->nodes[i], type);
  return count;
}

static const FlatNode *first_of(const FlatGraph *graph, const char *type) {
  for (size_t i = 0; i < graph->node_count; i++)
    if (flat_is(graph->nodes[i], type)) return graph->nodes[i];
  fail_msg("there is no %s", type);
  return NULL;
}

static FlatGraph *specialized(const FlatGraph *frozen, TfoShape shape) {
  FlatGraph *graph;
  assert_ok(flat_specialize(frozen, &shape, &graph));
  return graph;
}

static TfoTensor *result_for(const FlatGraph *frozen, TfoShape shape, const float *values) {
  TfoTensor *input;
  assert_ok(tfo_tensor_new(TFO_FLOAT, shape, values, &input));
  FlatGraph *graph;
  assert_ok(flat_specialize_with(frozen, &shape, (const TfoTensor *[]){input}, &graph));
  assert_ok(flat_compute(graph, graph->outputs[0]));
  TfoTensor *result;
  assert_ok(tfo_tensor_copy(graph->outputs[0]->known, &result));
  flat_free(graph);
  tfo_tensor_free(input);
  return result;
}

static TfoOutput floats(TfoScope *s) { return tfo_placeholder(s, TFO_FLOAT); }

static TfoOutput weight(TfoScope *s, const char *name) {
  return tfo_var_from(s, name, tfo_f32s(s, TFO_FLOATS(2, 3)));
}

static TfoOutput length_of(TfoScope *s, TfoOutput x) {
  return tfo_gather_v2(s, tfo_shape(s, x), tfo_i32(s, 0), tfo_i32(s, 0));
}

static void scale_by_square(TfoScope *s, TfoOutputs args, void *variable) {
  TfoOutput square = tfo_square(s, tfo_var_read(s, *(TfoOutput *)variable));
  TfoOutput x = tfo_stop_gradient(s, tfo_identity(s, args.data[0]));
  tfo_assert(s, tfo_bool(s, true), TFO_OUTPUTS(x));
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, x, square)));
}

static TfoOutput call(TfoScope *s, TfoBody body, TfoOutput x, void *user) {
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_UNKNOWN_SHAPE}), body, user);
  return tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(x)), 0);
}

static void a_call_on_a_variable_becomes_one_op_on_a_constant(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput w = weight(s, "w");
  Frozen frozen = frozen_of(s, x, call(s, scale_by_square, x, &w));
  assert_int_equal(frozen.graph->node_count, 2);
  assert_true(first_of(frozen.graph, "Mul")->inputs[1]->is_lasting);
  assert_tensor(result_for(frozen.graph, TFO_SHAPE(2), (float[]){1, 10}), "float[2] [4, 90]");
  thaw(frozen);
}

static void constants_share_the_memory_of_variables(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput read = tfo_var_read(s, weight(s, "w"));
  Frozen frozen = frozen_of(s, x, tfo_mul(s, x, read));
  TfoTensor *value;
  assert_ok(tfo_session_run(frozen.session, TFO_NO_FEEDS, TFO_OUTPUTS(read), TFO_NO_OPS, &value));
  assert_ptr_equal(tfo_tensor_data(value),
                   tfo_tensor_data(first_of(frozen.graph, "Const")->outputs->known));
  tfo_tensor_free(value);
  thaw(frozen);
}

static void bump(TfoScope *s, TfoOutputs args, void *variable) {
  tfo_var_add(s, *(TfoOutput *)variable, args.data[0]);
  tfo_function_return(s, TFO_OUTPUTS(tfo_var_read(s, *(TfoOutput *)variable)));
}

static void a_variable_that_another_output_writes_stays_a_variable(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput w = weight(s, "w");
  TfoOutput y = tfo_mul(s, tfo_mul(s, x, tfo_var_read(s, w)), tfo_var_read(s, weight(s, "v")));
  TfoOutput bumped = call(s, bump, x, &w);
  Frozen frozen;
  assert_ok(try_freeze(s, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_OUTPUTS(y, bumped), &frozen));
  assert_int_equal(count_of(frozen.graph, "ReadVariableOp"), 1);
  assert_int_equal(count_of(frozen.graph, "Const"), 1);
  FlatGraph *writer;
  assert_ok(freeze(frozen.freezer, TFO_OUTPUTS(x), TFO_OUTPUTS(bumped), &writer));
  assert_true(first_of(writer, "AssignAddVariableOp")->writes);
  assert_true(flat_is(writer->nodes[writer->node_count - 1], "ReadVariableOp"));
  flat_free(writer);
  thaw(frozen);
}

static void a_variable_with_no_value_is_left_to_fail_in_the_run(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput unset = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "unset");
  TfoOutput y =
      tfo_mul(s, tfo_read_variable_op(s, unset, TFO_FLOAT), tfo_var_read(s, weight(s, "w")));
  Frozen frozen = frozen_of(s, x, y);
  assert_int_equal(count_of(frozen.graph, "ReadVariableOp"), 1);
  thaw(frozen);
}

static void rows_of_a_variable_are_gathered_from_a_constant(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  Frozen frozen = frozen_of(s, x, tfo_var_gather(s, weight(s, "w"), tfo_cast(s, x, TFO_INT64)));
  assert_int_equal(count_of(frozen.graph, "VarHandleOp"), 0);
  assert_tensor(result_for(frozen.graph, TFO_SHAPE(3), (float[]){1, 1, 0}), "float[3] [3, 3, 2]");
  thaw(frozen);
}

static void random_ops_are_not_folded(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput noise = tfo_random_uniform(s, tfo_i32s(s, TFO_INTS(2)), TFO_FLOAT);
  Frozen frozen = frozen_of(s, x, tfo_add_v2(s, x, noise));
  FlatGraph *graph = specialized(frozen.graph, TFO_SHAPE(2));
  assert_false(first_of(graph, "RandomUniform")->outputs->is_computable);
  flat_free(graph);
  thaw(frozen);
}

static TfoOutput negate_if(TfoScope *s, TfoOutput x, TfoOutput condition) {
  TfoSwitchOutputs sides = tfo_switch(s, x, condition);
  return tfo_merge(s, TFO_OUTPUTS(tfo_square(s, sides.output_false), tfo_neg(s, sides.output_true)))
      .output;
}

static void a_switch_on_an_unfed_default_takes_one_side(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput is_training = tfo_placeholder_with_default(s, tfo_bool(s, false), TFO_SCALAR);
  Frozen frozen = frozen_of(s, x, negate_if(s, x, is_training));
  assert_int_equal(frozen.graph->node_count, 1);
  assert_tensor(result_for(frozen.graph, TFO_SCALAR, (float[]){3}), "float[] 9");
  thaw(frozen);
}

static void a_switch_on_an_input_is_left_outside(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  Frozen frozen = frozen_of(s, x, tfo_exp(s, negate_if(s, x, tfo_cast(s, x, TFO_BOOL))));
  assert_int_equal(frozen.graph->node_count, 2);
  assert_non_null(first_of(frozen.graph, "Merge")->outside);
  FlatGraph *graph;
  assert_fails(flat_specialize(frozen.graph, &TFO_SCALAR, &graph), TFO_UNIMPLEMENTED,
               "control flow");
  thaw(frozen);
}

static void negate(TfoScope *s, TfoOutputs args, void *unused) {
  (void)unused;
  tfo_function_return(s, TFO_OUTPUTS(tfo_neg(s, args.data[0])));
}

static void a_branch_on_a_size_is_inlined(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput w = weight(s, "w");
  TfoOutput is_pair = tfo_equal(s, length_of(s, x), tfo_i32(s, 2));
  TfoOutputs y = tfo_flow_cond(s, is_pair, TFO_OUTPUTS(x), scale_by_square, negate, &w);
  Frozen frozen = frozen_of(s, x, tfo_at(y, 0));
  assert_tensor(result_for(frozen.graph, TFO_SHAPE(2), (float[]){1, 2}), "float[2] [4, 18]");
  assert_tensor(result_for(frozen.graph, TFO_SHAPE(1), (float[]){5}), "float[1] [-5]");
  FlatGraph *copies[] = {specialized(frozen.graph, TFO_SHAPE(1)),
                         specialized(frozen.graph, TFO_SHAPE(2))};
  assert_fails(flat_mark_batch(copies, 2), TFO_UNIMPLEMENTED, "depends on the size of the batch");
  flat_free(copies[0]);
  flat_free(copies[1]);
  thaw(frozen);
}

typedef struct Scan {
  TfoOutput count;
  TfoOutput rows;
  TfoOutput variable;
} Scan;

static void has_more(TfoScope *s, TfoOutputs args, void *scan) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, args.data[0], ((Scan *)scan)->count)));
}

/* state = state * w^2 + row, and each state is kept. */
static void step(TfoScope *s, TfoOutputs args, void *user) {
  const Scan *scan = user;
  TfoOutput row = tfo_tensor_list_get_item(s, scan->rows, args.data[0], tfo_i32(s, -1), TFO_FLOAT);
  TfoOutput decay = tfo_square(s, tfo_var_read(s, scan->variable));
  TfoOutput next = tfo_add_v2(s, tfo_mul(s, args.data[1], decay), row);
  tfo_function_return(s,
                      TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1)), next,
                                  tfo_tensor_list_set_item(s, args.data[2], args.data[0], next)));
}

/* Gives a row of zeros after the states. */
static TfoOutput scan_rows(TfoScope *s, TfoOutput x, TfoOutput count) {
  TfoOutput pair = tfo_i32s(s, TFO_INTS(2));
  Scan scan = {count, tfo_tensor_list_from_tensor(s, x, pair), weight(s, "w")};
  TfoOutput kept = tfo_tensor_list_reserve(s, pair, tfo_add_v2(s, count, tfo_i32(s, 1)), TFO_FLOAT);
  TfoOutputs last = tfo_flow_while(
      s, TFO_OUTPUTS(tfo_i32(s, 0), tfo_f32s(s, TFO_FLOATS(1, 1)), kept), has_more, step, &scan);
  return tfo_tensor_list_stack(s, tfo_at(last, 2), pair, TFO_FLOAT);
}

static void a_loop_over_a_list_is_unrolled_on_one_weight(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  Frozen frozen = frozen_of(s, x, scan_rows(s, x, length_of(s, x)));
  assert_tensor(result_for(frozen.graph, TFO_SHAPE(2, 2), (float[]){1, 2, 3, 4}),
                "float[3,2] [[5, 11], [23, 103], [0, 0]]");
  FlatGraph *graph = specialized(frozen.graph, TFO_SHAPE(5, 2));
  assert_int_equal(count_of(graph, "Unpack"), 1);
  assert_int_equal(count_of(graph, "Pack"), 1);
  assert_int_equal(count_of(graph, "Mul"), 5);
  assert_int_equal(count_of(graph, "Square"), 0);
  const FlatValue *decay = first_of(graph, "Mul")->inputs[1];
  assert_true(decay->is_lasting);
  for (size_t i = 0; i < graph->node_count; i++)
    if (flat_is(graph->nodes[i], "Mul")) assert_ptr_equal(graph->nodes[i]->inputs[1], decay);
  flat_free(graph);
  thaw(frozen);
}

static void a_loop_of_unknown_length_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOutput count = tfo_cast(s, tfo_sum(s, x, tfo_i32s(s, TFO_INTS(0, 1))), TFO_INT32);
  Frozen frozen = frozen_of(s, x, scan_rows(s, x, count));
  FlatGraph *graph;
  assert_fails(flat_specialize(frozen.graph, &TFO_SHAPE(2, 2), &graph), TFO_UNIMPLEMENTED,
               "is not known until it runs");
  assert_null(graph);
  thaw(frozen);
}

static void always(TfoScope *s, TfoOutputs args, void *unused) {
  (void)args, (void)unused;
  tfo_function_return(s, TFO_OUTPUTS(tfo_bool(s, true)));
}

static void an_endless_loop_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  Frozen frozen =
      frozen_of(s, x, tfo_at(tfo_flow_while(s, TFO_OUTPUTS(x), always, negate, NULL), 0));
  FlatGraph *graph;
  assert_fails(flat_specialize(frozen.graph, &TFO_SCALAR, &graph), TFO_UNIMPLEMENTED,
               "unroll to more");
  thaw(frozen);
}

static void call_twice(TfoScope *s, TfoOutputs args, void *function) {
  tfo_function_return(s, tfo_function_call(s, function, tfo_function_call(s, function, args)));
}

/* The engine would follow plain calls as it infers shapes, but stops at a branch. */
static void call_twice_if_true(TfoScope *s, TfoOutputs args, void *function) {
  tfo_function_return(s, tfo_flow_cond(s, tfo_bool(s, true), args, call_twice, negate, function));
}

static void assert_calls_refused(TfoScope *s, int levels, const char *why) {
  TfoSpecs one = TFO_SPECS({TFO_FLOAT, TFO_UNKNOWN_SHAPE});
  Frozen frozen = {0};
  assert_ok(tfo_session_new(s, NULL, &frozen.session));
  TfoFunction *f = tfo_function(s, "f", one, negate, NULL);
  for (int i = 0; i < levels; i++) f = tfo_function(s, "f", one, call_twice_if_true, f);
  TfoOutput x = floats(s);
  TfoOutputs y = tfo_function_call(s, f, TFO_OUTPUTS(x));
  assert_ok(freezer_new(s, frozen.session, y, &frozen.freezer));
  assert_fails(freeze(frozen.freezer, TFO_OUTPUTS(x), y, &frozen.graph), TFO_UNIMPLEMENTED, why);
  thaw(frozen);
}

static void calls_that_explode_are_refused(void **state) {
  assert_calls_refused(*state, 25, "expand to more");
}

static void calls_that_nest_too_deeply_are_refused(void **state) {
  assert_calls_refused(*state, 40, "nested more than 64 deep");
}

static void a_recursive_function_is_refused(void **state) {
  TfoScope *s = *state;
  Frozen frozen = {0};
  assert_ok(tfo_session_new(s, NULL, &frozen.session));
  TfoOutput x = floats(s);
  TfoFunction *again = import_recursive_function(s);
  TfoOutputs y = tfo_if(s, tfo_bool(s, true), TFO_OUTPUTS(x), TFO_DTYPES(TFO_FLOAT), again, again);
  assert_ok(freezer_new(s, frozen.session, y, &frozen.freezer));
  assert_fails(freeze(frozen.freezer, TFO_OUTPUTS(x), y, &frozen.graph), TFO_UNIMPLEMENTED,
               "recursive");
  thaw(frozen);
}

static void a_list_is_left_to_the_engine_where_that_refuses(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s), any = tfo_i32(s, -1), one = tfo_i32(s, 1);
  TfoOutput full = tfo_tensor_list_push_back(s, tfo_empty_tensor_list(s, any, one, TFO_FLOAT), x);
  TfoOutput beyond = tfo_i32s(s, TFO_INTS(1));
  const TfoOutput results[] = {
      tfo_tensor_list_length(s, tfo_tensor_list_push_back(s, full, x)),
      tfo_tensor_list_length(s, tfo_tensor_list_set_item(s, full, one, x)),
      tfo_tensor_list_length(s, tfo_tensor_list_scatter_v2(s, x, beyond, any, one)),
      tfo_tensor_list_gather(s, full, beyond, any, TFO_FLOAT)};
  for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
    Frozen frozen = frozen_of(s, x, results[i]);
    FlatGraph *graph;
    assert_fails(flat_specialize(frozen.graph, &TFO_SHAPE(1), &graph), TFO_UNIMPLEMENTED,
                 i ? "outside the list" : "full");
    thaw(frozen);
  }
}

static void an_assert_stays_only_where_it_may_fail(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  TfoOp *check = tfo_assert(s, tfo_less(s, length_of(s, x), tfo_i32(s, 3)), TFO_OUTPUTS(x));
  Frozen frozen = frozen_of(s, x, tfo_identity(s, x, .control_inputs = TFO_OPS(check)));
  for (int64_t size = 2; size <= 3; size++) {
    FlatGraph *graph = specialized(frozen.graph, TFO_SHAPE(size));
    assert_int_equal(count_of(graph, "Assert"), size == 3);
    flat_free(graph);
  }
  thaw(frozen);
}

static void a_large_fill_is_computed_only_when_asked(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  Frozen frozen = frozen_of(s, x, tfo_fill(s, tfo_shape(s, x), tfo_f32(s, 7)));
  FlatGraph *copies[] = {specialized(frozen.graph, TFO_SHAPE(2, 3)),
                         specialized(frozen.graph, TFO_SHAPE(100000, 3))};
  assert_non_null(copies[0]->outputs[0]->known);
  assert_null(copies[1]->outputs[0]->known);
  assert_ok(flat_mark_batch(copies, 2));
  const FlatNode *fill = first_of(copies[0], "Fill");
  assert_true(fill->outputs->follows_batch && fill->inputs[0]->follows_batch);
  assert_false(fill->inputs[1]->follows_batch);
  assert_ok(flat_compute(copies[1], copies[1]->outputs[0]));
  assert_true(element(copies[1]->outputs[0]->known, 299999) == 7);
  flat_free(copies[0]);
  flat_free(copies[1]);
  thaw(frozen);
}

static void shapes_that_do_not_fit_are_the_engines_error(void **state) {
  TfoScope *s = *state;
  TfoOutput x = floats(s);
  Frozen frozen = frozen_of(s, x, tfo_mul(s, x, tfo_var_read(s, weight(s, "w")), .name = "scaled"));
  FlatGraph *graph;
  assert_fails(flat_specialize(frozen.graph, &TFO_SHAPE(3), &graph), TFO_INVALID_ARGUMENT,
               "scaled");
  assert_fails(flat_specialize(frozen.graph, &TFO_SHAPE(-1), &graph), TFO_INVALID_ARGUMENT, "[?]");
  thaw(frozen);
}

static TfoScope *starved_scope;
static TfoSession *starved_session;
static TfoOutput starved_input;
static TfoOutput starved_output;

static TfoError *freeze_and_specialize(void) {
  Frozen frozen = {0};
  FlatGraph *graph = NULL;
  TfoOutputs outputs = TFO_OUTPUTS(starved_output);
  TfoError *error = freezer_new(starved_scope, starved_session, outputs, &frozen.freezer);
  if (!error) error = freeze(frozen.freezer, TFO_OUTPUTS(starved_input), outputs, &frozen.graph);
  if (!error) error = flat_specialize(frozen.graph, &TFO_SHAPE(2, 2), &graph);
  if (!error) assert_int_equal(count_of(graph, "Mul"), 2);
  flat_free(graph);
  thaw(frozen);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  TfoScope *s = starved_scope = *state;
  starved_input = floats(s);
  starved_output = scan_rows(s, starved_input, length_of(s, starved_input));
  assert_ok(tfo_session_new(s, NULL, &starved_session));
  assert_ok(tfo_var_initialize(starved_session));
  starve(freeze_and_specialize);
  tfo_session_free(starved_session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(each_failed_allocation_is_an_error),
      graph_test(a_call_on_a_variable_becomes_one_op_on_a_constant),
      graph_test(constants_share_the_memory_of_variables),
      graph_test(a_variable_that_another_output_writes_stays_a_variable),
      graph_test(a_variable_with_no_value_is_left_to_fail_in_the_run),
      graph_test(rows_of_a_variable_are_gathered_from_a_constant),
      graph_test(random_ops_are_not_folded),
      graph_test(a_switch_on_an_unfed_default_takes_one_side),
      graph_test(a_switch_on_an_input_is_left_outside),
      graph_test(a_branch_on_a_size_is_inlined),
      graph_test(a_loop_over_a_list_is_unrolled_on_one_weight),
      graph_test(a_loop_of_unknown_length_is_refused),
      graph_test(an_endless_loop_is_refused),
      graph_test(calls_that_explode_are_refused),
      graph_test(calls_that_nest_too_deeply_are_refused),
      graph_test(a_recursive_function_is_refused),
      graph_test(a_list_is_left_to_the_engine_where_that_refuses),
      graph_test(an_assert_stays_only_where_it_may_fail),
      graph_test(a_large_fill_is_computed_only_when_asked),
      graph_test(shapes_that_do_not_fit_are_the_engines_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
