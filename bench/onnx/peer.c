/* Runs the models that models.py writes, through ONNX Runtime's C API. */
#include <onnxruntime_c_api.h>

#include "../worker.h"

static const OrtApi *api;
static OrtSession *session;
static OrtValue *input;
static size_t result_count;

static void check(OrtStatus *status) {
  if (!status) return;
  fprintf(stderr, "%s\n", api->GetErrorMessage(status));
  exit(1);
}

static void load(const char *folder, const char *name, const int64_t *dims, size_t rank) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s.onnx", folder, name);
  OrtEnv *environment = NULL;
  OrtSessionOptions *options = NULL;
  OrtAllocator *allocator = NULL;
  void *values = NULL;
  check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &environment));
  check(api->DisableTelemetryEvents(environment));
  check(api->CreateSessionOptions(&options));
  check(api->CreateSession(environment, path, options, &session));
  check(api->GetAllocatorWithDefaultOptions(&allocator));
  check(api->CreateTensorAsOrtValue(allocator, dims, rank, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                    &input));
  check(api->GetTensorMutableData(input, &values));
  fill_ramp(values, (size_t)dims[rank - 1]);
}

static void load_chain(const char *folder) {
  load(folder, "chain", (int64_t[]){WIDTH}, 1);
  result_count = WIDTH;
}

static void load_small(const char *folder) {
  load(folder, "small", (int64_t[]){1, 64}, 2);
  result_count = 10;
}

static Sample run(long count) {
  double start = now(), checksum = 0;
  for (long i = 0; i < count; i++) {
    OrtValue *result = NULL;
    void *values = NULL;
    check(api->Run(session, NULL, (const char *[]){"x"}, (const OrtValue *[]){input}, 1,
                   (const char *[]){"y"}, 1, &result));
    check(api->GetTensorMutableData(result, &values));
    checksum = sum_of(values, result_count);
    api->ReleaseValue(result);
  }
  return (Sample){now() - start, checksum};
}

int main(int argc, char **argv) {
  const Work works[] = {
      {"call_200", load_chain, run}, {"small", load_small, run}, {NULL, NULL, NULL}};
  api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  return serve(works, argc, argv);
}
