/* Every guard refuses each flaw of its case with the right error, and lets the valid twin build. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "guard/guard.h"

static const GuardCase *const tables[] = {call_cases, dataset_cases, operand_cases, sparse_cases,
                                          state_cases};
enum { TABLE_COUNT = sizeof tables / sizeof *tables };

static void refuses_each_flaw_and_builds_the_valid_twin(void **state) {
  const GuardCase *guard_case = *state;
  if (!guard_exists(guard_case->type)) {
    const OpDef *def = NULL;
    assert_fails(def_find(guard_case->type, &def), TFO_NOT_FOUND, "a newer engine");
    return;
  }
  int flaws = count_flaws(guard_case);
  assert_true(flaws <= MAX_FLAWS);
  for (int flaw = 0; flaw < MAX_FLAWS; flaw++)
    assert_int_equal(guard_case->errors[flaw] != NULL, flaw < flaws);

  for (int flaw = 0; flaw < flaws; flaw++) {
    TfoScope *s = tfo_scope_new();
    assert_null(build_case(s, guard_case, flaw));
    assert_non_null(strstr(tfo_error_message(tfo_scope_error(s)), guard_case->type));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, guard_case->errors[flaw]);
    tfo_scope_free(s);
  }

  TfoScope *s = tfo_scope_new();
  TfoOp *twin = build_case(s, guard_case, NO_FLAW);
  if (guard_case->removed) {
    assert_scope_fails(s, TFO_UNIMPLEMENTED, "has been removed");
  } else {
    assert_scope_ok(s);
    assert_string_equal(tfo_op_type(twin), guard_case->type);
  }
  tfo_scope_free(s);
}

static void an_eager_array_outlasts_the_op_that_made_it(void **state) {
  TfoScope *s = *state;
  TfoTensorArrayV3Outputs array = tfo_tensor_array_v3(s, tfo_i32(s, 1), TFO_FLOAT);
  TfoOutput index = tfo_i32(s, 0);
  TfoOutput flow = tfo_tensor_array_write_v3(s, array.handle, index, tfo_f32(s, 7), array.flow);
  assert_value(s, tfo_tensor_array_read_v3(s, array.handle, index, flow, TFO_FLOAT), "float[] 7");
}

/* The sweep's quick slice runs these. */
static bool has_known_slip(const char *type) {
  FILE *slips = fopen(SOURCE_DIR "/tests/sweep/slips.txt", "r");
  assert_non_null(slips);
  bool found = false;
  for (char line[1024]; !found && fgets(line, sizeof line, slips);)
    found = strcspn(line, " ") == strlen(type) && strncmp(line, type, strlen(type)) == 0;
  fclose(slips);
  return found;
}

static bool has_case(const char *type) {
  for (size_t i = 0; i < TABLE_COUNT; i++)
    for (const GuardCase *guard_case = tables[i]; guard_case->type; guard_case++)
      if (strcmp(guard_case->type, type) == 0) return true;
  return has_known_slip(type);
}

static void every_op_with_a_guard_has_a_case(void **state) {
  (void)state;
  FILE *manifest = fopen(SOURCE_DIR "/ops/manifest.jsonl", "r");
  assert_non_null(manifest);
  int guarded = 0, untested = 0;
  for (json_t *op; (op = json_loadf(manifest, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(op)) {
    const char *type = json_string_value(json_object_get(op, "op"));
    if (!guard_exists(type)) continue;
    guarded++;
    if (has_case(type)) continue;
    untested++;
    print_error("%s has a guard, but no case in tests/guard or tests/sweep/slips.txt\n", type);
  }
  assert_true(feof(manifest));
  fclose(manifest);
  assert_true(guarded > 0);
  assert_int_equal(untested, 0);
}

/* Runs each case of a table as a test of its own, under the op's name. */
static int run_table(const GuardCase *table) {
  size_t count = 0;
  while (table[count].type) count++;
  struct CMUnitTest *tests = calloc(count + 1, sizeof *tests);
  if (!tests) return 1;
  for (size_t i = 0; i < count; i++)
    tests[i] = (struct CMUnitTest){.name = table[i].type,
                                   .test_func = refuses_each_flaw_and_builds_the_valid_twin,
                                   .initial_state = (void *)&table[i]};
  int failed = _cmocka_run_group_tests("cases", tests, count, NULL, NULL);
  free(tests);
  return failed;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_op_with_a_guard_has_a_case),
      eager_test(an_eager_array_outlasts_the_op_that_made_it),
  };
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  for (size_t i = 0; i < TABLE_COUNT; i++) failed += run_table(tables[i]);
  return failed != 0;
}
