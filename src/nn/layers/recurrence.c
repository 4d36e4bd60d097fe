#include "nn/layers/recurrence.h"

#include <tfops/eager.h>
#include <tfops/flow.h>
#include <tfops/gradients.h>

#include "graph/kernel_op.h"
#include "nn/layers/arrange.h"
#include "nn/layers/lstm_kernels.h"

static TfoOutput affine(TfoScope *s, TfoOutput x, TfoOutput kernel, TfoOutput bias) {
  TfoOutput y = tfo_mat_mul(s, x, kernel);
  return bias.op ? tfo_bias_add(s, y, bias) : y;
}

static TfoOutputs gates_of(TfoScope *s, TfoOutput x, int count) {
  return tfo_split(s, tfo_i32(s, 1), x, count);
}

/* In each step, `input` has been through the kernel and the bias. `seen` is the hidden state after
 * dropout. */
static States lstm_step(TfoScope *s, const Cell *cell, TfoOutput input, TfoOutput seen,
                        States before) {
  enum { INPUT, FORGET, CANDIDATE, OUTPUT, GATES };
  TfoOutputs gates =
      gates_of(s, plus(s, input, tfo_mat_mul(s, seen, cell->recurrent_kernel)), GATES);
  TfoOutput kept = times(s, tfo_sigmoid(s, tfo_at(gates, FORGET)), before.at[CELL_STATE]);
  TfoOutput candidate = tfo_tanh(s, tfo_at(gates, CANDIDATE));
  TfoOutput state = plus(s, kept, times(s, tfo_sigmoid(s, tfo_at(gates, INPUT)), candidate));
  TfoOutput output = tfo_sigmoid(s, tfo_at(gates, OUTPUT));
  return (States){{times(s, output, tfo_tanh(s, state)), state}};
}

static States gru_step(TfoScope *s, const Cell *cell, TfoOutput input, TfoOutput seen,
                       States before) {
  enum { UPDATE, RESET, CANDIDATE, GATES };
  bool resets_after = cell->kind == CELL_GRU;
  TfoOutput kernel = cell->recurrent_kernel;
  int split = 2 * (int)known_dim(kernel, 0);
  TfoOutputs given = gates_of(s, input, GATES);
  TfoOutputs own = resets_after
                       ? gates_of(s, affine(s, seen, kernel, cell->recurrent_bias), GATES)
                       : gates_of(s, tfo_mat_mul(s, seen, span_of(s, kernel, 1, 0, split)), 2);
  TfoOutput update = tfo_sigmoid(s, plus(s, tfo_at(given, UPDATE), tfo_at(own, UPDATE)));
  TfoOutput reset = tfo_sigmoid(s, plus(s, tfo_at(given, RESET), tfo_at(own, RESET)));
  TfoOutput recalled = times(s, reset, resets_after ? tfo_at(own, CANDIDATE) : seen);
  if (!resets_after) recalled = tfo_mat_mul(s, recalled, span_of(s, kernel, 1, split, TO_THE_END));
  TfoOutput candidate = tfo_tanh(s, plus(s, tfo_at(given, CANDIDATE), recalled));
  TfoOutput kept = times(s, update, minus(s, before.at[HIDDEN_STATE], candidate));
  return (States){{plus(s, candidate, kept)}};
}

static States step(TfoScope *s, const Cell *cell, TfoOutput input, States before) {
  TfoOutput seen = before.at[HIDDEN_STATE];
  if (cell->state_factors.op) seen = times(s, seen, cell->state_factors);
  return (cell->kind == CELL_LSTM ? lstm_step : gru_step)(s, cell, input, seen, before);
}

static States run_unrolled(TfoScope *s, const Cell *cell, TfoOutput inputs, States states) {
  size_t steps = (size_t)known_dim(inputs, 0);
  TfoOutputs each = tfo_unpack(s, inputs, (int64_t)steps);
  TfoOutput *history = scope_alloc(s, MAX_STATES * steps, sizeof *history);
  if (!history) return (States){0};
  for (size_t time = 0; time < steps; time++) {
    states = step(s, cell, each.data[time], states);
    for (int i = 0; i < MAX_STATES; i++) history[i * steps + time] = states.at[i];
  }
  for (int i = 0; i < state_count(cell->kind); i++)
    states.at[i] = tfo_pack(s, ((TfoOutputs){history + i * steps, steps}));
  return states;
}

/* The loop's values are the time, and then for each state its value and the list of those so far.
 */
typedef struct Loop {
  const Cell *cell;
  TfoOutput inputs; /* a list */
  TfoOutput steps;
  TfoShape input_shape; /* of one step */
} Loop;

static TfoOutput shape_constant(TfoScope *s, TfoShape shape) {
  return tfo_i32s(s, (TfoInts){shape.dims, (size_t)shape.rank});
}

static void has_steps_left(TfoScope *s, TfoOutputs values, void *user) {
  const Loop *loop = user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, values.data[0], loop->steps)));
}

static void take_step(TfoScope *s, TfoOutputs values, void *user) {
  const Loop *loop = user;
  int count = state_count(loop->cell->kind);
  TfoOutput time = values.data[0], next[1 + 2 * MAX_STATES] = {shifted(s, 1, time)};
  States states = {0};
  for (int i = 0; i < count; i++) states.at[i] = values.data[1 + 2 * i];
  TfoOutput input = tfo_tensor_list_get_item(
      s, loop->inputs, time, shape_constant(s, loop->input_shape), tfo_output_dtype(states.at[0]));
  states = step(s, loop->cell, input, states);
  for (int i = 0; i < count; i++) {
    next[1 + 2 * i] = states.at[i];
    next[2 + 2 * i] = tfo_tensor_list_set_item(s, values.data[2 + 2 * i], time, states.at[i]);
  }
  tfo_function_return(s, (TfoOutputs){next, values.count});
}

