/* A frozen model, through tfo_model_call. */
#include "../check.h"
#include "workload.h"

TFO_LOG_QUIET_AT_START;

static TfoModel *model;
static const TfoSignature *signature;
static TfoArgument arguments[MAX_INPUTS];
static TfoTensor *output;

static void load(void) {
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.intra_op_threads = workload.threads;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = true;
  options.session = &session;
  check(tfo_model_load(workload.model, &options, &model));
  check(tfo_model_signature(model, NULL, &signature));
  for (size_t i = 0; i < signature->inputs.count; i++) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/in_%zu.npy", workload.folder, i);
    TfoTensor *input = NULL;
    check(tfo_npy_load(path, &input));
    arguments[i] = (TfoArgument){signature->inputs.data[i].key, input};
  }
}

static void infer(void) {
  tfo_tensor_free(output);
  check(tfo_model_call(model, NULL, (TfoArguments){arguments, signature->inputs.count},
                       TFO_STRINGS(signature->outputs.data[0].key), &output));
}

static Floats result(void) { return (Floats){tfo_tensor_data(output), tfo_tensor_count(output)}; }

int main(int argc, char **argv) { return contend(argc, argv); }
