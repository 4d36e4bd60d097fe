/* Building, small calls and eager ops, through tfops. */
#include "check.h"
#include "worker.h"

TFO_LOG_QUIET_AT_START;

static TfoScope *scope;
static TfoCall *call;
static TfoTensor *input;
static TfoOutput operand;

static Sample build(long count) {
  double start = now();
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(WIDTH)), y = x;
  for (long i = 0; i < count; i++) y = tfo_add_v2(s, y, x);
  Sample sample = {now() - start, 0};
  check(tfo_scope_error(s));
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(s, op));) sample.checksum++;
  tfo_scope_free(s);
  return sample;
}

static void make_input(void) {
  float values[WIDTH];
  fill_ramp(values, WIDTH);
  check(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(WIDTH), values, &input));
}

static void prepare(int ops) {
  scope = tfo_scope_new();
  TfoOutput x = tfo_placeholder(scope, TFO_FLOAT, .shape = TFO_SHAPE(WIDTH)), y = x;
  for (int i = 0; i < ops; i += 2) y = tfo_tanh(scope, tfo_add_v2(scope, y, x));
  TfoSession *session = NULL;
  check(tfo_session_new(scope, NULL, &session));
  check(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_NO_OPS, &call));
  make_input();
}

static void prepare_2(const char *folder) { (void)folder, prepare(2); }
static void prepare_200(const char *folder) { (void)folder, prepare(200); }

static Sample run_call(long count) {
  double start = now(), checksum = 0;
  for (long i = 0; i < count; i++) {
    TfoTensor *result = NULL;
    check(tfo_call_run(call, TFO_TENSORS(input), &result));
    checksum = sum_of(tfo_tensor_data(result), WIDTH);
    tfo_tensor_free(result);
  }
  return (Sample){now() - start, checksum};
}

static void open_eager(const char *folder) {
  (void)folder;
  scope = tfo_eager_new(NULL);
  make_input();
  operand = tfo_const(scope, input, TFO_FLOAT);
}

static Sample run_eager(long count) {
  double start = now();
  TfoOutput sum = {NULL, 0};
  for (long i = 0; i < count; i++) {
    tfo_eager_release(sum);
    sum = tfo_add_v2(scope, operand, operand);
  }
  Sample sample = {now() - start, 0};
  TfoTensor *result = NULL;
  check(tfo_scope_error(scope));
  check(tfo_output_value(sum, &result));
  sample.checksum = sum_of(tfo_tensor_data(result), WIDTH);
  tfo_tensor_free(result);
  tfo_eager_release(sum);
  return sample;
}

int main(int argc, char **argv) {
  const Work works[] = {{"build", NULL, build},
                        {"call_2", prepare_2, run_call},
                        {"call_200", prepare_200, run_call},
                        {"eager", open_eager, run_eager},
                        {NULL, NULL, NULL}};
  return serve(works, argc, argv);
}
