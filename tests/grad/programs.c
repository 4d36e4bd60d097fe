#include "programs.h"

#define PROGRAM(name, ...) \
  static TfoOutput name(TfoScope *s, TfoOutput x) { return __VA_ARGS__; }

static TfoOutput row(TfoScope *s, TfoOutput x, TfoOutput i) { return tfo_gather(s, x, i); }
static TfoOutput first_row(TfoScope *s, TfoOutput x) { return row(s, x, tfo_i32(s, 0)); }
static TfoOutput total(TfoScope *s, TfoOutput x) {
  return tfo_sum(s, tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1))), tfo_i32(s, 0));
}
static TfoOutput is_positive(TfoScope *s, TfoOutput x) {
  return tfo_greater(s, total(s, x), tfo_f64(s, 0));
}
static TfoOutput wave(TfoScope *s, TfoOutput a, TfoOutput b) {
  return tfo_sin(s, tfo_mul(s, a, b));
}

BODY(wave_outer, wave(s, tfo_exp(s, a[0]), outer[0]))
BODY(cube, tfo_mul(s, tfo_square(s, a[0]), a[0]))
BODY(same, a[0])
BODY(constant, tfo_ones_like(s, a[0]))
BODY(call_twice, call_with(s, wave_outer, call_with(s, wave_outer, a[0], user), user))
BODY(outer_row, wave(s, first_row(s, outer[0]), first_row(s, outer[0])))
BODY(pair, tfo_constant(s, TFO_DOUBLE, TFO_SHAPE(2), (double[]){2, 3}))
PROGRAM(call, call_with(s, wave_outer, x, &x))
PROGRAM(call_in_call, call_with(s, call_twice, x, &x))
PROGRAM(call_of_identity, call_with(s, same, x, NULL))

static TfoOutput choose(TfoScope *s, TfoOutput x, TfoBody if_true, TfoBody if_false, void *user) {
  return last_of(tfo_flow_cond(s, is_positive(s, x), TFO_OUTPUTS(x), if_true, if_false, user));
}

BODY(inner_cond, choose(s, tfo_neg(s, a[0]), cube, wave_outer, user))
PROGRAM(cond_true, choose(s, x, wave_outer, cube, &x))
PROGRAM(cond_false, choose(s, tfo_neg(s, x), wave_outer, cube, &x))
PROGRAM(cond_without_gradient, tfo_mul(s, x, choose(s, x, constant, wave_outer, &x)))
PROGRAM(cond_in_cond, choose(s, x, inner_cond, same, &x))
PROGRAM(cond_of_rows, choose(s, x, outer_row, pair, &x))
PROGRAM(cond_of_no_rows, tfo_mul(s, x, choose(s, x, pair, outer_row, &x)))
PROGRAM(case_middle, last_of(tfo_flow_case(s, tfo_cast(s, is_positive(s, x), TFO_INT32),
                                           TFO_OUTPUTS(x), TFO_BODIES(cube, wave_outer, same), &x)))

BODY(wave_step, next_index(s, a[0]), wave(s, a[1], outer[0]))
BODY(row_step, next_index(s, a[0]), wave(s, a[1], row(s, outer[0], a[0])))
BODY(shift_step, next_index(s, a[0]), tfo_cos(s, a[1]), wave(s, a[1], a[2]), a[2])
BODY(forgetful_step, next_index(s, a[0]), tfo_square(s, outer[0]))
BODY(steady_step, next_index(s, a[0]), a[1], wave(s, a[1], a[2]))
BODY(loop_step, next_index(s, a[0]), THREE_PASSES(s, wave_step, user, tfo_cos(s, a[1])))
BODY(cond_step, next_index(s, a[0]),
     last_of(tfo_flow_cond(s, tfo_equal(s, a[0], tfo_i32(s, 1)), TFO_OUTPUTS(a[1]), cube,
                           wave_outer, user)))
BODY(call_step, next_index(s, a[0]), call_with(s, wave_outer, a[1], user))
BODY(growing_step, next_index(s, a[0]),
     tfo_concat_v2(s, TFO_OUTPUTS(tfo_sin(s, a[1]), outer[0]), tfo_i32(s, 0)))
