/* The raw ops in sessions: their order, their queues and who owns the tables. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "embedding.pb-c.h"
#include "support/support.h"

enum { QUEUE_DEPTH = 64, CONFIG_ROOM = 128 };

/* One SGD table of width 1 at rate 1, for batches of one example. */
static TfoBytes write_config(uint8_t bytes[CONFIG_ROOM], int64_t rows, int32_t feature_table) {
  Pb__EmbeddingOptimizer__Plain sgd = PB__EMBEDDING_OPTIMIZER__PLAIN__INIT;
  Pb__EmbeddingOptimizer__Rate rate = PB__EMBEDDING_OPTIMIZER__RATE__INIT;
  Pb__EmbeddingOptimizer optimizer = PB__EMBEDDING_OPTIMIZER__INIT;
  Pb__EmbeddingConfig__Table table = PB__EMBEDDING_CONFIG__TABLE__INIT;
  Pb__EmbeddingConfig__Feature feature = PB__EMBEDDING_CONFIG__FEATURE__INIT;
  Pb__EmbeddingConfig config = PB__EMBEDDING_CONFIG__INIT;
  rate.has_constant = table.has_vocabulary_size = table.has_dimension = feature.has_table_id = true;
  rate.constant = 1;
  optimizer.learning_rate = &rate;
  optimizer.rule_case = PB__EMBEDDING_OPTIMIZER__RULE_STOCHASTIC_GRADIENT_DESCENT;
  optimizer.stochastic_gradient_descent = &sgd;
  table.vocabulary_size = rows;
  table.dimension = 1;
  table.optimization_parameters = &optimizer;
  feature.table_id = feature_table;
  feature.input_shape = (int32_t[]){1};
  config.table_descriptor = (Pb__EmbeddingConfig__Table *[]){&table};
  config.feature_descriptor = (Pb__EmbeddingConfig__Feature *[]){&feature};
  config.n_table_descriptor = config.n_feature_descriptor = feature.n_input_shape = 1;
  return (TfoBytes){bytes, pb__embedding_config__pack(&config, bytes)};
}

/* Row i of the table starts as 10 i. */
typedef struct Rig {
  TfoScope *s;
  uint8_t bytes[CONFIG_ROOM];
  TfoBytes config;
  TfoOp *set_up;
  TfoOutput recv;
  TfoSession *session; /* with one thread */
} Rig;

static TfoError *run(TfoSession *session, TfoOp *target) {
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(target), NULL);
}

static TfoTensor *fetch(TfoSession *session, TfoOutput value, TfoOps targets) {
  TfoTensor *result = NULL;
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(value), targets, &result));
  return result;
}

static TfoSession *open_session(TfoScope *s) {
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = 1;
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, &options, &session));
  return session;
}

static int set_up_rig(void **state) {
  Rig *rig = *state = calloc(1, sizeof *rig);
  TfoScope *s = rig->s = tfo_scope_new();
  rig->config = write_config(rig->bytes, 4, 0);
  TfoOp *configure = tfo_configure_tpu_embedding(s, rig->config);
  TfoOutput rows = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(4, 1), (float[]){0, 10, 20, 30});
  rig->set_up = tfo_load_tpu_embedding_stochastic_gradient_descent_parameters(
      s, rows, 1, 0, .table_id = 0, .control_inputs = TFO_OPS(configure));
  rig->recv = tfo_at(tfo_recv_tpu_embedding_activations(s, 1, rig->config), 0);
  rig->session = open_session(s);
  assert_ok(run(rig->session, rig->set_up));
  return setenv("TFOPS_EMBEDDING_WAIT_MS", "1", 1);
}

static int tear_down_rig(void **state) {
  Rig *rig = *state;
  tfo_session_free(rig->session);
  assert_scope_ok(rig->s);
  tfo_scope_free(rig->s);
  free(rig);
  return 0;
}

static TfoOp *enqueue(TfoScope *s, TfoOutput id, const char *mode) {
  TfoOutput ids = tfo_reshape(s, id, tfo_i32s(s, TFO_INTS(1)));
  return tfo_enqueue_tpu_embedding_integer_batch(s, TFO_OUTPUTS(ids), tfo_str(s, mode));
}

