/* Models that earlier releases wrote. Their files are never written again. */
#include "sample.h"

static void the_model_of_version_1_opens_whole(void **state) {
  (void)state;
  TfoModel *model = load_model(STORED_MODEL);
  assert_sample(model);
  TfoScope *s = tfo_model_scope(model);
  assert_int_equal(tfo_var_all(s).count, 2);
  assert_int_equal(tfo_var_trainable(s).count, 1);
  assert_string_equal(tfo_var_name(tfo_var_trainable(s).data[0]), "w");
  assert_non_null(tfo_var_find(s, "b").op);
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_model_of_version_1_opens_whole)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
