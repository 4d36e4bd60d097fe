#include "base/options.h"

#include "support/support.h"

/* Its first release ended on `loud`. */
typedef struct Sample {
  int field_count;
  int64_t size;
  bool loud;
  bool hidden; /* in what was tail padding */
  double rate;
} Sample;

#define SAMPLE_DEFAULTS \
  { .field_count = 5, .size = 7, .hidden = true, .rate = 0.5 }

OPTIONS_READER(read_sample, Sample, SAMPLE_DEFAULTS, 3, OPTION(loud), OPTION(hidden), OPTION(rate));
OPTIONS_READER(read_forgetfully, Sample, SAMPLE_DEFAULTS, 3, OPTION(loud), OPTION(hidden));

static void null_gives_the_defaults(void **state) {
  (void)state;
  Sample read;
  assert_ok(read_sample(NULL, &read));
  assert_true(read.field_count == 5 && read.size == 7 && !read.loud && read.hidden &&
              read.rate == 0.5);
}

static void each_release_is_read_as_far_as_it_goes(void **state) {
  (void)state;
  for (int count = 3; count <= 5; count++) {
    Sample given = {count, 9, true, false, 2};
    Sample read;
    assert_ok(read_sample(&given, &read));
    assert_true(read.field_count == 5 && read.size == 9 && read.loud);
    assert_true(read.hidden == (count < 4));
    assert_true(read.rate == (count < 5 ? 0.5 : 2));
  }
}

static void counts_of_no_release_are_refused(void **state) {
  (void)state;
  Sample read;
  assert_fails(read_sample(&(Sample){.field_count = 0}, &read), TFO_INVALID_ARGUMENT,
               "a Sample is uninitialised");
  assert_fails(read_sample(&(Sample){.field_count = 2}, &read), TFO_INVALID_ARGUMENT,
               "has field_count 2");
  assert_fails(read_sample(&(Sample){.field_count = 6}, &read), TFO_INVALID_ARGUMENT,
               "has field_count 6");
}

static void a_reader_that_lacks_a_field_always_fails(void **state) {
  (void)state;
  Sample read;
  assert_fails(read_forgetfully(NULL, &read), TFO_INTERNAL, "does not list its 5 fields");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(null_gives_the_defaults),
      cmocka_unit_test(each_release_is_read_as_far_as_it_goes),
      cmocka_unit_test(counts_of_no_release_are_refused),
      cmocka_unit_test(a_reader_that_lacks_a_field_always_fails),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
