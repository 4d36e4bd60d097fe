#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "exec/route.h"
#include "support/support.h"

enum { THREADS = 8, RUNS = 300 };

static Route lightest_for(TfoScope *s, const TfoSessionOptions *options, TfoOp *target) {
  TfoSession *session = NULL;
  Route route = ROUTE_COUNT;
  assert_ok(tfo_session_new(s, options, &session));
  assert_ok(route_lightest(session, TFO_NO_OUTPUTS, TFO_NO_OUTPUTS, TFO_OPS(target), &route, NULL));
  tfo_session_free(session);
  return route;
}

static void assign_one(TfoScope *s, TfoOutputs args, void *variable) {
  (void)args;
  tfo_assign_variable_op(s, *(TfoOutput *)variable, tfo_f32(s, 1));
}

static void dequeue(TfoScope *s, TfoOutputs args, void *queue) {
  (void)args;
  tfo_queue_dequeue_v2(s, *(TfoOutput *)queue, TFO_DTYPES(TFO_FLOAT));
}

static TfoOp *call_body(TfoScope *s, TfoBody body, void *user) {
  TfoFunction *function = tfo_function(s, "body", TFO_NO_SPECS, body, user);
  return tfo_outputs_op(tfo_function_call(s, function, TFO_NO_OUTPUTS));
}

static void nested_dequeue(TfoScope *s, TfoOutputs args, void *queue) {
  (void)args;
  call_body(s, dequeue, queue);
}

static void only_safe_routes_are_offered(void **state) {
  TfoScope *s = *state;
  TfoOutput pure = tfo_neg(s, tfo_f32(s, 1));
  TfoOutput variable = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "v");
  TfoOutput queue = tfo_placeholder(s, TFO_RESOURCE);
  assert_int_equal(lightest_for(s, NULL, pure.op), ROUTE_LIGHT);
  assert_int_equal(lightest_for(s, NULL, tfo_read_variable_op(s, variable, TFO_FLOAT).op),
                   ROUTE_CALLER);
  assert_int_equal(
      lightest_for(s, NULL, tfo_random_uniform(s, tfo_i32s(s, TFO_INTS(1)), TFO_FLOAT).op),
      ROUTE_CALLER);
  assert_int_equal(lightest_for(s, NULL, tfo_switch(s, pure, tfo_bool(s, true)).op), ROUTE_CALLER);
  assert_int_equal(lightest_for(s, NULL, call_body(s, assign_one, &variable)), ROUTE_CALLER);
  TfoOp *blocked = call_body(s, nested_dequeue, &queue);
  assert_int_equal(lightest_for(s, NULL, tfo_no_op(s, .control_inputs = TFO_OPS(blocked))),
                   ROUTE_POOL);
  TfoSessionOptions deadline = TFO_SESSION_DEFAULTS;
  deadline.timeout_ms = 1000;
  assert_int_equal(lightest_for(s, &deadline, pure.op), ROUTE_POOL);
}

static Route settle(const int64_t times[ROUTE_COUNT], Route lightest) {
  RouteTuner trial = {0};
  for (int run = 0; !trial.settled; run++) {
    assert_true(run < 32);
    Route route = tuner_next(&trial, lightest);
    assert_true(route <= lightest);
    tuner_note(&trial, lightest, route, times[route] + (run ? 0 : 1000000000));
  }
  return (Route)(trial.settled - 1);
}

static void a_trial_keeps_the_fastest_route(void **state) {
  (void)state;
  assert_int_equal(settle((int64_t[]){16000, 4000, 2500}, ROUTE_LIGHT), ROUTE_LIGHT);
  assert_int_equal(settle((int64_t[]){16000, 4000, 2500}, ROUTE_CALLER), ROUTE_CALLER);
  assert_int_equal(settle((int64_t[]){600000, 1000000, 1000000}, ROUTE_LIGHT), ROUTE_POOL);
  assert_int_equal(settle((int64_t[]){100000, 105000, 200000}, ROUTE_LIGHT), ROUTE_CALLER);
  assert_int_equal(settle((int64_t[]){90000000, 1, 1}, ROUTE_LIGHT), ROUTE_POOL);
}

