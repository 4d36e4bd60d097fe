/* The same work as ops_tfops.c, through TensorFlow's C API alone. */
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>

#include "worker.h"

static const int64_t dims[] = {WIDTH};
static TF_Status *status;
static TF_Session *session;
static TF_Output feed, fetch;
static TF_Tensor *input;
static TFE_Context *context;
static TFE_TensorHandle *operand;

static void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

static TF_Output finish(TF_OperationDescription *description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  check();
  return output;
}

static TF_Output placeholder(TF_Graph *graph) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Placeholder", "x");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", dims, 1);
  return finish(description);
}

static TF_Output apply(TF_Graph *graph, const char *type, long number, TF_Output a, TF_Output *b) {
  char name[40];
  snprintf(name, sizeof name, "%s_%ld", type, number);
  TF_OperationDescription *description = TF_NewOperation(graph, type, name);
  TF_AddInput(description, a);
  if (b) TF_AddInput(description, *b);
  return finish(description);
}

static Sample build(long count) {
  double start = now();
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = placeholder(graph), y = x;
  for (long i = 0; i < count; i++) y = apply(graph, "AddV2", i, y, &x);
  Sample sample = {now() - start, 0};
  for (size_t position = 0; TF_GraphNextOperation(graph, &position);) sample.checksum++;
  TF_DeleteGraph(graph);
  return sample;
}

static void make_input(void) {
  input = TF_AllocateTensor(TF_FLOAT, dims, 1, WIDTH * sizeof(float));
  fill_ramp(TF_TensorData(input), WIDTH);
}

/* `folder` holds the fastest ConfigProto that can be set by hand, which run.py writes. */
static void prepare(int ops, const char *folder) {
  TF_Graph *graph = TF_NewGraph();
  fetch = feed = placeholder(graph);
  for (int i = 0; i < ops; i += 2)
    fetch = apply(graph, "Tanh", i, apply(graph, "AddV2", i, fetch, &feed), NULL);
  TF_SessionOptions *options = TF_NewSessionOptions();
  if (folder) {
    char path[4096], config[256];
    snprintf(path, sizeof path, "%s/tuned.pb", folder);
    FILE *file = fopen(path, "rb");
    if (!file) exit(1);
    TF_SetConfig(options, config, fread(config, 1, sizeof config, file), status);
    fclose(file);
    check();
  }
  session = TF_NewSession(graph, options, status);
  check();
  make_input();
}

static void prepare_2(const char *folder) { (void)folder, prepare(2, NULL); }
static void prepare_2_tuned(const char *folder) { prepare(2, folder); }
static void prepare_200_tuned(const char *folder) { prepare(200, folder); }

static Sample run_session(long count) {
  double start = now(), checksum = 0;
  for (long i = 0; i < count; i++) {
    TF_Tensor *result = NULL;
    TF_SessionRun(session, NULL, &feed, &input, 1, &fetch, &result, 1, NULL, 0, NULL, status);
    check();
    checksum = sum_of(TF_TensorData(result), WIDTH);
    TF_DeleteTensor(result);
  }
  return (Sample){now() - start, checksum};
}

static void open_eager(const char *folder) {
  (void)folder;
  context = TFE_NewContext(TFE_NewContextOptions(), status);
  check();
  make_input();
  operand = TFE_NewTensorHandle(input, status);
}

static Sample run_eager(long count) {
  double start = now();
  TFE_TensorHandle *sum = NULL;
  for (long i = 0; i < count; i++) {
    TFE_DeleteTensorHandle(sum);
    TFE_Op *op = TFE_NewOp(context, "AddV2", status);
    TFE_OpAddInput(op, operand, status);
    TFE_OpAddInput(op, operand, status);
    TFE_Execute(op, &sum, &(int){1}, status);
    check();
    TFE_DeleteOp(op);
  }
  Sample sample = {now() - start, 0};
  TF_Tensor *result = TFE_TensorHandleResolve(sum, status);
  sample.checksum = sum_of(TF_TensorData(result), WIDTH);
  TF_DeleteTensor(result);
  TFE_DeleteTensorHandle(sum);
  return sample;
}

int main(int argc, char **argv) {
  const Work works[] = {{"build", NULL, build},
                        {"call_2", prepare_2, run_session},
                        {"call_2_tuned", prepare_2_tuned, run_session},
                        {"call_200_tuned", prepare_200_tuned, run_session},
                        {"eager", open_eager, run_eager},
                        {NULL, NULL, NULL}};
  status = TF_NewStatus();
  return serve(works, argc, argv);
}
