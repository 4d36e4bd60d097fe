/* Each step's meaning on a small case. interop/data_test.py compares them all with tf.data. */
#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

static void add_outer(TfoScope *s, TfoOutputs element, void *outer) {
  TfoOutput x = element.data[0];
  tfo_function_return(s, TFO_OUTPUTS(x, tfo_add_v2(s, x, *(const TfoOutput *)outer)));
}

static void map_may_use_outer_values(void **state) {
  TfoScope *s = *state;
  TfoOutput outer = tfo_mul(s, tfo_i64(s, 2), tfo_i64(s, 5));
  assert_elements(s, tfo_data_map(s, numbers(s, 2), add_outer, &outer), "0:10 1:11");
  assert_elements(s, tfo_data_map(s, numbers(s, 3), add_outer, &outer, .parallel = 3),
                  "0:10 1:11 2:12");
}

static void below_three(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, element.data[0], tfo_i64(s, 3))));
}

static void steps_select_elements(void **state) {
  TfoScope *s = *state;
  TfoData *d = numbers(s, 6);
  assert_elements(s, tfo_data_filter(s, d, is_odd, NULL), "1 3 5");
  assert_elements(s, tfo_data_take_while(s, tfo_data_repeat(s, d, 2), below_three, NULL), "0 1 2");
  assert_elements(s, tfo_data_take(s, tfo_data_repeat(s, d, TFO_DATA_ALL), 8), "0 1 2 3 4 5 0 1");
  assert_elements(s, tfo_data_skip(s, d, 4), "4 5");
  assert_elements(s, tfo_data_skip(s, d, TFO_DATA_ALL), "");
  assert_elements(s, tfo_data_shard(s, d, 4, 1), "1 5");
}

static void interleaves_take_turns(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_range(s, 2, 5, 1);
  assert_elements(s, tfo_data_flat_map(s, d, copies, NULL), "2 2 3 3 3 4 4 4 4");
  const char *in_turns = "2 3 4 2 3 4 3 4 4", *in_blocks = "2 2 3 3 4 4 3 4 4";
  assert_elements(s, tfo_data_interleave(s, d, copies, NULL, 3), in_turns);
  assert_elements(s, tfo_data_interleave(s, d, copies, NULL, 3, .block_length = 2, .parallel = 2),
                  in_blocks);
  assert_elements(s, tfo_data_parallel_interleave(s, d, copies, NULL, 3), in_turns);
  assert_elements(
      s,
      tfo_data_parallel_interleave(s, d, copies, NULL, 3, .block_length = 2,
                                   .buffer_output_elements = 1, .prefetch_input_elements = 0),
      in_blocks);
}

static int compare_characters(const void *a, const void *b) {
  return *(const char *)a - *(const char *)b;
}

/* `digits` lists the elements, which are below 10, in rising order. */
static void assert_any_order(TfoScope *s, const TfoData *d, const char *digits) {
  Reader r = reader_start(s, d);
  char *text;
  assert_ok(reader_text(r, EVERYTHING, &text));
  qsort(text, strlen(text), 1, compare_characters);
  assert_string_equal(text + strspn(text, " "), digits);
  free(text);
  tfo_session_free(r.session);
}

static void steps_without_an_order_lose_nothing(void **state) {
  TfoScope *s = *state;
  TfoData *d = numbers(s, 4);
  assert_any_order(s, tfo_data_map(s, d, square, NULL, .parallel = 4, .unordered = true), "0149");
  assert_any_order(s, tfo_data_interleave(s, d, copies, NULL, 2, .parallel = 2, .unordered = true),
                   "122333");
  assert_any_order(s, tfo_data_parallel_interleave(s, d, copies, NULL, 2, .unordered = true),
                   "122333");
  assert_any_order(s, tfo_data_shuffle(s, numbers(s, 10), TFO_DATA_ALL), "0123456789");
}

static void copies_of_copies(TfoScope *s, TfoOutputs element, void *outer) {
  TfoData *inner = tfo_data_flat_map(s, tfo_data_tensors(s, element), copies, NULL);
  tfo_data_return(s, tfo_data_concatenate(s, inner, outer));
}

static void expansions_nest_and_may_use_outer_datasets(void **state) {
  TfoScope *s = *state;
  TfoData *nine = tfo_data_range(s, 9, 10, 1);
  assert_elements(s, tfo_data_flat_map(s, numbers(s, 3), copies_of_copies, nine), "9 1 9 2 2 9");
}

static void batches_know_their_size_only_without_a_remainder(void **state) {
  TfoScope *s = *state;
  TfoData *loose = tfo_data_batch(s, numbers(s, 5), 2);
  TfoData *exact = tfo_data_batch(s, numbers(s, 5), 2, .drop_remainder = true);
  assert_int_equal(tfo_data_shapes(loose).data[0].dims[0], -1);
  assert_int_equal(tfo_data_shapes(exact).data[0].dims[0], 2);
  assert_elements(s, loose, "[0, 1] [2, 3] [4]");
  assert_elements(s, tfo_data_unbatch(s, exact), "0 1 2 3");
}

