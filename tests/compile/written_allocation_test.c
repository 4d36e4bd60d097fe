#include "support/starve.h"
#include "written.h"

static TfoModel *model;
static const char *folder;

static TfoOutput layer(TfoScope *s, TfoOutput x) {
  return tfo_mat_mul(s, x, random_weights(s, TFO_SHAPE(20, 20)));
}

static TfoError *compile_with_halves(void) {
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.half_weights = true;
  return tfo_model_compile(model, folder, "net", &options);
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  model = model_of_formula(layer, TFO_SHAPE(-1, 20));
  folder = scratch_path("starved");
  starve(compile_with_halves);
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
