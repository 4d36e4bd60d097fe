/* Training steps and SavedModel signatures, through tfops. peers.py has the same nets. */
#include <math.h>

#include "check.h"
#include "worker.h"

TFO_LOG_QUIET_AT_START;

enum { BATCH = 64, SIDE = 28, CLASSES = 10 };

static TfoCall *step;
static TfoModel *model;
static TfoTensor *images, *labels;

static TfoTensor *ramp(TfoShape shape) {
  TfoTensor *tensor = NULL;
  check(tfo_tensor_zeros(TFO_FLOAT, shape, &tensor));
  fill_ramp(tfo_tensor_mutable_data(tensor), tfo_tensor_count(tensor));
  return tensor;
}

static TfoOutput weights(TfoScope *s, const char *name, TfoShape shape) {
  TfoTensor *initial = ramp(shape);
  float *values = tfo_tensor_mutable_data(initial);
  for (size_t i = 0; i < tfo_tensor_count(initial); i++)
    values[i] = (float)(0.05 * sin((double)i * (double)i));
  TfoOutput variable = tfo_var_from(s, name, tfo_const(s, initial, TFO_FLOAT));
  tfo_tensor_free(initial);
  return tfo_var_read(s, variable);
}

static TfoOutput dense(TfoScope *s, TfoOutput x, int64_t in, int64_t out) {
  TfoOutput product = tfo_mat_mul(s, x, weights(s, "kernel", TFO_SHAPE(in, out)));
  return tfo_bias_add(s, product, weights(s, "bias", TFO_SHAPE(out)));
}

static TfoOutput convolve(TfoScope *s, TfoOutput x, int64_t in, int64_t out) {
  TfoOutput y = tfo_conv2d(s, x, weights(s, "kernel", TFO_SHAPE(3, 3, in, out)),
                           TFO_INTS(1, 1, 1, 1), "SAME");
  y = tfo_relu(s, tfo_bias_add(s, y, weights(s, "bias", TFO_SHAPE(out))));
  return tfo_max_pool(s, y, TFO_INTS(1, 2, 2, 1), TFO_INTS(1, 2, 2, 1), "VALID");
}

static TfoOutput flatten(TfoScope *s, TfoOutput x) {
  return tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(BATCH, -1)));
}

static TfoOutput mlp(TfoScope *s, TfoOutput x) {
  x = tfo_relu(s, dense(tfo_scope_sub(s, "first"), flatten(s, x), SIDE * SIDE, 256));
  x = tfo_relu(s, dense(tfo_scope_sub(s, "second"), x, 256, 128));
  return dense(tfo_scope_sub(s, "last"), x, 128, CLASSES);
}

static TfoOutput convnet(TfoScope *s, TfoOutput x) {
  x = convolve(tfo_scope_sub(s, "first"), x, 1, 16);
  x = convolve(tfo_scope_sub(s, "second"), x, 16, 32);
  return dense(tfo_scope_sub(s, "last"), flatten(s, x), SIDE / 4 * SIDE / 4 * 32, CLASSES);
}

static void prepare_step(TfoOutput (*net)(TfoScope *, TfoOutput)) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(BATCH, SIDE, SIDE, 1));
  TfoOutput y = tfo_placeholder(s, TFO_INT32, .shape = TFO_SHAPE(BATCH));
  TfoOutput losses = tfo_sparse_softmax_cross_entropy_with_logits(s, net(s, x), y).loss;
  TfoOutput loss = tfo_mean(s, losses, tfo_i32(s, 0));
  TfoOp *update = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, tfo_f32(s, 1e-4f));
  TfoSession *session = NULL;
  check(tfo_session_new(s, NULL, &session));
  check(tfo_var_initialize(session));
  check(tfo_call_new(session, TFO_OUTPUTS(x, y), TFO_OUTPUTS(loss), TFO_OPS(update), &step));
  images = ramp(TFO_SHAPE(BATCH, SIDE, SIDE, 1));
  int32_t classes[BATCH];
  for (int i = 0; i < BATCH; i++) classes[i] = i % CLASSES;
  check(tfo_tensor_new(TFO_INT32, TFO_SHAPE(BATCH), classes, &labels));
}

static void prepare_mlp(const char *folder) { (void)folder, prepare_step(mlp); }
static void prepare_convnet(const char *folder) { (void)folder, prepare_step(convnet); }

static void load(const char *folder, const char *name, TfoShape input) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  check(tfo_model_load(path, NULL, &model));
  images = ramp(input);
}

static void load_small(const char *folder) { load(folder, "small", TFO_SHAPE(1, 64)); }
static void load_large(const char *folder) { load(folder, "large", TFO_SHAPE(4, 224, 224, 3)); }

static Sample run(long count) {
  double start = now();
  TfoTensor *result = NULL;
  for (long i = 0; i < count; i++) {
    tfo_tensor_free(result);
    check(step ? tfo_call_run(step, TFO_TENSORS(images, labels), &result)
               : tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", images}), TFO_STRINGS("output_0"),
                                &result));
  }
  Sample sample = {now() - start, sum_of(tfo_tensor_data(result), tfo_tensor_count(result))};
  tfo_tensor_free(result);
  return sample;
}

int main(int argc, char **argv) {
  const Work works[] = {{"train_mlp", prepare_mlp, run},
                        {"train_convnet", prepare_convnet, run},
                        {"small", load_small, run},
                        {"large", load_large, run},
                        {NULL, NULL, NULL}};
  return serve(works, argc, argv);
}
