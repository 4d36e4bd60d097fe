/* Deadlines, cancelling, results in the caller's tensors, and profiles of a model's calls. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "allocations.h"
#include "frozen_pair.h"

#define PICK(array) ((array)[next_random(&seed) % (sizeof(array) / sizeof *(array))])

static TfoCallOptions within(int64_t timeout_ms) {
  TfoCallOptions options = TFO_CALL_DEFAULTS;
  options.timeout_ms = timeout_ms;
  return options;
}

static TfoError *try_with(TfoModel *model, const TfoTensor *x, TfoCallOptions options) {
  TfoTensor *y = (TfoTensor *)&y;
  TfoError *error =
      tfo_model_call_with(model, NULL, TFO_ARGUMENTS({"x", x}), TFO_STRINGS("y"), &options, &y);
  assert_true(!error != !y);
  tfo_tensor_free(y);
  return error;
}

static TfoTensor *zeros(TfoDType dtype, TfoShape shape) {
  TfoTensor *tensor;
  assert_ok(tfo_tensor_zeros(dtype, shape, &tensor));
  return tensor;
}

static void is_positive(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, args.data[0], tfo_f32(s, 0))));
}

static void take_root(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_sqrt(s, args.data[0])));
}

/* It ends at once for 0, and never for a positive number. */
static TfoOutput endless(TfoScope *s, TfoOutput x) {
  return tfo_at(tfo_flow_while(s, TFO_OUTPUTS(x), is_positive, take_root, NULL), 0);
}

static void a_deadline_stops_a_loop_and_a_wait_in_a_prepared_call(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR), y = endless(s, x);
  TfoOutput queue = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_FLOAT));
  TfoOutput taken = tfo_at(tfo_queue_dequeue_v2(s, queue, TFO_DTYPES(TFO_FLOAT)), 0);
  TfoSession *session;
  TfoCall *loop, *wait;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_NO_OPS, &loop));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(taken), TFO_NO_OPS, &wait));
  TfoTensors one = TFO_TENSORS(FLOATS(TFO_SCALAR, 1)), zero = TFO_TENSORS(FLOATS(TFO_SCALAR, 0));
  TfoCallOptions brief = within(20), ample = within(600000);
  TfoTensor *result;
  for (int i = 0; i < 30; i++) { /* it settles on a route that has no deadline */
    assert_ok(tfo_call_run(loop, zero, &result));
    tfo_tensor_free(result);
  }
  assert_fails(tfo_call_run_with(loop, one, &brief, &result), TFO_DEADLINE_EXCEEDED, "of 20 ms");
  assert_null(result);
  assert_fails(tfo_call_run_with(wait, one, &brief, &result), TFO_DEADLINE_EXCEEDED, "of 20 ms");
  assert_ok(tfo_call_run_with(loop, zero, &ample, &result));
  assert_tensor(result, "float[] 0");
  tfo_call_free(loop);
  tfo_call_free(wait);
  tfo_session_free(session);
}

static void a_deadline_stops_a_loop_in_a_model(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  Pair pair = pair_of(s, x, tfo_add_v2(s, dense(s, x), endless(s, tfo_sum_all(s, x))), NULL);
  TfoTensor *input = zeros(TFO_FLOAT, TFO_SHAPE(1, WIDTH));
  TfoModel *const models[] = {pair.plain, pair.frozen};
  for (int i = 0; i < 2; i++) {
    *(float *)tfo_tensor_mutable_data(input) = 0;
    assert_ok(try_with(models[i], input, within(600000)));
    *(float *)tfo_tensor_mutable_data(input) = 1;
    assert_fails(try_with(models[i], input, within(20)), TFO_DEADLINE_EXCEEDED,
                 "deadline of 20 ms");
  }
  tfo_tensor_free(input);
  pair_free(pair);
}

/* With a large input, it would run for seconds. */
static Pair long_chain(TfoScope *s, bool ends_on_engine) {
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoOutput y = x;
  for (int i = 0; i < 100; i++) y = tfo_tanh(s, tfo_mat_mul(s, y, x));
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.intra_op_threads = 1;
  return pair_of(s, x, ends_on_engine ? tfo_bessel_j0(s, y) : y, &options);
}

typedef struct Canceller {
  TfoCancel *cancel;
  unsigned microseconds;
} Canceller;

