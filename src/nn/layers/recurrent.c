/* LSTM and GRU: their weights, masks and directions. recurrence.c runs the steps. */
#include <tfops/nn_recurrent.h>

#include "nn/layers/arrange.h"
#include "nn/layers/dropout.h"
#include "nn/layers/recurrence.h"

typedef struct Recurrent {
  Layer layer;
  TfoNnRecurrentOptions o;
  CellKind kind;
  const char *word; /* "lstm" or "gru", as in the weights' paths */
  int64_t units;
} Recurrent;

static TfoOutput with_open_forget_gate(TfoScope *s, const char *key, TfoSpec spec,
                                       const Initial *initial) {
  TfoOutputs gates = tfo_split(s, tfo_i32(s, 0), initial_drawn(s, key, spec, initial), 4);
  return joined(s, tfo_at(gates, 0), tfo_ones_like(s, tfo_at(gates, 1)), tfo_at(gates, 2),
                tfo_at(gates, 3));
}

static Cell cell_weights(const Recurrent *r, const Layer *direction, int64_t features) {
  Layer layer = layer_part(direction, scope_format(direction->s, "%s_cell", r->word));
  const TfoNnRecurrentOptions *o = &r->o;
  int64_t width = r->units * (r->kind == CELL_LSTM ? 4 : 3);
  Cell cell = {.kind = r->kind, .unroll = o->unroll};
  cell.kernel = layer_weight(&layer, "kernel", TFO_SHAPE(features, width),
                             layer_initial(&layer, o->kernel_initializer, o->kernel_scale));
  cell.recurrent_kernel =
      layer_weight(&layer, "recurrent_kernel", TFO_SHAPE(r->units, width),
                   layer_initial(&layer, o->recurrent_initializer, o->kernel_scale));
  if (!o->use_bias) return cell;
  Initial initial = layer_initial(&layer, o->bias_initializer, 0);
  if (r->kind == CELL_LSTM && o->unit_forget_bias) initial.build = with_open_forget_gate;
  if (r->kind != CELL_GRU) {
    cell.bias = layer_weight(&layer, "bias", TFO_SHAPE(width), initial);
    return cell;
  }
  TfoOutputs biases =
      tfo_unpack(layer.s, layer_weight(&layer, "bias", TFO_SHAPE(2, width), initial), 2);
  cell.bias = tfo_at(biases, 0);
  cell.recurrent_bias = tfo_at(biases, 1);
  return cell;
}

static TfoOutput last_step(TfoScope *s, TfoOutput x) {
  return without_axis(s, span_of(s, x, 0, -1, TO_THE_END), 0);
}

static TfoNnSequence run_unmasked(TfoScope *s, const Cell *cell, TfoOutput x, States initial) {
  States all = recurrence_run(s, cell, swapped(s, x, 0, 1), initial);
  TfoNnSequence result = {.outputs = swapped(s, all.at[HIDDEN_STATE], 0, 1)};
  result.last = result.state = last_step(s, all.at[HIDDEN_STATE]);
  if (cell->kind == CELL_LSTM) result.cell = last_step(s, all.at[CELL_STATE]);
  return result;
}

static TfoOutput rows_at(TfoScope *s, TfoOutput x, TfoOutput indices) {
  return tfo_gather_v2(s, row_by_row(s, x), indices, tfo_i32(s, 0));
}

/* x as [time, batch, features], with each example's unmasked steps first and in their order. */
static TfoOutput unmasked_first(TfoScope *s, TfoOutput x, TfoOutput mask, TfoOutput examples) {
  TfoOutput steps = dim_of(s, x, 1);
  TfoOutput rank = minus(s, times(s, mask, steps), counting(s, steps));
  TfoOutput order = tfo_top_k_v2(s, tfo_cast(s, rank, TFO_FLOAT), steps).indices;
  return rows_at(s, x, plus(s, swapped(s, order, 0, 1), times(s, examples, steps)));
}

