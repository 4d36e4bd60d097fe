#include "frozen_pair.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OUTPUTS = 8 };

static int serial;

TfoOutput rows(TfoScope *s) { return tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, WIDTH)); }

const TfoTensor *random_rows(int64_t count) {
  static uint64_t seed;
  float *values = calloc(count * WIDTH + 1, sizeof *values);
  assert_non_null(values);
  for (int64_t i = 0; i < count * WIDTH; i++)
    values[i] = (float)(next_random(&seed) % 200) / 100 - 1;
  const TfoTensor *tensor = kept_tensor(TFO_FLOAT, TFO_SHAPE(count, WIDTH), values);
  free(values);
  return tensor;
}

TfoOutput dense(TfoScope *s, TfoOutput x) {
  char name[32];
  snprintf(name, sizeof name, "dense%d", serial++);
  s = tfo_scope_sub(s, name);
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(WIDTH, WIDTH), TFO_GLOROT_NORMAL);
  TfoOutput b = tfo_var_new(s, "b", TFO_FLOAT, TFO_SHAPE(WIDTH), TFO_NORMAL);
  return tfo_relu(s, tfo_bias_add(s, tfo_mat_mul(s, x, tfo_var_read(s, w)), tfo_var_read(s, b)));
}

TfoModel *load_frozen(const char *path, const TfoSessionOptions *options) {
  TfoModelOptions frozen = TFO_MODEL_DEFAULTS;
  frozen.frozen = true;
  frozen.session = options;
  TfoModel *model;
  assert_ok(tfo_model_load(path, &frozen, &model));
  return model;
}

Pair pair_export(TfoScope *s, TfoSignatures signatures, const TfoSessionOptions *options) {
  const char *path = scratch_path("pair%d", serial++);
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_model_export(session, path, signatures, NULL));
  tfo_session_free(session);
  return (Pair){load_model(path), load_frozen(path, options), path};
}

Pair pair_of(TfoScope *s, TfoOutput x, TfoOutput y, const TfoSessionOptions *options) {
  return pair_export(
      s, TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})}), options);
}

void pair_free(Pair pair) {
  tfo_model_free(pair.plain);
  tfo_model_free(pair.frozen);
}

static bool elements_agree(const TfoTensor *a, const TfoTensor *b, size_t index) {
  if (tfo_tensor_dtype(a) != TFO_STRING)
    return fabs(element(a, index) - element(b, index)) <= 1e-4 * (1 + fabs(element(b, index)));
  TfoBytes first = tfo_tensor_string(a, index);
  TfoBytes second = tfo_tensor_string(b, index);
  return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

bool tensors_agree(const TfoTensor *a, const TfoTensor *b) {
  TfoShape first = tfo_tensor_shape(a);
  TfoShape second = tfo_tensor_shape(b);
  bool agree = tfo_tensor_dtype(a) == tfo_tensor_dtype(b) && first.rank == second.rank;
  for (int i = 0; agree && i < first.rank; i++) agree = first.dims[i] == second.dims[i];
  for (size_t i = 0; agree && i < tfo_tensor_count(a); i++) agree = elements_agree(a, b, i);
  return agree;
}

void assert_all_same(Pair pair, const char *signature, TfoArguments inputs, TfoStrings outputs) {
  TfoTensor *expected[MOST_OUTPUTS];
  TfoTensor *results[MOST_OUTPUTS];
  assert_true(outputs.count <= MOST_OUTPUTS);
  TfoError *refusal = tfo_model_call(pair.plain, signature, inputs, outputs, expected);
  TfoError *error = tfo_model_call(pair.frozen, signature, inputs, outputs, results);
  assert_fails(error, tfo_error_code(refusal), refusal ? tfo_error_message(refusal) : "");
  tfo_error_free(refusal);
  for (size_t i = 0; i < outputs.count; i++) {
    assert_true(tensors_agree(results[i], expected[i]));
    tfo_tensor_free(results[i]);
    tfo_tensor_free(expected[i]);
  }
}

void assert_same(Pair pair, const char *signature, TfoArguments inputs, const char *output) {
  assert_all_same(pair, signature, inputs, TFO_STRINGS(output));
}

void assert_same_rows(Pair pair, int64_t count) {
  TfoArguments inputs = TFO_ARGUMENTS({"x", random_rows(count)});
  TfoTensor *expected = call_one(pair.plain, NULL, inputs, "y");
  TfoTensor *result = call_one(pair.frozen, NULL, inputs, "y");
  assert_true(tensors_agree(result, expected));
  tfo_tensor_free(result);
  tfo_tensor_free(expected);
}

void assert_plan(Pair pair, const char *present, const char *absent) {
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  assert_ok(tfo_model_print_plan(pair.frozen, NULL, 1, (TfoInputShapes){0}, file));
  fclose(file);
  if (!strstr(text, present) || strstr(text, absent))
    fail_msg("expected '%s' and no '%s' in:\n%s", present, absent, text);
  free(text);
}
