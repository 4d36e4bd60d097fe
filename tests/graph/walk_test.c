#include "graph/walk.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "graph/deep.h"
#include "graph/op.h"

/* Compares the types of the listed ops, checks their positions, and frees the walk. */
static void assert_listed(Walk *walk, const char *expected) {
  char text[512] = "";
  for (size_t i = 0, used = 0; i < walk->ops.count && used < sizeof text; i++) {
    used += snprintf(text + used, sizeof text - used, "%s%s", i ? " " : "",
                     tfo_op_type(walk->ops.data[i]));
    assert_int_equal(walk_position(walk, walk->ops.data[i]), i);
  }
  assert_string_equal(text, expected);
  walk_free(walk);
}

/* exp(sin(c)) + cos(c), which also waits for a NoOp. */
static TfoOp *diamond(TfoScope *s) {
  TfoOp *first = tfo_no_op(s);
  TfoOutput c = tfo_f32(s, 1);
  TfoOutput right = tfo_cos(s, c);
  TfoOutput left = tfo_exp(s, tfo_sin(s, c));
  return tfo_add_v2(s, left, right, .control_inputs = TFO_OPS(first)).op;
}

static void each_op_comes_once_after_what_it_needs(void **state) {
  TfoOp *sum = diamond(*state);
  Walk walk = {0};
  assert_ok(walk_from(&walk, sum));
  assert_ok(walk_from(&walk, op_input(sum, 0).op));
  assert_ok(walk_from(&walk, NULL));
  assert_false(walk_has(&walk, tfo_no_op(*state)));
  assert_listed(&walk, "Const Sin Exp Cos NoOp AddV2");
}

static void the_nearest_can_come_first(void **state) {
  Walk walk = {.nearest_first = true};
  assert_ok(walk_from(&walk, diamond(*state)));
  assert_listed(&walk, "AddV2 Exp Cos NoOp Sin Const");
}

static void sorting_gives_the_building_order(void **state) {
  Walk walk = {0};
  assert_ok(walk_from(&walk, diamond(*state)));
  assert_ok(walk_sort(&walk));
  assert_listed(&walk, "NoOp Const Cos Sin Exp AddV2");
}

static void an_op_can_be_added_alone(void **state) {
  Walk walk = {0};
  assert_ok(walk_add(&walk, diamond(*state)));
  assert_listed(&walk, "AddV2");
}

static TfoOp *cut_controls_and_loop_back(TfoOp *op, int edge, void *sum) {
  return op_is(op, "Sin") ? sum : edge_value(op, edge).op;
}

static void an_edge_can_be_cut_or_led_into_a_cycle(void **state) {
  TfoOp *sum = diamond(*state);
  Walk walk = {.edge = cut_controls_and_loop_back, .user = sum};
  assert_ok(walk_from(&walk, sum));
  assert_listed(&walk, "Sin Exp Const Cos AddV2");
}

static TfoOp *call(TfoScope *s, TfoFunction *function, TfoOutput x) {
  return tfo_outputs_op(tfo_function_call(s, function, TFO_OUTPUTS(x)));
}

static void a_body_follows_its_first_caller(void **state) {
  TfoScope *s = *state;
  TfoFunction *outer = nested_negation(s, 2);
  TfoOp *twice = call(s, outer, op_output(call(s, outer, tfo_f32(s, 1)), 0));
  Walk outside = {0};
  assert_ok(walk_from(&outside, twice));
  assert_listed(&outside, "Const PartitionedCall PartitionedCall");

  Walk inside = {.body = walk_every_body};
  assert_ok(walk_from(&inside, twice));
  assert_int_equal(inside.call_depth, 2);
  assert_int_equal(inside.functions.count, 2);
  assert_ptr_equal(inside.functions.data[1], outer);
  assert_listed(
      &inside, "Const PartitionedCall Placeholder PartitionedCall Placeholder Neg PartitionedCall");
}

static void a_body_can_be_listed_at_every_call(void **state) {
  TfoScope *s = *state;
  TfoFunction *negate = nested_negation(s, 1);
  Walk walk = {.body = walk_every_body, .at_every_call = true};
  assert_ok(walk_from(&walk, call(s, negate, op_output(call(s, negate, tfo_f32(s, 1)), 0))));
  assert_int_equal(walk.ops.count, 7);
  assert_true(op_is(walk.ops.data[3], "Neg") && walk.ops.data[6] == walk.ops.data[3]);
  walk_free(&walk);
}

static TfoFunction *only(TfoFunction *function, void *wanted) {
  return function == wanted ? function : NULL;
}

static void a_walk_can_stay_out_of_a_function(void **state) {
  TfoFunction *outer = nested_negation(*state, 2);
  Walk walk = {.body = only, .user = outer};
  assert_ok(walk_function(&walk, outer));
  assert_listed(&walk, "Placeholder PartitionedCall");
}

static void count_calls(const Pb__NodeDef *node, void *count) {
  *(int *)count += strcmp(node->name, "call") == 0;
}

static void an_imported_recursive_function_shows_its_nodes_once(void **state) {
  int count = 0;
  Walk walk = {.body = walk_every_body, .node = count_calls, .user = &count};
  assert_ok(walk_function(&walk, import_recursive_function(*state)));
  assert_int_equal(count, 1);
  assert_int_equal(walk.call_depth, INT_MAX);
  assert_listed(&walk, "");
}

typedef struct Job {
  TfoOp *from;
  TfoFunction *function; /* in place of `from` */
  Walk walk;
  TfoError *error;
} Job;

static void *run_walk(void *user) {
  Job *job = user;
  job->error =
      job->from ? walk_from(&job->walk, job->from) : walk_function(&job->walk, job->function);
  return NULL;
}

static void a_long_chain_needs_no_stack(void **state) {
  TfoOutput one = tfo_f32(*state, 1);
  Job job = {.from = chain_of_sums(*state, one, one, LONG_CHAIN).op};
  on_a_small_stack(run_walk, &job);
  assert_ok(job.error);
  assert_int_equal(walk_position(&job.walk, one.op), 0);
  assert_int_equal(walk_position(&job.walk, job.from), LONG_CHAIN);
  walk_free(&job.walk);
}

/* No op calls the outermost function, since that is past the limit. */
static void deep_nesting_needs_no_stack(void **state) {
  enum { DEPTH = 4000 };
  TfoScope *s = *state;
  Job job = {.function = nested_negation(s, DEPTH), .walk = {.body = walk_every_body}};
  on_a_small_stack(run_walk, &job);
  assert_ok(job.error);
  assert_int_equal(job.walk.call_depth, DEPTH);
  assert_int_equal(job.walk.ops.count, 2 * DEPTH);
  walk_free(&job.walk);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(each_op_comes_once_after_what_it_needs),
      graph_test(the_nearest_can_come_first),
      graph_test(sorting_gives_the_building_order),
      graph_test(an_op_can_be_added_alone),
      graph_test(an_edge_can_be_cut_or_led_into_a_cycle),
      both_modes_test(a_body_follows_its_first_caller),
      graph_test(a_body_can_be_listed_at_every_call),
      graph_test(a_walk_can_stay_out_of_a_function),
      graph_test(an_imported_recursive_function_shows_its_nodes_once),
      graph_test(a_long_chain_needs_no_stack),
      graph_test(deep_nesting_needs_no_stack),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