static void *cancel_later(void *argument) {
  const Canceller *canceller = argument;
  usleep(canceller->microseconds);
  tfo_cancel_set(canceller->cancel, true);
  return NULL;
}

/* Waits longer each time, until the cancelling meets a step. */
static void assert_cancelled_at_a_step(TfoModel *model, const TfoTensor *x) {
  Canceller canceller = {.microseconds = 10000};
  assert_ok(tfo_cancel_new(&canceller.cancel));
  TfoCallOptions options = TFO_CALL_DEFAULTS;
  options.cancel = canceller.cancel;
  for (bool met_a_step = false; !met_a_step; canceller.microseconds *= 2) {
    pthread_t thread;
    tfo_cancel_set(canceller.cancel, false);
    assert_int_equal(pthread_create(&thread, NULL, cancel_later, &canceller), 0);
    TfoError *error = try_with(model, x, options);
    pthread_join(thread, NULL);
    met_a_step = strstr(tfo_error_message(error), "cancelled at '");
    assert_fails(error, TFO_CANCELLED, "the run was cancelled");
  }
  const TfoTensor *small = FLOATS(TFO_SHAPE(1, 1), 0);
  assert_fails(try_with(model, small, options), TFO_CANCELLED, "the run was cancelled");
  tfo_cancel_set(canceller.cancel, false);
  assert_ok(try_with(model, small, options));
  tfo_cancel_free(canceller.cancel);
}

static void a_frozen_call_stops_between_steps(void **state) {
  TfoTensor *large = zeros(TFO_FLOAT, TFO_SHAPE(900, 900));
  for (int is_split = 0; is_split < 2; is_split++) {
    Pair pair = long_chain(*state, is_split);
    assert_plan(pair, is_split ? "on the engine" : "plan of", is_split ? "everything" : "engine");
    assert_cancelled_at_a_step(pair.frozen, large);
    assert_fails(try_with(pair.frozen, large, within(30)), TFO_DEADLINE_EXCEEDED, "of 30 ms");
    pair_free(pair);
  }
  tfo_tensor_free(large);
}

/* The session's deadline holds for the runs of the load too, so that may take several tries. */
static TfoModel *load_with_brief_deadline(const char *path) {
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.intra_op_threads = 1;
  session.timeout_ms = 1;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.session = &session;
  options.frozen = true;
  for (;;) {
    TfoModel *model;
    TfoError *error = tfo_model_load(path, &options, &model);
    if (!error) return model;
    assert_fails(error, TFO_DEADLINE_EXCEEDED, "");
  }
}

static void a_calls_deadline_takes_the_place_of_the_sessions(void **state) {
  Pair pair = long_chain(*state, false);
  TfoModel *model = load_with_brief_deadline(pair.path);
  TfoTensor *x = zeros(TFO_FLOAT, TFO_SHAPE(128, 128));
  assert_fails(try_with(model, x, within(0)), TFO_DEADLINE_EXCEEDED, "of 1 ms");
  assert_ok(try_with(model, x, within(600000)));
  tfo_tensor_free(x);
  tfo_model_free(model);
  pair_free(pair);
}

/* sum = a + b and gap = a - b, as "serving_default"; and the same through the engine, as "split".
 */
static Pair two_by_two(TfoScope *s) {
  TfoOutput a = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoOutput b = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoOutput sum = tfo_add_v2(s, a, b), gap = tfo_sub(s, a, b);
  TfoPorts inputs = TFO_PORTS({"a", a}, {"b", b});
  TfoOutput text = tfo_as_string(s, tfo_cast(s, gap, TFO_INT32));
  return pair_export(
      s,
      TFO_SIGNATURES({"serving_default", inputs, TFO_PORTS({"sum", sum}, {"gap", gap}, {"a", a})},
                     {"split", inputs, TFO_PORTS({"sum", sum}, {"text", text})}),
      NULL);
}

static TfoTensor *wrap_two(void *data) {
  TfoTensor *tensor;
  assert_ok(tfo_tensor_wrap(TFO_FLOAT, TFO_SHAPE(2), data, 2 * sizeof(float), &tensor));
  return tensor;
}