BODY(whole_loop, THREE_PASSES(s, wave_step, user, a[0]))
PROGRAM(loop, THREE_PASSES(s, wave_step, &x, x))
PROGRAM(loop_of_rows, THREE_PASSES(s, row_step, &x, first_row(s, x)))
PROGRAM(loop_that_shifts,
        THREE_PASSES(s, shift_step, NULL, x, tfo_ones_like(s, x), tfo_ones_like(s, x)))
PROGRAM(loop_that_forgets, THREE_PASSES(s, forgetful_step, &x, x))
PROGRAM(loop_in_loop, THREE_PASSES(s, loop_step, &x, x))
PROGRAM(cond_in_loop, THREE_PASSES(s, cond_step, &x, x))
PROGRAM(call_in_loop, THREE_PASSES(s, call_step, &x, x))
PROGRAM(loop_in_cond, choose(s, x, whole_loop, cube, &x))
PROGRAM(loop_in_call, call_with(s, whole_loop, x, &x))
PROGRAM(loop_of_no_pass, last_of(tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 3), first_row(s, x)),
                                                below_three, row_step, &x)))
PROGRAM(loop_that_grows,
        last_of(tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), x), below_three, growing_step, &x,
                               .shapes = TFO_SHAPES(TFO_SCALAR, TFO_SHAPE(-1, -1)))))

static TfoOutput loop_with_steady_value(TfoScope *s, TfoOutput x) {
  TfoOutputs last =
      tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), x, x), below_three, steady_step, NULL);
  return tfo_mul(s, tfo_at(last, 1), tfo_at(last, 2));
}

static TfoOutput any_shape(TfoScope *s) { return tfo_i32(s, -1); }
static TfoOutput as_list(TfoScope *s, TfoOutput x) {
  return tfo_tensor_list_from_tensor(s, x, tfo_i32s(s, TFO_INTS(2)));
}
static TfoOutput stacked(TfoScope *s, TfoOutput list) {
  return tfo_tensor_list_stack(s, list, any_shape(s), TFO_DOUBLE);
}
static TfoOutput item(TfoScope *s, TfoOutput list, TfoOutput i) {
  return tfo_tensor_list_get_item(s, list, i, any_shape(s), TFO_DOUBLE);
}

/* A recurrent layer as Keras writes it: inputs from one list, and outputs to another. */
static void list_step(TfoScope *s, TfoOutputs args, void *inputs) {
  const TfoOutput *a = args.data;
  TfoOutput h = wave(s, a[1], item(s, *(TfoOutput *)inputs, a[0]));
  tfo_function_return(
      s, TFO_OUTPUTS(next_index(s, a[0]), h, tfo_tensor_list_set_item(s, a[2], a[0], h)));
}

static TfoOutput loop_over_lists(TfoScope *s, TfoOutput x) {
  TfoOutput inputs = as_list(s, x);
  TfoOutput outputs =
      tfo_tensor_list_reserve(s, tfo_i32s(s, TFO_INTS(2)), tfo_i32(s, 3), TFO_DOUBLE);
  return stacked(s, THREE_PASSES(s, list_step, &inputs, first_row(s, x), outputs));
}

static TfoOutput list_with_unused_items(TfoScope *s, TfoOutput x) {
  TfoOutput longer = tfo_tensor_list_push_back(s, as_list(s, x), tfo_sin(s, first_row(s, x)));
  TfoOutput last = tfo_tensor_list_pop_back(s, longer, any_shape(s), TFO_DOUBLE).tensor;
  return wave(s, last, item(s, longer, tfo_i32(s, 1)));
}

static void array_step(TfoScope *s, TfoOutputs args, void *user) {
  const TfoFlowArray *arrays = user;
  const TfoOutput *a = args.data;
  TfoFlowArray outputs = arrays[1];
  outputs.flow = a[2];
  TfoOutput h = wave(s, a[1], tfo_flow_array_read(s, &arrays[0], a[0]));
  tfo_flow_array_write(s, &outputs, a[0], h);
  tfo_function_return(s, TFO_OUTPUTS(next_index(s, a[0]), h, outputs.flow));
}

