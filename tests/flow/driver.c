/* Differentiates and trains for tests/interop/flow_test.py. Tensors are .npy files in FOLDER.
 *
 *   driver lstm FOLDER eager|graph    trains for 20 steps, and prints each loss
 *   driver graph FOLDER fresh|living  loads graph.pb, and saves the first and second derivatives of
 *                                     "y" by "x", built before or after the session
 *   driver model FOLDER loaded|applied  saves the gradient of each variable of the model in FOLDER
 */
#include <string.h>

#include "bodies.h"

static const char *folder;

static const char *path_of(const char *name, const char *ending) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s%s", folder, name, ending);
  return path;
}

static TfoOutput load(TfoScope *s, const char *name) {
  TfoTensor *tensor;
  assert_ok(tfo_npy_load(path_of(name, ".npy"), &tensor));
  TfoOutput value = tfo_const(s, tensor, tfo_tensor_dtype(tensor));
  tfo_tensor_free(tensor);
  return value;
}

static void save(TfoTensor *tensor, const char *name) {
  assert_ok(tfo_npy_save(tensor, path_of(name, ".npy")));
  tfo_tensor_free(tensor);
}

typedef struct Lstm {
  TfoOutput table, kernel, bias, dense; /* variables */
  TfoOutput tokens;                     /* [time, batch] */
  TfoFlowArray states;
} Lstm;

static void tokens_remain(TfoScope *s, TfoOutputs args, void *user) {
  const Lstm *lstm = user;
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_less(s, args.data[0], tfo_flow_array_size(s, &lstm->states))));
}

static void lstm_step(TfoScope *s, TfoOutputs args, void *user) {
  const Lstm *lstm = user;
  TfoOutput time = args.data[0];
  TfoOutput x = tfo_var_gather(s, lstm->table, tfo_gather(s, lstm->tokens, time));
  TfoOutput both = tfo_concat_v2(s, TFO_OUTPUTS(x, args.data[1]), tfo_i32(s, 1));
  TfoOutput sums = tfo_bias_add(s, tfo_mat_mul(s, both, tfo_var_read(s, lstm->kernel)),
                                tfo_var_read(s, lstm->bias));
  const TfoOutput *gates = tfo_split(s, tfo_i32(s, 1), sums, 4).data;
  TfoOutput c = tfo_add_v2(s, tfo_mul(s, tfo_sigmoid(s, gates[1]), args.data[2]),
                           tfo_mul(s, tfo_sigmoid(s, gates[0]), tfo_tanh(s, gates[2])));
  TfoOutput h = tfo_mul(s, tfo_sigmoid(s, gates[3]), tfo_tanh(s, c));
  TfoFlowArray states = lstm->states;
  states.flow = args.data[3];
  tfo_flow_array_write(s, &states, time, h);
  tfo_function_return(s, TFO_OUTPUTS(next_index(s, time), h, c, states.flow));
}

/* The loss of predicting each next token. `text` is [time + 1, batch]. */
static TfoOutput lstm_loss(TfoScope *s, Lstm lstm, TfoOutput text) {
  const int64_t *sizes = tfo_output_shape(text).dims;
  int64_t units = tfo_var_spec(lstm.dense).shape.dims[0];
  TfoOutput zeros = tfo_fill(s, tfo_i32s(s, TFO_INTS(sizes[1], units)), tfo_f32(s, 0));
  lstm.tokens = text;
  lstm.states = tfo_flow_array(s, TFO_FLOAT, TFO_SHAPE(sizes[1], units), tfo_i32(s, sizes[0] - 1));
  lstm.states.flow =
      last_of(tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), zeros, zeros, lstm.states.flow),
                             tokens_remain, lstm_step, &lstm));
  TfoOutput logits =
      tfo_mat_mul(s, tfo_flow_array_concat(s, &lstm.states), tfo_var_read(s, lstm.dense));
  TfoOutput next = tfo_slice(s, text, tfo_i32s(s, TFO_INTS(1, 0)), tfo_i32s(s, TFO_INTS(-1, -1)));
  TfoOutput labels = tfo_reshape(s, next, tfo_i32s(s, TFO_INTS(-1)));
  return tfo_mean(s, tfo_sparse_softmax_cross_entropy_with_logits(s, logits, labels).loss,
                  tfo_i32(s, 0));
}