static void padding_has_defaults_and_limits(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_batch(s, tfo_data_range(s, 1, 4, 1), 2);
  assert_elements(s, tfo_data_padded_batch(s, d, 2), "[[1, 2], [3, 0]]");
  assert_elements(s,
                  tfo_data_padded_batch(s, d, 2, .shapes = TFO_SHAPES(TFO_SHAPE(3)),
                                        .fill = TFO_OUTPUTS(tfo_i64(s, -1))),
                  "[[1, 2, -1], [3, -1, -1]]");
  assert_pass_fails(s, tfo_data_padded_batch(s, d, 2, .shapes = TFO_SHAPES(TFO_SHAPE(1))), "",
                    TFO_DATA_LOSS, "smaller size");
  assert_refused(s, tfo_data_padded_batch(s, d, 2, .shapes = TFO_SHAPES(TFO_SHAPE(3, 3))),
                 "[?] cannot be padded to [3,3]");
  assert_refused(s, tfo_data_padded_batch(s, d, 2, .fill = TFO_OUTPUTS(tfo_f32(s, 0))),
                 "its padding is float[], but must be int64[]");
}

static void datasets_combine(void **state) {
  TfoScope *s = *state;
  TfoData *words = tfo_data_slices(s, TFO_OUTPUTS(tfo_strs(s, TFO_STRINGS("a", "b"))));
  assert_elements(s, tfo_data_zip(s, numbers(s, 5), words), "0:\"a\" 1:\"b\"");
  TfoData *mixed = tfo_data_concatenate(s, numbers(s, 1), tfo_data_batch(s, numbers(s, 2), 2));
  assert_int_equal(tfo_data_shapes(mixed).data[0].rank, -1);
  assert_elements(s, mixed, "0 [0, 1]");
  assert_refused(s, tfo_data_concatenate(s, numbers(s, 1), words),
                 "component 0 is int64 in the first dataset, but string in the second");
}

static void nothing(TfoScope *s, TfoOutputs element, void *user) {
  (void)s, (void)element, (void)user;
}

static void a_wrong_callback_is_refused_at_its_step(void **state) {
  TfoScope *s = *state;
  TfoData *d = numbers(s, 3);
  assert_refused(s, tfo_data_map(s, d, nothing, NULL), "map: the callback gave nothing");
  assert_refused(s, tfo_data_map(s, d, copies, NULL), "not the body of a flat map");
  assert_refused(s, tfo_data_filter(s, d, square, NULL), "one bool scalar");
  assert_refused(s, tfo_data_filter(s, tfo_data_batch(s, d, 2), is_odd, NULL), "one bool scalar");
  assert_refused(s, tfo_data_flat_map(s, d, square, NULL), "no dataset to tfo_data_return");
}

static void a_wrong_number_is_refused_by_name(void **state) {
  TfoScope *s = *state;
  TfoData *d = numbers(s, 3);
  assert_refused(s, tfo_data_batch(s, d, 0), "batch: size is 0, but must be at least 1");
  assert_refused(s, tfo_data_shuffle(s, d, INT64_MAX), "buffer_size is 9223372036854775807");
  assert_refused(s, tfo_data_shard(s, d, 2, 2), "index is 2, but must be at most 1");
  assert_refused(s, tfo_data_take(s, d, -2), "count is -2");
  assert_refused(s, tfo_data_map(s, d, square, NULL, .unordered = true), "needs .parallel");
  assert_refused(s, tfo_data_interleave(s, d, copies, NULL, 2, .parallel = 3), "parallel is 3");
  assert_refused(s, tfo_data_parallel_interleave(s, d, copies, NULL, TFO_DATA_AUTOTUNE),
                 "cycle_length is -1");
  assert_refused(s,
                 tfo_data_parallel_interleave(s, d, copies, NULL, 1, .buffer_output_elements = 0),
                 "buffer_output_elements is 0");
  assert_refused(s, tfo_data_unbatch(s, d), "component 0 is a scalar");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(map_may_use_outer_values),
      both_modes_test(steps_select_elements),
      both_modes_test(interleaves_take_turns),
      both_modes_test(steps_without_an_order_lose_nothing),
      both_modes_test(expansions_nest_and_may_use_outer_datasets),
      both_modes_test(batches_know_their_size_only_without_a_remainder),
      both_modes_test(padding_has_defaults_and_limits),
      both_modes_test(datasets_combine),
      both_modes_test(a_wrong_callback_is_refused_at_its_step),
      both_modes_test(a_wrong_number_is_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