static void assert_fills(TfoModel *model) {
  TfoArguments inputs =
      TFO_ARGUMENTS({"b", FLOATS(TFO_SHAPE(2), 1, 2)}, {"a", FLOATS(TFO_SHAPE(2), 10, 30)});
  for (size_t offset = 0; offset < 2; offset++) { /* the second time, nothing is aligned */
    _Alignas(float) char memory[8 * sizeof(float)] = {0};
    char *first = memory + offset;
    TfoTensor *results[] = {wrap_two(first), wrap_two(first + 8), wrap_two(first + 16)};
    assert_ok(
        tfo_model_call_into(model, NULL, inputs, TFO_STRINGS("sum", "a", "gap"), NULL, results));
    assert_memory_equal(first, ((float[]){11, 32, 10, 30, 9, 28, 0}), 7 * sizeof(float));
    for (int i = 0; i < 3; i++) tfo_tensor_free(results[i]);
  }
  TfoTensor *shared = NULL, *results[2] = {zeros(TFO_STRING, TFO_SHAPE(2))};
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(2), (float[]){5, 5}, &shared));
  assert_ok(tfo_tensor_copy(shared, &results[1]));
  assert_ok(tfo_model_call_into(model, "split", inputs, TFO_STRINGS("text", "sum"), NULL, results));
  assert_tensor(results[0], "string[2] [\"9\", \"28\"]");
  assert_tensor(results[1], "float[2] [11, 32]");
  assert_tensor(shared, "float[2] [5, 5]");
}

static void assert_fills_its_inputs(TfoModel *model) {
  float a[] = {10, 30}, b[] = {1, 2};
  TfoTensor *both[] = {wrap_two(a), wrap_two(b)};
  assert_ok(tfo_model_call_into(model, NULL, TFO_ARGUMENTS({"a", both[0]}, {"b", both[1]}),
                                TFO_STRINGS("sum", "gap"), NULL, both));
  assert_tensor(both[0], "float[2] [11, 32]");
  assert_tensor(both[1], "float[2] [9, 28]");
}

static void assert_refuses_misfits(TfoModel *model) {
  const TfoTensor *x = FLOATS(TFO_SHAPE(2), 1, 2);
  TfoArguments inputs = TFO_ARGUMENTS({"a", x}, {"b", x});
  float memory[3];
  TfoTensor *t[] = {zeros(TFO_FLOAT, TFO_SHAPE(1)), zeros(TFO_INT32, TFO_SHAPE(2)),
                    wrap_two(memory), wrap_two(memory + 1), NULL};
  TfoStrings one = TFO_STRINGS("sum"), two = TFO_STRINGS("sum", "gap");
  assert_fails(tfo_model_call_into(model, NULL, inputs, one, NULL, t), TFO_INVALID_ARGUMENT,
               "output 'sum': it is float[2], but the tensor for it is float[1]");
  assert_fails(tfo_model_call_into(model, NULL, inputs, one, NULL, t + 1), TFO_INVALID_ARGUMENT,
               "the tensor for it is int32[2]");
  assert_fails(tfo_model_call_into(model, NULL, inputs, two, NULL, t + 2), TFO_INVALID_ARGUMENT,
               "results 0 and 1 share memory");
  assert_fails(tfo_model_call_into(model, NULL, inputs, two, NULL, t + 3), TFO_INVALID_ARGUMENT,
               "result 1 is NULL");
  for (int i = 0; i < 4; i++) tfo_tensor_free(t[i]);
}

static void results_go_into_the_callers_tensors(void **state) {
  Pair pair = two_by_two(*state);
  TfoModel *const models[] = {pair.plain, pair.frozen};
  for (int i = 0; i < 2; i++) {
    assert_fills(models[i]);
    assert_fills_its_inputs(models[i]);
    assert_refuses_misfits(models[i]);
  }
  pair_free(pair);
}

static void a_prepared_call_fills_the_callers_tensors(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT), y = tfo_square(s, x);
  TfoSession *session;
  TfoCall *call;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_NO_OPS, &call));
  _Alignas(64) float values[] = {2, 3};
  TfoTensor *both = wrap_two(values);
  for (int i = 0; i < 2; i++) assert_ok(tfo_call_run_into(call, TFO_TENSORS(both), NULL, &both));
  assert_true(values[0] == 16 && values[1] == 81);
  assert_fails(tfo_call_run_into(call, TFO_TENSORS(FLOATS(TFO_SCALAR, 1)), NULL, &both),
               TFO_INVALID_ARGUMENT, "result 0: it is float[], but the tensor for it is float[2]");
  tfo_tensor_free(both);
  tfo_call_free(call);
  tfo_session_free(session);
}

