/* A first call allocates far more than a later one, which shows whether a load has done its work.
 */
#include <string.h>
#include <sys/stat.h>

#include "allocations.h"
#include "frozen_pair.h"

static TfoError *load_warm(const char *path, bool frozen, TfoModel **model) {
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = frozen;
  options.warm_up = true;
  return tfo_model_load(path, &options, model);
}

/* Enough calls to try every route. */
static long most_allocations(TfoModel *model, const char *signature, TfoArguments inputs) {
  long most = 0;
  for (int i = 0; i < 8; i++) {
    long before = allocations();
    tfo_tensor_free(call_one(model, signature, inputs, "y"));
    if (allocations() - before > most) most = allocations() - before;
  }
  return most;
}

static void assert_warmer(TfoModel *warm, TfoModel *cold, const char *signature,
                          TfoArguments inputs) {
  long with = most_allocations(warm, signature, inputs);
  long without = most_allocations(cold, signature, inputs);
  if (with * 5 > without) fail_msg("%s: %ld allocations, and %ld cold", signature, with, without);
}

static TfoOutput add_to(TfoScope *s, TfoOutput total, TfoOutput amount) {
  TfoOp *added = tfo_assign_add_variable_op(s, total, amount);
  return tfo_var_read(tfo_scope_with_control_inputs(s, TFO_OPS(added)), total);
}

static void signatures_are_warmed_and_no_state_changes(void **state) {
  TfoScope *s = *state;
  TfoOutput a = rows(s), b = rows(s), text = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR);
  TfoOutput factor = tfo_placeholder_with_default(s, tfo_f32(s, 3), TFO_SCALAR);
  TfoOutput total = tfo_var_from(s, "total", tfo_f32(s, 100));
  TfoOutput number = tfo_string_to_number(s, text);
  Pair cold = pair_export(
      s,
      TFO_SIGNATURES(
          {"two", TFO_PORTS({"a", a}, {"b", b}), TFO_PORTS({"y", dense(s, tfo_sub(s, a, b))})},
          {"scale", TFO_PORTS({"a", a}, {"factor", factor}),
           TFO_PORTS({"y", tfo_mul(s, a, factor)})},
          {"refuses_zeros", TFO_PORTS({"text", text}), TFO_PORTS({"y", number})},
          {"add", TFO_PORTS({"a", a}),
           TFO_PORTS({"y", add_to(s, total, tfo_add_scalar(s, tfo_sum_all(s, a), 1))})},
          {"count", TFO_NO_PORTS, TFO_PORTS({"y", add_to(s, total, tfo_f32(s, 1))})}),
      NULL);
  const TfoTensor *row = random_rows(1);
  for (int frozen = 0; frozen < 2; frozen++) {
    TfoModel *warm, *other = frozen ? cold.frozen : cold.plain;
    assert_ok(load_warm(cold.path, frozen, &warm));
    assert_tensor(call_one(warm, "count", TFO_NO_ARGUMENTS, "y"), "float[] 101");
    assert_warmer(warm, other, "two", TFO_ARGUMENTS({"b", row}, {"a", row}));
    assert_warmer(warm, other, "scale", TFO_ARGUMENTS({"a", row}));
    assert_warmer(warm, other, "refuses_zeros", TFO_ARGUMENTS({"text", TEXTS(TFO_SCALAR, "1")}));
    assert_warmer(warm, other, "add", TFO_ARGUMENTS({"a", row}));
    tfo_model_free(warm);
  }
  pair_free(cold);
}

static void tables_assets_and_sparse_inputs_are_warmed(void **state) {
  (void)state;
  for (int frozen = 0; frozen < 2; frozen++) {
    TfoModel *model;
    assert_ok(load_warm(STORED_MODEL, frozen, &model));
    assert_sample(model);
    tfo_model_free(model);
  }
}

/* Messages are spelt out here, with the field numbers of TensorFlow Serving's own definitions. */
typedef struct Message {
  uint8_t data[125];
  size_t size;
} Message;

static Message bytes(const void *data, size_t size) {
  Message message = {.size = size};
  memcpy(message.data, data, size);
  return message;
}

static Message join(Message first, Message second) {
  assert_true(first.size + second.size <= sizeof first.data);
  memcpy(first.data + first.size, second.data, second.size);
  first.size += second.size;
  return first;
}

static Message field(int number, Message contents) {
  return join(bytes((uint8_t[]){number << 3 | 2, contents.size}, 2), contents);
}

static Message text(int number, const char *value) {
  return field(number, bytes(value, strlen(value)));
}

static Message spec(const char *signature) {
  return field(1, join(text(1, "m"), text(3, signature)));
}

/* A request with a float scalar for an input. */
static Message predict_log(const char *signature, const char *key, float value, Message more) {
  Message tensor = join(bytes("\x08\x01", 2), field(5, bytes(&value, sizeof value)));
  Message input = field(2, join(text(1, key), field(2, tensor)));
  return field(6, field(1, join(join(spec(signature), input), more)));
}

