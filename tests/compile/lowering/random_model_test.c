/* Random graphs as one SavedModel with an open batch size: frozen, and compiled for each
 * instruction set, with the sanitizers that the tests have. An argument chooses the first seed. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

#include "native/run.h"
#include "random_graph.h"

enum { GRAPHS = 40, CASES = 3 };

static const struct {
  const char *name, *macro;
} sets[] = {{"avx512", "AVX512"}, {"avx2", "AVX2"}, {"neon", "NEON"}, {"portable", "PORTABLE"}};

static uint64_t first_seed = 1000;
static TfoTensor *inputs[CASES], *expected[CASES];

static int export_model(void **state) {
  (void)state;
  TfoScope *s = tfo_scope_new();
  TfoOutput x = random_placeholder(s), parts[GRAPHS];
  for (int i = 0; i < GRAPHS; i++) parts[i] = random_graph(s, x, first_seed + i, false);
  TfoOutput y = tfo_concat_v2(s, ((TfoOutputs){parts, GRAPHS}), tfo_i32(s, 0));
  TfoSession *session = plain_session(s);
  for (int i = 0; i < CASES; i++) {
    inputs[i] = random_batch(first_seed + i, 1 + i * i, false);
    assert_ok(tfo_session_run(session, TFO_FEEDS({x, inputs[i]}), TFO_OUTPUTS(y), TFO_NO_OPS,
                              &expected[i]));
  }
  TfoSignature signature = {"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})};
  assert_ok(tfo_model_export(session, scratch_path("model"), TFO_SIGNATURES(signature), NULL));
  tfo_session_free(session);
  tfo_scope_free(s);
  return 0;
}

static int free_cases(void **state) {
  (void)state;
  for (int i = 0; i < CASES; i++) {
    tfo_tensor_free(inputs[i]);
    tfo_tensor_free(expected[i]);
  }
  return 0;
}

static void frozen_equals_the_engine_with_each_set(void **state) {
  (void)state;
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  session.intra_op_threads = 2;
  options.session = &session;
  options.frozen = true;
  for (size_t set = 0; set < sizeof sets / sizeof sets[0]; set++) {
    if (!kernel_set_find(sets[set].name)) continue;
    setenv("TFOPS_INSTRUCTIONS", sets[set].name, 1);
    TfoModel *model;
    assert_ok(tfo_model_load(scratch_path("model"), &options, &model));
    for (int i = 0; i < CASES; i++) {
      TfoTensor *found;
      assert_ok(
          tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", inputs[i]}), TFO_STRINGS("y"), &found));
      assert_int_equal(tfo_tensor_count(found), tfo_tensor_count(expected[i]));
      assert_int_equal(first_difference(expected[i], tfo_tensor_data(found)), -1);
      tfo_tensor_free(found);
    }
    tfo_model_free(model);
  }
  unsetenv("TFOPS_INSTRUCTIONS");
}

static void check_library(const char *path) {
  size_t (*workspace_bytes)(int64_t);
  int (*run)(int64_t, const float *, float *, void *);
  void *library = dlopen(path, RTLD_NOW);
  assert_non_null(library);
  *(void **)&workspace_bytes = dlsym(library, "net_workspace_bytes");
  *(void **)&run = dlsym(library, "net_run");
  for (int i = 0; i < CASES; i++) {
    int64_t batch = tfo_tensor_shape(inputs[i]).dims[0];
    float *found = malloc(tfo_tensor_count(expected[i]) * sizeof *found);
    void *workspace = malloc(workspace_bytes(batch));
    assert_int_equal(run(batch, tfo_tensor_data(inputs[i]), found, workspace), 0);
    assert_int_equal(first_difference(expected[i], found), -1);
    free(found);
    free(workspace);
  }
  dlclose(library);
}

static void compiled_equals_the_engine_with_each_set(void **state) {
  (void)state;
  TfoModel *model;
  assert_ok(tfo_model_load(scratch_path("model"), NULL, &model));
  assert_ok(tfo_model_compile(model, scratch_path("c"), "net", NULL));
  tfo_model_free(model);
  for (size_t set = 0; set < sizeof sets / sizeof sets[0]; set++) {
    if (!kernel_set_find(sets[set].name)) continue;
    const char *library = scratch_path("c/%s.so", sets[set].name);
    char command[4096];
    snprintf(command, sizeof command, COMPILER " -DNET_INSTRUCTIONS_%s -o '%s' '%s' -lm",
             sets[set].macro, library, scratch_path("c/net.c"));
    assert_int_equal(system(command), 0);
    check_library(library);
  }
}

int main(int argc, char **argv) {
  if (argc == 2) first_seed = strtoull(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(frozen_equals_the_engine_with_each_set),
      cmocka_unit_test(compiled_equals_the_engine_with_each_set),
  };
  return cmocka_run_group_tests(tests, export_model, free_cases);
}
