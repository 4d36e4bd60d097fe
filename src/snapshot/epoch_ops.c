#include "snapshot/epoch_ops.h"

#include <string.h>
#include <tfops/constant.h>

#include "graph/kernel_op.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "snapshot/epoch_inputs.h"
#include "snapshot/manifest.h"
#include "tensor/tensor.h"

enum { IN_RECIPE = IN_FURTHER, IN_TABLES, IN_SEEDS, IN_TRAITS };
enum { IS_REPLAYABLE, LISTS_FILES, READ_ORDER, TRAIT_COUNT };

/* Set in a count once an element has failed, after which it is no element's number. */
#define COUNT_IS_FLAWED (INT64_C(1) << 62)

static TfoError *copy_ints(Epoch *epoch, const TfoTensor *tensor, TfoInts *ints) {
  size_t count = tfo_tensor_count(tensor);
  *ints =
      (TfoInts){arena_copy(&epoch->arena, tensor_contents(tensor), count, sizeof(int64_t)), count};
  return ints->data ? NULL : error_no_memory();
}

static TfoError *give_int(int64_t value, TfoTensor **output) {
  return tfo_tensor_new(TFO_INT64, TFO_SCALAR, &value, output);
}

static TfoError *give_bool(bool value, TfoTensor **output) {
  return tfo_tensor_new(TFO_BOOL, TFO_SCALAR, &value, output);
}

static TfoError *read_origin(Epoch *epoch, const KernelCall *call) {
  const TfoTensor *traits = call->inputs[IN_TRAITS];
  if (tfo_tensor_count(traits) != TRAIT_COUNT || tfo_tensor_count(call->inputs[IN_RECIPE]) != 1)
    return epoch_malformed();
  int64_t order = tensor_int(traits, READ_ORDER);
  epoch->read_order = order == ORDER_UNFIXED ? epoch->id : order;
  epoch->is_replayable = tensor_int(traits, IS_REPLAYABLE);
  epoch->origin.lists_files = tensor_int(traits, LISTS_FILES);
  epoch->origin.recipe = tensor_int(call->inputs[IN_RECIPE], 0);
  TRY(copy_ints(epoch, call->inputs[IN_TABLES], &epoch->origin.tables));
  return copy_ints(epoch, call->inputs[IN_SEEDS], &epoch->origin.seeds);
}

/* After an error here the engine would go on to the next epoch, as if this one had been empty. */
static TfoError *begin(const KernelCall *call) {
  Epoch *epoch;
  TRY(epoch_from_inputs(call, &epoch));
  TRY(read_origin(epoch, call));
  TfoError *error = epoch_begin(epoch);
  epoch->is_broken = error;
  epoch_fail(epoch, error);
  TRY(epoch_to_outputs(epoch, call));
  uint64_t mark[] = {epoch->id, epoch->mark.edition, epoch->mark.content};
  return tfo_tensor_new(TFO_UINT64, TFO_SHAPE(COUNT_OF(mark)), mark, &call->outputs[OUT_FURTHER]);
}

/* The rest of the epoch cannot be given. This takes the error over, and gives the first of them. */
static TfoError *break_off(Epoch *epoch, TfoError *error) {
  epoch->is_broken = true;
  epoch_fail(epoch, epoch_named(epoch, error));
  return error_copy(epoch->failure);
}

/* A step that ignores errors passes this code on, and so does not ask for ever. */
static TfoError *broken(const Epoch *epoch) {
  const TfoError *cause = atomic_load(&epoch->failure);
  return error_new(TFO_CANCELLED, "this pass over a snapshot cannot go on, so restart it%s%s",
                   cause ? ": " : "", tfo_error_message(cause));
}

/* Equal editions are the same elements, whether they are read or made again. */
static bool mark_fits(Mark saved, Mark now) {
  if (saved.content && now.content) return saved.content == now.content;
  return saved.edition && saved.edition == now.edition;
}

static TfoError *resume(Epoch *epoch, const KernelCall *call) {
  if (epoch->is_broken) return error_copy(epoch->failure);
  if (tfo_tensor_count(call->inputs[1]) != 3) return epoch_malformed();
  Mark saved = {tensor_int(call->inputs[1], 1), tensor_int(call->inputs[1], 2)};
  if (tensor_int(call->inputs[1], 0) != epoch->id && !mark_fits(saved, epoch->mark))
    return break_off(epoch, error_new(TFO_FAILED_PRECONDITION,
                                      "the snapshot or its sources have changed since the position "
                                      "was saved, or its elements come in no fixed order"));
  if ((uint64_t)tensor_int(call->inputs[2], 0) != epoch->origin.recipe)
    epoch_spoil(epoch, error_new(TFO_ABORTED,
                                 "a variable has changed since the iterator started, "
                                 "so nothing is kept"));
  return NULL;
}

