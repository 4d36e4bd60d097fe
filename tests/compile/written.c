#include "written.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

TfoModel *model_of_signature(TfoScope *scope, TfoSignature signature) {
  static int serial;
  const char *path = scratch_path("model%d", serial++);
  TfoSession *session;
  TfoModel *model;
  assert_scope_ok(scope);
  assert_ok(tfo_session_new(scope, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_model_export(session, path, TFO_SIGNATURES(signature), NULL));
  tfo_session_free(session);
  tfo_scope_free(scope);
  assert_ok(tfo_model_load(path, NULL, &model));
  return model;
}

TfoModel *model_of_formula(Formula formula, TfoShape shape) {
  TfoScope *scope = tfo_scope_new();
  TfoOutput x = tfo_placeholder(scope, TFO_FLOAT, .shape = shape), y = formula(scope, x);
  return model_of_signature(
      scope, (TfoSignature){"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})});
}

TfoTensor *random_tensor(TfoShape shape, uint64_t seed) {
  TfoTensor *tensor;
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, shape, &tensor));
  float *values = tfo_tensor_mutable_data(tensor);
  for (size_t i = 0; i < tfo_tensor_count(tensor); i++)
    values[i] = (float)(next_random(&seed) >> 40) * 0x1p-23F - 1;
  return tensor;
}

TfoOutput random_weights(TfoScope *scope, TfoShape shape) {
  static uint64_t seed;
  TfoTensor *tensor = random_tensor(shape, ++seed << 32);
  TfoOutput weights = tfo_constant(scope, TFO_FLOAT, shape, tfo_tensor_data(tensor));
  tfo_tensor_free(tensor);
  return weights;
}

Net net_build(TfoModel *model, const TfoCompileOptions *options) {
  static int serial;
  Net net = {.model = model, .folder = scratch_path("net%d", serial++)};
  assert_ok(tfo_model_compile(model, net.folder, "net", options));
  char *command;
  assert_true(asprintf(&command,
                       "cd '%s' && '%s' -std=c11 -Wall -Wextra -Werror -DNET_INSTRUCTIONS_PORTABLE "
                       "%s%s -shared -fPIC net.c -lm -o net.so",
                       net.folder, C_COMPILER,
                       *SANITIZERS ? "-fno-sanitize-recover=all -fsanitize=" : "", SANITIZERS) > 0);
  assert_int_equal(system(command), 0);
  free(command);
  void *library = dlopen(scratch_path("net%d/net.so", serial - 1), RTLD_NOW);
  assert_non_null(library);
  *(void **)&net.workspace_bytes = dlsym(library, "net_workspace_bytes_with");
  *(void **)&net.run = dlsym(library, "net_run_with");
  return net;
}

void net_free(Net *net) { tfo_model_free(net->model); }

void assert_net_equals_engine(const Net *net, TfoShape shape, const NetWeights *weights,
                              double tolerance) {
  TfoTensor *x = random_tensor(shape, shape.dims[0]), *expected;
  assert_ok(tfo_model_call(net->model, NULL, TFO_ARGUMENTS({"x", x}), TFO_STRINGS("y"), &expected));
  size_t count = tfo_tensor_count(expected);
  float *y = malloc(count * sizeof *y);
  void *workspace = malloc(net->workspace_bytes(shape.dims[0], 1));
  assert_int_equal(net->run(shape.dims[0], tfo_tensor_data(x), y, workspace, weights, NULL), 0);
  for (size_t i = 0; i < count; i++)
    if (!(fabs(y[i] - element(expected, i)) <= tolerance * fmax(1, fabs(element(expected, i)))))
      fail_msg("at a batch of %d, element %zu is %g, not %g", (int)shape.dims[0], i, y[i],
               element(expected, i));
  free(workspace);
  free(y);
  tfo_tensor_free(expected);
  tfo_tensor_free(x);
}
