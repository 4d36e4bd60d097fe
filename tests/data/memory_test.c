#include "data/reader.h"

enum { ROWS = 2000, SLACK_BYTES = 1 << 20 };

static TfoError *long_text(int64_t index, TfoTensor **values, void *user) {
  (void)user;
  char text[201];
  snprintf(text, sizeof text, "%200d", (int)index);
  return tfo_tensor_new(TFO_STRING, TFO_SCALAR, (const char *[]){text}, values);
}

static void read_records(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_csv(s, path.data[0], TFO_DTYPES(TFO_INT64, TFO_STRING)));
}

/* The most memory in use while `count` batches are read. */
static size_t peak_over(Reader r, int count) {
  size_t peak = 0;
  for (int i = 0; i < count; i++) {
    TfoTensor *values[MAX_COMPONENTS];
    bool more;
    assert_ok(tfo_data_next(r.iterator, r.session, values, &more));
    assert_true(more);
    for (size_t k = 0; k < tfo_data_specs(r.data).count; k++) tfo_tensor_free(values[k]);
    size_t used = i % 20 ? 0 : heap_in_use();
    if (used > peak) peak = used;
  }
  return peak;
}

/* Were the second stretch's elements kept, they would take 8 MB. */
static void ten_times_the_data_takes_no_more_memory(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("rows.csv");
  FILE *file = fopen(path, "w");
  for (int i = 0; i < 11 * ROWS; i++) fprintf(file, "%d,%200d\n", i, i);
  fclose(file);
  TfoData *d = tfo_data_files(s, TFO_STRINGS(path));
  d = tfo_data_shuffle(s, tfo_data_parallel_interleave(s, d, read_records, NULL, 2), 100);
  d = tfo_data_zip(s, d,
                   tfo_data_generate(s, TFO_SPECS({TFO_STRING, TFO_SCALAR}), long_text, NULL));
  Reader r = reader_start(s, tfo_data_prefetch(s, tfo_data_batch(s, d, 20), 2));
  size_t once = peak_over(r, ROWS / 20), ten_times = peak_over(r, 10 * ROWS / 20);
  print_message("peak heap: %zu KiB, then %zu KiB\n", once >> 10, ten_times >> 10);
  assert_true(ten_times < once + SLACK_BYTES);
  tfo_session_free(r.session);
}

static void a_freed_eager_scope_takes_its_iterators_along(void **state) {
  size_t before = 0;
  for (int i = 0; i < 220; i++) {
    if (i == 20) before = heap_in_use();
    TfoScope *pass = tfo_scope_sub(*state, "pass");
    TfoData *named = tfo_data_with_names(pass, numbers(pass, 5000), TFO_STRINGS("n"));
    peak_over(reader_start(pass, tfo_data_shuffle(pass, named, 1000)), 3);
    tfo_scope_free(pass);
  }
  assert_true(heap_in_use() < before + SLACK_BYTES / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(ten_times_the_data_takes_no_more_memory),
      eager_test(a_freed_eager_scope_takes_its_iterators_along),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
