/* The ops that release 1.0 built around SnapshotDataset, for graphs that were stored with them. */
#include "snapshot/epoch_inputs.h"
#include "tensor/tensor.h"

enum { MOMENT_ASKING, MOMENT_DELIVERED, MOMENT_ENDING };

static TfoError *begin(const KernelCall *call) {
  Epoch *epoch;
  TRY(epoch_from_inputs(call, &epoch));
  TRY(epoch_begin(epoch));
  return epoch_to_outputs(epoch, call);
}

/* At a clean end just the last asking is unanswered. An OUT_OF_RANGE error leads to the ending. */
static TfoError *note_moment(Epoch *epoch, int64_t moment) {
  if (moment == MOMENT_ENDING) return epoch_end(epoch);
  epoch->undelivered += moment == MOMENT_ASKING ? 1 : -1;
  if (epoch->undelivered > 1)
    epoch_fail(epoch, error_new(TFO_CANCELLED,
                                "an element failed, so the pass ends here and keeps nothing"));
  if (moment == MOMENT_DELIVERED || !atomic_load(&epoch->failure)) return NULL;
  return error_new(TFO_OUT_OF_RANGE, "the pass over a snapshot has failed");
}

static TfoError *mark_moment(const KernelCall *call) {
  if (tfo_tensor_count(call->inputs[1]) != 1) return epoch_malformed();
  Epoch *epoch;
  TRY(epoch_from_id(call->inputs[0], &epoch));
  TfoError *error = note_moment(epoch, tensor_int(call->inputs[1], 0));
  epoch_release(epoch);
  return error ? error : tfo_tensor_zeros(TFO_BOOL, TFO_SCALAR, &call->outputs[0]);
}

static const Kernel begin_kernel = {
    .type = "_TfopsSnapshotBegin",
    .inputs = {"texts: string", "numbers: int64", "hash: uint64", "names: string",
               "patterns: string"},
    .outputs = {"pass: int64", "action: int32", "uri: string"},
    .is_stateful = true,
    .compute = begin,
};

static const Kernel moment_kernel = {
    .type = "_TfopsSnapshotMoment",
    .inputs = {"pass: int64", "moment: int64"},
    .outputs = {"never: bool"},
    .is_stateful = true,
    .compute = mark_moment,
};

__attribute__((constructor)) static void register_kernels(void) {
  kernel_register(&begin_kernel);
  kernel_register(&moment_kernel);
}
