/* The hash of an unnamed snapshot depends on the order in which its steps and their functions are
 * walked. The folder names here are those that release 1.0.0 gave the same pipelines. */
#include <unistd.h>

#include "data/reader.h"

static void add_suffix(TfoScope *s, TfoOutputs element, void *suffix) {
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_string_join(s, TFO_OUTPUTS(element.data[0], tfo_str(s, suffix)))));
}

static void call_twice(TfoScope *s, TfoOutputs element, void *function) {
  tfo_function_return(s, tfo_function_call(s, function, tfo_function_call(s, function, element)));
}

static void read_lines(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  TfoOutput raw = tfo_text_line_dataset(s, path.data[0], tfo_str(s, ""), tfo_i64(s, 1024));
  tfo_data_return(s, tfo_data_adopt(s, raw, TFO_SPECS({TFO_STRING, TFO_SCALAR})));
}

/* tfo_data_lines is not built as the release built it. */
static TfoData *lines_of(TfoScope *s, const char *path) {
  return tfo_data_flat_map(s, tfo_data_tensors(s, TFO_OUTPUTS(tfo_str(s, path))), read_lines, NULL);
}

static TfoData *branching_steps(TfoScope *s) {
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_STRING, TFO_SCALAR}), add_suffix, "f");
  TfoData *a = lines_of(s, "a.txt");
  TfoData *b = lines_of(s, "b.txt");
  TfoData *mapped = tfo_data_map(s, tfo_data_map(s, a, add_suffix, "x"), call_twice, f);
  return tfo_data_zip(s, tfo_data_concatenate(s, mapped, b), tfo_data_concatenate(s, b, a));
}

static void branching_steps_keep_their_hash(void **state) {
  TfoScope *s = *state;
  assert_int_equal(chdir(scratch_path(".")), 0);
  write_file("a.txt", "a\nb\n", 4);
  write_file("b.txt", "c\nd\n", 4);
  TfoData *inner = tfo_data_snapshot(s, branching_steps(s), "inner");
  assert_elements(s, tfo_data_skip(s, inner, 1), "\"bxff\":\"d\" \"c\":\"a\" \"d\":\"b\"");
  assert_int_equal(access("inner/38f5b4d2e2cf30b0", F_OK), 0);
}

static void is_small(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, element.data[0], tfo_i64(s, 70))));
}

/* Each of these three has more ops than the release gave it. */
static void take_while_shuffle_and_cache_keep_their_hash(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_shuffle(s, tfo_data_take_while(s, numbers(s, 1), is_small, NULL), 4);
  assert_elements(s, tfo_data_snapshot(s, tfo_data_cache(s, d), scratch_path("guarded")), "0");
  assert_int_equal(access(scratch_path("guarded/41acd791ff5747a0"), F_OK), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(take_while_shuffle_and_cache_keep_their_hash),
      graph_test(branching_steps_keep_their_hash),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
