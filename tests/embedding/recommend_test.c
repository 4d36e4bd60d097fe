/* examples/recommend, on users who each like most items of one of four genres. */
#include <stdlib.h>
#include <string.h>

#include "support/process.h"
#include "support/support.h"

#define RECOMMEND (BUILD_DIR "/examples/recommend/recommend")

static const char *write_ratings(void) {
  enum { USERS = 120, GENRES = 4, ITEMS_PER_GENRE = 20 };
  const char *path = scratch_path("ratings.csv");
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs("userId,movieId,rating\n", file);
  uint64_t seed = 1;
  for (int user = 0; user < USERS; user++)
    for (int item = 0; item < ITEMS_PER_GENRE; item++)
      if (next_random(&seed) % 4) fprintf(file, "user%d,genre%d-%d,5\n", user, user % GENRES, item);
  assert_int_equal(fclose(file), 0);
  return path;
}

/* A quarter of the drawn items are of the user's genre, so 0.875 is the most that can be expected.
 */
static void it_learns_each_users_genre(void **state) {
  (void)state;
  const char *output = process_run(ARGS(RECOMMEND, write_ratings(), "user6", "5"), 0);
  assert_has(output, "epoch 5/5");
  const char *accuracy = strstr(strstr(output, "epoch 5/5"), "val_accuracy");
  assert_non_null(accuracy);
  assert_true(strtod(accuracy + strlen("val_accuracy"), NULL) > .75);
  int liked = 0;
  for (const char *next = accuracy; (next = strstr(next, "genre2-")); next++) liked++;
  assert_int_equal(liked, 5);
}

static void a_missing_file_is_named(void **state) {
  (void)state;
  assert_has(process_run(ARGS(RECOMMEND, scratch_path("absent.csv"), "user0"), 1), "absent.csv");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(it_learns_each_users_genre),
                                     cmocka_unit_test(a_missing_file_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