static TfoOutput loop_over_arrays(TfoScope *s, TfoOutput x) {
  TfoFlowArray arrays[] = {
      tfo_flow_array(s, TFO_DOUBLE, TFO_SHAPE(2), tfo_i32(s, 3)),
      tfo_flow_array(s, TFO_DOUBLE, TFO_UNKNOWN_SHAPE, tfo_i32(s, 0), .grows = true)};
  tfo_flow_array_unstack(s, &arrays[0], x);
  arrays[1].flow = THREE_PASSES(s, array_step, arrays, first_row(s, x), arrays[1].flow);
  return tfo_flow_array_stack(s, &arrays[1]);
}

static TfoOutput array_split(TfoScope *s, TfoOutput x) {
  TfoFlowArray array = tfo_flow_array(s, TFO_DOUBLE, TFO_SHAPE(-1, 2), tfo_i32(s, 3));
  tfo_flow_array_split(s, &array, x, tfo_i64s(s, TFO_INTS(2, 0, 1)));
  return wave(s, tfo_flow_array_read(s, &array, tfo_i32(s, 2)), tfo_flow_array_concat(s, &array));
}

static TfoOutput array_that_grows_after_a_read(TfoScope *s, TfoOutput x) {
  TfoFlowArray array =
      tfo_flow_array(s, TFO_DOUBLE, TFO_UNKNOWN_SHAPE, tfo_i32(s, 0), .grows = true);
  tfo_flow_array_unstack(s, &array, x);
  TfoOutput early = tfo_flow_array_read(s, &array, tfo_i32(s, 1));
  tfo_flow_array_write(s, &array, tfo_i32(s, 3), tfo_sin(s, early));
  return tfo_add_v2(s, early, tfo_flow_array_gather(s, &array, tfo_i32s(s, TFO_INTS(3, 1, 3))));
}

BODY(own_arrays_step, next_index(s, a[0]), tfo_add_v2(s, loop_over_arrays(s, a[1]), outer[0]))
BODY(own_array, array_split(s, a[0]))
PROGRAM(arrays_made_in_a_loop, THREE_PASSES(s, own_arrays_step, &x, x))
PROGRAM(array_made_in_a_branch, choose(s, x, own_array, cube, NULL))

#define ROW(name, limits) \
  { #name, name, limits }

const Program programs[] = {
    ROW(call, NO_LIMIT),
    ROW(call_in_call, NO_LIMIT),
    ROW(call_of_identity, NO_LIMIT),
    ROW(cond_true, NO_LIMIT),
    ROW(cond_false, NO_LIMIT),
    ROW(cond_without_gradient, NO_LIMIT),
    ROW(cond_in_cond, NO_LIMIT),
    ROW(cond_of_rows, NO_LIMIT),
    ROW(cond_of_no_rows, NO_LIMIT),
    ROW(case_middle, NO_LIMIT),
    ROW(loop, NO_LIMIT),
    ROW(loop_of_rows, NO_LIMIT),
    ROW(loop_that_shifts, NO_LIMIT),
    ROW(loop_that_forgets, NO_LIMIT),
    ROW(loop_that_grows, NO_LIMIT),
    ROW(loop_of_no_pass, NO_LIMIT),
    ROW(loop_with_steady_value, NO_LIMIT),
    ROW(loop_in_loop, NO_LIMIT),
    ROW(cond_in_loop, NO_LIMIT),
    ROW(call_in_loop, NO_LIMIT),
    ROW(loop_in_cond, NO_LIMIT),
    ROW(loop_in_call, NO_LIMIT),
    ROW(loop_over_lists, NO_LIMIT),
    ROW(list_with_unused_items, NO_LIMIT),
    ROW(array_split, FIRST_ORDER),
    ROW(array_that_grows_after_a_read, FIRST_ORDER),
    ROW(loop_over_arrays, NO_REPEAT),
    ROW(arrays_made_in_a_loop, NO_REPEAT | FIRST_ORDER),
    ROW(array_made_in_a_branch, NO_REPEAT | FIRST_ORDER),
    {NULL, NULL, NO_LIMIT},
};
