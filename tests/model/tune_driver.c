/* tune_driver MODEL X.npy TARGET.npy STEPS SAVED EXPORTED
 *
 * Takes SGD steps, at a rate of 0.1, on the mean squared error of the default signature's first
 * output. Saves the model again, and exports one whose input is doubled first and whose output is
 * negated. Prints the names of the trainable variables. */
#include <stdlib.h>

#include "support/support.h"

static TfoOutput load_constant(TfoScope *s, const char *path) {
  TfoTensor *tensor;
  assert_ok(tfo_npy_load(path, &tensor));
  TfoOutput constant = tfo_const(s, tensor, tfo_tensor_dtype(tensor));
  tfo_tensor_free(tensor);
  return constant;
}

static TfoOutput apply(TfoModel *model, TfoOutput x) {
  const TfoSignature *usual;
  assert_ok(tfo_model_signature(model, NULL, &usual));
  return tfo_at(tfo_model_apply(tfo_model_scope(model), model, NULL,
                                TFO_PORTS({usual->inputs.data[0].key, x}),
                                TFO_STRINGS(usual->outputs.data[0].key)),
                0);
}

int main(int argc, char **argv) {
  if (argc != 7) return 2;
  TfoModel *model;
  assert_ok(tfo_model_load(argv[1], NULL, &model));
  TfoScope *s = tfo_model_scope(model);
  TfoSession *session = tfo_model_session(model);
  TfoOutput x = load_constant(s, argv[2]);
  TfoOutput squares = tfo_squared_difference(s, apply(model, x), load_constant(s, argv[3]));
  TfoOutput loss = tfo_mean(s, squares, tfo_i32s(s, TFO_INTS(0, 1)));
  TfoOp *step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, tfo_f32(s, .1F));
  assert_ok(tfo_var_initialize(session));
  for (int i = atoi(argv[4]); i > 0; i--)
    assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(step), NULL));
  assert_ok(tfo_model_save(model, argv[5]));

  TfoOutput y =
      tfo_neg(s, apply(model, tfo_output_dtype(x) == TFO_FLOAT ? tfo_add_v2(s, x, x) : x));
  assert_ok(tfo_model_export(
      session, argv[6],
      TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})}), NULL));
  TfoOutputs trainable = tfo_var_trainable(s);
  for (size_t i = 0; i < trainable.count; i++) puts(tfo_var_name(trainable.data[i]));
  tfo_model_free(model);
  return 0;
}
