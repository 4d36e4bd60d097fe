/* How written C follows the batch size. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "written.h"

static TfoOutput rows(TfoScope *s, TfoOutput x, int64_t begin, int64_t end, int64_t stride) {
  return tfo_strided_slice(s, x, tfo_i32s(s, TFO_INTS(begin)), tfo_i32s(s, TFO_INTS(end)),
                           tfo_i32s(s, TFO_INTS(stride)), .end_mask = end == 0);
}

static TfoOutput batch_size(TfoScope *s, TfoOutput x) {
  return tfo_gather_v2(s, tfo_shape(s, x), tfo_i32(s, 0), tfo_i32(s, 0));
}

/* Its buffers have sizes of each degree, and at a batch of 1 some of its steps are empty. */
static TfoOutput mixing_rows(TfoScope *s, TfoOutput x) {
  TfoOutput zero = tfo_i32(s, 0);
  TfoOutput centered = tfo_sub(s, x, tfo_mean(s, x, zero));
  TfoOutput likeness = tfo_tanh(s, tfo_mat_mul(s, centered, x, .transpose_b = true));
  TfoOutput steps = tfo_sub(s, rows(s, x, 1, 0, 1), rows(s, x, 0, -1, 1));
  TfoOutput changes = tfo_mat_mul(s, steps, random_weights(s, TFO_SHAPE(3, 3)));
  TfoOutput joined = tfo_concat_v2(
      s, TFO_OUTPUTS(tfo_mat_mul(s, likeness, x), random_weights(s, TFO_SHAPE(50, 3)), changes),
      zero);
  return tfo_real_div(s, tfo_cumsum(s, joined, zero), tfo_cast(s, batch_size(s, x), TFO_FLOAT));
}

static void rows_of_a_batch_may_mix(void **state) {
  (void)state;
  Net net = net_build(model_of_formula(mixing_rows, TFO_SHAPE(-1, 3)), NULL);
  static const int64_t batches[] = {1, 2, 3, 8, 33, 250};
  for (size_t i = 0; i < sizeof batches / sizeof *batches; i++)
    assert_net_equals_engine(&net, TFO_SHAPE(batches[i], 3), NULL, 1e-4);
  assert_int_equal(net.workspace_bytes(0, 1), 0);     /* the result would not be empty */
  assert_int_equal(net.workspace_bytes(50000, 1), 0); /* its square is no int32 */
  net_free(&net);
}

static TfoOutput first_five(TfoScope *s, TfoOutput x) { return rows(s, x, 0, 5, 1); }
static TfoOutput first_many(TfoScope *s, TfoOutput x) { return rows(s, x, 0, 100000, 1); }
static TfoOutput every_other(TfoScope *s, TfoOutput x) { return rows(s, x, 0, 0, 2); }

static TfoOutput sum_of_the_rest(TfoScope *s, TfoOutput x) {
  return tfo_sum(s, rows(s, x, 1, 0, 1), tfo_i32(s, 0));
}

static TfoOutput is_32_as_a_float(TfoScope *s, TfoOutput x) {
  return tfo_equal(s, tfo_cast(s, batch_size(s, x), TFO_FLOAT), tfo_f32(s, 32));
}

static TfoOutput negated_at_5_6_20_and_32(TfoScope *s, TfoOutput x) {
  TfoOutput size = batch_size(s, x);
  TfoOutput is_between =
      tfo_logical_and(s, tfo_greater(s, size, tfo_i32(s, 4)), tfo_less(s, size, tfo_i32(s, 7)));
  TfoOutput is_one_of =
      tfo_logical_or(s, tfo_equal(s, size, tfo_i32(s, 20)), is_32_as_a_float(s, x));
  return tfo_select_v2(s, tfo_logical_or(s, is_between, is_one_of), tfo_neg(s, x), x);
}

static void a_test_of_the_batch_size_is_made_in_the_run(void **state) {
  (void)state;
  Net net = net_build(model_of_formula(negated_at_5_6_20_and_32, TFO_SHAPE(-1, 3)), NULL);
  for (int64_t batch = 1; batch < 35; batch++)
    assert_net_equals_engine(&net, TFO_SHAPE(batch, 3), NULL, 0);
  net_free(&net);
}

static TfoOutput rolled_at_32(TfoScope *s, TfoOutput x) {
  return tfo_roll(s, x, tfo_cast(s, is_32_as_a_float(s, x), TFO_INT32), tfo_i32(s, 1));
}

static void doubling(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, args.data[0], tfo_f32(s, 2))));
}

static void tripling(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, args.data[0], tfo_f32(s, 3))));
}

static TfoOutput branch_at_32(TfoScope *s, TfoOutput x) {
  TfoOutput condition = tfo_equal(s, batch_size(s, x), tfo_i32(s, 32));
  return tfo_flow_cond(s, condition, TFO_OUTPUTS(x), doubling, tripling, NULL).data[0];
}

static TfoOutput branch_below_500(TfoScope *s, TfoOutput x) {
  TfoOutput condition = tfo_less(s, batch_size(s, x), tfo_i32(s, 500));
  return tfo_flow_cond(s, condition, TFO_OUTPUTS(x), doubling, tripling, NULL).data[0];
}

