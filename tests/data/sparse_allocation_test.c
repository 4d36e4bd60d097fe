#include "support/starve.h"
#include "support/support.h"

static TfoError *build_a_round_trip(void) {
  TfoScope *s = tfo_scope_new();
  TfoSparse sparse =
      tfo_sparse_from_dense(s, tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2, 3)));
  TfoOutput rows = tfo_sparse_serialize_rows(s, sparse, TFO_STRING);
  TfoOutput dense = tfo_sparse_densify(s, tfo_sparse_deserialize(s, rows, TFO_FLOAT));
  TfoError *error = tfo_scope_take_error(s);
  if (!error) assert_int_equal(tfo_output_dtype(dense), TFO_FLOAT);
  tfo_scope_free(s);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(build_a_round_trip);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
