#include <stdio.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/vector.h"
#include "support/support.h"

enum { COUNT = 1000 };

static void a_map_tells_keys_apart_by_address_and_by_index(void **state) {
  (void)state;
  char things[COUNT];
  Map map = {0};
  for (int i = 0; i < 3 * COUNT; i++)
    assert_true(map_put_at(&map, &things[i / 3], i % 3 - 1, (MapValue){things, i}));
  assert_true(map_put_at(&map, things, -1, (MapValue){things, 0}));
  assert_int_equal(map.count, 3 * COUNT);
  for (int i = 0; i < 3 * COUNT; i++)
    assert_int_equal(map_get_at(&map, &things[i / 3], i % 3 - 1).index, i);
  assert_null(map_get_at(&map, things, 2).pointer);
  map_free(&map);
}

static void a_vector_keeps_its_items_as_it_grows_or_fails_to(void **state) {
  (void)state;
  Arena arena = {0};
  VECTOR(int) on_heap = {0}, in_arena = {0};
  for (int i = 0; i < COUNT; i++)
    assert_true(vector_push(&on_heap, i) && vector_push_in(&arena, &in_arena, -i));
  assert_false(vector_reserve(&on_heap, SIZE_MAX / 2));
  assert_int_equal(on_heap.count, COUNT);
  for (int i = 0; i < COUNT; i++) assert_true(on_heap.data[i] == i && in_arena.data[i] == -i);
  vector_free(&on_heap);
  arena_free(&arena);
}

static void assert_holds(const char *path, const char *text) {
  TfoBytes contents;
  assert_ok(file_read(path, COUNT, &contents));
  assert_string_equal(contents.data, text);
  tfo_bytes_free(&contents);
}

static void a_file_changes_only_when_it_is_committed(void **state) {
  (void)state;
  const char *path = scratch_path("file");
  assert_true(atomic_file_write(path, "old", 3));
  AtomicFile file;
  assert_true(atomic_file_open(&file, path));
  Path beside = path_format("%s", file.beside);
  fputs("lost", file.stream);
  atomic_file_discard(&file);
  assert_int_not_equal(access(beside.text, F_OK), 0);
  assert_true(atomic_file_open(&file, path));
  fputs("new", file.stream);
  fflush(file.stream);
  assert_holds(path, "old");
  assert_true(atomic_file_commit(&file));
  assert_holds(path, "new");
}

static void a_path_that_is_too_long_is_refused(void **state) {
  (void)state;
  Path name = path_format("%0*d", PATH_MAX - 3, 0), path;
  assert_ok(path_join("a", name.text, &path));
  assert_fails(path_join("ab", name.text, &path), TFO_INVALID_ARGUMENT, "too long");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_map_tells_keys_apart_by_address_and_by_index),
      cmocka_unit_test(a_vector_keeps_its_items_as_it_grows_or_fails_to),
      cmocka_unit_test(a_file_changes_only_when_it_is_committed),
      cmocka_unit_test(a_path_that_is_too_long_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
