/* Trains for tests/interop/train_test.py, which passes tensors both ways in checkpoints.
 *
 *   driver convnet INPUT OUTPUT
 *   driver optimizers INPUT <CASES
 *   driver series FOLDER        adds one to "w", and saves it as the next of the series
 *
 * The first prints each step's loss. A case is a line of words:
 *
 *   eager|graph|function|xla dense|rows KIND [OPTION VALUE]...
 *
 * For each the driver prints a line with each step's loss, and then the final weights. */
#include <stdlib.h>
#include <string.h>

#include "runner.h"

enum { STEPS = 20 };

static TfoOutput constant_at(TfoScope *s, const char *prefix, const char *key) {
  TfoCheckpoint *checkpoint;
  TfoTensor *tensor;
  assert_ok(tfo_checkpoint_open(prefix, &checkpoint));
  assert_ok(tfo_checkpoint_read(checkpoint, key, &tensor));
  TfoOutput value =
      tfo_constant(s, tfo_tensor_dtype(tensor), tfo_tensor_shape(tensor), tfo_tensor_data(tensor));
  tfo_tensor_free(tensor);
  tfo_checkpoint_free(checkpoint);
  return value;
}

/* The item of an input for the step that is being taken. */
static TfoOutput step_input(TfoScope *s, TfoOptimizer *optimizer, const char *prefix,
                            const char *key) {
  return tfo_gather(s, constant_at(s, prefix, key),
                    tfo_var_read(s, tfo_optimizer_steps(optimizer)));
}

static void take_step(TfoScope *s, TfoOutput loss, TfoOp *step) {
  TfoSession *session = session_of(s);
  TfoTensor *value;
  assert_ok(session
                ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(loss), TFO_OPS(step), &value)
                : tfo_output_value(loss, &value));
  printf("%.17g ", element(value, 0));
  tfo_tensor_free(value);
}

static TfoOutput weights(TfoScope *s, const char *name, TfoShape shape) {
  return tfo_var_read(s, tfo_var_new(s, name, TFO_FLOAT, shape, TFO_ZEROS));
}

static TfoOutput convolve(TfoScope *scope, const char *name, TfoOutput x, int64_t in, int64_t out) {
  TfoScope *s = tfo_scope_sub(scope, name);
  TfoOutput y = tfo_conv2d(s, x, weights(s, "kernel", TFO_SHAPE(3, 3, in, out)),
                           TFO_INTS(1, 1, 1, 1), "SAME");
  y = tfo_relu(s, tfo_bias_add(s, y, weights(s, "bias", TFO_SHAPE(out))));
  return tfo_max_pool(s, y, TFO_INTS(1, 2, 2, 1), TFO_INTS(1, 2, 2, 1), "VALID");
}

static void train_convnet(TfoScope *s, const char *input) {
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAM);
  TfoOutput x = convolve(s, "first", step_input(s, adam, input, "images"), 1, 4);
  x = tfo_reshape(s, convolve(s, "second", x, 4, 8), tfo_i32s(s, TFO_INTS(-1, 72)));
  TfoOutput logits = tfo_mat_mul(s, x, weights(s, "dense", TFO_SHAPE(72, 3)));
  TfoOutput labels = step_input(s, adam, input, "labels");
  TfoOutput losses = tfo_sparse_softmax_cross_entropy_with_logits(s, logits, labels).loss;
  TfoOutput loss = tfo_mean(s, losses, tfo_i32(s, 0));
  TfoOp *step = tfo_optimizer_minimize(s, adam, loss, tfo_f32(s, .01F));

  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.variables = tfo_var_trainable(s);
  assert_ok(tfo_checkpoint_restore(s, session_of(s), input, &options));
  for (int i = 0; i < STEPS; i++) take_step(s, loss, step);
}

