/* Random pipelines, each held to its unbroken run. TFOPS_PIPELINES sets how many of each kind, and
 * TFOPS_SEED the first. In a graph, tfo_data_start forgets all that a new process would not know.
 */
#include <stdlib.h>
#include <string.h>

#include "snapshot/random_pipeline.h"

enum { EPOCHS = 3, MOST_NUMBERS = 4096, END = -1000, EDIT = 700 };

typedef struct Trial {
  Pipeline pipeline;
  TfoDataIterator *iterator;
  TfoDataElement pulled;
  TfoSession *session;
} Trial;

typedef struct Numbers {
  int64_t data[MOST_NUMBERS];
  int count;
} Numbers;

static int setting(const char *name, int otherwise) {
  return getenv(name) ? (int)strtol(getenv(name), NULL, 10) : otherwise;
}

static void start(Trial *t) { assert_ok(tfo_data_start(t->iterator, t->session, TFO_NO_FEEDS)); }
static void restart(Trial *t) { assert_ok(tfo_data_restart(t->iterator, t->session)); }

static void trial_begin(Trial *t, int seed, bool keeps_numbers) {
  pipeline_build(&t->pipeline, seed, keeps_numbers);
  print_message("%d: %s\n", seed, t->pipeline.text);
  t->iterator = tfo_data_iterator(t->pipeline.scope, t->pipeline.data);
  t->pulled = tfo_data_pull(t->pipeline.scope, t->iterator);
  assert_ok(tfo_session_new(t->pipeline.scope, NULL, &t->session));
  start(t);
}

static void trial_end(Trial *t) {
  tfo_session_free(t->session);
  tfo_scope_free(t->pipeline.scope);
}

static TfoError *try_next(Trial *t, int64_t *number) {
  TfoTensor *value;
  bool more;
  TfoError *error = tfo_data_next(t->iterator, t->session, &value, &more);
  *number = more ? (int64_t)element(value, 0) : END;
  tfo_tensor_free(value);
  return error;
}

/* The same in a run that has little time. */
static TfoError *try_pull(Trial *t, int64_t *number) {
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  options.timeout_ms = 15;
  TfoTensor *results[2];
  TfoError *error = tfo_session_run_with(
      t->session, TFO_NO_FEEDS, TFO_OUTPUTS(t->pulled.present, tfo_at(t->pulled.values, 0)),
      TFO_NO_OPS, &options, results);
  *number = !error && element(results[0], 0) ? (int64_t)element(results[1], 0) : END;
  tfo_tensor_free(results[0]);
  tfo_tensor_free(results[1]);
  return error;
}

static void add(Numbers *numbers, int64_t number) {
  assert_true(numbers->count < MOST_NUMBERS);
  numbers->data[numbers->count++] = number;
}

static void read_pass(Trial *t, Numbers *numbers) {
  for (int64_t number = 0; number != END; add(numbers, number)) assert_ok(try_next(t, &number));
}

/* Goes on as another process would, which may not have the snapshots. */
static void resume(Trial *t, TfoBytes position, bool loses_snapshots) {
  start(t);
  if (loses_snapshots) pipeline_remove_snapshots(&t->pipeline);
  assert_ok(tfo_data_restore_bytes(t->iterator, t->session, position));
}

static void interrupt(Trial *t) {
  TfoBytes position;
  assert_ok(tfo_data_save_bytes(t->iterator, t->session, &position));
  int64_t lost;
  for (int i = pipeline_below(&t->pipeline, 4); i > 0; i--) assert_ok(try_next(t, &lost));
  resume(t, position, !pipeline_below(&t->pipeline, 4));
  tfo_bytes_free(&position);
}

