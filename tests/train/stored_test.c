/* tests/stored/checkpoint-v1 was written by release 1.0, and is never to be written again.
 *
 * It holds "layer/kernel" = [1, 2] as floats, "note" = "first", and the state of each optimizer,
 * RMSProp centered, after one step with the gradient [2, 4]. The kernel was then set back. */
#include <stdlib.h>

#include "runner.h"

#define FOLDER SOURCE_DIR "/tests/stored/checkpoint-v1"

static void every_tensor_can_be_read(void **state) {
  (void)state;
  TfoCheckpoint *checkpoint;
  assert_ok(tfo_checkpoint_open(FOLDER "/ckpt-1", &checkpoint));
  TfoStrings keys = tfo_checkpoint_keys(checkpoint);
  assert_int_equal(keys.count, 2 + 8 + 13);
  for (size_t i = 0; i < keys.count; i++) {
    TfoTensor *value;
    assert_ok(tfo_checkpoint_read(checkpoint, keys.data[i], &value));
    tfo_tensor_free(value);
  }
  tfo_checkpoint_free(checkpoint);
}

static void it_restores_the_state_of_every_optimizer(void **state) {
  TfoScope *s = *state;
  TfoOutput kernel =
      tfo_var_new(tfo_scope_sub(s, "layer"), "kernel", TFO_FLOAT, TFO_SHAPE(2), TFO_ZEROS);
  TfoOutput note = tfo_var_new(s, "note", TFO_STRING, TFO_SCALAR, TFO_ZEROS);
  TfoOptimizer *optimizers[TFO_FTRL + 1];
  for (int kind = TFO_SGD; kind <= TFO_FTRL; kind++) {
    optimizers[kind] = tfo_optimizer_new(s, kind, .centered = kind == TFO_RMSPROP);
    tfo_optimizer_minimize(s, optimizers[kind], tfo_var_read(s, kernel), tfo_f32(s, 1));
  }
  char *prefix;
  assert_ok(tfo_checkpoint_latest(FOLDER, &prefix, NULL));
  assert_ok(tfo_checkpoint_restore(s, session_of(s), prefix, NULL));
  free(prefix);

  assert_int_equal(tfo_var_all(s).count, 2 + 8 + 13);
  assert_variable(s, kernel, "float[2] [1, 2]");
  assert_variable(s, note, "string[] \"first\"");
  for (int kind = TFO_SGD; kind <= TFO_FTRL; kind++)
    assert_variable(s, tfo_optimizer_steps(optimizers[kind]), "int64[] 1");
  assert_near(variable_value(s, tfo_var_find(s, "optimizer_state/adam/mean/layer/kernel")),
              (double[]){.2, .4}, 2, 1e-6);
  assert_near(variable_value(s, tfo_var_find(s, "optimizer_state/ftrl/accumulator/layer/kernel")),
              (double[]){4.1, 16.1}, 2, 1e-6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_tensor_can_be_read),
      both_cases(it_restores_the_state_of_every_optimizer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
