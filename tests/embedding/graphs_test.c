/* Graphs that TensorFlow 2.7.1's own TPUEmbedding class wrote. */
#include "support/support.h"

#define GRAPH(name) SOURCE_DIR "/tests/embedding/tpu_embedding_" name ".pb"

static TfoError *run_target(TfoScope *s, TfoSession *session, const char *name) {
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(tfo_scope_find(s, name).op),
                         NULL);
}

static void assert_fetches(TfoScope *s, TfoSession *session, const char *name, TfoOps targets,
                           double expected) {
  TfoTensor *value = NULL;
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(tfo_scope_find(s, name)), targets,
                            &value));
  assert_float_equal(element(value, 0), expected, 1e-4);
  tfo_tensor_free(value);
}

static void train(TfoScope *s, const char *path) {
  static const double losses[] = {59.08191, 52.72727, 48.70026};
  assert_ok(tfo_graph_load(s, path));
  for (int threads = 1; threads <= 4; threads += 3) {
    TfoSessionOptions options = TFO_SESSION_DEFAULTS;
    options.inter_op_threads = threads;
    TfoSession *session = NULL;
    assert_ok(tfo_session_new(s, &options, &session));
    assert_ok(run_target(s, session, "configure"));
    assert_ok(run_target(s, session, "init_vars"));
    assert_ok(run_target(s, session, "load"));
    for (int step = 0; step < 3; step++)
      assert_fetches(s, session, "loss", TFO_OPS(tfo_scope_find(s, "enqueue").op), losses[step]);
    assert_ok(run_target(s, session, "retrieve"));
    assert_fetches(s, session, "table_sum", TFO_NO_OPS, 51.44230);
    tfo_session_free(session);
  }
}

static void a_graph_for_one_core_trains(void **state) { train(*state, GRAPH("one_core")); }

static void a_rewritten_graph_trains(void **state) { train(*state, GRAPH("rewritten")); }

static void a_graph_for_two_cores_is_refused(void **state) {
  TfoScope *s = *state;
  TfoSession *session = NULL;
  assert_ok(tfo_graph_load(s, GRAPH("two_cores")));
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_fails(run_target(s, session, "configure"), TFO_UNIMPLEMENTED, "num_tensor_cores is 2");
  assert_fails(run_target(s, session, "TPUReplicateMetadata"), TFO_UNIMPLEMENTED,
               "num_replicas is 2");
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_graph_for_one_core_trains),
      graph_test(a_rewritten_graph_trains),
      graph_test(a_graph_for_two_cores_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