static void train_lstm(TfoScope *s) {
  Lstm lstm = {.table = tfo_var_from(s, "table", load(s, "table")),
               .kernel = tfo_var_from(s, "kernel", load(s, "kernel")),
               .bias = tfo_var_from(s, "bias", load(s, "bias")),
               .dense = tfo_var_from(s, "dense", load(s, "dense"))};
  TfoOutput texts = load(s, "texts");
  TfoOptimizer *optimizer = tfo_optimizer_new(s, TFO_ADAGRAD, .clip_global_norm = 1);
  TfoSession *session = NULL;
  TfoOutput loss = {0};
  TfoOp *step = NULL;
  for (int i = 0; i < 20; i++) {
    if (!session) {
      loss =
          lstm_loss(s, lstm, tfo_gather(s, texts, tfo_var_read(s, tfo_optimizer_steps(optimizer))));
      step = tfo_optimizer_minimize(s, optimizer, loss, tfo_f32(s, .5F));
      session = open_session(s);
    }
    TfoTensor *value;
    assert_ok(session
                  ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(loss), TFO_OPS(step), &value)
                  : tfo_output_value(loss, &value));
    printf("%.9g\n", element(value, 0));
    tfo_tensor_free(value);
  }
  tfo_session_free(session);
}

static void differentiate_graph(TfoScope *s, bool is_living) {
  assert_ok(tfo_graph_load(s, path_of("graph", ".pb")));
  TfoSession *session = is_living ? open_session(s) : NULL;
  TfoOutput x = tfo_scope_find(s, "x");
  TfoOutput first = gradient_of(s, tfo_scope_find(s, "y"), x);
  TfoOutput second = gradient_of(s, tfo_sin(s, first), x);
  assert_scope_ok(s);
  if (!session) session = open_session(s);
  save(fetch(session, first), "first");
  save(fetch(session, second), "second");
  tfo_session_free(session);
}

static void differentiate_model(bool is_applied) {
  TfoModel *model;
  const TfoSignature *signature;
  TfoTensor *x;
  assert_ok(tfo_model_load(path_of("model", ""), NULL, &model));
  assert_ok(tfo_model_signature(model, NULL, &signature));
  assert_ok(tfo_npy_load(path_of("x", ".npy"), &x));
  TfoScope *s = tfo_model_scope(model);
  TfoPort input = signature->inputs.data[0];
  TfoOutput y = signature->outputs.data[0].output;
  if (is_applied)
    y = last_of(tfo_model_apply(s, model, NULL, TFO_PORTS(input),
                                TFO_STRINGS(signature->outputs.data[0].key)));
  TfoOutputs variables = tfo_var_trainable(s);
  TfoOutputs gradients = tfo_gradients(s, TFO_OUTPUTS(tfo_sin(s, y)), variables, TFO_NO_OUTPUTS);
  assert_scope_ok(s);
  TfoTensor *values[64];
  assert_true(gradients.count <= 64);
  assert_ok(tfo_session_run(tfo_model_session(model), TFO_FEEDS({input.output, x}), gradients,
                            TFO_NO_OPS, values));
  for (size_t i = 0; i < gradients.count; i++) {
    char name[48];
    snprintf(name, sizeof name, "gradient%zu", i);
    save(values[i], name);
    snprintf(name, sizeof name, "value%zu", i);
    save(fetch(tfo_model_session(model), tfo_var_read(s, variables.data[i])), name);
  }
  tfo_tensor_free(x);
  tfo_model_free(model);
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  folder = argv[2];
  TfoScope *s = strcmp(argv[3], "eager") == 0 ? tfo_eager_new(NULL) : tfo_scope_new();
  if (strcmp(argv[1], "lstm") == 0) train_lstm(s);
  if (strcmp(argv[1], "graph") == 0) differentiate_graph(s, strcmp(argv[3], "living") == 0);
  if (strcmp(argv[1], "model") == 0) differentiate_model(strcmp(argv[3], "applied") == 0);
  tfo_scope_free(s);
  return 0;
}
