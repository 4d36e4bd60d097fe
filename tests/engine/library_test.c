/* A library stays loaded, so the order of these tests matters. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scale_ops_builders.h"
#include "support/support.h"

#define OPS (BUILD_DIR "/tests/engine/libscale_ops.so")
#define PLUGIN BUILD_DIR "/tests/engine/libscale_plugin.so"

static void an_op_that_is_not_loaded_is_named_in_the_error(void **state) {
  TfoScope *s = *state;
  assert_null(tfo_scale_by(s, tfo_f32(s, 1)).op);
  assert_scope_fails(s, TFO_NOT_FOUND, "ScaleBy");

  static const char graph[] = "\x0a\x0c\x0a\x01y\x12\x07ScaleBy";
  assert_fails(tfo_graph_load_bytes(s, (TfoBytes){graph, sizeof graph - 1}), TFO_NOT_FOUND,
               "ScaleBy");
}

static void what_is_no_whole_library_is_refused(void **state) {
  (void)state;
  assert_fails(tfo_library_load(scratch_path("absent.so")), TFO_NOT_FOUND, "absent.so");
  assert_fails(tfo_library_load(SOURCE_DIR), TFO_INVALID_ARGUMENT, "not a shared library");
  assert_fails(tfo_library_load(SOURCE_DIR "/LICENSE"), TFO_INVALID_ARGUMENT,
               "not a shared library");

  char head[4096];
  FILE *file = fopen(OPS, "rb");
  assert_int_equal(fread(head, 1, sizeof head, file), sizeof head);
  fclose(file);
  for (size_t size = 100; size < sizeof head; size *= 6) {
    write_file(scratch_path("cut.so"), head, size);
    assert_fails(tfo_library_load(scratch_path("cut.so")), TFO_DATA_LOSS, "truncated");
    assert_fails(tfo_library_load_device(scratch_path("cut.so")), TFO_DATA_LOSS, "truncated");
  }
}

static void a_folder_stands_for_the_libraries_in_it(void **state) {
  assert_int_equal(mkdir(scratch_path("ops"), S_IRWXU), 0);
  write_file(scratch_path("ops/notes.txt"), "text", 4);
  assert_fails(tfo_library_load(scratch_path("ops")), TFO_INVALID_ARGUMENT,
               "folder with .so files");
  assert_int_equal(symlink(OPS, scratch_path("ops/_scale.so")), 0);
  assert_ok(tfo_library_load(scratch_path("ops/")));
  assert_value(*state, tfo_scale_by(*state, tfo_f32s(*state, TFO_FLOATS(1))), "float[1] [2]");
  write_file(scratch_path("ops/text.so"), "text", 4);
  assert_fails(tfo_library_load(scratch_path("ops")), TFO_INVALID_ARGUMENT,
               "text.so: not a shared");
}

static void a_loaded_op_runs_through_its_generated_builder(void **state) {
  TfoScope *s = *state;
  assert_ok(tfo_library_load(OPS));
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 2));
  assert_value(s, tfo_scale_by(s, x), "float[2] [2, 4]");
  assert_value(s, tfo_scale_by(s, x, .factor = 0, .offset = 3), "float[2] [3, 3]");
  TfoOp *by_name = tfo_op_build(s, "ScaleBy", TFO_OUTPUT_LISTS(TFO_OUTPUTS(x)));
  assert_value(s, tfo_scale_by_inst(by_name).out.y, "float[2] [2, 4]");
}

static void a_caller_of_the_earlier_builder_still_works(void **state) {
  TfoScope *s = *state;
  typedef struct Earlier {
    int field_count;
    float factor;
    const char *name;
    TfoOps control_inputs;
  } Earlier;
  Earlier *attrs = malloc(sizeof *attrs);
  *attrs = (Earlier){.field_count = 4, .factor = 5, .name = "old"};
  TfoOutput y = tfo_scale_by_with(s, tfo_f32s(s, TFO_FLOATS(1)), (const void *)attrs);
  free(attrs);
  assert_string_equal(tfo_op_name(y.op), "old");
  assert_value(s, y, "float[1] [5]");
}

static void awkward_names_get_suffixes(void **state) {
  TfoScope *s = *state;
  assert_string_equal(tfo_op_type(tfo_constant_op(s, tfo_f32(s, 1)).op), "Constant");
  TfoOp *op =
      tfo_demo_awkward(s, tfo_f32(s, 1), 7, .name_ = "attr", .flags = TFO_BOOLS(true), .name = "op")
          .op;
  assert_scope_ok(s);
  assert_int_equal(tfo_demo_awkward_inst(op).in.scope_.index, 0);
  assert_int_equal(tfo_op_attr(op, "class").i, 7);
  assert_string_equal(tfo_op_attr(op, "name").string, "attr");
  assert_string_equal(tfo_op_name(op), "op");
  assert_true(tfo_op_attr(op, "flags").bools.data[0]);
  TfoDemoAwkwardAttrs defaults = TFO_DEMO_AWKWARD_DEFAULTS;
  assert_true(defaults.tiny == -1e-30F && defaults.least == -INT64_MAX);
}

static void a_device_plugin_is_initialised_once(void **state) {
  TfoScope *s = *state;
  assert_fails(tfo_library_load_device(OPS), TFO_INVALID_ARGUMENT, "no device plug-in");
  assert_ok(tfo_library_load_device(PLUGIN));
  assert_ok(tfo_library_load_device(BUILD_DIR "/tests/../tests/engine/libscale_plugin.so"));
  TfoOp *op =
      tfo_op_build(s, "PluggedScaleBy", TFO_OUTPUT_LISTS(TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(4)))));
  assert_value(s, tfo_at(tfo_op_outputs(op), 0), "float[1] [8]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(an_op_that_is_not_loaded_is_named_in_the_error),
      cmocka_unit_test(what_is_no_whole_library_is_refused),
      graph_test(a_folder_stands_for_the_libraries_in_it),
      both_modes_test(a_loaded_op_runs_through_its_generated_builder),
      graph_test(a_caller_of_the_earlier_builder_still_works),
      graph_test(awkward_names_get_suffixes),
      graph_test(a_device_plugin_is_initialised_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