/* The engine's reader does not get over an error, and nor does a skip. */
static TfoError *ask(Epoch *epoch, const KernelCall *call) {
  int64_t count = tensor_int(call->inputs[1], 0);
  if (epoch->undelivered) {
    epoch_spoil(epoch, error_new(TFO_ABORTED, "an element failed, so nothing is kept"));
    epoch->is_broken |= epoch->action == ACTION_READ || (epoch->first && !epoch->has_delivered);
  }
  if (epoch->is_broken) return broken(epoch);
  if (epoch->first < 0 && (count < 0 || count & COUNT_IS_FLAWED))
    return break_off(epoch, error_new(TFO_FAILED_PRECONDITION,
                                      "the position was saved after an element had failed"));
  if (epoch->first < 0) epoch->first = count;
  epoch->undelivered++;
  return NULL;
}

static TfoError *count_on(Epoch *epoch, const KernelCall *call, int64_t delivered) {
  int64_t count = tensor_int(call->inputs[1], 0) + delivered;
  if (epoch->undelivered > 1) count |= COUNT_IS_FLAWED;
  epoch->undelivered = 0;
  epoch->has_delivered = true;
  epoch->is_drained = !delivered;
  return give_int(count, &call->outputs[0]);
}

static TfoError *deliver(Epoch *epoch, const KernelCall *call) {
  if (epoch->action == ACTION_READ && atomic_load(&epoch->failure)) return break_off(epoch, NULL);
  return count_on(epoch, call, tensor_int(call->inputs[2], 0));
}

static TfoError *read_chunk(Epoch *epoch, TfoTensor **values, int64_t *count) {
  if (!epoch->reader) {
    const Verified *verified = &epoch->verified;
    epoch->reader = shard_reader_new(verified->folder, verified->files, &epoch->request);
    TRY(epoch->reader ? shard_reader_skip(epoch->reader, epoch->first) : error_no_memory());
  }
  return shard_reader_next(epoch->reader, values, count);
}

static TfoError *read_shards(Epoch *epoch, const KernelCall *call) {
  TRY(ask(epoch, call));
  if (call->output_count != epoch->request.specs.count + 2 || !epoch->verified.files)
    return epoch_malformed();
  int64_t count;
  TfoError *error = read_chunk(epoch, call->outputs + 1, &count);
  if (error) {
    epoch_let_go(epoch);
    return break_off(epoch, error);
  }
  TRY(give_bool(count, &call->outputs[call->output_count - 1]));
  return count_on(epoch, call, count);
}

static TfoError *give_first(Epoch *epoch, const KernelCall *call) {
  return give_int(epoch->first, &call->outputs[0]);
}

/* A table that the pass itself filled is stamped as it is now. */
static TfoError *note_tables(Epoch *epoch, const TfoTensor *digests) {
  TfoInts now;
  TRY(copy_ints(epoch, digests, &now));
  if (!tables_match(epoch->origin.tables, now))
    epoch_spoil(epoch, error_new(TFO_ABORTED,
                                 "a lookup table changed while it was being used, so "
                                 "nothing is kept"));
  epoch->origin.tables = now;
  return NULL;
}

static TfoError *end(Epoch *epoch, const KernelCall *call) {
  if (!epoch->is_drained) return broken(epoch);
  if (epoch->action == ACTION_WRITE) TRY(note_tables(epoch, call->inputs[1]));
  TRY(epoch_end(epoch));
  return give_bool(false, &call->outputs[0]);
}

/* Bit i of `scalars` is set if input i must be one. */
static TfoError *with_epoch(const KernelCall *call, unsigned scalars,
                            TfoError *(*work)(Epoch *, const KernelCall *)) {
  for (size_t i = 0; i < call->input_count; i++)
    if (scalars >> i & 1 && tfo_tensor_count(call->inputs[i]) != 1) return epoch_malformed();
  Epoch *epoch;
  TRY(epoch_from_id(call->inputs[0], &epoch));
  TfoError *error = work(epoch, call);
  epoch_release(epoch);
  return error;
}

static TfoError *run_resume(const KernelCall *call) { return with_epoch(call, 1 << 2, resume); }
static TfoError *run_read(const KernelCall *call) { return with_epoch(call, ~0U, read_shards); }
static TfoError *run_ask(const KernelCall *call) { return with_epoch(call, ~0U, ask); }
static TfoError *run_deliver(const KernelCall *call) { return with_epoch(call, ~0U, deliver); }
static TfoError *run_first(const KernelCall *call) { return with_epoch(call, 0, give_first); }
static TfoError *run_end(const KernelCall *call) { return with_epoch(call, 0, end); }

