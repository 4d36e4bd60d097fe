/* Gradients that are taken again and again: inside a loop's body, or in an eager loop. */
#include "support/support.h"

enum { PASSES = 3 };

typedef struct Job {
  TfoOutput x;        /* [1, 2, 3] */
  TfoFlowArray array; /* holds x */
  TfoOutput (*step)(TfoScope *s, struct Job *job, TfoOutput pass);
} Job;

static TfoOutput gradient(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

static TfoFlowArray array_of(TfoScope *s, TfoOutput rows, TfoShape element) {
  TfoFlowArray array = tfo_flow_array(s, TFO_FLOAT, element, tfo_i32(s, 0), .grows = true);
  tfo_flow_array_unstack(s, &array, rows);
  return array;
}

static void passes_remain(TfoScope *s, TfoOutputs args, void *job) {
  (void)job;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, args.data[0], tfo_i32(s, PASSES))));
}

static void add_step(TfoScope *s, TfoOutputs args, void *user) {
  Job *job = user;
  TfoOutput sum = tfo_add_v2(s, args.data[1], job->step(s, job, args.data[0]));
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1)), sum));
}

static TfoOutput sum_of_steps(TfoScope *s, Job *job) {
  TfoOutputs first = TFO_OUTPUTS(tfo_i32(s, 0), tfo_f32s(s, TFO_FLOATS(0, 0, 0)));
  return tfo_at(tfo_flow_while(s, first, passes_remain, add_step, job), 1);
}

static void check_sum(TfoScope *s, TfoOutput (*step)(TfoScope *, Job *, TfoOutput),
                      const char *sum) {
  Job job = {.x = tfo_f32s(s, TFO_FLOATS(1, 2, 3)), .step = step};
  job.array = array_of(s, job.x, TFO_SCALAR);
  assert_value(s, sum_of_steps(s, &job), sum);
}

static TfoOutput square_of_item(TfoScope *s, Job *job, TfoOutput pass) {
  return tfo_square(s, tfo_flow_array_read(s, &job->array, pass));
}

static TfoOutput through_outer_array(TfoScope *s, Job *job, TfoOutput pass) {
  return gradient(s, square_of_item(s, job, pass), job->x);
}

static TfoOutput through_own_array(TfoScope *s, Job *job, TfoOutput pass) {
  Job own = {job->x, array_of(s, job->x, TFO_SCALAR), NULL};
  return through_outer_array(s, &own, pass);
}

/* The inner loop gives the sum of squares in each of three places. */
static TfoOutput through_inner_loop(TfoScope *s, Job *job, TfoOutput pass) {
  (void)pass;
  Job inner = {job->x, job->array, square_of_item};
  return gradient(s, sum_of_steps(s, &inner), job->x);
}

static TfoOutput through_inner_loop_and_own_array(TfoScope *s, Job *job, TfoOutput pass) {
  Job own = {job->x, array_of(s, job->x, TFO_SCALAR), NULL};
  return through_inner_loop(s, &own, pass);
}

static void each_pass_has_its_own_gradient_of_an_outer_array(void **state) {
  check_sum(*state, through_outer_array, "float[3] [2, 4, 6]");
}

static void a_pass_differentiates_an_array_of_its_own(void **state) {
  check_sum(*state, through_own_array, "float[3] [2, 4, 6]");
}

static void a_pass_differentiates_a_loop_over_an_outer_array(void **state) {
  check_sum(*state, through_inner_loop, "float[3] [18, 36, 54]");
}

static void a_pass_differentiates_a_loop_over_its_own_array(void **state) {
  check_sum(*state, through_inner_loop_and_own_array, "float[3] [18, 36, 54]");
}

static void eager_gradients_through_arrays_hold_memory_flat(void **state) {
  enum { WARM = 20, STEPS = 200 };
  size_t before = 0;
  for (int i = 0; i < WARM + STEPS; i++) {
    if (i == WARM) before = heap_in_use();
    TfoScope *s = tfo_scope_sub(*state, "step");
    TfoOutput x = tfo_fill(s, tfo_i32s(s, TFO_INTS(64, 64)), tfo_f32(s, 1));
    TfoFlowArray array = array_of(s, x, TFO_SHAPE(64));
    gradient(s, tfo_l2_loss(s, tfo_flow_array_stack(s, &array)), x);
    tfo_tensor_array_close_v3(s, array.handle);
    assert_scope_ok(s);
    tfo_scope_free(s);
  }
  size_t after = heap_in_use();
  if (after > before + (size_t)STEPS * 100) fail_msg("%zu bytes a step", (after - before) / STEPS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(each_pass_has_its_own_gradient_of_an_outer_array),
      both_modes_test(a_pass_differentiates_an_array_of_its_own),
      both_modes_test(a_pass_differentiates_a_loop_over_an_outer_array),
      both_modes_test(a_pass_differentiates_a_loop_over_its_own_array),
      eager_test(eager_gradients_through_arrays_hold_memory_flat),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