static void below_limit(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, args.data[0], tfo_i32(s, 2000))));
}

static void increment(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1))));
}

static void every_route_gives_the_same_results_and_errors(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_INT32, .shape = TFO_SCALAR, .name = "x");
  TfoSpecs one = TFO_SPECS({TFO_INT32, TFO_SCALAR});
  TfoOutputs loop =
      tfo_stateless_while(s, TFO_OUTPUTS(x), tfo_function(s, "c", one, below_limit, NULL),
                          tfo_function(s, "b", one, increment, NULL));
  TfoOutput y = tfo_div(s, tfo_at(loop, 0), x);
  TfoSession *session = NULL;
  TfoCall *call = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_NO_OPS, &call));
  TfoTensor *input = NULL, *result = NULL;
  assert_ok(tfo_tensor_zeros(TFO_INT32, TFO_SCALAR, &input));
  for (int32_t i = 1; i < 30; i++) {
    *(int32_t *)tfo_tensor_mutable_data(input) = 0;
    assert_fails(tfo_call_run(call, TFO_TENSORS(input), &result), TFO_INVALID_ARGUMENT, "by zero");
    *(int32_t *)tfo_tensor_mutable_data(input) = i;
    assert_ok(tfo_call_run(call, TFO_TENSORS(input), &result));
    assert_int_equal((int)element(result, 0), 2000 / i);
    tfo_tensor_free(result);
  }
  assert_fails(tfo_call_run(call, TFO_NO_TENSORS, &result), TFO_INVALID_ARGUMENT, "has 1 feeds");
  assert_fails(tfo_call_run(call, TFO_TENSORS(NULL), &result), TFO_INVALID_ARGUMENT, "is NULL");
  assert_null(result);
  tfo_tensor_free(input);
  tfo_call_free(call);
  tfo_session_free(session);
}

typedef struct Shared {
  TfoSession *session;
  TfoCall *pure, *counting;
  TfoOutput x, y;
  const TfoTensor *input;
  atomic_int wrong;
} Shared;

static void check(Shared *shared, TfoError *error, TfoTensor **result) {
  if (error || (result && *(const int32_t *)tfo_tensor_data(*result) != 49)) shared->wrong++;
  tfo_error_free(error);
  if (result) tfo_tensor_free(*result);
}

static void *work(void *user) {
  Shared *shared = user;
  TfoTensor *result = NULL;
  for (int i = 0; i < RUNS; i++) {
    check(shared, tfo_call_run(shared->pure, TFO_TENSORS(shared->input), &result), &result);
    check(shared, tfo_call_run(shared->counting, TFO_NO_TENSORS, NULL), NULL);
    check(shared,
          tfo_session_run(shared->session, TFO_FEEDS({shared->x, shared->input}),
                          TFO_OUTPUTS(shared->y), TFO_NO_OPS, &result),
          &result);
    if (tfo_op_attr(shared->y.op, "T").dtype != TFO_INT32 || tfo_output_shape(shared->y).rank != 0)
      shared->wrong++;
  }
  return NULL;
}