static TfoOutput table_of(TfoScope *s) {
  return tfo_retrieve_tpu_embedding_stochastic_gradient_descent_parameters(s, 1, 0, .table_id = 0);
}

static TfoOp *send(const Rig *rig, float gradient, TfoOps after) {
  TfoOutput value = tfo_constant(rig->s, TFO_FLOAT, TFO_SHAPE(1, 1), &gradient);
  return tfo_send_tpu_embedding_gradients(rig->s, TFO_OUTPUTS(value), TFO_NO_OUTPUTS, rig->config,
                                          .control_inputs = after);
}

static void what_enqueue_and_the_model_share_runs_once(void **state) {
  Rig *rig = *state;
  TfoScope *s = rig->s;
  TfoOutput counter = tfo_var_new(s, "counter", TFO_INT32, TFO_SCALAR, TFO_ZEROS);
  TfoOp *advance = tfo_var_add(s, counter, tfo_i32(s, 1));
  TfoOutput id = tfo_var_read(tfo_scope_with_control_inputs(s, TFO_OPS(advance)), counter);
  TfoOp *group = tfo_no_op(s, .control_inputs = TFO_OPS(enqueue(s, id, "inference"), advance));
  TfoOutput both = tfo_add_v2(s, rig->recv, tfo_cast(s, id, TFO_FLOAT));
  assert_ok(tfo_var_initialize(rig->session));
  assert_tensor(fetch(rig->session, both, TFO_OPS(group)), "float[1,1] [[11]]");

  TfoCall *call = NULL;
  TfoTensor *results[2];
  assert_ok(
      tfo_call_new(rig->session, TFO_NO_OUTPUTS, TFO_OUTPUTS(both, id), TFO_OPS(group), &call));
  assert_ok(tfo_call_run(call, TFO_NO_TENSORS, results));
  assert_tensor(results[0], "float[1,1] [[22]]");
  assert_tensor(results[1], "int32[] 2");
  tfo_call_free(call);
}

static void a_result_may_wait_for_enqueue_too(void **state) {
  Rig *rig = *state;
  for (int i = 0; i < 20; i++) {
    TfoOp *put = enqueue(rig->s, tfo_i32(rig->s, 2), "inference");
    TfoOutput result = tfo_identity(rig->s, rig->recv, .control_inputs = TFO_OPS(put));
    assert_tensor(fetch(rig->session, result, TFO_NO_OPS), "float[1,1] [[20]]");
  }
  assert_fails(run(rig->session, rig->recv.op), TFO_DEADLINE_EXCEEDED, "no batch was enqueued");
}

static void a_failed_run_leaves_no_batch_for_the_next(void **state) {
  Rig *rig = *state;
  TfoScope *s = rig->s;
  TfoOutput id = tfo_placeholder(s, TFO_INT32);
  TfoOutput unfed = tfo_placeholder(s, TFO_FLOAT);
  TfoOp *put = enqueue(s, id, "inference");
  TfoOutput late = tfo_at(
      tfo_recv_tpu_embedding_activations(s, 1, rig->config, .control_inputs = TFO_OPS(unfed.op)),
      0);
  TfoTensor *one = NULL;
  TfoTensor *three = NULL;
  TfoTensor *result = NULL;
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SCALAR, (int32_t[]){1}, &one));
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SCALAR, (int32_t[]){3}, &three));
  assert_fails(
      tfo_session_run(rig->session, TFO_FEEDS({id, one}), TFO_OUTPUTS(late), TFO_OPS(put), &result),
      TFO_INVALID_ARGUMENT, "must feed");
  assert_ok(tfo_session_run(rig->session, TFO_FEEDS({id, three}), TFO_OUTPUTS(rig->recv),
                            TFO_OPS(put), &result));
  assert_tensor(result, "float[1,1] [[30]]");
  tfo_tensor_free(one);
  tfo_tensor_free(three);
}

