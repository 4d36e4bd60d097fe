#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/support.h"

static void negate(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_neg(s, args.data[0])));
}

static void build_sample(TfoScope *s) {
  TfoOutput a = tfo_i32s(s, TFO_INTS(1)), b = tfo_i32s(s, TFO_INTS(2, 3));
  TfoOutput joined = tfo_concat_v2(s, TFO_OUTPUTS(a, b, a), tfo_i32(s, 0), .name = "joined",
                                   .control_inputs = TFO_OPS(tfo_no_op(s, .name = "first")));
  TfoFunction *f = tfo_function(s, "negate", TFO_SPECS({TFO_INT32, TFO_SHAPE(-1)}), negate, NULL);
  tfo_identity(s, tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(joined)), 0), .name = "y");
}

static void a_saved_graph_loads_with_its_functions_and_views(void **state) {
  build_sample(*state);
  const char *path = scratch_path("graph.pb");
  assert_ok(tfo_graph_save(*state, path));
  TfoScope *s = tfo_scope_new();
  assert_ok(tfo_graph_load(s, path));
  TfoOutput y = tfo_scope_find(s, "y");
  assert_value(s, tfo_abs(s, y), "int32[4] [1, 2, 3, 1]");

  TfoConcatV2Inst joined = tfo_concat_v2_inst(tfo_scope_find(s, "joined").op);
  assert_int_equal(joined.in.values.count, 3);
  assert_int_equal(joined.in.axis.index, 3);
  assert_value(s, tfo_input_source(joined.in.values.data[1]), "int32[2] [2, 3]");
  assert_string_equal(tfo_op_name(tfo_op_control_inputs(joined.op).data[0]), "first");

  TfoFunction *f = tfo_op_attr(tfo_op_inputs(y.op).data[0].op, "f").function;
  assert_value(s, tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(y)), 0), "int32[4] [1, 2, 3, 1]");
  tfo_scope_free(s);
}

static void a_graph_loads_twice_under_prefixes(void **state) {
  TfoScope *s = *state;
  build_sample(s);
  TfoBytes bytes;
  assert_ok(tfo_graph_save_bytes(s, &bytes));
  assert_fails(tfo_graph_load_bytes(s, bytes), TFO_INVALID_ARGUMENT, "already exists");
  for (int i = 0; i < 2; i++) {
    TfoScope *copy = tfo_scope_sub(s, "copy");
    assert_ok(tfo_graph_load_bytes(copy, bytes));
    TfoOutput y = tfo_scope_find(copy, "y");
    assert_string_equal(tfo_op_name(y.op), i ? "copy_1/y" : "copy/y");
    assert_value(s, y, "int32[4] [-1, -2, -3, -1]");
  }
  tfo_bytes_free(&bytes);
}

static void other_files_are_refused_by_name(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("wrong.pb"), *fifo = scratch_path("fifo");
  assert_fails(tfo_graph_load(s, path), TFO_NOT_FOUND, "wrong.pb: No such file");
  write_file(path, "", 0);
  assert_fails(tfo_graph_load(s, path), TFO_INVALID_ARGUMENT, "wrong.pb: the GraphDef is empty");
  const char *texts[] = {"name: \"x\"\n", "\x08\x01\x12\x01", "hi"};
  for (int i = 0; i < 3; i++) {
    write_file(path, texts[i], strlen(texts[i]));
    assert_fails(tfo_graph_load(s, path), TFO_INVALID_ARGUMENT, "not a binary GraphDef");
  }
  assert_fails(tfo_graph_load(s, scratch_path(".")), TFO_FAILED_PRECONDITION, "is a folder");
  assert_int_equal(mkfifo(fifo, 0600), 0);
  assert_fails(tfo_graph_load(s, fifo), TFO_FAILED_PRECONDITION, "not a regular file");
  assert_fails(tfo_graph_save(s, scratch_path("absent/graph.pb")), TFO_NOT_FOUND, "cannot write");
  assert_null(tfo_scope_next_op(s, NULL));
}

static bool is_refused(TfoBytes bytes) {
  TfoScope *s = tfo_scope_new();
  TfoError *error = tfo_graph_load_bytes(s, bytes);
  if (error) assert_null(tfo_scope_next_op(s, NULL));
  tfo_error_free(error);
  assert_scope_ok(s);
  tfo_scope_free(s);
  return error != NULL;
}

static void every_cut_and_flipped_bit_loads_or_adds_nothing(void **state) {
  build_sample(*state);
  TfoBytes bytes;
  assert_ok(tfo_graph_save_bytes(*state, &bytes));
  uint8_t *cells = (uint8_t *)bytes.data;
  size_t refused = 0;
  for (size_t at = 0; at < bytes.size; at++) {
    refused += is_refused((TfoBytes){cells, at});
    for (int bit = 0; bit < 8; bit++) {
      cells[at] ^= 1 << bit;
      refused += is_refused(bytes);
      cells[at] ^= 1 << bit;
    }
  }
  assert_true(refused > 9 * bytes.size / 2);
  tfo_bytes_free(&bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_saved_graph_loads_with_its_functions_and_views),
      graph_test(a_graph_loads_twice_under_prefixes),
      graph_test(other_files_are_refused_by_name),
      graph_test(every_cut_and_flipped_bit_loads_or_adds_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
