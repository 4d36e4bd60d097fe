#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

static void tensors_make_one_element(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_tensors(s, TFO_OUTPUTS(tfo_i32s(s, TFO_INTS(1, 2)), tfo_str(s, "a")));
  assert_int_equal(tfo_data_specs(d).data[0].shape.dims[0], 2);
  assert_int_equal(tfo_data_specs(d).data[1].dtype, TFO_STRING);
  assert_elements(s, d, "[1, 2]:\"a\"");
  assert_refused(s, tfo_data_tensors(s, TFO_NO_OUTPUTS), "at least one component");
}

static void slices_share_their_first_dimension(void **state) {
  TfoScope *s = *state;
  TfoOutput rows = tfo_constant(s, TFO_INT32, TFO_SHAPE(2, 2), (int32_t[]){1, 2, 3, 4});
  assert_elements(s, tfo_data_slices(s, TFO_OUTPUTS(rows, tfo_f32s(s, TFO_FLOATS(.5f, 1.5f)))),
                  "[1, 2]:0.5 [3, 4]:1.5");
  assert_refused(s, tfo_data_slices(s, TFO_OUTPUTS(rows, tfo_i32s(s, TFO_INTS(1, 2, 3)))),
                 "component 1 is [3], but those before it have 2 rows");
  assert_refused(s, tfo_data_slices(s, TFO_OUTPUTS(tfo_i32(s, 1))), "component 0 is a scalar");
}

static void ranges_count_either_way_and_never_wrap(void **state) {
  TfoScope *s = *state;
  assert_elements(s, tfo_data_range(s, 1, 8, 3), "1 4 7");
  assert_elements(s, tfo_data_range(s, 2, -1, -1), "2 1 0");
  assert_elements(s, tfo_data_range(s, 2, 2, 1), "");
  assert_elements(s, tfo_data_range(s, INT64_MAX - 1, INT64_MAX, 1), "9223372036854775806");
  assert_refused(s, tfo_data_range(s, 0, 5, 0), "step is 0");
  assert_refused(s, tfo_data_range(s, INT64_MAX - 1, INT64_MAX, 2), "overflows");
}

static void files_come_sorted_pattern_by_pattern(void **state) {
  TfoScope *s = *state;
  const char *names[] = {"b.txt", "a.txt", "c.md"};
  for (size_t i = 0; i < 3; i++) text_file(s, names[i], "");
  char expected[4096];
  snprintf(expected, sizeof expected, "\"%s\" \"%s\" \"%s\"", scratch_path("c.md"),
           scratch_path("a.txt"), scratch_path("b.txt"));
  assert_elements(s, tfo_data_files(s, TFO_STRINGS(scratch_path("*.md"), scratch_path("*.txt"))),
                  expected);
}

static void a_pattern_that_matches_nothing_is_an_error(void **state) {
  TfoScope *s = *state;
  text_file(s, "a.txt", "");
  TfoData *d = tfo_data_files(s, TFO_STRINGS(scratch_path("*.txt"), scratch_path("*.absent")));
  if (tfo_eager_is_on(s)) {
    assert_refused(s, d, "*.absent");
    return;
  }
  Reader r = reader_new(s, d);
  assert_fails(tfo_data_start(r.iterator, r.session, TFO_NO_FEEDS), TFO_INVALID_ARGUMENT,
               "*.absent");
  tfo_session_free(r.session);
}

static void a_generator_is_asked_again_on_each_pass(void **state) {
  TfoScope *s = *state;
  static int64_t count = 3;
  TfoData *d = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), tens, &count);
  assert_elements(s, tfo_data_repeat(s, d, 2), "0 10 20 0 10 20");
  assert_elements(s, tfo_data_batch(s, tfo_data_zip(s, d, d), 2), "[0, 10]:[0, 10] [20]:[20]");
}

/* Ends at 1, but would go on if it were asked for 2. */
static TfoError *with_a_gap(int64_t index, TfoTensor **values, void *user) {
  (void)user;
  return index == 1 ? NULL : tfo_tensor_new(TFO_INT64, TFO_SCALAR, &index, values);
}

static void a_generator_that_has_ended_stays_so(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), with_a_gap, NULL);
  Reader r = reader_start(s, d);
  assert_next(r, EVERYTHING, "0");
  assert_next(r, 3, "");
  tfo_session_free(r.session);
}

static TfoError *from_one_buffer(int64_t index, TfoTensor **values, void *buffer) {
  if (index == 3) return NULL;
  *(int64_t *)buffer = index;
  TfoError *error = tfo_tensor_wrap(TFO_INT64, TFO_SCALAR, buffer, sizeof index, &values[0]);
  const char *word = "a word that is too long to be stored inside its cell";
  return error ? error : tfo_tensor_new(TFO_STRING, TFO_SHAPE(index == 2), &word, &values[1]);
}