static void batches_are_received_in_order_up_to_the_depth(void **state) {
  Rig *rig = *state;
  TfoOp *puts[] = {enqueue(rig->s, tfo_i32(rig->s, 1), "inference"),
                   enqueue(rig->s, tfo_i32(rig->s, 2), "inference")};
  for (int i = 0; i < QUEUE_DEPTH; i++) assert_ok(run(rig->session, puts[i % 2]));
  assert_fails(run(rig->session, puts[0]), TFO_RESOURCE_EXHAUSTED,
               "64 batches are waiting for Recv");
  for (int i = 0; i < QUEUE_DEPTH; i++)
    assert_tensor(fetch(rig->session, rig->recv, TFO_NO_OPS),
                  i % 2 ? "float[1,1] [[20]]" : "float[1,1] [[10]]");
  assert_fails(run(rig->session, rig->recv.op), TFO_DEADLINE_EXCEEDED, "no batch was enqueued");
}

static void training_batches_wait_for_gradients_up_to_the_depth(void **state) {
  Rig *rig = *state;
  TfoOp *put = enqueue(rig->s, tfo_i32(rig->s, 1), "train");
  TfoOp *both = tfo_no_op(rig->s, .control_inputs = TFO_OPS(put, rig->recv.op));
  TfoOp *gradients = send(rig, 1, TFO_NO_OPS);
  assert_fails(run(rig->session, gradients), TFO_FAILED_PRECONDITION, "no training batch");
  for (int i = 0; i < QUEUE_DEPTH; i++) assert_ok(run(rig->session, both));
  assert_fails(run(rig->session, both), TFO_RESOURCE_EXHAUSTED, "64 batches are waiting for Send");
  for (int i = 0; i < QUEUE_DEPTH; i++) assert_ok(run(rig->session, gradients));
  assert_tensor(fetch(rig->session, table_of(rig->s), TFO_NO_OPS),
                "float[4,1] [[0], [-54], [20], [30]]");
}

static void gradients_go_to_the_batch_of_their_own_run(void **state) {
  Rig *rig = *state;
  TfoScope *s = rig->s;
  assert_tensor(fetch(rig->session, rig->recv, TFO_OPS(enqueue(s, tfo_i32(s, 1), "train"))),
                "float[1,1] [[10]]");
  TfoOp *gradients = send(rig, 5, TFO_OPS(rig->recv.op));
  assert_tensor(
      fetch(rig->session, rig->recv, TFO_OPS(enqueue(s, tfo_i32(s, 2), "train"), gradients)),
      "float[1,1] [[20]]");
  assert_tensor(fetch(rig->session, table_of(s), TFO_NO_OPS), "float[4,1] [[0], [10], [15], [30]]");
}

typedef struct Feeder {
  TfoSession *session;
  TfoOp *put;
} Feeder;

static void *feed_late(void *argument) {
  const Feeder *feeder = argument;
  usleep(50000);
  return run(feeder->session, feeder->put);
}

static void recv_waits_for_another_thread(void **state) {
  Rig *rig = *state;
  Feeder feeder = {.put = enqueue(rig->s, tfo_i32(rig->s, 3), "inference")};
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = 2;
  assert_ok(tfo_session_new(rig->s, &options, &feeder.session));
  assert_ok(run(feeder.session, rig->set_up));
  unsetenv("TFOPS_EMBEDDING_WAIT_MS");
  pthread_t thread;
  void *error = NULL;
  assert_int_equal(pthread_create(&thread, NULL, feed_late, &feeder), 0);
  assert_tensor(fetch(feeder.session, rig->recv, TFO_NO_OPS), "float[1,1] [[30]]");
  pthread_join(thread, &error);
  assert_ok(error);
  tfo_session_free(feeder.session);
}