#define NUMBER(field)                \
  if (strcmp(words[i], #field) == 0) \
  options.field = (__typeof__(options.field))strtod(words[i + 1], NULL)

static TfoOptimizer *optimizer_from(TfoScope *s, char **words) {
  static const char *const bias = "bias";
  TfoOptimizerOptions options = TFO_OPTIMIZER_DEFAULTS;
  for (int i = 1; words[i]; i += 2) {
    NUMBER(momentum);
    NUMBER(beta1);
    NUMBER(beta2);
    NUMBER(rho);
    NUMBER(epsilon);
    NUMBER(initial_accumulator);
    NUMBER(learning_rate_power);
    NUMBER(l1);
    NUMBER(l2);
    NUMBER(l2_shrinkage);
    NUMBER(weight_decay);
    NUMBER(clip_value);
    NUMBER(clip_norm);
    NUMBER(clip_global_norm);
    NUMBER(nesterov);
    NUMBER(centered);
    NUMBER(gradient_accumulation_steps);
    NUMBER(use_ema);
    NUMBER(ema_momentum);
    if (strcmp(words[i], "exclude") == 0)
      options.exclude_from_weight_decay = (TfoStrings){&bias, 1};
  }
  return tfo_optimizer_new_with(s, (TfoOptimizerKind)strtol(words[0], NULL, 10), &options);
}

typedef struct Model {
  const char *input;
  bool by_rows;
  TfoOptimizer *optimizer;
  TfoOutput table, bias, loss;
  TfoOp *step;
} Model;

static void build_step(TfoScope *s, Model *m) {
  TfoOutput rows = m->by_rows
                       ? tfo_var_gather(s, m->table, step_input(s, m->optimizer, m->input, "ids"))
                       : tfo_var_read(s, m->table);
  TfoOutput y = tfo_tanh(s, tfo_add_v2(s, rows, tfo_var_read(s, m->bias)));
  m->loss = tfo_l2_loss(s, tfo_sub(s, y, step_input(s, m->optimizer, m->input, "targets")));
  m->step = tfo_optimizer_minimize(s, m->optimizer, m->loss,
                                   step_input(s, m->optimizer, m->input, "rates"));
}

static void step_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)args;
  build_step(s, user);
  tfo_function_return(s, TFO_OUTPUTS(((Model *)user)->loss));
}

static void print_variable(TfoScope *s, TfoOutput variable) {
  TfoTensor *value = variable_value(s, variable);
  for (size_t i = 0; i < tfo_tensor_count(value); i++) printf("%.9g ", element(value, i));
  tfo_tensor_free(value);
}

static void train_table(const char *input, char **words) {
  const char *mode = words[0];
  TfoScope *s = strcmp(mode, "eager") == 0 ? tfo_eager_new(NULL) : tfo_scope_new();
  Model m = {input, strcmp(words[1], "rows") == 0, .optimizer = optimizer_from(s, words + 2)};
  m.table = tfo_var_from(s, "table", constant_at(s, input, "table"));
  m.bias = tfo_var_from(s, "bias", constant_at(s, input, "bias"));
  if (strcmp(mode, "function") == 0 || strcmp(mode, "xla") == 0) {
    TfoFunction *f = tfo_function(s, "step", TFO_NO_SPECS, step_body, &m);
    m.loss =
        tfo_at((*mode == 'x' ? tfo_function_call_xla : tfo_function_call)(s, f, TFO_NO_OUTPUTS), 0);
    m.step = m.loss.op;
  }
  for (int i = 0; i < STEPS; i++) {
    if (!m.step || tfo_eager_is_on(s)) build_step(s, &m);
    take_step(s, m.loss, m.step);
  }
  run_op(s, tfo_optimizer_finalize(s, m.optimizer));
  print_variable(s, m.table);
  print_variable(s, m.bias);
  putchar('\n');
  root_free(s);
}

static void train_tables(const char *input) {
  for (char line[512]; fgets(line, sizeof line, stdin);) {
    fputs(line, stderr);
    char *words[32] = {strtok(line, " \n")};
    for (int i = 1; i < 31 && words[i - 1]; i++) words[i] = strtok(NULL, " \n");
    train_table(input, words);
  }
}

static void continue_series(TfoScope *s, const char *folder) {
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(2), TFO_ZEROS);
  char *prefix;
  assert_ok(tfo_checkpoint_latest(folder, &prefix, NULL));
  assert_ok(tfo_checkpoint_restore(s, session_of(s), prefix, NULL));
  run_op(s, tfo_var_add(s, w, tfo_f32s(s, TFO_FLOATS(1, 1))));
  long number = strtol(strrchr(prefix, '-') + 1, NULL, 10);
  assert_ok(tfo_checkpoint_save_numbered(s, session_of(s), folder, number + 1, 2, NULL));
  free(prefix);
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) return 2;
  TfoScope *s = tfo_scope_new();
  if (strcmp(argv[1], "series") == 0) continue_series(s, argv[2]);
  if (strcmp(argv[1], "optimizers") == 0) train_tables(argv[2]);
  if (argc == 4) {
    train_convnet(s, argv[2]);
    assert_ok(tfo_checkpoint_save(s, session_of(s), argv[3], NULL));
  }
  root_free(s);
  return 0;
}
