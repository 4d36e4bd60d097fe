/* Frozen models, held to the same models on the engine. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frozen_pair.h"

static void every_signature_of_the_sample_runs(void **state) {
  (void)state;
  const char *path = scratch_path("sample");
  export_sample(path);
  TfoModel *model = load_frozen(path, NULL);
  assert_sample(model);
  tfo_model_free(model);
}

static void a_network_is_one_plan_at_every_size(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  Pair pair = pair_of(s, x, tfo_softmax(s, dense(s, dense(s, x))), NULL);
  assert_plan(pair, "plan from float[1,20] to float[1,20]", "on the engine");
  const int64_t sizes[] = {1, 7, 0, 1, 300, 7};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) assert_same_rows(pair, sizes[i]);
  pair_free(pair);
}

static void wrapped_memory_of_any_alignment_is_read_anew(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  Pair pair = pair_of(s, x, dense(s, x), NULL);
  float memory[WIDTH + 1] = {0};
  TfoTensor *wrapped;
  assert_ok(
      tfo_tensor_wrap(TFO_FLOAT, TFO_SHAPE(1, WIDTH), memory + 1, WIDTH * sizeof(float), &wrapped));
  for (int i = 1; i < 4; i++) {
    memory[i] = 5;
    assert_same(pair, NULL, TFO_ARGUMENTS({"x", wrapped}), "y");
  }
  tfo_tensor_free(wrapped);
  pair_free(pair);
}

static void a_result_is_a_tensor_like_any_other(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2));
  Pair pair = pair_of(s, x, tfo_square(s, x), NULL);
  TfoArguments inputs = TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(2), 2, 3)});
  TfoTensor *copied = call_one(pair.frozen, NULL, inputs, "y");
  TfoTensor *fed = call_one(pair.frozen, NULL, inputs, "y");
  TfoTensor *written = call_one(pair.frozen, NULL, inputs, "y");
  assert_tensor(call_one(pair.plain, NULL, TFO_ARGUMENTS({"x", fed}), "y"), "float[2] [16, 81]");
  pair_free(pair);
  TfoTensor *copy;
  assert_ok(tfo_tensor_copy(copied, &copy));
  *(float *)tfo_tensor_mutable_data(copied) = 1;
  *(float *)tfo_tensor_mutable_data(written) = 0;
  assert_tensor(copied, "float[2] [1, 9]");
  assert_tensor(copy, "float[2] [4, 9]");
  assert_tensor(written, "float[2] [0, 9]");
  assert_tensor(fed, "float[2] [4, 9]");
}

static void inputs_and_constants_may_be_outputs(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoOutput y = dense(s, x);
  TfoPorts outputs =
      TFO_PORTS({"y", y}, {"again", y}, {"x", tfo_identity(s, x)}, {"size", tfo_size(s, x)},
                {"one", tfo_f32(s, 1)}, {"label", tfo_str(s, "cat")});
  Pair pair =
      pair_export(s, TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}), outputs}), NULL);
  TfoArguments inputs = TFO_ARGUMENTS({"x", random_rows(3)});
  for (size_t i = 0; i < outputs.count; i++) assert_same(pair, NULL, inputs, outputs.data[i].key);
  assert_all_same(pair, NULL, inputs, TFO_STRINGS("one", "y", "x", "again", "size"));
  assert_all_same(pair, NULL, inputs, TFO_STRINGS("label", "x", "y", "one", "again"));
  pair_free(pair);
}

static void text_is_split_on_the_engine_and_the_rest_is_planned(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1));
  TfoOutput words = tfo_string_split_v2(s, x, tfo_str(s, " ")).values;
  TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(50, WIDTH), TFO_NORMAL);
  TfoOutput y = dense(s, tfo_var_gather(s, table, tfo_string_to_hash_bucket_fast(s, words, 50)));
  Pair pair = pair_of(s, x, y, NULL);
  assert_plan(pair, "StringSplitV2", "MatMul (");
  assert_plan(pair, "made when the run shows its sizes", "everything");
  assert_same(pair, NULL, TFO_ARGUMENTS({"x", TEXTS(TFO_SHAPE(2), "to be or", "not")}), "y");
  assert_same(pair, NULL, TFO_ARGUMENTS({"x", TEXTS(TFO_SHAPE(2), "to be", "")}), "y");
  assert_same(pair, NULL, TFO_ARGUMENTS({"x", kept_tensor(TFO_STRING, TFO_SHAPE(0), NULL)}), "y");
  pair_free(pair);
}

static void an_op_with_no_step_lies_between_two_plans(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoOutput hidden = dense(s, x);
  TfoOutput odd = tfo_bessel_j0(s, hidden);
  TfoOutput y = tfo_reshape(s, tfo_add_v2(s, dense(s, odd), hidden), tfo_shape(s, x));
  Pair pair = pair_of(s, x, y, NULL);
  assert_plan(pair, "on the engine:\n  BesselJ0", "MatMul (");
  for (int64_t size = 0; size < 4; size++) assert_same_rows(pair, size);
  pair_free(pair);
}

static void a_plan_follows_an_input_that_gives_a_shape(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoOutput shape = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(2));
  TfoPorts outputs = TFO_PORTS({"y", tfo_reshape(s, dense(s, x), shape)},
                               {"z", tfo_reshape(s, dense(s, x), tfo_abs(s, shape))});
  Pair pair = pair_export(
      s, TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}, {"shape", shape}), outputs}), NULL);
  const TfoTensor *shapes[] = {INT64S(TFO_SHAPE(2), 4, 10), INT64S(TFO_SHAPE(2), 8, 5),
                               INT64S(TFO_SHAPE(2), 3, 3), INT64S(TFO_SHAPE(2), 4, 10)};
  for (size_t i = 0; i < 8; i++)
    assert_same(pair, NULL, TFO_ARGUMENTS({"x", random_rows(2)}, {"shape", shapes[i / 2]}),
                i % 2 ? "y" : "z");
  pair_free(pair);
}

/* The count goes up before the rows are looked up, which may fail. */
static void count_and_look_up(TfoScope *s, TfoOutputs args, void *variables) {
  TfoOutput count = ((TfoOutput *)variables)[0];
  TfoOutput table = ((TfoOutput *)variables)[1];
  tfo_var_add(s, count, tfo_f32(s, 1));
  TfoOutput ids =
      tfo_cast(s, tfo_mul(s, args.data[0], tfo_sign(s, tfo_var_read(s, count))), TFO_INT32);
  TfoOutput found = tfo_var_gather(s, table, ids);
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, tfo_mat_mul(s, found, tfo_var_read(s, table)),
                                             tfo_var_read(s, count))));
}

