#include "support/support.h"

/* Less than a byte for each repetition: the smallest leak would take sixteen. */
static void assert_flat(const char *what, size_t before, long repetitions) {
  long growth = (long)heap_in_use() - (long)before;
  print_message("%ld %s grew the heap by %ld bytes\n", repetitions, what, growth);
  assert_true(growth < repetitions);
}

static TfoOutput count_up(TfoScope *s, TfoOutput total, long passes) {
  for (long i = 0; i < passes; i++) {
    TfoScope *pass = tfo_scope_sub(s, "pass");
    TfoOutput one = tfo_neg(pass, tfo_i64(pass, -1));
    TfoOutput next = tfo_eager_keep(pass, tfo_add_v2(pass, total, one));
    tfo_scope_free(pass);
    tfo_eager_release(total);
    total = next;
  }
  return total;
}

static void a_million_eager_ops_leave_memory_flat(void **state) {
  TfoScope *s = *state;
  TfoOutput total = count_up(s, tfo_i64(s, 0), 1000);
  size_t before = heap_in_use();
  total = count_up(s, total, 500000);
  assert_flat("eager ops", before, 1000000);
  assert_value(s, total, "int64[] 501000");
}

static void runs_with_string_tensors_leave_memory_flat(void **state) {
  TfoScope *s = *state;
  const char *texts[] = {"long enough that the engine keeps it on the heap", "short"};
  TfoOutput x = tfo_placeholder(s, TFO_STRING);
  TfoOutputs fetches = TFO_OUTPUTS(tfo_identity(s, x), tfo_add(s, x, x));
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  size_t before = 0;
  for (long i = -1000; i < 100000; i++) {
    if (i == 0) before = heap_in_use();
    TfoTensor *input = NULL, *results[2];
    assert_ok(tfo_tensor_new(TFO_STRING, TFO_SHAPE(2), texts, &input));
    assert_ok(tfo_session_run(session, TFO_FEEDS({x, input}), fetches, TFO_NO_OPS, results));
    tfo_tensor_free(input); /* while the first result still shares its cells */
    assert_memory_equal(tfo_tensor_string(results[0], 0).data, texts[0], 48);
    assert_int_equal(tfo_tensor_string(results[1], 1).size, 10);
    tfo_tensor_free(results[0]);
    tfo_tensor_free(results[1]);
  }
  assert_flat("runs", before, 100000);
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(a_million_eager_ops_leave_memory_flat),
      graph_test(runs_with_string_tensors_leave_memory_flat),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
