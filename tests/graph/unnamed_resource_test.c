#include <glob.h>

#include "support/support.h"

/* In a graph, what is built in the result runs after the op. */
static TfoScope *after(TfoScope *s, TfoOp *op) {
  return tfo_scope_with_control_inputs(s, TFO_OPS(op));
}

static TfoOutput keys(TfoScope *s) { return tfo_i64s(s, TFO_INTS(5)); }

static void assert_tables(TfoScope *s, TfoOutput first, TfoOutput second, const char *expected) {
  s = after(s, tfo_lookup_table_insert_v2(s, first, keys(s), tfo_i64s(s, TFO_INTS(1))));
  assert_value(s, tfo_lookup_table_find_v2(s, second, keys(s), tfo_i64(s, -1)), expected);
}

static void tables_are_one_only_by_name(void **state) {
  TfoScope *s = *state;
  TfoOutput plain[2], blank[2], by_node[2], dense[2], named[2];
  for (int i = 0; i < 2; i++) {
    plain[i] = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_INT64);
    blank[i] = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_INT64, .shared_name = "");
    by_node[i] = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_INT64, .shared_name = "",
                                           .use_node_name_sharing = true);
    dense[i] = tfo_mutable_dense_hash_table_v2(s, tfo_i64(s, -1), tfo_i64(s, -2), TFO_INT64,
                                               .initial_num_buckets = 8);
    named[i] = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_INT64, .shared_name = "one");
  }
  assert_tables(s, plain[0], plain[1], "int64[1] [-1]");
  assert_tables(s, blank[0], blank[1], "int64[1] [-1]");
  assert_tables(s, by_node[0], by_node[1], "int64[1] [-1]");
  assert_tables(s, dense[0], dense[1], "int64[1] [-1]");
  assert_tables(s, named[0], named[1], "int64[1] [1]");
}

static void queues_are_distinct(void **state) {
  TfoScope *s = *state;
  TfoOutput first = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_INT64));
  TfoOutput second = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_INT64));
  s = after(s, tfo_queue_enqueue_v2(s, first, TFO_OUTPUTS(keys(s))));
  assert_value(s, tfo_queue_size_v2(s, first), "int32[] 1");
  assert_value(s, tfo_queue_size_v2(s, second), "int32[] 0");
}

static void iterators_are_distinct(void **state) {
  TfoScope *s = *state;
  TfoDTypes dtypes = TFO_DTYPES(TFO_INT64);
  TfoShapes shapes = TFO_SHAPES(TFO_SCALAR);
  TfoOutput iterators[2];
  for (int i = 0; i < 2; i++) {
    iterators[i] = tfo_iterator_v2(s, "", "", dtypes, shapes);
    s = after(s, tfo_make_iterator(s, tfo_data_handle(tfo_data_range(s, i, 9, 1)), iterators[i]));
  }
  assert_value(s, tfo_at(tfo_iterator_get_next(s, iterators[0], dtypes, shapes), 0), "int64[] 0");
}

static void summary_writers_each_fill_their_folder(void **state) {
  TfoScope *s = *state;
  const char *mode = tfo_eager_is_on(s) ? "eager" : "graph";
  for (int i = 0; i < 2; i++) {
    TfoOutput writer = tfo_summary_writer(s), folder = tfo_str(s, scratch_path("%s%d", mode, i));
    s = after(s, tfo_create_summary_file_writer(s, writer, folder, tfo_i32(s, 1), tfo_i32(s, 1),
                                                tfo_str(s, "")));
  }
  assert_value(s, tfo_i32(s, 0), "int32[] 0");
  glob_t found;
  assert_int_equal(glob(scratch_path("%s[01]/events*", mode), 0, NULL, &found), 0);
  assert_int_equal(found.gl_pathc, 2);
  globfree(&found);
}

/* With one mutex, the second lock would wait for ever. */
static void mutexes_are_distinct(void **state) {
  TfoScope *s = *state;
  TfoOutput first = tfo_mutex_lock(s, tfo_mutex_v2(s));
  TfoOutput second = tfo_mutex_lock(s, tfo_mutex_v2(s));
  assert_int_equal(tfo_output_dtype(first), TFO_VARIANT);
  assert_int_equal(tfo_output_dtype(second), TFO_VARIANT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(tables_are_one_only_by_name),
      both_modes_test(queues_are_distinct),
      both_modes_test(iterators_are_distinct),
      both_modes_test(summary_writers_each_fill_their_folder),
      eager_test(mutexes_are_distinct),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