static void a_written_variable_changes_once_a_call_for_every_signature(void **state) {
  TfoScope *s = *state;
  TfoOutput variables[] = {tfo_var_from(s, "count", tfo_f32(s, 0)),
                           tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(WIDTH, WIDTH), TFO_NORMAL)};
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoFunction *f =
      tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)}), count_and_look_up, variables);
  TfoOutput y = tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(x)), 0);
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = 1;
  Pair pair = pair_export(
      s,
      TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})},
                     {"count", TFO_NO_PORTS, TFO_PORTS({"y", tfo_var_read(s, variables[0])})}),
      &options);
  assert_plan(pair, "AssignAddVariableOp", "MatMul (");
  assert_tensor(call_one(pair.frozen, "count", TFO_NO_ARGUMENTS, "y"), "float[] 0");
  for (int i = 0; i < 3; i++)
    assert_same(pair, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(2), 1, 3)}), "y");
  assert_fails(try_call(pair.frozen, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1), 99)}), "y"),
               TFO_INVALID_ARGUMENT, "indices[0] = 99 is not in [0, 20)");
  assert_tensor(call_one(pair.frozen, "count", TFO_NO_ARGUMENTS, "y"), "float[] 4");
  pair_free(pair);
}

static void seeded_random_ops_give_the_same_sequence(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoOutput noise = tfo_random_uniform(s, tfo_shape(s, x), TFO_FLOAT, .seed = 1, .seed2 = 2);
  Pair pair = pair_of(s, x, dense(s, tfo_add_v2(s, x, noise)), NULL);
  assert_plan(pair, "RandomUniform", "MatMul (");
  for (int i = 0; i < 3; i++) assert_same_rows(pair, 2);
  pair_free(pair);
}

