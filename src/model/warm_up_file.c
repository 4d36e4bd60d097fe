#include "model/warm_up_file.h"

#include <string.h>
#include <tfops/record.h>
#include <tfops/tensor.h>

#include "base/message.h"
#include "graph/attr.h"
#include "tensor/tensor.h"
#include "warm_up.pb-c.h"

/* The key of the Examples in a signature that classifies or regresses. */
#define EXAMPLES_KEY "inputs"

typedef struct Reading {
  WarmUpVisitor visit;
  void *user;
  Arena arena; /* for one record */
} Reading;

static const char *signature_of(const Pb__WarmUp__Spec *spec) {
  return spec && spec->signature_name && *spec->signature_name ? spec->signature_name : NULL;
}

static TfoError *read_argument(Arena *arena, const Pb__WarmUp__Entry *entry,
                               TfoArgument *argument) {
  Pb__AttrValue value = PB__ATTR_VALUE__INIT;
  value.has_tensor = true;
  value.tensor = entry->tensor;
  TfoAttr attr;
  argument->key = entry->key ? entry->key : "";
  TRY(error_prefix(attr_decode(arena, NULL, &value, TFO_ATTR_TENSOR, &attr), "input '%s'",
                   argument->key));
  argument->tensor = attr.tensor;
  return NULL;
}

static TfoError *visit_predict(Reading *reading, const Pb__WarmUp__Predict *message) {
  TfoArgument *inputs = arena_alloc(&reading->arena, message->n_inputs, sizeof *inputs);
  if (!inputs) return error_no_memory();
  for (size_t i = 0; i < message->n_inputs; i++)
    TRY(read_argument(&reading->arena, message->inputs[i], &inputs[i]));
  WarmUpRequest request = {signature_of(message->spec),
                           {inputs, message->n_inputs},
                           {(const char *const *)message->output_filter, message->n_output_filter}};
  return reading->visit(&request, reading->user);
}

/* A message that follows another is merged with it, which gives each Example the context. */
static TfoError *read_examples(Arena *arena, const Pb__WarmUp__Input *input, TfoTensor **tensor) {
  const Pb__WarmUp__Examples *list = NULL;
  if (input) list = input->plain ? input->plain : input->with_context;
  if (!list || !list->n_examples) return error_invalid("it has no Examples");
  TfoBytes *examples = arena_alloc(arena, list->n_examples, sizeof *examples);
  if (!examples) return error_no_memory();
  for (size_t i = 0; i < list->n_examples; i++) {
    ProtobufCBinaryData context = list->context, own = list->examples[i];
    char *merged = arena_alloc(arena, context.len + own.len, 1);
    if (!merged) return error_no_memory();
    if (context.len) memcpy(merged, context.data, context.len);
    if (own.len) memcpy(merged + context.len, own.data, own.len);
    examples[i] = (TfoBytes){merged, context.len + own.len};
  }
  TRY(tfo_tensor_from_bytes(TFO_SHAPE((int64_t)list->n_examples), examples, tensor));
  return arena_defer(arena, tensor_release, *tensor) ? NULL : error_no_memory();
}

static TfoError *visit_examples(Reading *reading, const Pb__WarmUp__Spec *spec,
                                const Pb__WarmUp__Input *input) {
  TfoTensor *examples = NULL;
  TRY(read_examples(&reading->arena, input, &examples));
  WarmUpRequest request = {.signature = signature_of(spec),
                           .inputs = TFO_ARGUMENTS({EXAMPLES_KEY, examples})};
  return reading->visit(&request, reading->user);
}

static TfoError *visit_record(Reading *reading, TfoBytes record) {
  const Pb__WarmUp *log;
  TRY(message_unpack_in(&reading->arena, &pb__warm_up__descriptor, record, (void *)&log));
  if (!log) return error_invalid("it is no PredictionLog");
  if (log->predict && log->predict->request) return visit_predict(reading, log->predict->request);
  const Pb__WarmUp__InferLog *single = log->classify ? log->classify : log->regress;
  if (single && single->request)
    return visit_examples(reading, single->request->spec, single->request->input);
  const Pb__WarmUp__Multi *multi = log->multi_inference ? log->multi_inference->request : NULL;
  if (!multi)
    return error_invalid(
        "it is no PredictionLog of a predict, classify, regress or multi-inference request");
  for (size_t i = 0; i < multi->n_tasks; i++)
    TRY(visit_examples(reading, multi->tasks[i]->spec, multi->input));
  return NULL;
}

/* Only counts them if `reading` is NULL. */
static TfoError *read_records(const char *path, Reading *reading, int *count) {
  TfoRecordReader *reader;
  TRY(tfo_record_reader_new(path, &reader));
  TfoError *error;
  TfoBytes record;
  bool more;
  for (*count = 0; !(error = tfo_record_read(reader, &record, &more)) && more;) {
    if (++*count > WARM_UP_MAX_RECORDS) {
      error = error_invalid("it has more than %d records", WARM_UP_MAX_RECORDS);
    } else if (reading) {
      error = error_prefix(visit_record(reading, record), "record %d", *count);
      arena_free(&reading->arena);
    }
    if (error) break;
  }
  tfo_record_reader_free(reader);
  return error;
}

/* A file that is damaged or too long is refused before any request is made. */
TfoError *warm_up_file_read(const char *path, WarmUpVisitor visit, void *user, int *count) {
  TRY(read_records(path, NULL, count));
  return read_records(path, &(Reading){.visit = visit, .user = user}, count);
}
