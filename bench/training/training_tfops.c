/* Adam's steps on the batches of a workload, from its weights. The checksum is the mean loss. */
#include "../check.h"
#include "../worker.h"
#include "models.h"

TFO_LOG_QUIET_AT_START;

static TfoSession *session;
static TfoDataIterator *batches;
static TfoCall *step;

static TfoOutput constant(TfoScope *s, TfoCheckpoint *workload, const char *key) {
  TfoTensor *tensor = NULL;
  check(tfo_checkpoint_read(workload, key, &tensor));
  TfoOutput value = tfo_const(s, tensor, tfo_tensor_dtype(tensor));
  tfo_tensor_free(tensor);
  return value;
}

static void prepare(TfoOutput (*model)(TfoScope *, TfoOutput), const char *prefix) {
  TfoScope *s = tfo_scope_new();
  TfoCheckpoint *workload = NULL;
  check(tfo_checkpoint_open(prefix, &workload));
  TfoData *data =
      tfo_data_slices(s, TFO_OUTPUTS(constant(s, workload, "x"), constant(s, workload, "y")));
  batches = tfo_data_iterator(s, tfo_data_repeat(s, data, TFO_DATA_ALL));
  TfoOutputs batch = tfo_data_inputs(batches);
  TfoOutput logits = model(tfo_scope_with_training(s, true), tfo_at(batch, 0));
  TfoOutput loss =
      tfo_loss_sparse_categorical_crossentropy(s, tfo_at(batch, 1), logits, .from_logits = true);
  TfoCheckpointOptions weights = TFO_CHECKPOINT_DEFAULTS;
  weights.variables = tfo_var_all(s);
  TfoOp *update = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_ADAM), loss,
                                         constant(s, workload, "rate"));
  tfo_checkpoint_free(workload);
  check(tfo_session_new(s, NULL, &session));
  check(tfo_var_initialize(session));
  check(tfo_checkpoint_restore(s, session, prefix, &weights));
  check(tfo_data_start(batches, session, TFO_NO_FEEDS));
  check(tfo_call_new(session, batch, TFO_OUTPUTS(loss), TFO_OPS(update), &step));
}

static Sample run(long count) {
  double start = now(), total = 0;
  for (long i = 0; i < count; i++) {
    TfoTensor *batch[2], *loss = NULL;
    bool more;
    check(tfo_data_next(batches, session, batch, &more));
    check(tfo_call_run(step, TFO_TENSORS(batch[0], batch[1]), &loss));
    total += tfo_tensor_number(loss, 0);
    tfo_tensor_free(batch[0]);
    tfo_tensor_free(batch[1]);
    tfo_tensor_free(loss);
  }
  return (Sample){now() - start, total / (double)count};
}

static void prepare_mlp(const char *prefix) { prepare(mlp, prefix); }
static void prepare_gpt(const char *prefix) { prepare(gpt, prefix); }
static void prepare_resnet(const char *prefix) { prepare(resnet, prefix); }
static void prepare_lstm(const char *prefix) { prepare(lstm, prefix); }

int main(int argc, char **argv) {
  const Work works[] = {{"mlp", prepare_mlp, run},
                        {"gpt", prepare_gpt, run},
                        {"resnet", prepare_resnet, run},
                        {"lstm", prepare_lstm, run},
                        {NULL, NULL, NULL}};
  return serve(works, argc, argv);
}