static void what_follows_a_switch_and_merge_is_planned(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoOutput is_large = tfo_greater(s, tfo_size(s, x), tfo_i32(s, WIDTH));
  TfoSwitchOutputs sides = tfo_switch(s, x, is_large);
  TfoOutput merged =
      tfo_merge(s, TFO_OUTPUTS(sides.output_false, tfo_neg(s, sides.output_true))).output;
  Pair pair = pair_of(s, x, dense(s, merged), NULL);
  assert_plan(pair, "TensorFlow 1's control flow", "MatMul (");
  assert_same_rows(pair, 1);
  assert_same_rows(pair, 2);
  pair_free(pair);
}

static void bad_values_get_the_engines_own_errors(void **state) {
  TfoScope *s = *state;
  TfoOutput ids = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1));
  TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(5, WIDTH), TFO_NORMAL);
  TfoOutput is_fine = tfo_all(s, tfo_not_equal(s, ids, tfo_i64(s, 3)), tfo_i32(s, 0));
  TfoOp *check = tfo_assert(s, is_fine, TFO_OUTPUTS(tfo_str(s, "not three")));
  TfoOutput y =
      tfo_identity(s, dense(s, tfo_var_gather(s, table, ids)), .control_inputs = TFO_OPS(check));
  Pair pair = pair_of(s, ids, y, NULL);
  assert_plan(pair, "plan from int64[1]", "on the engine");
  for (int64_t id = -1; id <= 5; id++)
    assert_same(pair, NULL, TFO_ARGUMENTS({"x", INT64S(TFO_SHAPE(2), 0, id)}), "y");
  assert_fails(try_call(pair.frozen, NULL, TFO_ARGUMENTS({"x", INT64S(TFO_SHAPE(1), 3)}), "y"),
               TFO_INVALID_ARGUMENT, "not three");
  assert_same(pair, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1), 1)}), "y");
  assert_same(pair, NULL, TFO_ARGUMENTS({"z", FLOATS(TFO_SHAPE(1), 1)}), "y");
  assert_same(pair, NULL, TFO_ARGUMENTS({"x", NULL}), "y");
  assert_same(pair, NULL, TFO_NO_ARGUMENTS, "y");
  pair_free(pair);
}

static void sizes_that_the_engine_refuses_get_its_error_each_time(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  Pair pair = pair_of(s, x, dense(s, x), NULL);
  for (int i = 0; i < 2; i++) {
    TfoArguments narrow = TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1, 2), 1, 2)});
    assert_fails(try_call(pair.frozen, NULL, narrow, "y"), TFO_INVALID_ARGUMENT,
                 "size-incompatible");
    assert_same_rows(pair, 2);
  }
  assert_plan(pair, "made when the run shows its sizes", "on the engine");
  pair_free(pair);
}

static void a_bool_that_is_neither_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_BOOL, .shape = TFO_SHAPE(1));
  Pair pair = pair_of(s, x, tfo_cast(s, x, TFO_FLOAT), NULL);
  unsigned char byte = 2;
  TfoTensor *wrapped;
  assert_ok(tfo_tensor_wrap(TFO_BOOL, TFO_SHAPE(1), &byte, 1, &wrapped));
  assert_fails(try_call(pair.frozen, NULL, TFO_ARGUMENTS({"x", wrapped}), "y"),
               TFO_INVALID_ARGUMENT, "not 0 or 1");
  tfo_tensor_free(wrapped);
  pair_free(pair);
}

