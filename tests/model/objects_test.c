/* Saved functions under misuse, damage and a lack of memory. The model is from python_objects.py:
 * inner.f(x, training) gives 2 a a + training, where the square's saved gradient is a a. */
#include <stdlib.h>
#include <string.h>

#include "sample.h"
#include "support/starve.h"

#define MODEL SOURCE_DIR "/tests/model/python_objects"

static TfoError *take_gradient(TfoModel *model, TfoTensor **dx) {
  TfoScope *s = tfo_model_scope(model);
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(3));
  TfoOutputs y = tfo_model_apply(s, model, "inner.f", TFO_PORTS({"x.a", x}), TFO_STRINGS("y"));
  TfoOutputs slopes = tfo_gradients(s, y, TFO_OUTPUTS(x), TFO_NO_OUTPUTS);
  TfoError *error = tfo_scope_take_error(s);
  return error ? error
               : tfo_session_run(tfo_model_session(model), TFO_NO_FEEDS, slopes, TFO_NO_OPS, dx);
}

static const TfoTensor *three;

/* One model lives through all failures. With ROUNDS set, each gets a model of its own. */
static TfoModel *survivor;

static TfoError *call_and_differentiate(void) {
  TfoModel *model = survivor;
  TfoTensor *y = NULL, *dx = NULL;
  TfoError *error = model ? NULL : tfo_model_load(MODEL, NULL, &model);
  if (!error)
    error = tfo_model_call(model, "inner.f(training=True)", TFO_ARGUMENTS({"x.a", three}),
                           TFO_STRINGS("y"), &y);
  if (y) assert_tensor(y, "float[1] [19]");
  if (!error) error = take_gradient(model, &dx);
  if (dx) assert_tensor(dx, "float[1] [18]");
  if (!survivor) tfo_model_free(model);
  return error;
}

static void each_allocation_may_fail(void **state) {
  (void)state;
  if (!getenv("ROUNDS")) survivor = load_model(MODEL);
  starve(call_and_differentiate);
  tfo_model_free(survivor);
}

static void any_name_finds_a_trace_or_gives_an_error(void **state) {
  (void)state;
  static const char *const parts[] = {"inner", ".", "f", "(", ")",    "training", "=", "True",
                                      ",",     " ", "#", "1", "none", "weight",   "'", "inner.f"};
  TfoModel *model = load_model(MODEL);
  uint64_t seed = 15;
  for (int round = 0; round < 3000; round++) {
    char name[128], *end = stpcpy(name, round % 2 ? "inner.f(" : "");
    for (uint64_t count = next_random(&seed) % 7; count; count--)
      end = stpcpy(end, parts[next_random(&seed) % (sizeof parts / sizeof *parts)]);
    char *exact = strdup(name);
    const TfoSignature *signature;
    TfoError *error = tfo_model_signature(model, exact, &signature);
    assert_true(error ? !signature : strncmp(signature->key, "inner.f(training=", 17) == 0);
    tfo_error_free(error);
    free(exact);
  }
  assert_fails(try_call(model, "inner.f", TFO_ARGUMENTS({NULL, NULL}), "y"), TFO_INVALID_ARGUMENT,
               "NULL");
  assert_fails(try_call(model, NULL, TFO_NO_ARGUMENTS, "y"), TFO_NOT_FOUND,
               "inner.f(training=False), inner.f(training=True)");
  TfoListedSignatures functions;
  assert_fails(tfo_model_functions(NULL, &functions), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_model_functions(model, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_listing_functions(NULL, 0, &functions), TFO_INVALID_ARGUMENT, "NULL");
  tfo_model_free(model);
  model = load_model(STORED_MODEL);
  assert_ok(tfo_model_functions(model, &functions));
  assert_int_equal(functions.count, 0);
  tfo_model_free(model);
}

static void a_function_can_be_the_signature_of_a_load(void **state) {
  (void)state;
  for (int names_outputs = 0; names_outputs < 2; names_outputs++) {
    TfoModelOptions options = TFO_MODEL_DEFAULTS;
    options.frozen = true;
    options.signature = "inner.f(training=True)";
    options.outputs = (TfoStrings){(const char *[]){"y"}, names_outputs};
    TfoModel *model;
    assert_ok(tfo_model_load(MODEL, &options, &model));
    assert_tensor(call_one(model, NULL, TFO_ARGUMENTS({"x.a", three}), "y"), "float[1] [19]");
    assert_tensor(call_one(model, "inner.f", TFO_ARGUMENTS({"x.a", three}), "y"), "float[1] [18]");
    tfo_model_free(model);
  }
}

/* The objects are at the end of the file. */
static void damaged_objects_give_an_error_or_a_result(void **state) {
  (void)state;
  const char *folder = scratch_path("damaged"), *file = scratch_path("damaged/saved_model.pb");
  TfoModel *model = load_model(MODEL);
  assert_ok(tfo_model_save(model, folder));
  tfo_model_free(model);
  size_t size;
  char *bytes = read_whole(file, &size);
  size_t start = (char *)memmem(bytes, size, "inner", 5) - bytes;
  for (char *next; (next = memmem(bytes + start + 1, size - start - 1, "\x12\x05inner", 7));)
    start = next - bytes;
  uint64_t seed = 15;
  int refused = 0, rounds = getenv("ROUNDS") ? atoi(getenv("ROUNDS")) : 25;
  for (int round = 0; round < rounds; round++) {
    size_t at = start + next_random(&seed) % (size - start);
    char bit = (char)(1 << next_random(&seed) % 8);
    bytes[at] ^= bit;
    write_file(file, bytes, size);
    bytes[at] ^= bit;
    TfoTensor *dx = NULL;
    TfoError *error = tfo_model_load(folder, NULL, &model);
    if (!error) error = take_gradient(model, &dx);
    assert_true(!error != !dx);
    refused += error != NULL;
    tfo_error_free(error);
    tfo_tensor_free(dx);
    tfo_model_free(model);
  }
  assert_true(refused > 0 && refused < rounds);
  free(bytes);
}

int main(void) {
  three = FLOATS(TFO_SHAPE(1), 3);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_name_finds_a_trace_or_gives_an_error),
      cmocka_unit_test(a_function_can_be_the_signature_of_a_load),
      cmocka_unit_test(damaged_objects_give_an_error_or_a_result),
      cmocka_unit_test(each_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
