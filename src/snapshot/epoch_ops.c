#include "snapshot/epoch_ops.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/constant.h>

#include "graph/kernel_op.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "snapshot/filesystem.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* A request travels as two constants: its five strings, and the numbers below followed by each
 * component's dtype, rank and sizes. */
enum { NUMBER_REPORT, NUMBER_EXPIRY, NUMBER_COMPONENTS, NUMBER_SPECS };
enum { IN_TEXTS, IN_NUMBERS, IN_HASH, IN_NAMES, IN_PATTERNS };

/* The engine copies a tensor that is not aligned so. */
enum { TENSOR_ALIGNMENT = 64 };

static TfoError *malformed(void) { return error_invalid("the snapshot's settings are malformed"); }

static TfoError *read_numbers(Epoch *epoch, const TfoTensor *tensor) {
  size_t count = tfo_tensor_count(tensor), used = NUMBER_SPECS;
  const int64_t *given = tfo_tensor_data(tensor);
  if (count < NUMBER_SPECS || (uint64_t)given[NUMBER_COMPONENTS] > count) return malformed();
  const int64_t *numbers = arena_copy(&epoch->arena, given, count, sizeof *numbers);
  TfoSpec *specs = arena_alloc(&epoch->arena, given[NUMBER_COMPONENTS], sizeof *specs);
  if (!numbers || !specs) return error_no_memory();
  epoch->report = numbers[NUMBER_REPORT];
  epoch->request.expiry_seconds = numbers[NUMBER_EXPIRY];
  epoch->request.specs = (TfoSpecs){specs, numbers[NUMBER_COMPONENTS]};
  for (size_t i = 0; i < epoch->request.specs.count; i++) {
    if (used + 2 > count) return malformed();
    specs[i] = (TfoSpec){(TfoDType)numbers[used], {numbers + used + 2, (int)numbers[used + 1]}};
    used += 2 + (specs[i].shape.rank > 0 ? specs[i].shape.rank : 0);
  }
  return used == count ? NULL : malformed();
}

static TfoError *read_texts(Epoch *epoch, const TfoTensor *tensor) {
  Request *request = &epoch->request;
  const char **fields[] = {&request->read_root, &request->write_root, &request->name,
                           &request->mode, &request->compression};
  if (tfo_tensor_count(tensor) != COUNT_OF(fields)) return malformed();
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    TfoBytes text = tfo_tensor_string(tensor, i);
    if (!(*fields[i] = arena_text(&epoch->arena, text.data, text.size))) return error_no_memory();
  }
  return NULL;
}

static TfoError *name_folder(Epoch *epoch, const TfoTensor *hash) {
  if (tfo_tensor_count(hash) != 1 || strchr(epoch->request.name, '/')) return malformed();
  char name[256];
  if (*epoch->request.name)
    snprintf(name, sizeof name, "custom-%s", epoch->request.name);
  else
    snprintf(name, sizeof name, "%016" PRIx64, *(const uint64_t *)tfo_tensor_data(hash));
  epoch->folder_name = arena_text(&epoch->arena, name, strlen(name));
  return epoch->folder_name ? NULL : error_no_memory();
}

static void free_token(void *data, size_t size, void *epoch) {
  (void)size;
  free(data);
  epoch_release(epoch);
}

/* The datasets of an epoch capture this tensor, and nothing else tells when an iterator is dropped.
 */
static TfoError *make_token(TfoTensor **token, Epoch **epoch) {
  int64_t *id = aligned_alloc(TENSOR_ALIGNMENT, TENSOR_ALIGNMENT);
  *epoch = id ? epoch_new() : NULL;
  if (!*epoch) {
    free(id);
    return error_no_memory();
  }
  *id = (*epoch)->id;
  return tensor_adopt(TF_NewTensor(TF_INT64, NULL, 0, id, sizeof *id, free_token, *epoch), token);
}

