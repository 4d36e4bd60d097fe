/* driver copy (FROM TO HOW)...: copies each file's readable tensors and metadata, and prints a line
 *   with "ok" or the error. HOW is "-", "compress", or a dtype for the floating tensors.
 * driver torch WEIGHTS INPUTS OUTPUTS SAVED: runs layers that have PyTorch's weights, by the rules
 *   that docs/weights.md gives, and saves the weights again. */
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum { MOST = 64 };

static TfoDType dtype_named(const char *name) {
  for (TfoDType dtype = TFO_FLOAT; dtype <= TFO_HALF; dtype++)
    if (strcmp(tfo_dtype_name(dtype), name) == 0) return dtype;
  return TFO_NO_DTYPE;
}

static TfoError *copy(TfoWeights *from, const char *to, const char *how) {
  TfoStrings all = tfo_weights_keys(from), notes = tfo_weights_metadata_keys(from);
  assert_true(all.count <= MOST && notes.count <= MOST);
  const char *keys[MOST], *values[MOST];
  TfoTensor *tensors[MOST];
  size_t count = 0;
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < all.count; i++) {
    if (!tfo_weights_specs(from).data[i].dtype) continue;
    keys[count] = all.data[i];
    error = tfo_weights_read(from, all.data[i], &tensors[count++]);
  }
  for (size_t i = 0; i < notes.count; i++) values[i] = tfo_weights_metadata(from, notes.data[i]);
  if (!error)
    error = tfo_weights_write(to, ((TfoStrings){keys, count}),
                              ((TfoTensors){(const TfoTensor **)tensors, count}),
                              .dtype = dtype_named(how), .compress = strcmp(how, "compress") == 0,
                              .metadata_keys = notes, .metadata_values = {values, notes.count});
  while (count) tfo_tensor_free(tensors[--count]);
  return error;
}

static void copy_each(char **args) {
  for (; *args; args += 3) {
    TfoWeights *from;
    TfoError *error = tfo_weights_open(args[0], &from);
    if (!error) error = copy(from, args[1], args[2]);
    puts(error ? tfo_error_message(error) : "ok");
    tfo_error_free(error);
    tfo_weights_free(from);
  }
}

static const TfoWeightRule torch_rules[] = {
    {"*/query/kernel", "*.in_proj_weight", .axes = "(3[0] head size) in -> in head size"},
    {"*/key/kernel", "*.in_proj_weight", .axes = "(3[1] head size) in -> in head size"},
    {"*/value/kernel", "*.in_proj_weight", .axes = "(3[2] head size) in -> in head size"},
    {"*/query/bias", "*.in_proj_bias", .axes = "(3[0] head size) -> head size"},
    {"*/key/bias", "*.in_proj_bias", .axes = "(3[1] head size) -> head size"},
    {"*/value/bias", "*.in_proj_bias", .axes = "(3[2] head size) -> head size"},
    {"*/attention_output/kernel", "*.out_proj.weight", .axes = "out (head size) -> head size out"},
    {"*/attention_output/bias", .key = "*.out_proj.bias"},
    {"*/lstm_cell/kernel", "*.weight_ih_l0", .axes = "out in -> in out"},
    {"*/lstm_cell/recurrent_kernel", "*.weight_hh_l0", .axes = "out in -> in out"},
    {"*/lstm_cell/bias", .key = "*.bias_ih_l0"},
    {"*/lstm_cell/bias", "*.bias_hh_l0", .add = true},
    {"*/gru_cell/kernel", "*.weight_ih_l0", .axes = "(gate=3[1,0,2] unit) in -> in (gate unit)"},
    {"*/gru_cell/recurrent_kernel", "*.weight_hh_l0",
     .axes = "(gate=3[1,0,2] unit) in -> in (gate unit)"},
    {"*/gru_cell/bias", "*.bias_ih_l0", .axes = "(gate=3[1,0,2] unit) -> 2[0] (gate unit)"},
    {"*/gru_cell/bias", "*.bias_hh_l0", .axes = "(gate=3[1,0,2] unit) -> 2[1] (gate unit)"},
    {"depthwise/kernel", "depthwise.weight", .axes = "(in times) 1 h w -> h w in times"},
    {"up/kernel", "up.weight", .axes = "in out h w -> h w out in"},
    {"head/kernel", "head.weight", .axes = "out (c=3 hw) -> (hw c) out"},
    {"*/kernel", "*.weight", .axes = "out in h w -> h w in out"},
    {"*/kernel", "*.weight", .axes = "out in -> in out"},
    {"*/gamma", .key = "*.weight"},
    {"*/beta", .key = "*.bias"},
    {"*/moving_mean", .key = "*.running_mean"},
    {"*/moving_variance", .key = "*.running_var"},
    {.key = "*.num_batches_tracked"},
};

static TfoOutput input(TfoScope *s, TfoWeights *inputs, const char *key) {
  TfoTensor *tensor;
  assert_ok(tfo_weights_read(inputs, key, &tensor));
  TfoOutput value = tfo_const(s, tensor, TFO_FLOAT);
  tfo_tensor_free(tensor);
  return value;
}

static void run_torch_layers(char **paths) {
  TfoScope *s = tfo_scope_new();
  TfoWeights *inputs;
  assert_ok(tfo_weights_open(paths[1], &inputs));
  TfoOutput x = tfo_nn_conv2d(s, "conv", input(s, inputs, "image"), 4, 3);
  x = tfo_nn_batch_norm(s, "norm", x, .epsilon = 1e-5);
  x = tfo_nn_depthwise_conv2d(s, "depthwise", x, 2, .depth_multiplier = 2);
  x = tfo_nn_dense(s, "head", tfo_nn_flatten(s, tfo_nn_conv2d_transpose(s, "up", x, 3, 2)), 5);
  TfoOutput y = tfo_nn_dense(s, "linear", input(s, inputs, "steps"), 6);
  y = tfo_nn_attention(s, "attention", y, y, 2, 3);
  y = tfo_nn_gru(s, "gru", tfo_nn_lstm(s, "lstm", y, 4).outputs, 3).outputs;

  TfoSession *session;
  TfoTensor *results[2];
  TfoWeightsOptions options = TFO_WEIGHTS_DEFAULTS;
  options.rules = (TfoWeightRules){torch_rules, sizeof torch_rules / sizeof *torch_rules};
  options.separator = '.';
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_weights_load_with(s, session, paths[0], &options));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(x, y), TFO_NO_OPS, results));
  assert_ok(tfo_weights_write(paths[2], TFO_STRINGS("image", "steps"),
                              TFO_TENSORS(results[0], results[1])));
  assert_ok(tfo_weights_save_with(s, session, paths[3], &options));
  tfo_tensor_free(results[0]);
  tfo_tensor_free(results[1]);
  tfo_weights_free(inputs);
  tfo_session_free(session);
  tfo_scope_free(s);
}

int main(int argc, char **argv) {
  if (argc % 3 == 2 && strcmp(argv[1], "copy") == 0)
    copy_each(argv + 2);
  else if (argc == 6 && strcmp(argv[1], "torch") == 0)
    run_torch_layers(argv + 2);
  else
    return 2;
  return 0;
}