/* The second size is large enough to be shared among the model's threads. */
enum { CALLERS = 4, SIZES = 2, CALLS = 100 };

typedef struct Caller {
  TfoModel *model;
  const TfoTensor *inputs[SIZES];
  TfoTensor *results[SIZES];
  TfoCallOptions options;
  long faults;
  long later_allocations;
} Caller;

static void *call_into(void *argument) {
  Caller *caller = argument;
  long before = 0;
  for (int i = 0; i < CALLS; i++) {
    if (i == SIZES) before = allocations();
    TfoError *error = tfo_model_call_into(
        caller->model, NULL, TFO_ARGUMENTS({"x", caller->inputs[i % SIZES]}), TFO_STRINGS("y"),
        i % 3 ? &caller->options : NULL, &caller->results[i % SIZES]);
    caller->faults += error != NULL;
    tfo_error_free(error);
  }
  caller->later_allocations = allocations() - before;
  return NULL;
}

static void a_frozen_call_into_the_callers_tensors_allocates_nothing(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.intra_op_threads = 2;
  Pair pair = pair_of(s, x, tfo_softmax(s, dense(s, dense(s, x))), &session);
  TfoCallOptions options = within(600000);
  TfoCancel *cancel;
  assert_ok(tfo_cancel_new(&cancel));
  options.cancel = cancel;
  Caller callers[CALLERS];
  pthread_t threads[CALLERS];
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (Caller){pair.frozen, {random_rows(1), random_rows(1000)}, .options = options};
    for (int size = 0; size < SIZES; size++)
      callers[i].results[size] = zeros(TFO_FLOAT, tfo_tensor_shape(callers[i].inputs[size]));
    assert_int_equal(pthread_create(&threads[i], NULL, call_into, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) pthread_join(threads[i], NULL);
  for (Caller *caller = callers; caller < callers + CALLERS; caller++) {
    assert_int_equal(caller->faults, 0);
    assert_int_equal(caller->later_allocations, 0);
    for (int size = 0; size < SIZES; size++) {
      long before = allocations();
      TfoTensor *y = call_one(pair.plain, NULL, TFO_ARGUMENTS({"x", caller->inputs[size]}), "y");
      assert_true(allocations() > before);
      assert_true(tensors_agree(caller->results[size], y));
      tfo_tensor_free(y);
      tfo_tensor_free(caller->results[size]);
    }
  }
  tfo_cancel_free(cancel);
  pair_free(pair);
}

static int64_t calls_of(const TfoProfile *profile, const char *type) {
  TfoProfileOps ops = tfo_profile_ops(profile);
  int64_t calls = 0;
  for (size_t i = 0; i < ops.count; i++)
    if (strstr(ops.data[i].type, type)) calls += ops.data[i].calls;
  return calls;
}

static TfoProfile *profile_three_calls(Pair pair, TfoModel *model) {
  TfoArguments x = TFO_ARGUMENTS({"x", random_rows(2)});
  TfoTensor *expected = call_one(pair.plain, NULL, x, "y"), *y;
  TfoProfile *profile;
  assert_ok(tfo_profile_new(&profile));
  for (int i = 0; i < 3; i++) {
    assert_ok(tfo_profile_call(profile, model, NULL, x, TFO_STRINGS("y"), &y));
    assert_true(tensors_agree(y, expected));
    tfo_tensor_free(y);
  }
  assert_fails(tfo_profile_call(profile, model, NULL, x, TFO_STRINGS("z"), &y), TFO_NOT_FOUND,
               "'z'");
  assert_int_equal(tfo_profile_run_count(profile), 3);
  assert_ok(tfo_profile_save_trace(profile, scratch_path("trace.json")));
  tfo_tensor_free(expected);
  return profile;
}

static void a_profile_has_the_steps_and_the_engines_ops(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s);
  Pair whole = pair_of(s, x, dense(s, dense(s, x)), NULL);
  Pair split = pair_of(s, x, dense(s, tfo_bessel_j0(s, dense(s, x))), NULL);
  TfoProfile *profiles[] = {profile_three_calls(whole, whole.frozen),
                            profile_three_calls(split, split.frozen),
                            profile_three_calls(split, split.plain)};
  pair_free(whole);
  pair_free(split);
  const int64_t expected[][3] = {{6, 0, 0}, {6, 3, 0}, {0, 3, 6}};
  for (int i = 0; i < 3; i++) {
    assert_int_equal(calls_of(profiles[i], "dense"), expected[i][0]);
    assert_int_equal(calls_of(profiles[i], "BesselJ0"), expected[i][1]);
    assert_int_equal(calls_of(profiles[i], "MatMul"), expected[i][2]);
    assert_int_equal(calls_of(profiles[i], "_TfopsPlan"), 0);
    tfo_profile_free(profiles[i]);
  }
}