static void there_is_no_graph_to_build_on_or_save(void **state) {
  TfoScope *s = *state;
  TfoModel *model = load_frozen(STORED_MODEL, NULL);
  const TfoCode code = TFO_FAILED_PRECONDITION;
  TfoScope *scope = tfo_model_scope(model);
  assert_null(tfo_neg(scope, tfo_model_input(model, NULL, "x")).op);
  assert_int_equal(tfo_var_all(scope).count, 0);
  TfoSession *session;
  assert_fails(tfo_session_new(scope, NULL, &session), code,
               "tfo_model_scope: the model is frozen");
  assert_scope_fails(scope, code, "frozen");
  assert_null(tfo_model_output(model, NULL, "y").op);
  assert_scope_fails(scope, code, "tfo_model_output: the model is frozen");
  assert_null(tfo_model_session(model));
  assert_scope_fails(scope, code, "tfo_model_session: the model is frozen");
  tfo_scope_free(tfo_scope_sub(tfo_model_scope(model), "head"));
  tfo_model_apply(s, model, NULL, TFO_PORTS({"x", rows(s)}), TFO_STRINGS("y"));
  assert_scope_fails(s, code, "tfo_model_apply: the model is frozen");
  const char *path = scratch_path("saved");
  assert_fails(tfo_model_save(model, path), code, "tfo_model_save: the model is frozen");
  assert_fails(tfo_model_export(tfo_model_session(model), path, tfo_model_signatures(model), NULL),
               TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_model_compile(model, path, "net", NULL), code, "frozen");
  assert_int_not_equal(access(path, F_OK), 0);

  const TfoSignature *signature;
  assert_ok(tfo_model_signature(model, NULL, &signature));
  assert_int_equal(tfo_output_dtype(signature->inputs.data[0].output), TFO_FLOAT);
  assert_int_equal(tfo_output_shape(signature->inputs.data[0].output).dims[1], 2);
  assert_sample(model);
  tfo_model_free(model);
}

static void a_plan_is_printed_only_for_shapes_that_fit(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  Pair pair = pair_of(s, x, dense(s, x), NULL);
  const TfoCode code = TFO_INVALID_ARGUMENT;
  TfoInputShapes none = {0};
  TfoInputShapes narrow = TFO_INPUT_SHAPES({"x", TFO_SHAPE(3)});
  assert_fails(tfo_model_print_plan(NULL, NULL, 1, none, stdout), code, "NULL");
  assert_fails(tfo_model_print_plan(pair.frozen, NULL, 1, none, NULL), code, "NULL");
  assert_fails(tfo_model_print_plan(pair.frozen, NULL, 0, none, stdout), code, "at least 1");
  assert_fails(tfo_model_print_plan(pair.frozen, NULL, 1, narrow, stdout), code, "contradicts");
  assert_fails(tfo_model_print_plan(pair.frozen, "no", 1, none, stdout), TFO_NOT_FOUND, "'no'");
  assert_fails(tfo_model_print_plan(pair.plain, NULL, 1, none, stdout), TFO_FAILED_PRECONDITION,
               "frozen");
  pair_free(pair);
}

static void an_older_programs_options_do_not_freeze(void **state) {
  (void)state;
  TfoModelOptions options = {.field_count = 3, .frozen = true};
  TfoModel *model;
  assert_ok(tfo_model_load(STORED_MODEL, &options, &model));
  assert_non_null(tfo_model_session(model));
  tfo_model_free(model);
}

static void the_environment_caps_the_instruction_set(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  setenv("TFOPS_INSTRUCTIONS", "portable", true);
  Pair pair = pair_of(s, x, dense(s, x), NULL);
  assert_plan(pair, "kernels: portable", "on the engine");
  assert_same_rows(pair, 3);
  pair_free(pair);
  setenv("TFOPS_INSTRUCTIONS", "sse9", true);
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = true;
  TfoModel *model;
  assert_fails(tfo_model_load(STORED_MODEL, &options, &model), TFO_INVALID_ARGUMENT, "'sse9'");
  unsetenv("TFOPS_INSTRUCTIONS");
}

static void a_deadline_stops_a_plan(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoOutput y = x;
  for (int i = 0; i < 400; i++) y = tfo_tanh(s, tfo_mat_mul(s, y, x));
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.timeout_ms = 300;
  options.intra_op_threads = 1;
  Pair pair = pair_of(s, x, y, &options);
  assert_same(pair, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1, 1), 2)}), "y");
  TfoTensor *large;
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(1000, 1000), &large));
  assert_fails(try_call(pair.frozen, NULL, TFO_ARGUMENTS({"x", large}), "y"), TFO_DEADLINE_EXCEEDED,
               "its deadline of 300 ms");
  tfo_tensor_free(large);
  pair_free(pair);
}

/* More sizes than are cached, and some large enough to share among threads. */
enum { CALLERS = 6, SIZES = 80, CALLS = 120 };

