#include "sample.h"
#include "support/starve.h"

static const TfoTensor *row, *words;
static const char *folder, *graph_file;

static TfoError *load_and_call(const char *path, TfoModel **model) {
  TfoTensor *y = NULL;
  TfoError *error = tfo_model_load(path, NULL, model);
  if (!error) error = tfo_model_call(*model, NULL, TFO_ARGUMENTS({"x", row}), TFO_STRINGS("y"), &y);
  if (!error) assert_true(element(y, 0) == 31.5);
  tfo_tensor_free(y);
  return error;
}

static TfoError *apply_and_export(void) {
  TfoModel *model;
  TfoError *error = load_and_call(STORED_MODEL, &model);
  TfoScope *s = tfo_model_scope(model);
  tfo_model_apply(s, model, NULL, TFO_PORTS({"x", tfo_placeholder(s, TFO_FLOAT)}),
                  TFO_STRINGS("y"));
  if (!error) error = tfo_scope_take_error(s);
  if (!error)
    error = tfo_model_export(tfo_model_session(model), folder, tfo_model_signatures(model), NULL);
  if (!error) error = tfo_model_save(model, folder);
  tfo_model_free(model);
  return error;
}

static void square_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_neg(s, tfo_square(s, tfo_at(args, 0), .name = "square"))));
}

/* A GraphDef with a variable and a call, and its checkpoint. */
static void write_graph(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput w = tfo_var_read(s, tfo_var_from(s, "w", tfo_f32(s, 2)));
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), square_body, NULL);
  tfo_function_call(s, f, TFO_OUTPUTS(tfo_mul(s, w, tfo_placeholder(s, TFO_FLOAT))));
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_checkpoint_save(s, session, scratch_path("graph"), NULL));
  assert_ok(tfo_graph_save(s, graph_file = scratch_path("graph.pb")));
  tfo_session_free(session);
  tfo_scope_free(s);
}

static TfoError *load_graph_for_inner_tensor(void) {
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.outputs = TFO_STRINGS("square");
  TfoModel *model;
  TfoError *error = tfo_model_load(graph_file, &options, &model);
  tfo_model_free(model);
  return error;
}

static TfoError *write_and_read_npy(void) {
  TfoBytes npy;
  TfoTensor *again = NULL;
  TfoError *error = tfo_npy_save_bytes(words, &npy);
  if (!error) error = tfo_npy_load_bytes(npy, &again);
  if (!error) assert_int_equal(tfo_tensor_string(again, 1).size, 33);
  tfo_tensor_free(again);
  tfo_bytes_free(&npy);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  row = FLOATS(TFO_SHAPE(1, 2), 1, 10);
  words = TEXTS(TFO_SHAPE(2), "a", "long enough to need its own bytes");
  folder = scratch_path("model");
  starve(write_and_read_npy);
  starve(apply_and_export);
  write_graph();
  starve(load_graph_for_inner_tensor);
  TfoModel *model = load_model(folder);
  assert_sample(model);
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
