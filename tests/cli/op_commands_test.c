/* tfops doc and tfops gen. library_test.c compiles and runs what gen writes. */
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "support/process.h"
#include "support/support.h"

#define OPS (BUILD_DIR "/tests/engine/libscale_ops.so")
#define succeeds(...) process_run(ARGS(TOOL, __VA_ARGS__), 0)
#define fails(...) process_run(ARGS(TOOL, __VA_ARGS__), 1)

static void doc_shows_the_call_and_the_defaults(void **state) {
  (void)state;
  const char *page = succeeds("doc", "Conv2D");
  assert_has(page,
             "TfoOutput tfo_conv2d(TfoScope *scope, TfoOutput input, TfoOutput filter, "
             "TfoInts strides, const char *padding, ...)");
  assert_has(page, "default \"NHWC\"; one of \"NHWC\", \"NCHW\"");
  assert_has(page, "tf/raw_ops/Conv2D");
  assert_has(succeeds("doc", "TopK"), "use TopKV2");
}

static void doc_takes_any_spelling(void **state) {
  (void)state;
  for (const char *const *name = ARGS("matmul", "mat_mul", "tfo_mat_mul"); *name; name++) {
    assert_has(succeeds("doc", *name), "TfoOutput tfo_mat_mul(");
  }
}

static void doc_searches_and_suggests(void **state) {
  (void)state;
  assert_has(succeeds("doc", "interleave"), "tfo_legacy_parallel_interleave_dataset_v2\n");
  assert_has(succeeds("doc", "MatMul", "--search"), "tfo_batch_mat_mul_v2\n");
  assert_has(succeeds("doc"), "tfo_zip_dataset\n");
  assert_has(fails("doc", "Sofmax"), "did you mean Softmax?");
  assert_null(strstr(fails("doc", "qqqqqqqq"), "did you mean"));
}

static void doc_writes_json(void **state) {
  (void)state;
  json_t *page = json_loads(succeeds("doc", "OneHot", "--json"), 0, NULL);
  const char *name = NULL;
  int axis = 0;
  assert_int_equal(
      json_unpack(page, "{s[{ss si}]}", "optional_attrs", "name", &name, "default", &axis), 0);
  assert_string_equal(name, "axis");
  assert_int_equal(axis, -1);
  json_decref(page);
  assert_has(fails("doc", "Sofmax", "--json"), "{\"error\": {\"code\": 5");
}

static void doc_reads_a_library(void **state) {
  (void)state;
  assert_has(succeeds("doc", "ScaleBy", "--library", OPS), "default 2.0");
}

static void gen_takes_a_prefix_and_rewrites_its_own_files(void **state) {
  (void)state;
  const char *stem = scratch_path("my-ops");
  assert_has(succeeds("gen", OPS, "--output", stem), "tfo_constant_op\n");
  assert_has(succeeds("gen", OPS, "--output", stem, "--prefix", "my", "--json"),
             "\"Constant\": \"my_constant\"");
}

static void gen_overwrites_no_other_file(void **state) {
  (void)state;
  write_file(scratch_path("mine.c"), "int x;", 6);
  assert_has(fails("gen", OPS, "--output", scratch_path("mine")),
             "mine.c exists and was not generated");
  assert_int_equal(access(scratch_path("mine.h"), F_OK), -1);
}

static void gen_refuses_to_break_a_kept_api(void **state) {
  (void)state;
  const char old[] =
      "{\"op\":\"ScaleBy\",\"c_name\":\"scale_by\",\"inputs\":[],\"outputs\":[],\"attrs\":[]}";
  const char *kept = scratch_path("kept.jsonl");
  write_file(kept, old, strlen(old));
  assert_has(fails("gen", OPS, "--output", scratch_path("new"), "--manifest", kept),
             "ScaleBy: the inputs would change");
  assert_int_equal(access(scratch_path("new.h"), F_OK), -1);
}

static void gen_names_the_cause_of_a_failure(void **state) {
  (void)state;
  const char *stem = scratch_path("x");
  assert_has(fails("gen", scratch_path("absent.so")), "No such file");
  assert_has(fails("gen", (BUILD_DIR "/lib/libtfops.so"), "--output", stem),
             "registers no public op");
  assert_has(fails("gen", OPS, "--output", stem, "--prefix", "a b"), "--prefix");
  assert_has(fails("gen", OPS, "--output", scratch_path("no/folder")), "No such file");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(doc_shows_the_call_and_the_defaults),
      cmocka_unit_test(doc_takes_any_spelling),
      cmocka_unit_test(doc_searches_and_suggests),
      cmocka_unit_test(doc_writes_json),
      cmocka_unit_test(doc_reads_a_library),
      cmocka_unit_test(gen_takes_a_prefix_and_rewrites_its_own_files),
      cmocka_unit_test(gen_overwrites_no_other_file),
      cmocka_unit_test(gen_refuses_to_break_a_kept_api),
      cmocka_unit_test(gen_names_the_cause_of_a_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