static void hold_under_restores(Trial *t) {
  static Numbers unbroken;
  TfoBytes beginning;
  assert_ok(tfo_data_save_bytes(t->iterator, t->session, &beginning));
  unbroken.count = 0;
  for (int epoch = 0; epoch < EPOCHS; epoch++, restart(t)) read_pass(t, &unbroken);
  resume(t, beginning, true);
  tfo_bytes_free(&beginning);
  for (int i = 0; i < unbroken.count; i++) {
    int64_t number;
    assert_ok(try_next(t, &number));
    assert_int_equal(number, unbroken.data[i]);
    if (!pipeline_below(&t->pipeline, number == END ? 2 : unbroken.count / 3 + 1)) interrupt(t);
    if (number == END) restart(t);
  }
}

static int compare(const void *a, const void *b) {
  return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

static void sort(Numbers *numbers) {
  qsort(numbers->data, numbers->count, sizeof *numbers->data, compare);
}

/* The next pass has the numbers of `whole`, with `offset` added to those from the source. */
static void assert_whole(Trial *t, const Numbers *whole, int offset) {
  static Numbers found;
  found.count = 0;
  read_pass(t, &found);
  sort(&found);
  assert_int_equal(found.count, whole->count);
  for (int i = 0; i < whole->count; i++)
    assert_int_equal(found.data[i], whole->data[i] + (whole->data[i] < 0 ? 0 : offset));
}

static int count_missing(const Numbers *whole, Numbers *found) {
  int missing = 0;
  sort(found);
  for (int i = 0; i < whole->count; i++)
    if (!i || whole->data[i] != whole->data[i - 1])
      missing += !bsearch(&whole->data[i], found->data, found->count, sizeof(int64_t), compare);
  return missing;
}

/* Reads on through errors. A clean end must leave out no more than what they took along. */
static int read_through_errors(Trial *t, const Numbers *whole,
                               TfoError *(*next)(Trial *, int64_t *)) {
  static Numbers found;
  int errors = 0;
  found.count = 0;
  for (int64_t number = 0, in_a_row = 0; number != END;) {
    TfoError *error = next(t, &number);
    if (!error) add(&found, number);
    in_a_row = error ? in_a_row + 1 : 0;
    errors += error != NULL;
    if (error) number = 0;
    tfo_error_free(error);
    if (in_a_row == 8) return errors;
  }
  assert_true(count_missing(whole, &found) <= errors * (1 + t->pipeline.held));
  return errors;
}

static void begin_anew(Trial *t) {
  start(t);
  pipeline_remove_snapshots(&t->pipeline);
}

static void hold_under_faults(Trial *t) {
  Pipeline *p = &t->pipeline;
  static Numbers whole;
  whole.count = 0;
  read_pass(t, &whole);
  sort(&whole);

  begin_anew(t);
  p->fails_at = pipeline_below(p, SOURCE_COUNT);
  assert_true(read_through_errors(t, &whole, try_next) > 0);
  restart(t);
  assert_whole(t, &whole, 0);

  begin_anew(t);
  p->is_slow_at = pipeline_below(p, SOURCE_COUNT);
  read_through_errors(t, &whole, try_pull);
  restart(t);
  assert_whole(t, &whole, 0);
  if (!p->reads_file) return;

  /* This pass may give either numbers, as its caches have it, but must not keep the old ones. */
  static Numbers either;
  either.count = 0;
  pipeline_write_source(p, EDIT);
  restart(t);
  read_pass(t, &either);
  start(t);
  assert_whole(t, &whole, EDIT);
}

static void run_trials(void (*hold)(Trial *), bool keeps_numbers) {
  int first = setting("TFOPS_SEED", 1);
  for (int seed = first; seed < first + setting("TFOPS_PIPELINES", 5); seed++) {
    static Trial trial;
    trial_begin(&trial, seed, keeps_numbers);
    hold(&trial);
    trial_end(&trial);
  }
}

static void restored_positions_give_the_unbroken_run(void **state) {
  (void)state;
  run_trials(hold_under_restores, false);
}

static void errors_deadlines_and_edits_leave_later_passes_whole(void **state) {
  (void)state;
  run_trials(hold_under_faults, true);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(restored_positions_give_the_unbroken_run),
      cmocka_unit_test(errors_deadlines_and_edits_leave_later_passes_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
