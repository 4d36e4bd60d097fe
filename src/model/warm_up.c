/* Doing the work of a model's first calls while it loads. */
#include <tfops/serving.h>
#include <unistd.h>

#include "graph/op.h"
#include "model/prepared.h"
#include "model/warm_up_file.h"
#include "tensor/tensor.h"

/* Zeros may keep a loop from ending. */
enum { ZEROS_TIMEOUT_MS = 5000 };

static TfoError *fill_in_outputs(Arena *arena, TfoModel *model, WarmUpRequest *request) {
  const TfoSignature *signature;
  TRY(tfo_model_signature(model, request->signature, &signature));
  if (request->outputs.count) return NULL;
  const char **keys = arena_alloc(arena, signature->outputs.count, sizeof *keys);
  if (!keys) return error_no_memory();
  for (size_t i = 0; i < signature->outputs.count; i++) keys[i] = signature->outputs.data[i].key;
  request->outputs = (TfoStrings){keys, signature->outputs.count};
  return NULL;
}

/* One run would set up only the route that it takes, so all are rehearsed first. */
static TfoError *prepare_and_call(Arena *arena, TfoModel *model, WarmUpRequest request,
                                  bool is_made_up) {
  TRY(fill_in_outputs(arena, model, &request));
  const Prepared *prepared;
  TRY(model_prepare(model, request.signature, request.inputs, request.outputs, &prepared));
  const Callee *callee = prepared->callee;
  TfoCall *on_engine =
      callee->frozen ? frozen_call_engine_part(callee->frozen, callee->call) : callee->call;
  if (on_engine) TRY(call_rehearse(on_engine));
  if (is_made_up && on_engine && !call_only_reads(callee->call)) return NULL;
  TfoTensor **results = arena_alloc(arena, request.outputs.count, sizeof(TfoTensor *));
  if (!results) return error_no_memory();
  TfoCallOptions options = TFO_CALL_DEFAULTS;
  options.timeout_ms = is_made_up ? ZEROS_TIMEOUT_MS : 0;
  TRY(tfo_model_call_with(model, request.signature, request.inputs, request.outputs, &options,
                          results));
  tensors_clear(results, request.outputs.count);
  return NULL;
}

static TfoError *make_request(const WarmUpRequest *request, void *model) {
  Arena arena = {0};
  TfoError *error = prepare_and_call(&arena, model, *request, false);
  arena_free(&arena);
  return error;
}

/* Each open size is 1, and an open rank is too. */
static TfoError *zeros_for(Arena *arena, TfoOutput input, TfoTensor **zeros) {
  TfoShape shape = tfo_output_shape(input);
  int rank = shape.rank < 0 ? 1 : shape.rank;
  int64_t *dims = arena_alloc(arena, rank, sizeof *dims);
  if (!dims) return error_no_memory();
  for (int i = 0; i < rank; i++) dims[i] = shape.rank < 0 || shape.dims[i] < 0 ? 1 : shape.dims[i];
  TRY(tfo_tensor_zeros(tfo_output_dtype(input), (TfoShape){dims, rank}, zeros));
  return arena_defer(arena, tensor_release, *zeros) ? NULL : error_no_memory();
}

/* A sparse value gets room for its one element. */
static TfoError *make_up_inputs(Arena *arena, TfoPorts ports, TfoTensor **values) {
  for (size_t i = 0; i < ports.count; i++) TRY(zeros_for(arena, ports.data[i].output, &values[i]));
  for (size_t i = 0, parts[SPARSE_PARTS]; i < ports.count; i++) {
    if (!ports_find_sparse(ports, i, parts)) continue;
    TfoTensor *shape = values[parts[SPARSE_SHAPE]];
    int64_t *sizes = tensor_contents(shape);
    for (size_t axis = 0; axis < tfo_tensor_count(shape); axis++) sizes[axis] = 1;
  }
  return NULL;
}

static TfoError *call_on_zeros(Arena *arena, TfoModel *model, const TfoSignature *signature,
                               bool uses_defaults) {
  TfoPorts ports = signature->inputs;
  TfoTensor **values = arena_alloc(arena, ports.count, sizeof(TfoTensor *));
  TfoArgument *inputs = arena_alloc(arena, ports.count, sizeof *inputs);
  if (!values || !inputs) return error_no_memory();
  TRY(make_up_inputs(arena, ports, values));
  size_t count = 0;
  for (size_t i = 0; i < ports.count; i++)
    if (!uses_defaults || !port_has_default(&ports.data[i]))
      inputs[count++] = (TfoArgument){ports.data[i].key, values[i]};
  if (uses_defaults && count == ports.count) return NULL;
  WarmUpRequest request = {.signature = signature->key, .inputs = {inputs, count}};
  return prepare_and_call(arena, model, request, true);
}

/* A sound model may refuse zeros, and has still been set up by then. */
static TfoError *try_zeros(TfoModel *model, const TfoSignature *signature, bool uses_defaults) {
  Arena arena = {0};
  TfoError *error = call_on_zeros(&arena, model, signature, uses_defaults);
  arena_free(&arena);
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  tfo_error_free(error);
  return NULL;
}

TfoError *model_warm_up(TfoModel *model, const char *requests) {
  int records = 0;
  if (access(requests, F_OK) == 0)
    TRY(error_prefix(warm_up_file_read(requests, make_request, model, &records),
                     "cannot warm up from " WARM_UP_FILE));
  for (size_t i = 0; !records && i < model->signatures.count; i++) {
    TRY(try_zeros(model, &model->signatures.data[i], false));
    TRY(try_zeros(model, &model->signatures.data[i], true));
  }
  return NULL;
}
