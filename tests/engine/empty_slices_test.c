/* Rows without elements, through each op that copies rows out of a tensor. */
#include "support/support.h"

static const TfoDType dtypes[] = {TFO_UINT8, TFO_INT16, TFO_FLOAT, TFO_INT64, TFO_STRING};

static TfoOutput three_empty_rows(TfoScope *s, TfoDType dtype) {
  return tfo_constant(s, dtype, TFO_SHAPE(3, 0), NULL);
}

static void assert_shape(TfoScope *s, TfoOutput value, const char *shape) {
  assert_value(s, tfo_shape(s, value), shape);
}

static void an_unbatch_gives_each_row(void **state) {
  TfoScope *s = *state;
  for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
    TfoData *whole = tfo_data_tensors(s, TFO_OUTPUTS(three_empty_rows(s, dtypes[i])));
    TfoDataIterator *iterator =
        tfo_data_iterator(s, tfo_data_batch(s, tfo_data_unbatch(s, whole), 5));
    TfoTensor *rows = NULL;
    bool more = false;
    assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
    assert_ok(tfo_data_next(iterator, NULL, &rows, &more));
    assert_int_equal(tfo_tensor_shape(rows).dims[0], 3);
    assert_int_equal(tfo_tensor_count(rows), 0);
    tfo_tensor_free(rows);
  }
}

static void a_queue_takes_each_row(void **state) {
  TfoScope *s = *state;
  for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
    TfoOutput queue = tfo_fifo_queue_v2(s, TFO_DTYPES(dtypes[i]));
    tfo_queue_enqueue_many_v2(s, queue, TFO_OUTPUTS(three_empty_rows(s, dtypes[i])));
    assert_value(s, tfo_queue_size_v2(s, queue), "int32[] 3");
    assert_shape(s, tfo_queue_dequeue_v2(s, queue, TFO_DTYPES(dtypes[i])).data[0], "int32[1] [0]");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(an_unbatch_gives_each_row),
      eager_test(a_queue_takes_each_row),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
