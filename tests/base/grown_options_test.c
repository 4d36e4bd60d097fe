/* A program that is compiled against the real headers, and linked to a library in which
 * TfoDataBatchOptions has two more fields (see grow_options.cmake). Their defaults turn a batch
 * size of n into 2n + 1, and zeros in their place would leave it n. */
#include <sys/mman.h>
#include <unistd.h>

#include "data/reader.h"

static void a_call_gets_the_defaults_of_fields_that_it_lacks(void **state) {
  TfoScope *s = *state;
  assert_elements(s, tfo_data_batch(s, numbers(s, 7), 2), "[0, 1, 2, 3, 4] [5, 6]");
}

static void neither_tail_padding_nor_what_follows_is_read(void **state) {
  TfoScope *s = *state;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *zeros = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_true(zeros != MAP_FAILED);
  assert_int_equal(mprotect(zeros + page, page, PROT_NONE), 0);
  TfoDataBatchOptions *options = (TfoDataBatchOptions *)(zeros + page) - 1;
  options->field_count = 2;
  options->drop_remainder = true;
  assert_elements(s, tfo_data_batch_with(s, numbers(s, 7), 2, options), "[0, 1, 2, 3, 4]");
  munmap(zeros, 2 * page);
}

static void a_count_from_before_the_release_stays_refused(void **state) {
  TfoScope *s = *state;
  assert_refused(s, tfo_data_batch(s, numbers(s, 7), 2, .field_count = 1),
                 "has field_count 1, where this version of tfops knows 4");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_call_gets_the_defaults_of_fields_that_it_lacks),
      graph_test(neither_tail_padding_nor_what_follows_is_read),
      graph_test(a_count_from_before_the_release_stays_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
