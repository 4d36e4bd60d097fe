/* A loaded model as a graph to build on, train and save again. */
#include "sample.h"

static int set_up(void **state) {
  *state = load_model(STORED_MODEL);
  return 0;
}

static int tear_down(void **state) {
  assert_scope_ok(tfo_model_scope(*state));
  tfo_model_free(*state);
  return 0;
}

static TfoTensor *fetch(TfoModel *model, TfoFeeds feeds, TfoOutput output) {
  TfoTensor *value;
  assert_ok(
      tfo_session_run(tfo_model_session(model), feeds, TFO_OUTPUTS(output), TFO_NO_OPS, &value));
  return value;
}

static TfoOutput apply(TfoScope *s, TfoModel *model, TfoOutput x) {
  return tfo_at(tfo_model_apply(s, model, NULL, TFO_PORTS({"x", x}), TFO_STRINGS("y")), 0);
}

static TfoOutput row(TfoScope *s, float first, float second) {
  return tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 2), (float[]){first, second});
}

static void ops_are_added_after_a_signature(void **state) {
  TfoOutput negated = tfo_neg(tfo_model_scope(*state), tfo_model_output(*state, NULL, "y"));
  TfoFeeds feeds = TFO_FEEDS({tfo_model_input(*state, NULL, "x"), FLOATS(TFO_SHAPE(1, 2), 1, 0)});
  assert_tensor(fetch(*state, feeds, negated), "float[1,2] [[-1.5, -1.5]]");
}

static void a_signature_is_applied_to_other_ops_and_to_itself(void **state) {
  TfoScope *s = tfo_model_scope(*state);
  TfoOutput once = apply(s, *state, tfo_neg(s, row(s, -1, 0)));
  assert_tensor(fetch(*state, TFO_NO_FEEDS, once), "float[1,2] [[1.5, 1.5]]");
  assert_tensor(fetch(*state, TFO_NO_FEEDS, apply(s, *state, once)), "float[1,2] [[6.5, 8.5]]");
  TfoOutputs scaled = tfo_model_apply(
      s, *state, "scale", TFO_PORTS({"x", tfo_f32s(s, TFO_FLOATS(2))}), TFO_STRINGS("y"));
  assert_tensor(fetch(*state, TFO_NO_FEEDS, tfo_at(scaled, 0)), "float[1] [6]");
}

static void build_lookup(TfoScope *body, TfoOutputs args, void *model) {
  tfo_function_return(body,
                      tfo_model_apply(body, model, "words", TFO_PORTS({"words", args.data[0]}),
                                      TFO_STRINGS("ids")));
}

static void a_signature_is_applied_in_a_function(void **state) {
  TfoScope *s = tfo_model_scope(*state);
  TfoFunction *lookup =
      tfo_function(s, "lookup", TFO_SPECS({TFO_STRING, TFO_SHAPE(-1)}), build_lookup, *state);
  TfoOutputs ids = tfo_function_call(s, lookup, TFO_OUTPUTS(tfo_strs(s, TFO_STRINGS("blue"))));
  assert_tensor(fetch(*state, TFO_NO_FEEDS, tfo_at(ids, 0)), "int64[1] [2]");
}

static void applied_inputs_are_checked_now_or_in_the_run(void **state) {
  TfoScope *s = tfo_model_scope(*state), *other = tfo_scope_new();
  apply(s, *state, tfo_f32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "input 'x' is float[], but must be float[?,2]");
  apply(other, *state, row(other, 1, 2));
  assert_scope_fails(other, TFO_INVALID_ARGUMENT, "the scope is not the model's");
  tfo_scope_free(other);
  TfoOutput any = tfo_placeholder(s, TFO_FLOAT);
  TfoOutputs y = tfo_model_apply(s, *state, "scale", TFO_PORTS({"x", any}), TFO_STRINGS("y"));
  TfoTensor *value;
  assert_fails(tfo_session_run(tfo_model_session(*state), TFO_FEEDS({any, FLOATS(TFO_SCALAR, 1)}),
                               y, TFO_NO_OPS, &value),
               TFO_INVALID_ARGUMENT, "not compatible with expected shape");
}

/* The gradient of the sum of [1, 10] w + b is [[1, 1], [10, 10]], and b does not train. */
static void a_trained_model_is_saved_again_whole(void **state) {
  TfoScope *s = tfo_model_scope(*state);
  TfoOp *step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD),
                                       apply(s, *state, row(s, 1, 10)), tfo_f32(s, .5F));
  TfoSession *session = tfo_model_session(*state);
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(step), NULL));
  assert_ok(tfo_model_save(*state, scratch_path("trained")));
  TfoModel *again = load_model(scratch_path("trained"));
  assert_tensor(
      call_one(again, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(2, 2), 1, 0, 0, 1)}), "y"),
      "float[2,2] [[1, 1], [-1.5, -1.5]]");
  assert_tensor(call_one(again, "note", TFO_NO_ARGUMENTS, "text"), "string[] \"hello\"");
  tfo_model_free(again);
}

static void a_model_is_saved_over_itself(void **state) {
  const char *path = scratch_path("in [place]");
  assert_ok(tfo_model_save(*state, path));
  TfoModel *model = load_model(path);
  assert_ok(tfo_model_save(model, path));
  assert_ok(tfo_model_save(model, path));
  tfo_model_free(model);
  model = load_model(path);
  assert_sample(model);
  tfo_model_free(model);
}

static void a_loaded_model_is_exported_with_its_assets_and_tables(void **state) {
  const char *path = scratch_path("again");
  assert_ok(tfo_model_export(tfo_model_session(*state), path, tfo_model_signatures(*state), NULL));
  TfoModel *model = load_model(path);
  assert_sample(model);
  assert_ok(tfo_model_export(tfo_model_session(model), path, tfo_model_signatures(model), NULL));
  tfo_model_free(model);
  model = load_model(path);
  assert_sample(model);
  tfo_model_free(model);
}

#define model_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      model_test(ops_are_added_after_a_signature),
      model_test(a_signature_is_applied_to_other_ops_and_to_itself),
      model_test(a_signature_is_applied_in_a_function),
      model_test(applied_inputs_are_checked_now_or_in_the_run),
      model_test(a_trained_model_is_saved_again_whole),
      model_test(a_model_is_saved_over_itself),
      model_test(a_loaded_model_is_exported_with_its_assets_and_tables),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
