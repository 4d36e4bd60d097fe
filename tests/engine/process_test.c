/* Exits and forks. Each case runs in a fresh copy of this program, which is given its name. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.h"
#include "support/support.h"

enum { STATUS = 7, FORK_SECONDS = 60 };

static void multiply(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput y = tfo_fill(s, tfo_i32s(s, TFO_INTS(96, 96)), tfo_cast(s, element.data[0], TFO_FLOAT));
  for (int i = 0; i < 8; i++) y = tfo_sin(s, tfo_mat_mul(s, y, y));
  tfo_function_return(s, TFO_OUTPUTS(tfo_sum(s, y, tfo_i32s(s, TFO_INTS(0, 1)))));
}

static void say_handler(void) { fputs(" handler", stdout); }

static bool is_leaving;

/* The pause gives the engine's threads time to meet whatever has been destroyed. */
__attribute__((destructor)) static void say_destructor(void) {
  if (!is_leaving) return;
  usleep(100 * 1000);
  fputs(" destructor", stdout);
}

static int leave_while_reading_ahead(bool is_eager) {
  static TfoScope *s;
  static TfoSession *session;
  is_leaving = !atexit(say_handler);
  s = is_eager ? tfo_eager_new(NULL) : tfo_scope_new();
  TfoData *data = tfo_data_map(s, tfo_data_range(s, 0, INT64_MAX, 1), multiply, NULL);
  TfoDataIterator *iterator = tfo_data_iterator(s, tfo_data_prefetch(s, data, 1 << 20));
  TfoTensor *value = NULL;
  bool more = false;
  if (!is_eager) assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_data_start(iterator, session, TFO_NO_FEEDS));
  assert_ok(tfo_data_next(iterator, session, &value, &more));
  tfo_tensor_free(value);
  fputs("main", stdout);
  return STATUS;
}

static void compute_in_child(TfoScope *s) {
  alarm(FORK_SECONDS);
  TfoOutput ones = tfo_fill(s, tfo_i32s(s, TFO_INTS(128, 128)), tfo_f32(s, 1));
  TfoOutput total = tfo_sum(s, tfo_mat_mul(s, ones, ones), tfo_i32s(s, TFO_INTS(0, 1)));
  TfoTensor *known = NULL;
  assert_ok(tfo_output_value(total, &known));
  assert_tensor(known, "float[] 2097152");
  assert_value(s, total, "float[] 2097152");
  _exit(STATUS);
}

/* The engine computes this ahead, and gives a part of it to the thread that a graph starts. */
static void parse_constants(TfoScope *s) {
  TfoOutput none = tfo_strs(s, TFO_NO_STRINGS), key = tfo_strs(s, TFO_STRINGS("a"));
  TfoParseExampleV2Outputs parsed = tfo_parse_example_v2(
      s, tfo_strs(s, TFO_STRINGS("", "")), none, none, key, tfo_strs(s, TFO_STRINGS("r")),
      TFO_OUTPUTS(tfo_f32(s, 7)), 0, TFO_NO_DTYPES, TFO_DTYPES(TFO_FLOAT), TFO_DTYPES(TFO_INT64),
      TFO_SHAPES(TFO_SCALAR));
  alarm(60);
  assert_value(s, tfo_at(parsed.dense_values, 0), "float[2] [7, 7]");
}

static int fork_with_a_graph(void) {
  TfoScope *s = tfo_scope_new();
  if (!fork()) {
    parse_constants(s);
    compute_in_child(s);
  }
  int how = 0;
  wait(&how);
  tfo_scope_free(s);
  return WIFEXITED(how) ? WEXITSTATUS(how) : 1;
}

static void a_program_may_end_while_the_engine_works(void **state) {
  (void)state;
  assert_has(process_run(ARGS("/proc/self/exe", "session"), STATUS), "main handler destructor");
  assert_has(process_run(ARGS("/proc/self/exe", "eager"), STATUS), "main handler destructor");
}

static void a_program_with_only_a_graph_may_fork(void **state) {
  (void)state;
  process_run(ARGS("/proc/self/exe", "fork"), STATUS);
}

int main(int count, char **args) {
  if (count > 1 && strcmp(args[1], "fork") == 0) return fork_with_a_graph();
  if (count > 1) return leave_while_reading_ahead(strcmp(args[1], "eager") == 0);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_program_may_end_while_the_engine_works),
      cmocka_unit_test(a_program_with_only_a_graph_may_fork),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