static void eight_threads_share_a_session_while_ops_are_added(void **state) {
  TfoScope *s = *state;
  Shared shared = {.x = tfo_placeholder(s, TFO_INT32, .shape = TFO_SCALAR)};
  TfoOutput count = tfo_var_handle_op(s, TFO_INT32, TFO_SCALAR, .shared_name = "count");
  TfoOp *reset = tfo_assign_variable_op(s, count, tfo_i32(s, 0));
  TfoOp *add = tfo_assign_add_variable_op(s, count, tfo_i32(s, 1));
  TfoTensor *seven = NULL, *total = NULL;
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SCALAR, (int32_t[]){7}, &seven));
  assert_ok(tfo_session_new(s, NULL, &shared.session));
  assert_ok(tfo_session_run(shared.session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(reset), NULL));
  assert_ok(tfo_call_new(shared.session, TFO_OUTPUTS(shared.x),
                         TFO_OUTPUTS(tfo_square(s, shared.x)), TFO_NO_OPS, &shared.pure));
  assert_ok(
      tfo_call_new(shared.session, TFO_NO_OUTPUTS, TFO_NO_OUTPUTS, TFO_OPS(add), &shared.counting));
  shared.input = seven;
  shared.y = tfo_mul(s, shared.x, shared.x); /* the threads race to extend the session */

  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, &shared);
  for (int i = 0; i < 1000; i++) tfo_output_shape(tfo_neg(s, shared.y));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);

  assert_int_equal(shared.wrong, 0);
  assert_ok(tfo_session_run(shared.session, TFO_NO_FEEDS,
                            TFO_OUTPUTS(tfo_read_variable_op(s, count, TFO_INT32)), TFO_NO_OPS,
                            &total));
  assert_tensor(total, "int32[] 2400");
  tfo_tensor_free(seven);
  tfo_call_free(shared.pure);
  tfo_call_free(shared.counting);
  tfo_session_free(shared.session);
}

static void a_deadline_in_the_raw_config_keeps_a_call_on_the_pool(void **state) {
  TfoScope *s = *state;
  TfoOp *pure = tfo_neg(s, tfo_f32(s, 1)).op;
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.config = (TfoBytes){"\x38\x01", 2}; /* allow_soft_placement: true */
  assert_int_equal(lightest_for(s, &options, pure), ROUTE_LIGHT);
  options.config = (TfoBytes){"\x58\xe8\x07", 3}; /* operation_timeout_in_ms: 1000 */
  assert_int_equal(lightest_for(s, &options, pure), ROUTE_POOL);
}

static void idle(TfoScope *s, TfoOutputs args, void *user) { (void)s, (void)args, (void)user; }

static void dequeue_in_a_case(TfoScope *s, TfoOutputs args, void *queue) {
  (void)args;
  tfo_flow_case(s, tfo_i32(s, 1), TFO_NO_OUTPUTS, TFO_BODIES(idle, idle, dequeue), queue);
}

static void a_wait_in_one_branch_of_a_nested_case_keeps_a_call_on_the_pool(void **state) {
  TfoScope *s = *state;
  TfoOutput queue = tfo_placeholder(s, TFO_RESOURCE);
  TfoOp *call = call_body(s, dequeue_in_a_case, &queue);
  assert_int_equal(lightest_for(s, NULL, call), ROUTE_POOL);

  /* An imported function is read from its message. */
  TfoBytes graph;
  TfoScope *copy = tfo_scope_new();
  assert_ok(tfo_graph_save_bytes(s, &graph));
  assert_ok(tfo_graph_load_bytes(copy, graph));
  TfoOp *imported = tfo_scope_next_op(copy, NULL);
  while (imported && strcmp(tfo_op_name(imported), tfo_op_name(call)) != 0)
    imported = tfo_scope_next_op(copy, imported);
  assert_int_equal(lightest_for(copy, NULL, imported), ROUTE_POOL);
  tfo_scope_free(copy);
  tfo_bytes_free(&graph);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(only_safe_routes_are_offered),
      cmocka_unit_test(a_trial_keeps_the_fastest_route),
      graph_test(every_route_gives_the_same_results_and_errors),
      graph_test(eight_threads_share_a_session_while_ops_are_added),
      graph_test(a_deadline_in_the_raw_config_keeps_a_call_on_the_pool),
      graph_test(a_wait_in_one_branch_of_a_nested_case_keeps_a_call_on_the_pool),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
