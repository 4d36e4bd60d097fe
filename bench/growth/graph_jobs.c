/* Jobs of ops, functions and control flow. Most take a gradient and run it once. */
#include "job.h"

static TfoOutput input(TfoScope *s) { return tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR); }

static void run_once(TfoScope *s, TfoOutput x, TfoOutput y) {
  job_built(s);
  TfoTensor *value, *result;
  check(tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, &(float){0.5f}, &value));
  check(
      tfo_session_run(job_session(s), TFO_FEEDS({x, value}), TFO_OUTPUTS(y), TFO_NO_OPS, &result));
}

static void run_gradient(TfoScope *s, TfoOutput x, TfoOutput y) {
  run_once(s, x, tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0));
}

static TfoOutput call(TfoScope *s, TfoBody body, void *user, TfoOutput x) {
  TfoFunction *function = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), body, user);
  return tfo_at(tfo_function_call(s, function, TFO_OUTPUTS(x)), 0);
}

static TfoOutput chain(TfoScope *s, TfoOutput x, int length) {
  for (int i = 0; i < length; i++) x = i % 2 ? tfo_sin(s, x) : tfo_tanh(s, x);
  return x;
}

static void ops(TfoScope *s, int size) {
  TfoOutput x = input(s);
  run_gradient(s, x, chain(s, x, size));
}

static void chain_body(TfoScope *s, TfoOutputs args, void *length) {
  tfo_function_return(s, TFO_OUTPUTS(chain(s, args.data[0], *(int *)length)));
}

static void body(TfoScope *s, int size) {
  TfoOutput x = input(s);
  run_gradient(s, x, call(s, chain_body, &size, x));
}

static void below_three(TfoScope *s, TfoOutputs state, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, state.data[0], tfo_i32(s, 3))));
}

static void chain_pass(TfoScope *s, TfoOutputs state, void *length) {
  TfoOutput count = tfo_add_v2(s, state.data[0], tfo_i32(s, 1));
  tfo_function_return(s, TFO_OUTPUTS(count, chain(s, state.data[1], *(int *)length)));
}

static void loop(TfoScope *s, int size) {
  TfoOutput x = input(s);
  TfoOutputs end = tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), x), below_three, chain_pass, &size);
  run_gradient(s, x, tfo_at(end, 1));
}

static void scaled_sine(TfoScope *s, TfoOutputs args, void *number) {
  TfoOutput factor = tfo_f32(s, 1 + (float)*(int *)number * 1e-4f);
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, tfo_sin(s, args.data[0]), factor)));
}

static void functions(TfoScope *s, int size) {
  TfoOutput x = input(s), y = x;
  for (int i = 0; i < size; i++) y = call(s, scaled_sine, &i, y);
  run_gradient(s, x, y);
}

static void cosine(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_cos(s, args.data[0])));
}

static void branches(TfoScope *s, int size) {
  TfoOutput x = input(s), y = x;
  for (int i = 0; i < size; i++)
    y = tfo_at(tfo_flow_cond(s, tfo_greater(s, y, x), TFO_OUTPUTS(y), scaled_sine, cosine, &i), 0);
  run_gradient(s, x, y);
}

static void nested_branch(TfoScope *s, TfoOutputs args, void *depth) {
  TfoOutput y = tfo_sin(s, args.data[0]), positive = tfo_greater(s, y, tfo_f32(s, 0));
  int left = *(int *)depth - 1;
  if (left >= 0)
    y = tfo_at(tfo_flow_cond(s, positive, TFO_OUTPUTS(y), nested_branch, cosine, &left), 0);
  tfo_function_return(s, TFO_OUTPUTS(y));
}

static void nesting(TfoScope *s, int size) {
  TfoOutput x = input(s);
  run_gradient(s, x, call(s, nested_branch, &size, x));
}

static void product_of_all(TfoScope *s, TfoOutputs args, void *user) {
  const TfoOutputs *factors = user;
  TfoOutput y = args.data[0];
  for (size_t i = 0; i < factors->count; i++) y = tfo_mul(s, y, factors->data[i]);
  tfo_function_return(s, TFO_OUTPUTS(y));
}

static void captures(TfoScope *s, int size) {
  TfoOutput x = input(s), *factors = job_alloc(size, sizeof *factors);
  for (int i = 0; i < size; i++) factors[i] = tfo_sin(s, i ? factors[i - 1] : x);
  run_gradient(s, x, call(s, product_of_all, &(TfoOutputs){factors, size}, x));
  free(factors);
}

static void controls(TfoScope *s, int size) {
  TfoOutput x = input(s);
  TfoOp **all = job_alloc(size, sizeof(TfoOp *));
  for (int i = 0; i < size; i++) all[i] = tfo_add_v2(s, x, tfo_f32(s, (float)i)).op;
  run_once(s, x, tfo_neg(s, x, .control_inputs = {all, size}));
  free(all);
}

static void control_scopes(TfoScope *s, int size) {
  TfoOutput x = input(s);
  TfoScope *after = s;
  for (int i = 0; i < size; i++)
    after =
        tfo_scope_with_control_inputs(after, TFO_OPS(tfo_add_v2(s, x, tfo_f32(s, (float)i)).op));
  run_once(s, x, tfo_neg(after, x));
}

static void runs(TfoScope *s, int size) {
  TfoOutput *values = job_alloc(size, sizeof *values);
  for (int i = 0; i < size; i++) values[i] = tfo_sin(s, tfo_f32(s, (float)i));
  job_built(s);
  TfoSession *session = job_session(s);
  TfoTensor *result;
  for (int i = 0; i < size; i++)
    check(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(values[i]), TFO_NO_OPS, &result));
  free(values);
}

const Job graph_jobs[] = {
    {"ops", "ops in a graph", 200, ops},
    {"body", "ops in a function", 200, body},
    {"loop", "ops in a loop", 40, loop},
    {"functions", "functions", 50, functions},
    {"branches", "branches", 15, branches},
    {"captures", "captures", 150, captures},
    {"controls", "control inputs", 1000, controls},
    {"control_scopes", "scopes that each add a control input", 1000, control_scopes},
    {"nesting", "branches in branches", 2, nesting},
    {"runs", "runs that each fetch another value", 30, runs},
    {0},
};