enum { BEGIN, RESUME, READ, ASK, DELIVER, FIRST, END, KERNEL_COUNT };

static const Kernel kernels[KERNEL_COUNT] = {
    [BEGIN] = {"_TfopsSnapshotBeginV2",
               {"texts: string", "numbers: int64", "hash: uint64", "names: string",
                "patterns: string", "recipe: uint64", "tables: int64", "seeds: int64",
                "traits: int64"},
               {"pass: int64", "action: int32", "uri: string", "mark: uint64"},
               .is_stateful = true,
               .compute = begin},
    [RESUME] = {"_TfopsSnapshotResume",
                {"pass: int64", "mark: uint64", "recipe: uint64"},
                .is_stateful = true,
                .compute = run_resume},
    [READ] = {"_TfopsSnapshotRead",
              {"pass: int64", "count: int64"},
              {"next: int64", "values: dtypes", "present: bool"},
              {"dtypes: list(type) >= 1"},
              .is_stateful = true,
              .compute = run_read},
    [ASK] = {"_TfopsSnapshotAsk",
             {"pass: int64", "count: int64"},
             .is_stateful = true,
             .compute = run_ask},
    [DELIVER] = {"_TfopsSnapshotDeliver",
                 {"pass: int64", "count: int64", "present: bool"},
                 {"next: int64"},
                 .is_stateful = true,
                 .compute = run_deliver},
    [FIRST] = {"_TfopsSnapshotFirst",
               {"pass: int64"},
               {"first: int64"},
               .is_stateful = true,
               .compute = run_first},
    [END] = {"_TfopsSnapshotEnd",
             {"pass: int64", "tables: int64"},
             {"never: bool"},
             .is_stateful = true,
             .compute = run_end},
};

__attribute__((constructor)) static void register_kernels(void) {
  for (int i = 0; i < KERNEL_COUNT; i++) kernel_register(&kernels[i]);
}

static TfoOutputs build(TfoScope *s, int kernel, TfoOutputs inputs) {
  return kernel_build(s, &kernels[kernel], inputs, TFO_NO_ATTRS);
}

static TfoOutput scalar_at(TfoScope *s, TfoOutputs outputs, size_t index) {
  TfoOutput output = tfo_at(outputs, index);
  return output.op && output_refine_shape(s, output, TFO_SCALAR) ? output : FAILED_OUTPUT;
}

Begun build_begin(TfoScope *s, const Beginning *b) {
  TfoOutput texts = request_texts(s, b->request);
  TfoOutput numbers = request_numbers(s, b->request, b->report);
  TfoOutput traits = tfo_i64s(s, TFO_INTS(b->is_replayable, b->lists_files, b->read_order));
  TfoOutputs outputs = build(s, BEGIN,
                             TFO_OUTPUTS(texts, numbers, b->hash, b->names, b->patterns, b->recipe,
                                         b->tables, b->seeds, traits));
  return (Begun){tfo_at(outputs, OUT_EPOCH), scalar_at(s, outputs, OUT_ACTION),
                 scalar_at(s, outputs, OUT_URI), tfo_at(outputs, OUT_FURTHER)};
}

void build_resume(TfoScope *s, TfoOutput epoch, TfoOutput mark, TfoOutput recipe) {
  build(s, RESUME, TFO_OUTPUTS(epoch, mark, recipe));
}

TfoOutputs build_read(TfoScope *s, TfoOutput epoch, TfoOutput count, TfoDTypes dtypes) {
  TfoOutputs outputs = kernel_build(s, &kernels[READ], TFO_OUTPUTS(epoch, count),
                                    TFO_ATTRS({"dtypes", TFO_ATTR_DTYPES, .dtypes = dtypes}));
  scalar_at(s, outputs, dtypes.count + 1);
  return outputs;
}

void build_ask(TfoScope *s, TfoOutput epoch, TfoOutput count) {
  build(s, ASK, TFO_OUTPUTS(epoch, count));
}

TfoOutput build_deliver(TfoScope *s, TfoOutput epoch, TfoOutput count, TfoOutput present) {
  return scalar_at(s, build(s, DELIVER, TFO_OUTPUTS(epoch, count, present)), 0);
}

TfoOutput build_first(TfoScope *s, TfoOutput epoch) {
  return scalar_at(s, build(s, FIRST, TFO_OUTPUTS(epoch)), 0);
}

TfoOutput build_end(TfoScope *s, TfoOutput epoch, TfoOutput tables) {
  return scalar_at(s, build(s, END, TFO_OUTPUTS(epoch, tables)), 0);
}
