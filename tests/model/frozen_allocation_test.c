#include "frozen_pair.h"
#include "support/starve.h"

static const char *path;
static const TfoTensor *input;
static TfoTensor *expected;

static TfoError *load_call_and_describe(void) {
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.intra_op_threads = 1;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = true;
  options.session = &session;
  TfoModel *model;
  TfoTensor *y = NULL;
  FILE *sink = fopen("/dev/null", "w");
  TfoError *error = tfo_model_load(path, &options, &model);
  if (!error)
    error = tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", input}), TFO_STRINGS("y"), &y);
  if (!error) assert_true(tensors_agree(y, expected));
  if (!error) error = tfo_model_print_plan(model, NULL, 1, (TfoInputShapes){0}, sink);
  fclose(sink);
  tfo_tensor_free(y);
  tfo_model_free(model);
  return error;
}

static TfoError *call_into_and_profile(TfoModel *model, TfoProfile *profile, TfoTensor *target) {
  TfoArguments x = TFO_ARGUMENTS({"x", input});
  TfoCallOptions options = TFO_CALL_DEFAULTS;
  options.timeout_ms = 600000;
  TfoError *error = tfo_model_call_into(model, NULL, x, TFO_STRINGS("y"), &options, &target);
  if (error) return error;
  assert_true(tensors_agree(target, expected));
  TfoTensor *y;
  error = tfo_profile_call(profile, model, NULL, x, TFO_STRINGS("y"), &y);
  tfo_tensor_free(y);
  return error;
}

static TfoModel *served;

static TfoError *serve(void) {
  TfoModelHandle *handle = NULL;
  TfoProfile *profile = NULL;
  TfoTensor *target = NULL;
  TfoError *error = tfo_model_handle_new(&handle);
  if (!error) error = tfo_model_handle_set(handle, served);
  if (!error) error = tfo_profile_new(&profile);
  if (!error) error = tfo_tensor_zeros(TFO_FLOAT, tfo_tensor_shape(expected), &target);
  if (!error) error = call_into_and_profile(served, profile, target);
  tfo_tensor_free(target);
  tfo_profile_free(profile);
  tfo_model_handle_free(handle);
  return error;
}

static void starve_model(TfoScope *s, TfoOutput x, TfoOutput y) {
  Pair pair = pair_of(s, x, y, NULL);
  path = pair.path;
  input = random_rows(2);
  expected = call_one(pair.plain, NULL, TFO_ARGUMENTS({"x", input}), "y");
  served = pair.frozen;
  assert_same_rows(pair, 2);
  starve(serve);
  pair_free(pair);
  starve(load_call_and_describe);
  tfo_tensor_free(expected);
}

static void each_failed_allocation_of_a_whole_plan_is_an_error(void **state) {
  TfoOutput x = rows(*state);
  starve_model(*state, x, dense(*state, x));
}

static void each_failed_allocation_of_a_split_graph_is_an_error(void **state) {
  TfoOutput x = rows(*state);
  starve_model(*state, x, dense(*state, tfo_bessel_j0(*state, x)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(each_failed_allocation_of_a_whole_plan_is_an_error),
      graph_test(each_failed_allocation_of_a_split_graph_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