/* The cell needs no mask, which would cost ops in each step: it runs over the unmasked steps first.
 * Each result is then picked by how many of those have gone before. */
static TfoNnSequence run_masked(const Recurrent *r, TfoScope *s, const Cell *cell, TfoOutput x,
                                TfoOutput mask, States initial) {
  TfoOutput batch = dim_of(s, x, 0), examples = counting(s, batch),
            ones = tfo_cast(s, mask, TFO_INT32);
  States all = recurrence_run(s, cell, unmasked_first(s, x, ones, examples), initial);
  TfoOutput time = tfo_i32(s, 1), counts = tfo_cumsum(s, ones, time),
            total = tfo_sum(s, ones, time);
  TfoOutput at_end = plus(s, times(s, total, batch), examples), last[MAX_STATES] = {0};
  for (int i = 0; i < state_count(cell->kind); i++)
    last[i] = rows_at(s, joined(s, with_axis(s, initial.at[i], 0), all.at[i]), at_end);

  if (r->o.zero_output_for_mask) counts = times(s, counts, ones);
  TfoOutput zeros = with_axis(s, tfo_zeros_like(s, initial.at[HIDDEN_STATE]), 0);
  TfoOutput outputs = joined(s, zeros, all.at[HIDDEN_STATE]);
  TfoOutput at_step = plus(s, times(s, counts, batch), with_axis(s, examples, 1));
  return (TfoNnSequence){rows_at(s, outputs, at_step), rows_at(s, outputs, at_end),
                         last[HIDDEN_STATE], last[CELL_STATE]};
}

static TfoOutput reversed(TfoScope *s, TfoOutput x) {
  return tfo_reverse_v2(s, x, tfo_i32s(s, TFO_INTS(1)));
}

static TfoNnSequence run_direction(const Recurrent *r, const Layer *layer, TfoOutput x,
                                   States initial, bool backwards) {
  TfoScope *s = layer->s;
  Cell cell = cell_weights(r, layer, known_dim(x, 2));
  TfoOutput mask = r->o.mask, shape = extents_value(s, EXTENTS(extent_of(x, 0), fixed(r->units)));
  for (int i = 0; i < state_count(r->kind); i++)
    if (!initial.at[i].op) initial.at[i] = tfo_fill(s, shape, number(s, x, 0));
  if (dropout_is_on(layer, r->o.recurrent_dropout))
    cell.state_factors = dropout_factors(layer, shape, r->o.recurrent_dropout);
  x = tfo_nn_dropout(s, x, r->o.dropout, .noise_shape = TFO_INTS(-1, 1, -1));
  if (backwards) x = reversed(s, x);
  if (!mask.op) return run_unmasked(s, &cell, x, initial);
  return run_masked(r, s, &cell, x, backwards ? reversed(s, mask) : mask, initial);
}

static TfoOutput side_by_side(TfoScope *s, TfoOutput a, TfoOutput b) {
  return a.op ? tfo_concat_v2(s, TFO_OUTPUTS(a, b), tfo_i32(s, -1)) : a;
}

static TfoNnSequence run_both_directions(const Recurrent *r, TfoOutput x, States initial) {
  TfoScope *s = r->layer.s;
  States halves[2] = {0};
  for (int i = 0; i < MAX_STATES; i++) {
    if (!initial.at[i].op) continue;
    TfoOutputs parts = tfo_split(s, tfo_i32(s, 1), initial.at[i], 2);
    halves[0].at[i] = tfo_at(parts, 0);
    halves[1].at[i] = tfo_at(parts, 1);
  }
  TfoNnSequence runs[2];
  for (int back = 0; back < 2; back++) {
    Layer part =
        layer_part(&r->layer, scope_format(s, "%s_%s", back ? "backward" : "forward", r->word));
    runs[back] = run_direction(r, &part, x, halves[back], back);
  }
  TfoNnSequence both = {.outputs = side_by_side(s, runs[0].outputs, reversed(s, runs[1].outputs))};
  both.last = side_by_side(s, runs[0].last, runs[1].last);
  both.state = side_by_side(s, runs[0].state, runs[1].state);
  both.cell = side_by_side(s, runs[0].cell, runs[1].cell);
  return both;
}

