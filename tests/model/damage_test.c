/* Models that are damaged, and the memory that loading takes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sample.h"

static const char *const files[] = {"saved_model.pb", "variables/variables.index",
                                    "variables/variables.data-00000-of-00001"};

static const char *copy_of_sample(const char *name) {
  TfoModel *model = load_model(STORED_MODEL);
  assert_ok(tfo_model_save(model, scratch_path("%s", name)));
  tfo_model_free(model);
  return scratch_path("%s", name);
}

static TfoError *try_load(const char *path) {
  TfoModel *model = (TfoModel *)&model;
  TfoError *error = tfo_model_load(path, NULL, &model);
  assert_true(!error != !model);
  tfo_model_free(model);
  return error;
}

static void a_file_that_is_cut_short_is_data_loss(void **state) {
  (void)state;
  const char *model = copy_of_sample("cut");
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    const char *path = scratch_path("cut/%s", files[i]);
    size_t size;
    char *whole = read_whole(path, &size);
    for (size_t kept = 0; kept < size; kept += kept < 8 || size - kept < 40 ? 1 : size / 40 + 1) {
      write_file(path, whole, kept);
      assert_fails(try_load(model), TFO_DATA_LOSS, i ? "variables" : "saved_model.pb is damaged");
    }
    write_file(path, whole, size);
    free(whole);
  }
  assert_ok(try_load(model));
}

static void a_missing_file_is_named(void **state) {
  (void)state;
  const char *const names[] = {files[1], files[2], "assets/note.txt"};
  const char *model = copy_of_sample("partial"), *aside = scratch_path("aside");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    assert_int_equal(rename(scratch_path("partial/%s", names[i]), aside), 0);
    assert_fails(try_load(model), TFO_DATA_LOSS, names[i]);
    assert_int_equal(rename(aside, scratch_path("partial/%s", names[i])), 0);
  }
  assert_int_equal(rename(scratch_path("partial/variables"), aside), 0);
  assert_fails(try_load(model), TFO_DATA_LOSS, "variables/variables.index is missing");
}

static void a_changed_value_is_data_loss(void **state) {
  (void)state;
  const char *model = copy_of_sample("changed"), *path = scratch_path("changed/%s", files[2]);
  size_t size;
  char *bytes = read_whole(path, &size);
  for (size_t i = 0; i < size; i += 5) {
    bytes[i] ^= 1;
    write_file(path, bytes, size);
    assert_fails(try_load(model), TFO_DATA_LOSS, "cannot restore the variables");
    bytes[i] ^= 1;
  }
  free(bytes);
}

/* The graph has no checksum, so some changes leave a model that loads. */
static void a_changed_graph_loads_or_gives_an_error(void **state) {
  (void)state;
  const char *model = copy_of_sample("mutant"), *path = scratch_path("mutant/%s", files[0]);
  size_t size, refused = 0;
  char *bytes = read_whole(path, &size);
  uint64_t seed = 6;
  for (int round = 0; round < 150; round++) {
    size_t at = next_random(&seed) % size;
    char flip = (char)(1 << next_random(&seed) % 8);
    bytes[at] ^= flip;
    write_file(path, bytes, size);
    TfoError *error = try_load(model);
    if (error) assert_non_null(strstr(tfo_error_message(error), model));
    refused += error != NULL;
    tfo_error_free(error);
    bytes[at] ^= flip;
  }
  assert_true(refused > 75);
  free(bytes);
}

static void two_hundred_loads_leave_memory_flat(void **state) {
  (void)state;
  TfoArguments x = TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1, 2), 1, 2)});
  size_t before = 0;
  for (int i = -20; i < 200; i++) {
    if (i == 0) before = heap_in_use();
    TfoModel *model = load_model(STORED_MODEL);
    assert_ok(try_call(model, NULL, x, "twice"));
    tfo_model_free(model);
  }
  long growth = (long)heap_in_use() - (long)before;
  print_message("the heap grew by %ld bytes\n", growth);
  assert_true(growth < 200 * 1024);
}

int main(void) {
  unsetenv("TF_CPP_MIN_LOG_LEVEL"); /* the engine logs each damaged message */
  tfo_log_quiet();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_file_that_is_cut_short_is_data_loss),
      cmocka_unit_test(a_missing_file_is_named),
      cmocka_unit_test(a_changed_value_is_data_loss),
      cmocka_unit_test(a_changed_graph_loads_or_gives_an_error),
      cmocka_unit_test(two_hundred_loads_leave_memory_flat),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
