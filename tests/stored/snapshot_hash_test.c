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

static TfoData *branching_steps(TfoScope *s) {
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_STRING, TFO_SCALAR}), add_suffix, "f");
  TfoData *a = tfo_data_lines(s, tfo_str(s, "a.txt"));
  TfoData *b = tfo_data_lines(s, tfo_str(s, "b.txt"));
  TfoData *mapped = tfo_data_map(s, tfo_data_map(s, a, add_suffix, "x"), call_twice, f);
  return tfo_data_zip(s, tfo_data_concatenate(s, mapped, b), tfo_data_concatenate(s, b, a));
}

static void branching_steps_and_a_snapshot_of_a_snapshot_keep_their_hashes(void **state) {
  TfoScope *s = *state;
  assert_int_equal(chdir(scratch_path(".")), 0);
  write_file("a.txt", "a\nb\n", 4);
  write_file("b.txt", "c\nd\n", 4);
  TfoData *inner = tfo_data_snapshot(s, branching_steps(s), "inner");
  TfoData *outer = tfo_data_snapshot(s, tfo_data_skip(s, inner, 1), "outer");
  assert_elements(s, outer, "\"bxff\":\"d\" \"c\":\"a\" \"d\":\"b\"");
  assert_int_equal(access("inner/0476e40b2eb93218", F_OK), 0);
  assert_int_equal(access("outer/3829642be12ced39", F_OK), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(branching_steps_and_a_snapshot_of_a_snapshot_keep_their_hashes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
