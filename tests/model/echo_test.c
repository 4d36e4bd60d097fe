/* A value that is fed can be fetched too, in a run, a prepared call and a model. */
#include "sample.h"

static void a_run_gives_back_what_it_is_fed(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT), y = tfo_neg(s, x), z = tfo_square(s, y);
  TfoSession *session;
  TfoTensor *results[4];
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_session_run(session, TFO_FEEDS({x, FLOATS(TFO_SCALAR, 3)}), TFO_OUTPUTS(x, y, x, z),
                            TFO_NO_OPS, results));
  assert_tensor(results[0], "float[] 3");
  assert_tensor(results[1], "float[] -3");
  assert_tensor(results[2], "float[] 3");
  assert_tensor(results[3], "float[] 9");
  assert_ok(tfo_session_run(session, TFO_FEEDS({y, FLOATS(TFO_SCALAR, 5)}), TFO_OUTPUTS(y),
                            TFO_NO_OPS, results));
  assert_tensor(results[0], "float[] 5");
  tfo_session_free(session);
}

static void a_prepared_call_echoes_copies_on_every_route(void **state) {
  enum { COUNT = 40 };
  TfoScope *s = *state;
  TfoOutput feeds[COUNT], fetches[COUNT];
  TfoTensor *inputs[COUNT], *results[COUNT];
  for (int i = 0; i < COUNT; i++) {
    feeds[i] = tfo_placeholder(s, TFO_INT32);
    fetches[COUNT - 1 - i] = i % 2 ? feeds[i] : tfo_neg(s, feeds[i]);
    assert_ok(tfo_tensor_new(TFO_INT32, TFO_SCALAR, &i, &inputs[i]));
  }
  TfoSession *session;
  TfoCall *call;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, (TfoOutputs){feeds, COUNT}, (TfoOutputs){fetches, COUNT},
                         TFO_NO_OPS, &call));
  for (int run = 0; run < 20; run++) {
    int *exposed = tfo_tensor_mutable_data(inputs[1]);
    *exposed = 1;
    assert_ok(tfo_call_run(call, (TfoTensors){(const TfoTensor **)inputs, COUNT}, results));
    *exposed = 99;
    for (int i = 0; i < COUNT; i++) {
      assert_true(element(results[COUNT - 1 - i], 0) == (i % 2 ? i : -i));
      tfo_tensor_free(results[COUNT - 1 - i]);
    }
  }
  for (int i = 0; i < COUNT; i++) tfo_tensor_free(inputs[i]);
  tfo_call_free(call);
  tfo_session_free(session);
}

static void export_echo(TfoScope *s, const char *path) {
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoOutput key = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1));
  TfoOutput y = tfo_square(s, x);
  TfoSignatures signatures = TFO_SIGNATURES(
      {"keyed", TFO_PORTS({"x", x}, {"key", key}), TFO_PORTS({"y", y}, {"key", key}, {"x", x})},
      {"inner", TFO_PORTS({"y", y}), TFO_PORTS({"y", y}, {"again", y})});
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_model_export(session, path, signatures, NULL));
  tfo_session_free(session);
}

static void a_signature_echoes_its_input(void **state) {
  export_echo(*state, scratch_path("echo"));
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  for (int frozen = 0; frozen <= 1; frozen++) {
    options.frozen = frozen;
    TfoModel *model;
    TfoTensor *results[3];
    assert_ok(tfo_model_load(scratch_path("echo"), &options, &model));
    TfoArguments inputs =
        TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1), 3)}, {"key", TEXTS(TFO_SHAPE(1), "k")});
    assert_ok(tfo_model_call(model, "keyed", inputs, TFO_STRINGS("key", "y", "x"), results));
    assert_tensor(results[0], "string[1] [\"k\"]");
    assert_tensor(results[1], "float[1] [9]");
    assert_tensor(results[2], "float[1] [3]");
    assert_tensor(call_one(model, "inner", TFO_ARGUMENTS({"y", FLOATS(TFO_SHAPE(1), 5)}), "again"),
                  "float[1] [5]");
    tfo_model_free(model);
  }
}

/* A server hands the names in a signature straight to the engine. */
static void an_export_names_no_tensor_as_both_input_and_output(void **state) {
  export_echo(*state, scratch_path("served"));
  TfoListing *listing;
  assert_ok(tfo_listing_read(scratch_path("served"), &listing));
  const TfoListedGraph *graph = tfo_listing_graph(listing, 0);
  assert_int_equal(graph->signatures.count, 2);
  for (size_t k = 0; k < graph->signatures.count; k++) {
    const TfoListedSignature *signature = &graph->signatures.data[k];
    for (size_t i = 0; i < signature->inputs.count; i++)
      for (size_t j = 0; j < signature->outputs.count; j++)
        assert_string_not_equal(signature->inputs.data[i].tensor,
                                signature->outputs.data[j].tensor);
  }
  tfo_listing_free(listing);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_run_gives_back_what_it_is_fed),
      graph_test(a_prepared_call_echoes_copies_on_every_route),
      graph_test(a_signature_echoes_its_input),
      graph_test(an_export_names_no_tensor_as_both_input_and_output),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