static TfoError *begin(const KernelCall *call) {
  Epoch *epoch;
  filesystem_register();
  TRY(make_token(&call->outputs[0], &epoch));
  TRY(read_texts(epoch, call->inputs[IN_TEXTS]));
  TRY(read_numbers(epoch, call->inputs[IN_NUMBERS]));
  TRY(name_folder(epoch, call->inputs[IN_HASH]));
  TRY(sources_resolve(&epoch->arena, call->inputs[IN_NAMES], call->inputs[IN_PATTERNS],
                      &epoch->sources));
  TRY(epoch_begin(epoch));
  TRY(filesystem_list_shards(epoch));
  char text[64];
  const char *uri = text;
  int32_t action = epoch->action;
  snprintf(text, sizeof text, PASS_SCHEME "://%" PRId64, epoch->id);
  TRY(tfo_tensor_new(TFO_INT32, TFO_SCALAR, &action, &call->outputs[1]));
  return tfo_tensor_new(TFO_STRING, TFO_SCALAR, &uri, &call->outputs[2]);
}

/* No op sees an element's error, but one that was asked for and never came shows that there was
 * one. At a clean end just the last asking is unanswered. */
static TfoError *mark_moment(const KernelCall *call) {
  if (tfo_tensor_count(call->inputs[0]) != 1 || tfo_tensor_count(call->inputs[1]) != 1)
    return malformed();
  Epoch *epoch = epoch_find(tensor_int(call->inputs[0], 0));
  if (!epoch) return error_new(TFO_FAILED_PRECONDITION, "this pass over a snapshot has ended");
  int64_t moment = tensor_int(call->inputs[1], 0);
  TfoError *error = moment == MOMENT_ENDING ? epoch_end(epoch) : NULL;
  if (moment == MOMENT_DELIVERED) epoch->undelivered--;
  if (moment == MOMENT_ASKING && (++epoch->undelivered > 1 || atomic_load(&epoch->failure)))
    error = error_new(TFO_OUT_OF_RANGE, "the pass over a snapshot has failed");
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

static TfoOutput build_numbers(TfoScope *s, const Request *request, int64_t report) {
  TfoSpecs specs = request->specs;
  size_t most = NUMBER_SPECS, used = NUMBER_SPECS;
  for (size_t i = 0; i < specs.count; i++) most += 3 + specs.data[i].shape.rank;
  int64_t *numbers = scope_alloc(s, most, sizeof *numbers);
  if (!numbers) return FAILED_OUTPUT;
  numbers[NUMBER_REPORT] = report;
  numbers[NUMBER_EXPIRY] = request->expiry_seconds;
  numbers[NUMBER_COMPONENTS] = (int64_t)specs.count;
  for (size_t i = 0; i < specs.count; i++) {
    TfoShape shape = specs.data[i].shape;
    numbers[used++] = specs.data[i].dtype;
    numbers[used++] = shape.rank;
    for (int k = 0; k < shape.rank; k++) numbers[used++] = shape.dims[k];
  }
  return tfo_i64s(s, (TfoInts){numbers, used});
}

static TfoOutput scalar_at(TfoScope *s, TfoOutputs outputs, size_t index) {
  TfoOutput output = tfo_at(outputs, index);
  return output.op && output_refine_shape(s, output, TFO_SCALAR) ? output : FAILED_OUTPUT;
}

Begun build_begin(TfoScope *s, const Request *request, int64_t report, TfoOutput hash,
                  Sources sources) {
  TfoOutput texts = tfo_strs(s, TFO_STRINGS(request->read_root, request->write_root, request->name,
                                            request->mode, request->compression));
  TfoOutput numbers = build_numbers(s, request, report);
  TfoOutputs outputs = kernel_build(
      s, &begin_kernel, TFO_OUTPUTS(texts, numbers, hash, sources.names, sources.patterns),
      TFO_NO_ATTRS);
  return (Begun){scalar_at(s, outputs, 0), scalar_at(s, outputs, 1), scalar_at(s, outputs, 2)};
}

TfoOutput build_moment(TfoScope *s, TfoOutput epoch, Moment moment) {
  TfoOutputs inputs = TFO_OUTPUTS(epoch, tfo_i64(s, moment));
  return scalar_at(s, kernel_build(s, &moment_kernel, inputs, TFO_NO_ATTRS), 0);
}
