#include "snapshot/epoch_inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tfops/constant.h>

#include "data/holder.h"
#include "graph/scope.h"
#include "snapshot/filesystem.h"
#include "snapshot/source_files.h"
#include "tensor/tensor.h"

/* A request travels as two constants: its five strings, and the numbers below followed by each
 * component's dtype, rank and sizes. */
enum { NUMBER_REPORT, NUMBER_EXPIRY, NUMBER_COMPONENTS, NUMBER_SPECS };

TfoError *epoch_malformed(void) { return error_invalid("the snapshot's settings are malformed"); }

static TfoError *read_numbers(Epoch *epoch, const TfoTensor *tensor) {
  size_t count = tfo_tensor_count(tensor), used = NUMBER_SPECS;
  const int64_t *given = tfo_tensor_data(tensor);
  if (count < NUMBER_SPECS || (uint64_t)given[NUMBER_COMPONENTS] > count) return epoch_malformed();
  const int64_t *numbers = arena_copy(&epoch->arena, given, count, sizeof *numbers);
  TfoSpec *specs = arena_alloc(&epoch->arena, given[NUMBER_COMPONENTS], sizeof *specs);
  if (!numbers || !specs) return error_no_memory();
  epoch->report = numbers[NUMBER_REPORT];
  epoch->request.expiry_seconds = numbers[NUMBER_EXPIRY];
  epoch->request.specs = (TfoSpecs){specs, numbers[NUMBER_COMPONENTS]};
  for (size_t i = 0; i < epoch->request.specs.count; i++) {
    if (used + 2 > count) return epoch_malformed();
    specs[i] = (TfoSpec){(TfoDType)numbers[used], {numbers + used + 2, (int)numbers[used + 1]}};
    used += 2 + (specs[i].shape.rank > 0 ? specs[i].shape.rank : 0);
  }
  return used == count ? NULL : epoch_malformed();
}

static TfoError *read_texts(Epoch *epoch, const TfoTensor *tensor) {
  Request *request = &epoch->request;
  const char **fields[] = {&request->read_root, &request->write_root, &request->name,
                           &request->mode, &request->compression};
  if (tfo_tensor_count(tensor) != COUNT_OF(fields)) return epoch_malformed();
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    TfoBytes text = tfo_tensor_string(tensor, i);
    if (!(*fields[i] = arena_text(&epoch->arena, text.data, text.size))) return error_no_memory();
  }
  return NULL;
}

static TfoError *name_folder(Epoch *epoch, const TfoTensor *hash) {
  if (tfo_tensor_count(hash) != 1 || strchr(epoch->request.name, '/')) return epoch_malformed();
  char name[256];
  if (*epoch->request.name)
    snprintf(name, sizeof name, "custom-%s", epoch->request.name);
  else
    snprintf(name, sizeof name, "%016" PRIx64, *(const uint64_t *)tfo_tensor_data(hash));
  epoch->folder_name = arena_text(&epoch->arena, name, strlen(name));
  return epoch->folder_name ? NULL : error_no_memory();
}

static void release_epoch(void *epoch) { epoch_release(epoch); }

TfoError *epoch_from_inputs(const KernelCall *call, Epoch **epoch) {
  filesystem_register();
  if (!(*epoch = epoch_new())) return error_no_memory();
  TRY(holder_new(TFO_INTS((*epoch)->id), *epoch, release_epoch, &call->outputs[OUT_EPOCH]));
  TRY(read_texts(*epoch, call->inputs[IN_TEXTS]));
  TRY(read_numbers(*epoch, call->inputs[IN_NUMBERS]));
  TRY(name_folder(*epoch, call->inputs[IN_HASH]));
  return sources_resolve(&(*epoch)->arena, call->inputs[IN_NAMES], call->inputs[IN_PATTERNS],
                         &(*epoch)->origin);
}

TfoError *epoch_to_outputs(Epoch *epoch, const KernelCall *call) {
  TRY(filesystem_list_shards(epoch));
  char text[64];
  const char *uri = text;
  int32_t action = epoch->action;
  snprintf(text, sizeof text, PASS_SCHEME "://%" PRId64, epoch->id);
  TRY(tfo_tensor_new(TFO_INT32, TFO_SCALAR, &action, &call->outputs[OUT_ACTION]));
  return tfo_tensor_new(TFO_STRING, TFO_SCALAR, &uri, &call->outputs[OUT_URI]);
}

TfoError *epoch_from_id(const TfoTensor *id, Epoch **epoch) {
  if (tfo_tensor_count(id) != 1) return epoch_malformed();
  *epoch = epoch_find(tensor_int(id, 0));
  return *epoch ? NULL : error_new(TFO_FAILED_PRECONDITION, "this pass over a snapshot has ended");
}

TfoOutput request_texts(TfoScope *s, const Request *request) {
  return tfo_strs(s, TFO_STRINGS(request->read_root, request->write_root, request->name,
                                 request->mode, request->compression));
}

TfoOutput request_numbers(TfoScope *s, const Request *request, int64_t report) {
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