static void calls_with_options_survive_anything(void **state) {
  Pair pair = two_by_two(*state);
  uint64_t seed = 15;
  const TfoTensor *x = FLOATS(TFO_SHAPE(2), 1, 2);
  TfoTensor *fits[] = {zeros(TFO_FLOAT, TFO_SHAPE(2)), zeros(TFO_FLOAT, TFO_SHAPE(2))};
  TfoTensor *text = zeros(TFO_STRING, TFO_SCALAR);
  TfoModel *const models[] = {NULL, pair.plain, pair.frozen, pair.frozen};
  const char *const keys[] = {NULL, "", "a", "a", "b", "b", "sum"};
  TfoTensor *const tensors[] = {NULL, fits[0], fits[1], text};
  const TfoCallOptions options[] = {TFO_CALL_DEFAULTS, within(600000),     within(-1),
                                    within(INT64_MAX), {.field_count = 0}, {.field_count = 99}};
  int successes = 0;
  for (int round = 0; round < 6000; round++) {
    TfoArgument arguments[] = {{PICK(keys), x}, {PICK(keys), round % 5 ? x : PICK(tensors)}};
    const char *wanted[] = {PICK(keys), PICK(keys)};
    const TfoArguments inputs[] = {
        {arguments, 2}, {arguments, 2}, {NULL, 1}, {arguments, SIZE_MAX}};
    const TfoStrings outputs[] = {{wanted, 1}, {wanted, 2}, {NULL, 2}, {wanted, SIZE_MAX}};
    TfoTensor *targets[] = {PICK(tensors), PICK(tensors)}, *results[2] = {NULL};
    const TfoCallOptions *chosen = round % 2 ? &PICK(options) : NULL;
    TfoError *errors[] = {tfo_model_call_into(PICK(models), NULL, PICK(inputs), PICK(outputs),
                                              chosen, round % 7 ? targets : NULL),
                          tfo_model_call_with(PICK(models), NULL, PICK(inputs), PICK(outputs),
                                              chosen, round % 7 ? results : NULL)};
    for (int i = 0; i < 2; i++) {
      successes += !errors[i];
      tfo_error_free(errors[i]);
      tfo_tensor_free(results[i]);
    }
  }
  assert_true(successes > 0);
  assert_fails(tfo_call_run_into(NULL, TFO_NO_TENSORS, NULL, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_call_run_with(NULL, TFO_NO_TENSORS, NULL, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_profile_call(NULL, pair.plain, NULL, TFO_NO_ARGUMENTS, TFO_NO_STRINGS, NULL),
               TFO_INVALID_ARGUMENT, "the profile is NULL");
  assert_fails(tfo_cancel_new(NULL), TFO_INVALID_ARGUMENT, "NULL");
  tfo_cancel_set(NULL, true);
  tfo_cancel_free(NULL);
  for (int i = 1; i < 4; i++) tfo_tensor_free(tensors[i]);
  pair_free(pair);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_deadline_stops_a_loop_and_a_wait_in_a_prepared_call),
      graph_test(a_deadline_stops_a_loop_in_a_model),
      graph_test(a_frozen_call_stops_between_steps),
      graph_test(a_calls_deadline_takes_the_place_of_the_sessions),
      graph_test(results_go_into_the_callers_tensors),
      graph_test(a_prepared_call_fills_the_callers_tensors),
      graph_test(a_frozen_call_into_the_callers_tensors_allocates_nothing),
      graph_test(a_profile_has_the_steps_and_the_engines_ops),
      graph_test(calls_with_options_survive_anything),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