static States run_loop(TfoScope *s, const Cell *cell, TfoOutput inputs, States states) {
  Loop loop = {cell, .steps = dim_of(s, inputs, 0),
               .input_shape = TFO_SHAPE(known_dim(inputs, 1), known_dim(inputs, 2))};
  loop.inputs = tfo_tensor_list_from_tensor(s, inputs, shape_constant(s, loop.input_shape));
  TfoDType dtype = tfo_output_dtype(inputs);
  TfoOutput shape = shape_of(s, states.at[0]), values[1 + 2 * MAX_STATES] = {tfo_i32(s, 0)};
  int count = state_count(cell->kind);
  for (int i = 0; i < count; i++) {
    values[1 + 2 * i] = states.at[i];
    values[2 + 2 * i] = tfo_tensor_list_reserve(s, shape, loop.steps, dtype);
  }
  TfoOutputs last = tfo_flow_while(s, ((TfoOutputs){values, 1 + 2 * (size_t)count}), has_steps_left,
                                   take_step, &loop);
  for (int i = 0; i < count; i++)
    states.at[i] = tfo_tensor_list_stack(s, tfo_at(last, 2 + 2 * (size_t)i), shape, dtype,
                                         .num_elements = known_dim(inputs, 0));
  return states;
}

static void lstm_grad(TfoScope *s, const TfoBackward *b) {
  TfoOutputs gradients = kernel_build(
      s, &lstm_backward_kernel,
      TFO_OUTPUTS(b->dy[LSTM_HIDDEN], b->dy[LSTM_CELLS], b->y[LSTM_TAPE], b->x[LSTM_KERNEL]),
      (TfoAttrs){0});
  static const int inputs[] = {LSTM_INPUTS, LSTM_FIRST_HIDDEN, LSTM_FIRST_CELL};
  for (size_t i = 0; i < COUNT_OF(inputs) && scope_ok(s); i++) {
    b->dx[inputs[i]] = gradients.data[i];
    output_refine_shape(s, gradients.data[i], tfo_output_shape(b->x[inputs[i]]));
  }
  if (!b->wanted[LSTM_KERNEL]) return;
  TfoOutput before = row_by_row(s, b->y[LSTM_HIDDEN_BEFORE]);
  b->dx[LSTM_KERNEL] =
      tfo_mat_mul(s, before, row_by_row(s, b->dx[LSTM_INPUTS]), .transpose_a = true);
}

static void lstm_grad_grad(TfoScope *s, const TfoBackward *b) {
  (void)b;
  scope_fail(s, TFO_UNIMPLEMENTED, "a second gradient of tfo_nn_lstm in training needs .unroll");
}

static void set_rules_once(TfoScope *s) {
  bool *are_set = scope_extension(s, "nn.lstm_rules", sizeof *are_set, NULL);
  if (!are_set || *are_set) return;
  tfo_gradients_set_rule(s, lstm_forward_kernel.type, lstm_grad, NULL);
  tfo_gradients_set_rule(s, lstm_backward_kernel.type, lstm_grad_grad, NULL);
  *are_set = scope_ok(s);
}

static States run_lstm_kernel(TfoScope *s, const Cell *cell, TfoOutput inputs, States initial) {
  set_rules_once(s);
  TfoOutputs all = kernel_build(
      s, &lstm_forward_kernel,
      TFO_OUTPUTS(inputs, cell->recurrent_kernel, initial.at[HIDDEN_STATE], initial.at[CELL_STATE]),
      (TfoAttrs){0});
  TfoShape shape =
      TFO_SHAPE(known_dim(inputs, 0), known_dim(inputs, 1), known_dim(cell->recurrent_kernel, 0));
  for (int i = 0; i < LSTM_TAPE && scope_ok(s); i++) output_refine_shape(s, all.data[i], shape);
  return (States){{tfo_at(all, LSTM_HIDDEN), tfo_at(all, LSTM_CELLS)}};
}

/* Only tfops on a CPU has the kernel. So it serves training alone, and no function's body, which
 * XLA may yet compile. A wider cell's weights leave the cache, and its products keep all threads
 * busy. */
static bool suits_kernel(const TfoScope *s, const Cell *cell) {
  enum { MOST_UNITS = 512 };
  return cell->kind == CELL_LSTM && !cell->unroll && !cell->state_factors.op &&
         tfo_output_dtype(cell->kernel) == TFO_FLOAT &&
         known_dim(cell->recurrent_kernel, 0) <= MOST_UNITS && tfo_scope_is_training(s) &&
         !scope_function(s) && !*scope_device(s);
}

/* XLA cannot compile the gradient of a loop whose values have an open size. */
static bool suits_unrolling(const TfoScope *s, const Cell *cell, TfoOutput x) {
  enum { MOST_STEPS = 256 };
  bool is_short = known_dim(x, 0) > 0 && known_dim(x, 0) <= MOST_STEPS;
  return cell->unroll || tfo_eager_is_on(s) ||
         (scope_function(s) && tfo_scope_is_training(s) && known_dim(x, 1) < 0 && is_short);
}

/* All steps go through the input's kernel in one product. */
States recurrence_run(TfoScope *s, const Cell *cell, TfoOutput x, States initial) {
  TfoOutput inputs = rows_like(s, affine(s, row_by_row(s, x), cell->kernel, cell->bias), x);
  if (!scope_ok(s)) return (States){0};
  if (suits_kernel(s, cell)) return run_lstm_kernel(s, cell, inputs, initial);
  return (suits_unrolling(s, cell, x) ? run_unrolled : run_loop)(s, cell, inputs, initial);
}
