/* What other layers use: state that is no variable, and adopted variables. */
#include "runner.h"
#include "train/train.h"

/* Two numbers in raw variables. */
typedef struct Pair {
  TfoOutput handles[2];
  TfoOutput values[2];
} Pair;

static TfoOutputs read_pair(TfoScope *s, void *user) {
  Pair *pair = user;
  for (int i = 0; i < 2; i++)
    pair->values[i] = tfo_read_variable_op(s, pair->handles[i], TFO_FLOAT);
  return (TfoOutputs){pair->values, 2};
}

static TfoOp *write_pair(TfoScope *s, TfoOutputs values, void *user) {
  const Pair *pair = user;
  TfoOp *first = tfo_assign_variable_op(s, pair->handles[0], values.data[0]);
  return tfo_assign_variable_op(s, pair->handles[1], values.data[1],
                                .control_inputs = TFO_OPS(first));
}

static void other_state_is_kept(void **state) {
  TfoScope *s = *state;
  Pair pair = {.handles = {tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "p"),
                           tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "q")}};
  run_op(s, write_pair(s, TFO_OUTPUTS(tfo_f32(s, 3), tfo_f32(s, 7)), &pair));
  TfoSpec scalar = {TFO_FLOAT, TFO_SCALAR};
  StateSource source = {TFO_STRINGS("pair/p", "pair/q"),
                        TFO_SPECS(scalar, scalar),
                        read_pair,
                        write_pair,
                        NULL,
                        &pair,
                        NULL};
  assert_non_null(state_add(s, &source));
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("pair"), NULL));

  run_op(s, write_pair(s, TFO_OUTPUTS(tfo_f32(s, 0), tfo_f32(s, 0)), &pair));
  assert_ok(tfo_checkpoint_restore(s, session_of(s), scratch_path("pair"), NULL));
  assert_tensor(value_of(s, read_pair(s, &pair).data[0]), "float[] 3");
  assert_tensor(value_of(s, read_pair(s, &pair).data[1]), "float[] 7");
  assert_null(state_add(s, &source));
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "'pair/p' is taken");
}

static void an_adopted_variable_trains_and_is_kept(void **state) {
  TfoScope *s = *state;
  TfoOutput handle = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "theirs");
  run_op(s, tfo_assign_variable_op(s, handle, tfo_f32(s, 3)));
  assert_non_null(variable_adopt(s, handle, "layer:0/kernel", true));
  TfoOptimizer *momentum = tfo_optimizer_new(s, TFO_MOMENTUM);
  run_op(s, tfo_optimizer_minimize(s, momentum, tfo_var_read(s, handle), tfo_f32(s, 1)));
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("adopted"), NULL));
  TfoCheckpoint *checkpoint;
  TfoTensor *value;
  assert_ok(tfo_checkpoint_open(scratch_path("adopted"), &checkpoint));
  assert_ok(tfo_checkpoint_read(checkpoint, "layer:0/kernel", &value));
  assert_tensor(value, "float[] 2");
  tfo_checkpoint_free(checkpoint);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(other_state_is_kept),
      graph_case(an_adopted_variable_trains_and_is_kept),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
