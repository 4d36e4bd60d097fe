/* A model through ONNX Runtime's C API, with its inputs and its output made once. */
#include <onnxruntime_c_api.h>

#include "workload.h"

static const OrtApi *api;
static OrtSession *session;
static char *input_names[MAX_INPUTS], *output_name;
static OrtValue *inputs[MAX_INPUTS], *output;
static size_t input_count;

static void check(OrtStatus *status) {
  if (status) require(false, api->GetErrorMessage(status));
}

static void make_input(OrtAllocator *allocator, size_t index) {
  OrtTypeInfo *type = NULL;
  const OrtTensorTypeAndShapeInfo *shape = NULL;
  ONNXTensorElementDataType dtype = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  int64_t dims[8];
  size_t rank = 0, bytes = 0;
  void *values = NULL;
  check(api->SessionGetInputName(session, index, allocator, &input_names[index]));
  check(api->SessionGetInputTypeInfo(session, index, &type));
  check(api->CastTypeInfoToTensorInfo(type, &shape));
  check(api->GetTensorElementType(shape, &dtype));
  check(api->GetDimensionsCount(shape, &rank));
  check(api->GetDimensions(shape, dims, rank));
  check(api->CreateTensorAsOrtValue(allocator, dims, rank, dtype, &inputs[index]));
  check(api->GetTensorSizeInBytes(inputs[index], &bytes));
  check(api->GetTensorMutableData(inputs[index], &values));
  read_input(index, values, bytes);
  api->ReleaseTypeInfo(type);
}

static void load(void) {
  OrtEnv *environment = NULL;
  OrtSessionOptions *options = NULL;
  OrtAllocator *allocator = NULL;
  api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &environment));
  check(api->DisableTelemetryEvents(environment));
  check(api->CreateSessionOptions(&options));
  check(api->SetIntraOpNumThreads(options, workload.threads));
  /* For the time to the first result, the graph was optimised beforehand. */
  check(api->SetSessionGraphOptimizationLevel(
      options, workload.first_only ? ORT_DISABLE_ALL : ORT_ENABLE_ALL));
  check(api->CreateSession(environment, workload.model, options, &session));
  check(api->GetAllocatorWithDefaultOptions(&allocator));
  check(api->SessionGetInputCount(session, &input_count));
  for (size_t i = 0; i < input_count; i++) make_input(allocator, i);
  check(api->SessionGetOutputName(session, 0, allocator, &output_name));
}

/* The first run makes `output`, and the later ones write into it. */
static void infer(void) {
  check(api->Run(session, NULL, (const char *const *)input_names, (const OrtValue *const *)inputs,
                 input_count, (const char *const *)&output_name, 1, &output));
}

static Floats result(void) {
  void *values = NULL;
  size_t bytes = 0;
  check(api->GetTensorMutableData(output, &values));
  check(api->GetTensorSizeInBytes(output, &bytes));
  return (Floats){values, bytes / sizeof(float)};
}

int main(int argc, char **argv) { return contend(argc, argv); }