typedef struct Caller {
  TfoModel *model;
  const TfoTensor *const *inputs;
  TfoTensor *const *expected;
  uint64_t seed;
  int faults;
} Caller;

static void *call_at_random_sizes(void *argument) {
  Caller *caller = argument;
  for (int i = 0; i < CALLS; i++) {
    size_t size = next_random(&caller->seed) % SIZES;
    TfoTensor *y;
    TfoError *error = tfo_model_call(
        caller->model, NULL, TFO_ARGUMENTS({"x", caller->inputs[size]}), TFO_STRINGS("y"), &y);
    caller->faults += error || !tensors_agree(y, caller->expected[size]);
    tfo_error_free(error);
    tfo_tensor_free(y);
  }
  return NULL;
}

static void call_from_many_threads(TfoScope *s, TfoOutput x, TfoOutput y) {
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.intra_op_threads = 3;
  Pair pair = pair_of(s, x, y, &options);
  const TfoTensor *inputs[SIZES];
  TfoTensor *expected[SIZES];
  for (int64_t i = 0; i < SIZES; i++) {
    inputs[i] = random_rows(i % 8 ? i : 20 * i);
    expected[i] = call_one(pair.plain, NULL, TFO_ARGUMENTS({"x", inputs[i]}), "y");
  }
  Caller callers[CALLERS];
  pthread_t threads[CALLERS];
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (Caller){pair.frozen, inputs, expected, i, 0};
    assert_int_equal(pthread_create(&threads[i], NULL, call_at_random_sizes, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < CALLERS; i++) assert_int_equal(callers[i].faults, 0);
  for (int i = 0; i < SIZES; i++) tfo_tensor_free(expected[i]);
  pair_free(pair);
}

static void threads_share_a_whole_plan_while_sizes_change(void **state) {
  TfoOutput x = rows(*state);
  call_from_many_threads(*state, x, dense(*state, dense(*state, x)));
}

static void threads_share_plans_on_the_engine_while_sizes_change(void **state) {
  TfoOutput x = rows(*state);
  call_from_many_threads(*state, x, dense(*state, tfo_bessel_j0(*state, x)));
}

static void a_child_of_a_fork_gets_an_error_and_can_free_the_model(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.intra_op_threads = 2;
  Pair pair = pair_of(s, x, dense(s, x), &options);
  TfoArguments inputs = TFO_ARGUMENTS({"x", random_rows(2000)});
  assert_same(pair, NULL, inputs, "y");
  pid_t child = fork();
  if (!child) {
    alarm(20);
    TfoError *error = try_call(pair.frozen, NULL, inputs, "y");
    tfo_model_free(pair.frozen);
    _exit(error && strstr(tfo_error_message(error), "fork") ? 0 : 1);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  pair_free(pair);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_signature_of_the_sample_runs),
      graph_test(a_network_is_one_plan_at_every_size),
      graph_test(wrapped_memory_of_any_alignment_is_read_anew),
      graph_test(a_result_is_a_tensor_like_any_other),
      graph_test(inputs_and_constants_may_be_outputs),
      graph_test(text_is_split_on_the_engine_and_the_rest_is_planned),
      graph_test(an_op_with_no_step_lies_between_two_plans),
      graph_test(a_plan_follows_an_input_that_gives_a_shape),
      graph_test(a_written_variable_changes_once_a_call_for_every_signature),
      graph_test(seeded_random_ops_give_the_same_sequence),
      graph_test(what_follows_a_switch_and_merge_is_planned),
      graph_test(bad_values_get_the_engines_own_errors),
      graph_test(sizes_that_the_engine_refuses_get_its_error_each_time),
      graph_test(a_bool_that_is_neither_is_refused),
      graph_test(there_is_no_graph_to_build_on_or_save),
      graph_test(a_plan_is_printed_only_for_shapes_that_fit),
      cmocka_unit_test(an_older_programs_options_do_not_freeze),
      graph_test(the_environment_caps_the_instruction_set),
      graph_test(a_deadline_stops_a_plan),
      graph_test(threads_share_a_whole_plan_while_sizes_change),
      graph_test(threads_share_plans_on_the_engine_while_sizes_change),
      graph_test(a_child_of_a_fork_gets_an_error_and_can_free_the_model),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