static void a_generator_may_reuse_its_memory(void **state) {
  TfoScope *s = *state;
  static _Alignas(64) int64_t buffer;
  TfoSpecs specs = TFO_SPECS({TFO_INT64, TFO_SCALAR}, {TFO_STRING, TFO_SHAPE(-1)});
  assert_elements(s, tfo_data_prefetch(s, tfo_data_generate(s, specs, from_one_buffer, &buffer), 4),
                  "0:[] 1:[] 2:[\"a word that is too long to be stored inside its cell\"]");
}

static TfoError *failing(int64_t index, TfoTensor **values, void *code) {
  TfoError *error = tfo_tensor_new(TFO_INT64, TFO_SCALAR, &index, values);
  return error || index < 2 ? error : tfo_error_new(*(const TfoCode *)code, "the sensor is gone");
}

static void a_generator_error_reaches_the_reader_and_is_not_the_end(void **state) {
  TfoScope *s = *state;
  static TfoCode lost = TFO_DATA_LOSS, range = TFO_OUT_OF_RANGE;
  TfoSpecs specs = TFO_SPECS({TFO_INT64, TFO_SCALAR});
  assert_pass_fails(s, tfo_data_generate(s, specs, failing, &lost), "0 1", TFO_DATA_LOSS,
                    "generated element 2: the sensor is gone");
  assert_pass_fails(s, tfo_data_generate(s, specs, failing, &range), "0 1", TFO_INVALID_ARGUMENT,
                    "the sensor is gone");
}

static void generated_values_must_fit_their_specs(void **state) {
  TfoScope *s = *state;
  static int64_t count = 3;
  const struct {
    TfoSpecs specs;
    const char *message;
  } cases[] = {
      {TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), "component 0: is int64[], but its spec is float[]"},
      {TFO_SPECS({TFO_INT64, TFO_SHAPE(2)}), "its spec is int64[2]"},
      {TFO_SPECS({TFO_INT64, TFO_SCALAR}, {TFO_INT64, TFO_SCALAR}), "component 1: is missing"},
  };
  for (size_t i = 0; i < 3; i++)
    assert_pass_fails(s, tfo_data_generate(s, cases[i].specs, tens, &count), "",
                      TFO_INVALID_ARGUMENT, cases[i].message);
}

static void a_loaded_graph_cannot_call_a_freed_generator(void **state) {
  TfoScope *s = *state, *gone = tfo_scope_new();
  int64_t count = 3;
  TfoData *d = tfo_data_generate(gone, TFO_SPECS({TFO_INT64, TFO_SCALAR}), tens, &count);
  tfo_identity(gone, tfo_data_handle(d), .name = "data");
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(gone, &graph));
  tfo_scope_free(gone);
  assert_ok(tfo_graph_load_bytes(s, graph));
  tfo_bytes_free(&graph);
  assert_pass_fails(s, tfo_data_adopt(s, tfo_scope_find(s, "data"), TFO_NO_SPECS), "",
                    TFO_FAILED_PRECONDITION, "another process or a freed scope");
}

static void raw_ops_go_between_steps(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_slices(s, TFO_OUTPUTS(tfo_i64s(s, TFO_INTS(2, 2, 3, 2))));
  TfoOutput raw = tfo_unique_dataset(s, tfo_data_handle(d), tfo_data_dtypes(d), tfo_data_shapes(d));
  assert_elements(s, tfo_data_map(s, tfo_data_adopt(s, raw, TFO_NO_SPECS), square, NULL), "4 9");
  assert_refused(s, tfo_data_adopt(s, raw, TFO_SPECS({TFO_FLOAT, TFO_SCALAR})),
                 "component 0 is float in specs, but int64 in the dataset");
  assert_refused(s, tfo_data_adopt(s, tfo_i32(s, 1), TFO_NO_SPECS), "a dataset is a variant");
  assert_refused(s, tfo_data_adopt(s, tfo_optional_none(s), TFO_NO_SPECS), "specs are needed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(tensors_make_one_element),
      both_modes_test(slices_share_their_first_dimension),
      both_modes_test(ranges_count_either_way_and_never_wrap),
      both_modes_test(files_come_sorted_pattern_by_pattern),
      both_modes_test(a_pattern_that_matches_nothing_is_an_error),
      both_modes_test(a_generator_is_asked_again_on_each_pass),
      both_modes_test(a_generator_that_has_ended_stays_so),
      both_modes_test(a_generator_may_reuse_its_memory),
      both_modes_test(a_generator_error_reaches_the_reader_and_is_not_the_end),
      both_modes_test(generated_values_must_fit_their_specs),
      graph_test(a_loaded_graph_cannot_call_a_freed_generator),
      both_modes_test(raw_ops_go_between_steps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
