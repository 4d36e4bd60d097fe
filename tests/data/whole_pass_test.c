/* A pass is whole, or it is an error. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "data/reader.h"

/* Gives 0 to 4. Element `odd_one` fails once, or is slow once. */
typedef struct Source {
  int64_t odd_one;
  TfoCode failure;
  int slow_milliseconds;
  atomic_int calls;
} Source;

static TfoError *make_number(int64_t index, TfoTensor **values, void *user) {
  Source *source = user;
  source->calls++;
  if (index == source->odd_one) {
    source->odd_one = -1;
    usleep(1000 * source->slow_milliseconds);
    if (source->failure) return tfo_error_new(source->failure, "not now");
  }
  return index == 5 ? NULL : tfo_tensor_new(TFO_INT64, TFO_SCALAR, &index, values);
}

static TfoData *numbers_of(TfoScope *s, Source *source) {
  return tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), make_number, source);
}

static void a_cache_keeps_no_pass_in_which_an_element_failed(void **state) {
  TfoScope *s = *state;
  static Source source;
  Reader r = reader_new(s, tfo_data_repeat(s, tfo_data_cache(s, numbers_of(s, &source)), 3));
  source = (Source){4, TFO_NOT_FOUND, 0, 0};
  assert_ok(tfo_data_start(r.iterator, r.session, TFO_NO_FEEDS));
  assert_next_fails(r, "0 1 2 3", TFO_NOT_FOUND, "not now");
  assert_next(r, EVERYTHING, "0 1 2 3 4 0 1 2 3 4");
  assert_int_equal(source.calls, 12);
  tfo_session_free(r.session);
}

static void a_cache_keeps_no_pass_that_a_restart_cut_short(void **state) {
  TfoScope *s = *state;
  static Source source = {2, TFO_OK, 100, 0};
  Reader r = reader_start(s, tfo_data_cache(s, tfo_data_prefetch(s, numbers_of(s, &source), 1)));
  assert_next(r, 2, "0 1");
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, EVERYTHING, "0 1 2 3 4");
  tfo_session_free(r.session);
}

static void a_cache_has_its_input_s_cardinality(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_batch(s, tfo_data_cache(s, numbers(s, 7)), 2);
  assert_value(s, tfo_data_cardinality(s, d), "int64[] 4");
}

static void nothing_is_asked_of_a_generator_after_its_end(void **state) {
  TfoScope *s = *state;
  static Source source = {.odd_one = -1};
  TfoData *d = tfo_data_map(s, numbers_of(s, &source), square, NULL, .parallel = 4);
  assert_elements(s, tfo_data_batch(s, d, 3), "[0, 1, 4] [9, 16]");
  assert_int_equal(source.calls, 6);
}

static void a_generator_s_own_deadline_costs_one_element(void **state) {
  static Source source = {1, TFO_DEADLINE_EXCEEDED, 0, 0};
  Reader r = reader_start(*state, numbers_of(*state, &source));
  assert_next_fails(r, "0", TFO_DEADLINE_EXCEEDED, "not now");
  assert_next(r, EVERYTHING, "2 3 4");
  tfo_session_free(r.session);
}

static TfoError *read_batches(Reader r, int64_t *count) {
  TfoError *error = NULL;
  for (bool more = true; more;) {
    TfoTensor *batch;
    error = tfo_data_next(r.iterator, r.session, &batch, &more);
    *count += (int64_t)tfo_tensor_count(batch);
    tfo_tensor_free(batch);
  }
  return error;
}

/* On a busy machine any run may miss the deadline, so it is lengthened until only one has. */
static bool survives_one_deadline(Reader r, Source *source, int milliseconds) {
  *source = (Source){3, TFO_OK, 2 * milliseconds, 0};
  int64_t count = 0;
  TfoBytes position;
  TfoError *error = tfo_data_start(r.iterator, r.session, TFO_NO_FEEDS);
  if (!error) {
    assert_fails(read_batches(r, &count), TFO_DEADLINE_EXCEEDED, "");
    for (int i = 0; i < 3; i++) assert_fails(read_batches(r, &count), TFO_CANCELLED, "restart");
    assert_fails(tfo_data_save_bytes(r.iterator, r.session, &position), TFO_CANCELLED, "restart");
    error = tfo_data_restart(r.iterator, r.session);
  }
  count = 0;
  if (!error) error = read_batches(r, &count);
  if (error) assert_fails(error, TFO_DEADLINE_EXCEEDED, "");
  if (!error) assert_int_equal(count, 5);
  return !error;
}

static void after_a_deadline_reads_fail_until_a_restart(void **state) {
  TfoScope *s = *state;
  static Source source;
  TfoData *d = tfo_data_cache(s, tfo_data_prefetch(s, numbers_of(s, &source), 2));
  Reader r = {tfo_data_iterator(s, tfo_data_batch(s, d, 2)), NULL, d};
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.timeout_ms = 100;
  for (bool done = false; !done; options.timeout_ms *= 2) {
    assert_ok(tfo_session_new(s, &options, &r.session));
    done = survives_one_deadline(r, &source, (int)options.timeout_ms);
    tfo_session_free(r.session);
  }
}

/* Stands in for a system that allows only so many more threads. */
static atomic_int threads_left = INT32_MAX;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's name is reserved */
__attribute__((visibility("default"))) int pthread_create(pthread_t *thread,
                                                          const pthread_attr_t *attributes,
                                                          void *(*run)(void *), void *argument) {
  int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
  void *address = dlsym(RTLD_NEXT, "pthread_create");
  memcpy(&create, &address, sizeof address);
  return threads_left-- > 0 ? create(thread, attributes, run, argument) : EAGAIN;
}

static void too_few_threads_are_an_error_at_the_start(void **state) {
  TfoScope *s = *state;
  Reader r = reader_new(s, tfo_data_parallel_interleave(s, numbers(s, 3), copies, NULL, 10));
  threads_left = 20;
  TfoError *error = tfo_data_start(r.iterator, r.session, TFO_NO_FEEDS);
  threads_left = INT32_MAX;
  assert_fails(error, TFO_RESOURCE_EXHAUSTED, "allows only 20 more");
  assert_ok(tfo_data_start(r.iterator, r.session, TFO_NO_FEEDS));
  assert_next(r, EVERYTHING, "1 2 2");
  tfo_session_free(r.session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_cache_keeps_no_pass_in_which_an_element_failed),
      eager_test(a_cache_keeps_no_pass_that_a_restart_cut_short),
      eager_test(a_cache_has_its_input_s_cardinality),
      eager_test(nothing_is_asked_of_a_generator_after_its_end),
      eager_test(a_generator_s_own_deadline_costs_one_element),
      graph_test(after_a_deadline_reads_fail_until_a_restart),
      eager_test(too_few_threads_are_an_error_at_the_start),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
