/* Jobs of variables. */
#include "job.h"

static TfoOutput new_variable(TfoScope *s, int number) {
  return tfo_var_new(s, job_name("weight", number), TFO_FLOAT, TFO_SHAPE(4), TFO_NORMAL);
}

static TfoOutput layers(TfoScope *s, TfoOutput x, int count) {
  for (int i = 0; i < count; i++)
    x = tfo_tanh(s, tfo_mul(s, x, tfo_var_read(s, new_variable(s, i))));
  return x;
}

static void variables(TfoScope *s, int size) {
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(4)), y = layers(s, x, size);
  job_built(s);
  TfoSession *session = job_session(s);
  check(tfo_checkpoint_save(s, session, "checkpoint", NULL));
  check(tfo_checkpoint_restore(s, session, "checkpoint", NULL));
  TfoSignature signature = {"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})};
  check(tfo_model_export(session, "model", (TfoSignatures){&signature, 1}, NULL));
  TfoModel *model;
  check(tfo_model_load("model", NULL, &model));
}

static void training(TfoScope *s, int size) {
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAM, .clip_global_norm = 1);
  TfoOp *step = tfo_optimizer_minimize(s, adam, layers(s, tfo_f32(s, 1), size), tfo_f32(s, 0.1f));
  job_built(s);
  check(tfo_session_run(job_session(s), TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(step), NULL));
}

static void copies(TfoScope *s, int size) {
  for (int i = 0; i < size; i++)
    tfo_var_from(s, job_name("copy", i), tfo_var_read(s, new_variable(s, i)));
  job_built(s);
  job_session(s);
}

static void heirs(TfoScope *s, int size) {
  TfoOutput last = new_variable(s, 0);
  for (int i = 0; i < size; i++)
    last = tfo_var_from(s, job_name("heir", i), tfo_sin(s, tfo_var_read(s, last)));
  job_built(s);
  job_session(s);
}

static void series(TfoScope *s, int size) {
  new_variable(s, 0);
  job_built(s);
  TfoSession *session = job_session(s);
  for (int i = 0; i < size; i++) check(tfo_checkpoint_save_numbered(s, session, ".", i, 0, NULL));
}

const Job state_jobs[] = {
    {"variables", "variables, saved, restored, exported and loaded", 30, variables},
    {"training", "variables that Adam trains", 15, training},
    {"copies", "variables that start as copies", 20, copies},
    {"heirs", "variables that each start from the last", 20, heirs},
    {"series", "numbered checkpoints", 10, series},
    {0},
};
