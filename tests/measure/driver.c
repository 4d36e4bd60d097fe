/* Computes losses, metrics and schedules for tests/interop/measure_test.py.
 *
 *   driver CHECKPOINT <CASES
 *
 * A case is a line of words: what to call, and then NAME=VALUE for its arguments and options. A
 * tensor is given as its key in the checkpoint. Each case prints two lines of numbers: one from an
 * eager scope, and one from a graph that knows no size but that of the last axis. */
#include <stdlib.h>
#include <string.h>

#include "train/runner.h"

enum { MAX_CASES = 512, BATCHES = 2 };

static TfoCheckpoint *inputs;

static const char *word_after(const char *line, const char *name) {
  char pattern[64];
  snprintf(pattern, sizeof pattern, " %s=", name);
  const char *found = strstr(line, pattern);
  return found ? found + strlen(pattern) : NULL;
}

static double number(const char *line, const char *name) {
  return strtod(word_after(line, name), NULL);
}

static TfoOutput tensor(TfoScope *s, const char *line, const char *name, int batch) {
  const char *word = word_after(line, name);
  if (!word) return (TfoOutput){0};
  char key[64];
  snprintf(key, sizeof key, "%.*s/%d", (int)strcspn(word, " \n"), word, batch);
  TfoTensor *value;
  assert_ok(tfo_checkpoint_read(inputs, key, &value));
  TfoShape shape = tfo_tensor_shape(value);
  TfoOutput constant = tfo_const(s, value, tfo_tensor_dtype(value));
  int64_t dims[4];
  for (int i = 0; i < shape.rank; i++) dims[i] = i && i == shape.rank - 1 ? shape.dims[i] : -1;
  TfoShape vague = {dims, shape.rank};
  tfo_tensor_free(value);
  return tfo_placeholder_with_default(s, constant, vague);
}

static bool calls(const char *line, const char *name) {
  return strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ' ';
}

#define NUMBER(field) \
  if (word_after(line, #field)) o.field = (__typeof__(o.field))number(line, #field)
#define CALL(family, name, ...) \
  if (calls(line, #name)) result = tfo_##family##_##name##_with(s, __VA_ARGS__, &o)

static TfoOutput flat(TfoScope *s, TfoOutput x) {
  return tfo_cast(s, tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1))), TFO_DOUBLE);
}

/* The loss, and then its gradient. */
static TfoOutput loss(TfoScope *s, const char *line) {
  TfoLossOptions o = TFO_LOSS_DEFAULTS;
  o.sample_weight = tensor(s, line, "sample_weight", 0);
  o.mask = tensor(s, line, "mask", 0);
  NUMBER(reduction);
  NUMBER(from_logits);
  NUMBER(label_smoothing);
  NUMBER(ignore_class);
  NUMBER(delta);
  TfoOutput y = tensor(s, line, "labels", 0), x = tensor(s, line, "predictions", 0), result = {0};
  CALL(loss, sparse_categorical_crossentropy, y, x);
  CALL(loss, categorical_crossentropy, y, x);
  CALL(loss, binary_crossentropy, y, x);
  CALL(loss, mean_squared_error, y, x);
  CALL(loss, mean_absolute_error, y, x);
  CALL(loss, huber, y, x);
  CALL(loss, cosine_similarity, y, x);
  TfoOutputs gradient = tfo_gradients(s, TFO_OUTPUTS(result), TFO_OUTPUTS(x), TFO_NO_OUTPUTS);
  return tfo_concat_v2(s, TFO_OUTPUTS(flat(s, result), flat(s, tfo_at(gradient, 0))),
                       tfo_i32(s, 0));
}

static TfoMetric *metric(TfoScope *s, const char *line, int batch) {
  TfoMetricOptions o = TFO_METRIC_DEFAULTS;
  o.sample_weight = tensor(s, line, "sample_weight", batch);
  o.mask = tensor(s, line, "mask", batch);
  NUMBER(from_logits);
  NUMBER(threshold);
  NUMBER(top_k);
  NUMBER(class_id);
  NUMBER(num_thresholds);
  NUMBER(curve);
  TfoOutput y = tensor(s, line, "labels", batch), x = tensor(s, line, "predictions", batch);
  TfoMetric *result = NULL;
  CALL(metric, mean, x);
  CALL(metric, accuracy, y, x);
  CALL(metric, binary_accuracy, y, x);
  CALL(metric, top_k_accuracy, y, x, (int)number(line, "k"));
  CALL(metric, precision, y, x);
  CALL(metric, recall, y, x);
  CALL(metric, auc, y, x);
  return result;
}

static TfoOutput schedule(TfoScope *s, const char *line) {
  TfoScheduleOptions o = TFO_SCHEDULE_DEFAULTS;
  NUMBER(warmup_steps);
  NUMBER(warmup_start);
  NUMBER(alpha);
  NUMBER(staircase);
  NUMBER(end_rate);
  NUMBER(power);
  TfoOutput step = tfo_i64(s, (int64_t)number(line, "step")), result = {0};
  CALL(schedule, cosine, step, .1, 10);
  CALL(schedule, polynomial, step, .1, 10);
  CALL(schedule, exponential, step, .1, 10, .5);
  if (calls(line, "piecewise"))
    result = tfo_schedule_piecewise(s, step, TFO_INTS(3, 10), TFO_FLOATS(.1F, .05F, .01F));
  return flat(s, result);
}

typedef struct Case {
  TfoOutput value;
  TfoMetric *metric; /* if `value` is its totals */
} Case;

static Case build(TfoScope *s, const char *line) {
  const char *rest = strchr(line, ' ') + 1;
  if (calls(line, "loss")) return (Case){loss(s, rest), NULL};
  if (calls(line, "schedule")) return (Case){schedule(s, rest), NULL};
  TfoMetric *last = NULL;
  TfoOutput totals[BATCHES];
  for (int i = 0; i < BATCHES; i++) totals[i] = tfo_metric_totals(last = metric(s, rest, i));
  return (Case){tfo_add_n(s, ((TfoOutputs){totals, BATCHES})), last};
}

static void print(Case c, TfoTensor *value) {
  if (c.metric) printf("%.17g", tfo_metric_result(c.metric, tfo_tensor_data(value)));
  for (size_t i = 0; !c.metric && i < (size_t)tfo_tensor_count(value); i++)
    printf("%.17g ", element(value, i));
  putchar('\n');
  tfo_tensor_free(value);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  assert_ok(tfo_checkpoint_open(argv[1], &inputs));
  TfoScope *graph = tfo_scope_new(), *eager = tfo_eager_new(NULL);
  static Case at_once[MAX_CASES], later[MAX_CASES];
  static TfoOutput fetches[MAX_CASES];
  static TfoTensor *values[MAX_CASES];
  size_t count = 0;
  for (char line[512]; count < MAX_CASES && fgets(line, sizeof line, stdin); count++) {
    fputs(line, stderr);
    at_once[count] = build(eager, line);
    later[count] = build(graph, line);
    fetches[count] = later[count].value;
    assert_scope_ok(eager);
    assert_scope_ok(graph);
  }
  assert_ok(tfo_session_run(session_of(graph), TFO_NO_FEEDS, (TfoOutputs){fetches, count},
                            TFO_NO_OPS, values));
  for (size_t i = 0; i < count; i++) {
    print(at_once[i], value_of(eager, at_once[i].value));
    print(later[i], values[i]);
  }
  root_free(graph);
  root_free(eager);
  tfo_checkpoint_free(inputs);
  return 0;
}
