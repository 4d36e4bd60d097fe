/* Results in a program whose locale has a decimal comma, and whose language is Turkish. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/support.h"

/* A machine may have no such locale, so this writes one, in the form that glibc loads. */
static int choose_decimal_comma(void **state) {
  (void)state;
  static const struct {
    uint32_t magic, item_count, offsets[6];
    char point[2], separator[1], grouping[1];
    uint32_t wide_point, wide_separator;
    char codeset[8];
  } numeric = {0x20031115 ^ LC_NUMERIC, 6, {32, 34, 35, 36, 40, 44}, ",", "", "", ',', 0, "UTF-8"};
  mkdir(scratch_path("comma"), S_IRWXU);
  write_file(scratch_path("comma/LC_NUMERIC"), &numeric, sizeof numeric);
  setenv("LOCPATH", scratch_path("."), true);
  setenv("LC_ALL", "tr_TR.UTF-8", true);
  return !setlocale(LC_NUMERIC, "comma");
}

static bool prints_a_comma(void) {
  char text[8];
  snprintf(text, sizeof text, "%.1f", 1.5);
  return strcmp(text, "1,5") == 0;
}

/* The graph optimizer cannot compute it ahead, on the caller's thread. */
static TfoOutput one_and_a_half(TfoScope *s) {
  TfoOutput noise = tfo_random_uniform(s, tfo_i32s(s, TFO_NO_INTS), TFO_FLOAT);
  return tfo_maximum(s, noise, tfo_f32(s, 1.5F));
}

static void ops_write_a_decimal_point(void **state) {
  TfoScope *s = *state;
  TfoOutput x = one_and_a_half(s);
  assert_value(s, tfo_as_string(s, x), "string[] \"1.500000\"");
  assert_value(s, tfo_string_format(s, TFO_OUTPUTS(x)), "string[] \"1.5\"");
  assert_value(s, tfo_string_to_number(s, tfo_as_string(s, x)), "float[] 1.5");
  TfoTensor *known = NULL;
  assert_ok(tfo_output_value(tfo_as_string(s, tfo_f64(s, 2.25)), &known));
  assert_tensor(known, "string[] \"2.250000\"");
  assert_true(prints_a_comma());
}

static void a_prepared_call_writes_a_point_on_every_route(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT), text = tfo_as_string(s, x);
  TfoSession *session = NULL;
  TfoCall *call = NULL;
  TfoTensor *input = NULL, *result = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(text), TFO_NO_OPS, &call));
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, &(float){0.5F}, &input));
  for (int i = 0; i < 6; i++) {
    assert_ok(tfo_call_run(call, TFO_TENSORS(input), &result));
    assert_tensor(result, "string[] \"0.500000\"");
  }
  assert_true(prints_a_comma());
  tfo_tensor_free(input);
  tfo_call_free(call);
  tfo_session_free(session);
}

static TfoError *half_if_comma(int64_t index, TfoTensor **values, void *user) {
  (void)index, (void)user;
  return tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, &(float){prints_a_comma() ? 0.5F : 0}, values);
}

static void spell(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_as_string(s, element.data[0])));
}

static void a_pipeline_has_a_point_and_its_callback_a_comma(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_generate(s, TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), half_if_comma, NULL);
  data = tfo_data_prefetch(s, tfo_data_map(s, data, spell, NULL), 1);
  TfoDataIterator *iterator = tfo_data_iterator(s, data);
  TfoTensor *value = NULL;
  bool more = false;
  assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  assert_ok(tfo_data_next(iterator, NULL, &value, &more));
  assert_tensor(value, "string[] \"0.500000\"");
}

static void letters_change_case_as_in_no_language(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_string_lower(s, tfo_str(s, "I"), .encoding = "utf-8"), "string[] \"i\"");
  assert_value(s, tfo_string_upper(s, tfo_str(s, "i"), .encoding = "utf-8"), "string[] \"I\"");
}

static void errors_write_a_decimal_point(void **state) {
  tfo_scalar(*state, TFO_INT32, 1.5);
  assert_scope_fails(*state, TFO_INVALID_ARGUMENT, "cannot hold 1.5");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(ops_write_a_decimal_point),
      graph_test(a_prepared_call_writes_a_point_on_every_route),
      eager_test(a_pipeline_has_a_point_and_its_callback_a_comma),
      eager_test(letters_change_case_as_in_no_language),
      graph_test(errors_write_a_decimal_point),
  };
  return cmocka_run_group_tests(tests, choose_decimal_comma, NULL);
}