static bool check_options(const Recurrent *r, int64_t steps) {
  const Layer *layer = &r->layer;
  const TfoNnRecurrentOptions *o = &r->o;
  if (r->kind == CELL_LSTM && !o->reset_after)
    layer_refuse(layer, "only a GRU takes 'reset_after'");
  if (r->kind != CELL_LSTM && (o->initial_cell.op || !o->unit_forget_bias))
    layer_refuse(layer, "only an LSTM takes 'initial_cell' and 'unit_forget_bias'");
  if (o->bidirectional && o->go_backwards)
    layer_refuse(layer, "'bidirectional' and 'go_backwards' exclude each other");
  if (o->unroll && steps < 0) layer_refuse(layer, "'unroll' needs a number of steps that is known");
  if (steps == 0) layer_refuse(layer, "'x' has no steps");
  return layer_chance(layer, "dropout", o->dropout) &&
         layer_chance(layer, "recurrent_dropout", o->recurrent_dropout);
}

/* A shape that is only known to fit when the graph runs is checked then. */
static TfoOutput operand(const Layer *layer, TfoOutput x, const char *what, TfoDType dtype,
                         TfoShape shape) {
  if (!x.op || !layer_operand(layer, x, what, dtype, shape)) return x;
  return shape_implies(tfo_output_shape(x), shape) ? x : tfo_ensure_shape(layer->s, x, shape);
}

OPTIONS_READER(read_options, TfoNnRecurrentOptions, TFO_NN_RECURRENT_DEFAULTS, 18,
               OPTION(trainable));

static TfoNnSequence recurrent(TfoScope *scope, bool is_lstm, const char *name, TfoOutput x,
                               int64_t units, const TfoNnRecurrentOptions *given) {
  Recurrent r = {.o = TFO_NN_RECURRENT_DEFAULTS, .word = is_lstm ? "lstm" : "gru", .units = units};
  r.layer = layer_begin_named(scope, is_lstm ? "tfo_nn_lstm" : "tfo_nn_gru", name,
                              read_options(given, &r.o));
  r.layer.trainable = r.o.trainable;
  r.kind = is_lstm ? CELL_LSTM : r.o.reset_after ? CELL_GRU : CELL_GRU_RESET_BEFORE;
  r.o.zero_output_for_mask |= r.o.bidirectional;
  Layer *layer = &r.layer;
  if (!layer_input(layer, x, "x", 3, 3) || !layer_count(layer, "units", units) ||
      !check_options(&r, known_dim(x, 1)))
    return (TfoNnSequence){0};
  layer_width(layer, x, "x", 2);
  TfoShape state = TFO_SHAPE(known_dim(x, 0), r.o.bidirectional ? 2 * units : units);
  States initial = {{operand(layer, r.o.initial_state, "initial_state", layer->dtype, state)}};
  initial.at[CELL_STATE] = operand(layer, r.o.initial_cell, "initial_cell", layer->dtype, state);
  r.o.mask =
      operand(layer, r.o.mask, "mask", TFO_BOOL, TFO_SHAPE(known_dim(x, 0), known_dim(x, 1)));
  TfoNnSequence result = r.o.bidirectional ? run_both_directions(&r, x, initial)
                                           : run_direction(&r, layer, x, initial, r.o.go_backwards);
  return scope_ok(scope) ? result : (TfoNnSequence){0};
}

TfoNnSequence tfo_nn_lstm_with(TfoScope *s, const char *name, TfoOutput x, int64_t units,
                               const TfoNnRecurrentOptions *options) {
  return recurrent(s, true, name, x, units, options);
}

TfoNnSequence tfo_nn_gru_with(TfoScope *s, const char *name, TfoOutput x, int64_t units,
                              const TfoNnRecurrentOptions *options) {
  return recurrent(s, false, name, x, units, options);
}