static void sizes_that_follow_no_one_rule_are_refused(void **state) {
  (void)state;
  static const struct {
    Formula formula;
    const char *op;
  } cases[] = {{first_five, "StridedSlice"},  {first_many, "StridedSlice"},
               {every_other, "StridedSlice"}, {sum_of_the_rest, "Sum"},
               {rolled_at_32, "Equal"},       {branch_at_32, "Equal"},
               {branch_below_500, "Less"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    TfoModel *model = model_of_formula(cases[i].formula, TFO_SHAPE(-1, 3));
    const char *folder = scratch_path("refused");
    assert_fails(tfo_model_compile(model, folder, "net", NULL), TFO_UNIMPLEMENTED, cases[i].op);
    assert_fails(tfo_model_compile(model, folder, "net", NULL), TFO_UNIMPLEMENTED, "--batch");
    assert_int_not_equal(access(folder, F_OK), 0);
    tfo_model_free(model);
  }
}

static void a_fixed_batch_is_the_only_one(void **state) {
  (void)state;
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.batch = 7;
  options.shapes = TFO_INPUT_SHAPES({"x", TFO_SHAPE(2)});
  Net net = net_build(model_of_formula(every_other, TFO_SHAPE(-1, -1)), &options);
  assert_net_equals_engine(&net, TFO_SHAPE(7, 2), NULL, 0);
  float memory[64];
  for (int64_t batch = 0; batch < 9; batch++)
    if (batch != 7)
      assert_int_equal(net.run(batch, memory, memory, memory, NULL, NULL), ERROR_BATCH);
  net_free(&net);
}

/* A recurrent layer on x[batch, time, 3], which gives every state. */
static TfoOutput recurrent(TfoScope *s, TfoOutput x) {
  enum { MOST_STEPS = 300 };
  int64_t count = tfo_output_shape(x).dims[1];
  TfoOutputs steps = tfo_unpack(s, x, count, .axis = 1);
  TfoOutput weights = tfo_mul(s, random_weights(s, TFO_SHAPE(3, 3)), tfo_f32(s, 0.3F));
  TfoOutput states[MOST_STEPS] = {tfo_at(steps, 0)};
  for (int64_t i = 1; i < count; i++)
    states[i] =
        tfo_tanh(s, tfo_add_v2(s, tfo_mat_mul(s, states[i - 1], weights), tfo_at(steps, i)));
  return tfo_pack(s, ((TfoOutputs){states, count}), .axis = 1);
}

static off_t source_bytes(const char *folder) {
  char path[4096];
  struct stat status;
  snprintf(path, sizeof path, "%s/net.c", folder);
  assert_int_equal(stat(path, &status), 0);
  return status.st_size;
}

static void the_passes_of_a_loop_are_written_once(void **state) {
  (void)state;
  TfoModel *few = model_of_formula(recurrent, TFO_SHAPE(-1, 20, 3));
  assert_ok(tfo_model_compile(few, scratch_path("few"), "net", NULL));
  tfo_model_free(few);
  Net net = net_build(model_of_formula(recurrent, TFO_SHAPE(-1, 300, 3)), NULL);
  assert_true(source_bytes(net.folder) < source_bytes(scratch_path("few")) + 1000);
  assert_net_equals_engine(&net, TFO_SHAPE(1, 300, 3), NULL, 1e-5);
  assert_net_equals_engine(&net, TFO_SHAPE(5, 300, 3), NULL, 1e-5);
  net_free(&net);
}

static TfoOutput squeezed(TfoScope *s, TfoOutput x) { return tfo_squeeze(s, tfo_softmax(s, x)); }

static void a_last_squeeze_may_take_a_batch_of_one_away(void **state) {
  (void)state;
  Net net = net_build(model_of_formula(squeezed, TFO_SHAPE(-1, 1, 4)), NULL);
  assert_net_equals_engine(&net, TFO_SHAPE(1, 1, 4), NULL, 1e-6);
  assert_net_equals_engine(&net, TFO_SHAPE(3, 1, 4), NULL, 1e-6);
  net_free(&net);
}

static void with_no_open_size_the_batch_is_one(void **state) {
  (void)state;
  Net net = net_build(model_of_formula(squeezed, TFO_SHAPE(1, 4)), NULL);
  assert_net_equals_engine(&net, TFO_SHAPE(1, 4), NULL, 1e-6);
  assert_int_equal(net.workspace_bytes(0, 1) + net.workspace_bytes(2, 1), 0);
  net_free(&net);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rows_of_a_batch_may_mix),
      cmocka_unit_test(sizes_that_follow_no_one_rule_are_refused),
      cmocka_unit_test(a_test_of_the_batch_size_is_made_in_the_run),
      cmocka_unit_test(the_passes_of_a_loop_are_written_once),
      cmocka_unit_test(a_fixed_batch_is_the_only_one),
      cmocka_unit_test(a_last_squeeze_may_take_a_batch_of_one_away),
      cmocka_unit_test(with_no_open_size_the_batch_is_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
