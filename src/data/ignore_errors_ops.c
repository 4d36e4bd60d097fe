#include "data/ignore_errors_ops.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "data/error_log.h"
#include "data/holder.h"
#include "data/iterator.h"
#include "engine/element_retry.h"
#include "tensor/tensor.h"

enum { NUMBER_LOG, NUMBER_MOST_IN_A_ROW, TOKEN_NUMBERS, NUMBER_ELEMENT = TOKEN_NUMBERS };

/* Labels are kept for as many elements as the maps can run ahead. */
enum { LABEL_COUNT = 4096, LABEL_SIZE = 512 };

typedef struct Label {
  int64_t element;
  char *text;
} Label;

typedef struct Labels {
  pthread_mutex_t lock;
  Label ring[LABEL_COUNT];
} Labels;

static void free_labels(void *object) {
  Labels *labels = object;
  for (size_t i = 0; i < LABEL_COUNT; i++) free(labels->ring[i].text);
  pthread_mutex_destroy(&labels->lock);
  free(labels);
}

static TfoError *check_inputs(const KernelCall *call) {
  return tfo_tensor_count(call->inputs[0]) == TOKEN_NUMBERS &&
                 (call->input_count < 2 || tfo_tensor_count(call->inputs[1]) == 1)
             ? NULL
             : error_invalid("the settings of ignore_errors are malformed");
}

static TfoError *begin(const KernelCall *call) {
  TRY(check_inputs(call));
  Labels *labels = calloc(1, sizeof *labels);
  if (!labels) return error_no_memory();
  pthread_mutex_init(&labels->lock, NULL);
  return holder_new((TfoInts){tensor_contents(call->inputs[0]), TOKEN_NUMBERS}, labels, free_labels,
                    &call->outputs[0]);
}

/* The caller frees the text. */
static char *take_label(Labels *labels, int64_t element) {
  if (!labels) return NULL;
  pthread_mutex_lock(&labels->lock);
  Label *label = &labels->ring[(uint64_t)element % LABEL_COUNT];
  char *text = label->element == element ? label->text : NULL;
  if (text) label->text = NULL;
  pthread_mutex_unlock(&labels->lock);
  return text;
}

/* Two iterators may share the labels. Where they disagree, no label is better than a wrong one. */
static void put_label(Labels *labels, int64_t element, char *text) {
  pthread_mutex_lock(&labels->lock);
  Label *label = &labels->ring[(uint64_t)element % LABEL_COUNT];
  if (label->text && label->element == element && strcmp(label->text, text) != 0) *text = '\0';
  free(label->text);
  *label = (Label){element, text};
  pthread_mutex_unlock(&labels->lock);
}

static bool is_readable(TfoBytes text) {
  for (size_t i = 0; i < text.size; i++)
    if (((const unsigned char *)text.data)[i] < ' ') return false;
  return text.size > 0;
}

static TfoError *label(const KernelCall *call) {
  TRY(check_inputs(call));
  char joined[LABEL_SIZE] = "", *end = joined;
  for (size_t i = 2; i < call->input_count; i++) {
    TfoBytes text = tfo_tensor_string(call->inputs[i], 0);
    if (text.size + sizeof ", " > (size_t)(joined + LABEL_SIZE - end) || !is_readable(text))
      continue;
    end = mempcpy(stpcpy(end, end > joined ? ", " : ""), text.data, text.size);
  }
  Labels *labels = holder_object(call->inputs[0], free_labels);
  char *text = labels ? strndup(joined, end - joined) : NULL;
  if (text) put_label(labels, tensor_int(call->inputs[1], 0), text);
  return tfo_tensor_zeros(TFO_BOOL, TFO_SCALAR, &call->outputs[0]);
}

static bool tells_of_bad_data(TfoCode code) {
  return code == TFO_INVALID_ARGUMENT || code == TFO_DATA_LOSS || code == TFO_NOT_FOUND ||
         code == TFO_PERMISSION_DENIED || code == TFO_UNKNOWN;
}

static TfoError *judge(const Retry *retry, TfoError *error, int64_t failures_in_a_row) {
  if (!tells_of_bad_data(tfo_error_code(error))) return error;
  int64_t element = retry->numbers[NUMBER_ELEMENT];
  char *text = take_label(retry->object, element);
  error = iterator_cause(error);
  error = text && *text ? error_prefix(error, "element %" PRId64 " (%s)", element, text)
                        : error_prefix(error, "element %" PRId64, element);
  free(text);
  if (failures_in_a_row > retry->numbers[NUMBER_MOST_IN_A_ROW])
    return error_prefix(error, "ignore_errors: more than .most_in_a_row, %" PRId64 ", have failed",
                        retry->numbers[NUMBER_MOST_IN_A_ROW]);
  error_log_add(retry->numbers[NUMBER_LOG], error);
  return NULL;
}

static TfoError *watch(const KernelCall *call) {
  TRY(check_inputs(call));
  const TfoTensor *token = call->inputs[0];
  int64_t element = tensor_int(call->inputs[1], 0);
  Retry retry = {judge, holder_object(token, free_labels),
                 .numbers = {[NUMBER_LOG] = tensor_int(token, NUMBER_LOG),
                             [NUMBER_MOST_IN_A_ROW] = tensor_int(token, NUMBER_MOST_IN_A_ROW),
                             [NUMBER_ELEMENT] = element}};
  if (element > 0) free(take_label(retry.object, element - 1));
  TRY(element_retry_set(retry));
  return tfo_tensor_zeros(TFO_BOOL, TFO_SCALAR, &call->outputs[0]);
}

static TfoError *prepare_to_watch(const KernelNode *node, void **state) {
  (void)node, (void)state;
  element_retry_prepare();
  return NULL;
}

const Kernel ignoring_kernel = {
    .type = "_TfopsIgnoreErrors",
    .inputs = {"numbers: int64"},
    .outputs = {"token: int64"},
    .is_stateful = true,
    .compute = begin,
    .create = prepare_to_watch,
};

const Kernel label_kernel = {
    .type = "_TfopsLabelElement",
    .inputs = {"token: int64", "element: int64", "texts: N * string"},
    .outputs = {"never: bool"},
    .attrs = {"N: int >= 1"},
    .is_stateful = true,
    .compute = label,
};

const Kernel watch_kernel = {
    .type = "_TfopsWatchElement",
    .inputs = {"token: int64", "element: int64"},
    .outputs = {"never: bool"},
    .is_stateful = true,
    .compute = watch,
    .create = prepare_to_watch,
};

__attribute__((constructor)) static void register_kernels(void) {
  kernel_register(&ignoring_kernel);
  kernel_register(&label_kernel);
  kernel_register(&watch_kernel);
}