static Message example(int number, const char *key, float value) {
  TfoBytes encoded;
  assert_ok(
      tfo_example_encode(TFO_FEATURES({key, TFO_FLOAT, .floats = TFO_FLOATS(value)}), &encoded));
  Message message = field(number, bytes(encoded.data, encoded.size));
  tfo_bytes_free(&encoded);
  return message;
}

/* Each signature adds what it is given to a total, so that this tells which requests were made. */
static const char *export_totaller(TfoScope *s) {
  TfoOutput total = tfo_var_from(s, "total", tfo_f32(s, 0));
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR);
  TfoOutput examples = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1));
  TfoExampleValues *values = tfo_example_parse(
      s, examples,
      TFO_FEATURE_SPECS({"x", TFO_FLOAT, .shape = TFO_SCALAR},
                        {"times", TFO_FLOAT, .shape = TFO_SCALAR, .fill = tfo_f32(s, 1)}));
  TfoOutput sum = tfo_sum_all(
      s, tfo_mul(s, tfo_example_dense(values, "x"), tfo_example_dense(values, "times")));
  Pair pair =
      pair_export(s,
                  TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}),
                                  TFO_PORTS({"y", add_to(s, total, x)}, {"minus", tfo_neg(s, x)})},
                                 {"examples", TFO_PORTS({"inputs", examples}),
                                  TFO_PORTS({"scores", add_to(s, total, sum)})}),
                  NULL);
  pair_free(pair);
  assert_int_equal(mkdir(scratch_path("%s/assets.extra", strrchr(pair.path, '/')), 0700), 0);
  return pair.path;
}

static const char *file_of(const char *path) {
  return scratch_path("%s/assets.extra/tf_serving_warmup_requests", strrchr(path, '/'));
}

static void write_records(const char *path, const Message *records, size_t count, int times) {
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(file_of(path), NULL, &writer));
  for (size_t i = 0; i < count * times; i++)
    assert_ok(
        tfo_record_write(writer, (TfoBytes){records[i % count].data, records[i % count].size}));
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
}

static void each_kind_of_request_in_the_file_is_made(void **state) {
  const char *path = export_totaller(*state);
  const Message none = {0};
  Message two = field(2, field(1, join(example(1, "x", 4), example(1, "x", 6))));
  Message in_context = field(2, field(2, join(example(1, "x", 50), example(2, "times", 2))));
  Message tasks = join(field(1, spec("examples")), field(1, spec("examples")));
  const Message records[] = {
      predict_log("", "x", 1, none), predict_log("serving_default", "x", 70000, text(3, "minus")),
      field(2, field(1, join(spec("examples"), two))),
      field(3, field(1, join(spec("examples"), in_context))),
      field(4, field(1, join(tasks, field(2, field(1, example(1, "x", 500))))))};
  write_records(path, records, 5, 1);
  for (int frozen = 0; frozen < 2; frozen++) {
    TfoModel *model;
    assert_ok(load_warm(path, frozen, &model));
    assert_tensor(call_one(model, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SCALAR, 0)}), "y"),
                  "float[] 1111");
    tfo_model_free(model);
  }
}

static void a_bad_file_fails_the_load(void **state) {
  const char *path = export_totaller(*state);
  const Message none = {0}, good = predict_log("", "x", 1, none);
  const struct {
    Message record;
    TfoCode code;
    const char *text;
  } cases[] = {
      {predict_log("gone", "x", 1, none), TFO_NOT_FOUND, "record 2: the model has no signature"},
      {predict_log("", "z", 1, none), TFO_NOT_FOUND, "has no input 'z'"},
      {predict_log("examples", "inputs", 1, none), TFO_INVALID_ARGUMENT, "must be string[?]"},
      {field(6, field(1, field(2, join(text(1, "x"), text(2, "\xff"))))), TFO_INVALID_ARGUMENT,
       "input 'x'"},
      {field(2, field(1, spec("examples"))), TFO_INVALID_ARGUMENT, "it has no Examples"},
      {field(5, none), TFO_INVALID_ARGUMENT, "is no PredictionLog of a predict"},
      {bytes("\xff", 1), TFO_INVALID_ARGUMENT, "is no PredictionLog"}};
  TfoModel *model;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    write_records(path, (Message[]){good, cases[i].record}, 2, 1);
    assert_fails(load_warm(path, false, &model), cases[i].code, cases[i].text);
    assert_null(model);
  }
  write_records(path, &good, 1, 1001);
  assert_fails(load_warm(path, false, &model), TFO_INVALID_ARGUMENT, "more than 1000 records");
  write_file(file_of(path), "{\"instances\": [1, 2, 3]}\n", 25);
  assert_fails(load_warm(path, false, &model), TFO_DATA_LOSS, "tf_serving_warmup_requests");
  tfo_model_free(load_model(path));
  TfoModelOptions chosen = TFO_MODEL_DEFAULTS;
  chosen.warm_up = true;
  chosen.outputs = TFO_STRINGS("minus");
  assert_ok(tfo_model_load(path, &chosen, &model));
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(signatures_are_warmed_and_no_state_changes),
      cmocka_unit_test(tables_assets_and_sparse_inputs_are_warmed),
      graph_test(each_kind_of_request_in_the_file_is_made),
      graph_test(a_bad_file_fails_the_load),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