static void sessions_do_not_share_tables(void **state) {
  Rig *rig = *state;
  TfoScope *s = rig->s;
  TfoOutput ready = tfo_is_tpu_embedding_initialized(s);
  TfoOutput table = table_of(s);
  TfoSession *other = open_session(s);
  assert_tensor(fetch(other, ready, TFO_NO_OPS), "bool[] false");
  assert_fails(run(other, table.op), TFO_FAILED_PRECONDITION, "not configured");
  assert_ok(run(other, rig->set_up));
  assert_ok(run(other, send(rig, 1, TFO_OPS(enqueue(s, tfo_i32(s, 0), "backward_pass_only")))));
  assert_tensor(fetch(other, table, TFO_NO_OPS), "float[4,1] [[-1], [10], [20], [30]]");
  tfo_session_free(other);
  assert_tensor(fetch(rig->session, table, TFO_NO_OPS), "float[4,1] [[0], [10], [20], [30]]");
}

static void freeing_a_session_or_an_eager_scope_frees_its_tables(void **state) {
  enum { ROWS = 16 << 20, SIZE = ROWS * sizeof(float) };
  Rig *rig = *state;
  uint8_t bytes[CONFIG_ROOM];
  TfoBytes config = write_config(bytes, ROWS, 0);
  size_t before = heap_in_use();
  TfoSession *session = open_session(rig->s);
  assert_ok(run(session, tfo_configure_tpu_embedding(rig->s, config)));
  assert_uint_in_range(heap_in_use(), before + SIZE / 2, before + SIZE * 3 / 2);
  tfo_session_free(session);
  assert_true(heap_in_use() < before + SIZE / 2);

  TfoScope *eager = tfo_eager_new(NULL);
  assert_non_null(tfo_configure_tpu_embedding(eager, config));
  assert_uint_in_range(heap_in_use(), before + SIZE / 2, before + SIZE * 3 / 2);
  tfo_scope_free(eager);
  assert_true(heap_in_use() < before + SIZE / 2);
}

static void a_config_that_would_crash_the_engine_is_refused(void **state) {
  Rig *rig = *state;
  uint8_t bytes[CONFIG_ROOM];
  TfoBytes bad = write_config(bytes, 4, 100);
  tfo_recv_tpu_embedding_activations(rig->s, 1, bad);
  assert_scope_fails(rig->s, TFO_INVALID_ARGUMENT, "feature 0 has table_id 100");

  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(rig->s, &graph));
  assert_int_equal(bad.size, rig->config.size);
  for (void *at; (at = memmem(graph.data, graph.size, rig->config.data, bad.size));)
    memcpy(at, bad.data, bad.size);
  assert_fails(tfo_graph_load_bytes(tfo_scope_sub(rig->s, "copy"), graph), TFO_INVALID_ARGUMENT,
               "feature 0 has table_id 100");
  tfo_bytes_free(&graph);
}

static void activations_pass_their_second_input_and_its_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput variable = tfo_f32s(s, TFO_FLOATS(7));
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 2));
  TfoOutput y = tfo_tpu_embedding_activations(s, variable, x, 0, 0);
  TfoOutputs dx =
      tfo_gradients(s, TFO_OUTPUTS(tfo_square(s, y)), TFO_OUTPUTS(variable, x), TFO_NO_OUTPUTS);
  assert_value(s, y, "float[2] [1, 2]");
  assert_value(s, tfo_at(dx, 0), "float[1] [0]");
  assert_value(s, tfo_at(dx, 1), "float[2] [2, 4]");
}

#define rig_test(name) cmocka_unit_test_setup_teardown(name, set_up_rig, tear_down_rig)

int main(void) {
  const struct CMUnitTest tests[] = {
      rig_test(what_enqueue_and_the_model_share_runs_once),
      rig_test(a_result_may_wait_for_enqueue_too),
      rig_test(a_failed_run_leaves_no_batch_for_the_next),
      rig_test(batches_are_received_in_order_up_to_the_depth),
      rig_test(training_batches_wait_for_gradients_up_to_the_depth),
      rig_test(gradients_go_to_the_batch_of_their_own_run),
      rig_test(recv_waits_for_another_thread),
      rig_test(sessions_do_not_share_tables),
      rig_test(freeing_a_session_or_an_eager_scope_frees_its_tables),
      rig_test(a_config_that_would_crash_the_engine_is_refused),
      both_modes_test(activations_pass_their_second_input_and_its_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
