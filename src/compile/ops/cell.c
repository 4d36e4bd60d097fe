/* TensorFlow 1's fused recurrent cells, as the products and gates that they are made of. */
#include "compile/ops/op.h"
#include "compile/term/product.h"

static Term *curve(Terms *terms, Term *x, ActivationKind kind) {
  return term_activate(terms, x, kind, 0, 0);
}

/* [x, h] * weights + bias, as two products, so that those of all time steps' x can be joined. */
static Term *affine(Terms *terms, Term *x, Term *h, Term *weights, Term *bias) {
  int64_t inputs = sizes_last(x->sizes), units = sizes_last(h->sizes);
  if (x->sizes.rank != 2 || h->sizes.rank != 2 || x->sizes.at[0] != h->sizes.at[0] ||
      !sizes_equal(weights->sizes, SIZES(inputs + units, term_count(bias))) ||
      bias->sizes.rank != 1)
    terms_refuse(terms, "its sizes do not agree");
  Term *of_x = term_dense(terms, x, term_slice(terms, weights, 0, 0, inputs, 1));
  Term *of_h = term_dense(terms, h, term_slice(terms, weights, 0, inputs, units, 1));
  return term_add(terms, term_add(terms, of_h, of_x), bias);
}

/* One of `count` gates that lie side by side, each as wide as h. */
static Term *gate(Terms *terms, Term *gates, const Term *h, int position, int count) {
  int64_t units = sizes_last(h->sizes);
  if (sizes_last(gates->sizes) != count * units) terms_refuse(terms, "its sizes do not agree");
  return term_slice(terms, gates, 1, position * units, units, 1);
}

static Term *gru_cell(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0], *h = op->x[1], **y = op->y;
  Term *gates = curve(terms, affine(terms, x, h, op->x[2], op->x[4]), ACTIVATION_SIGMOID);
  Term *reset = gate(terms, gates, h, 0, 2), *update = gate(terms, gates, h, 1, 2);
  Term *fresh = affine(terms, x, term_multiply(terms, h, reset), op->x[3], op->x[5]);
  y[1] = update;
  y[2] = curve(terms, gate(terms, fresh, h, 0, 1), ACTIVATION_TANH);
  y[3] = term_add(terms, term_multiply(terms, update, term_subtract(terms, h, y[2])), y[2]);
  return reset;
}

/* An LSTM's outputs, and its inputs after x, each in the op's order. */
enum { INPUT_GATE, STATE, FORGET_GATE, OUTPUT_GATE, CANDIDATE, SQUASHED, HIDDEN, LSTM_OUTPUTS };
enum { FIRST_STATE, FIRST_HIDDEN, WEIGHTS, INPUT_PEEPHOLE, FORGET_PEEPHOLE, OUTPUT_PEEPHOLE, BIAS };

static Term *opened(const Lowering *op, Term *gate, Term *state, Term *peephole) {
  if (op_attr(op, "use_peephole").b)
    gate = term_add(op->terms, gate, term_multiply(op->terms, state, peephole));
  return curve(op->terms, gate, ACTIVATION_SIGMOID);
}

/* Takes y's state and hidden value one step on, and sets the rest of y. The variant is the position
 * of the forget gate, which shares the middle two with the candidate. */
static void lstm_step(const Lowering *op, Term *x, Term *const *given, Term **y) {
  Terms *terms = op->terms;
  Term *state = y[STATE], *h = y[HIDDEN];
  if (!sizes_equal(state->sizes, h->sizes)) terms_refuse(terms, "its sizes do not agree");
  Term *gates = affine(terms, x, h, given[WEIGHTS], given[BIAS]);
  Term *forget = gate(terms, gates, h, op->variant, 4);
  forget = term_add(terms, forget, term_float(terms, op_attr(op, "forget_bias").f));
  y[INPUT_GATE] = opened(op, gate(terms, gates, h, 0, 4), state, given[INPUT_PEEPHOLE]);
  y[FORGET_GATE] = opened(op, forget, state, given[FORGET_PEEPHOLE]);
  y[CANDIDATE] = curve(terms, gate(terms, gates, h, 3 - op->variant, 4), ACTIVATION_TANH);
  state = term_add(terms, term_multiply(terms, y[INPUT_GATE], y[CANDIDATE]),
                   term_multiply(terms, y[FORGET_GATE], state));
  float clip = op_attr(op, "cell_clip").f;
  y[STATE] = clip > 0 ? term_activate(terms, state, ACTIVATION_CLAMP, -clip, clip) : state;
  y[SQUASHED] = curve(terms, y[STATE], ACTIVATION_TANH);
  y[OUTPUT_GATE] = opened(op, gate(terms, gates, h, 3, 4), y[STATE], given[OUTPUT_PEEPHOLE]);
  y[HIDDEN] = term_multiply(terms, y[OUTPUT_GATE], y[SQUASHED]);
}

static Term *lstm_cell(const Lowering *op) {
  Term *const *given = op->x + 1;
  op->y[STATE] = given[FIRST_STATE];
  op->y[HIDDEN] = given[FIRST_HIDDEN];
  lstm_step(op, op->x[0], given, op->y);
  return op->y[0];
}

/* Time steps past the op's length are zeros. */
static Term *lstm_sequence(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[1], *const *given = op->x + 2;
  int64_t length = op_int(op, 0);
  if (x->sizes.rank != 3 || length < 0 || length > x->sizes.at[0])
    terms_refuse(terms, "its sizes do not agree");
  if (length > FLAT_MAX_NODES / 25) terms_refuse(terms, "it has too many time steps");

  Term *y[LSTM_OUTPUTS] = {[STATE] = given[FIRST_STATE], [HIDDEN] = given[FIRST_HIDDEN]};
  Term **parts = terms_alloc(terms, LSTM_OUTPUTS * (length + 1), sizeof *parts);
  Sizes one = sizes_with(terms, y[HIDDEN]->sizes, 0, 1), rest = one;
  for (int64_t time = 0; time < length; time++) {
    lstm_step(op, term_item(terms, x, 0, time), given, y);
    for (int i = 0; i < LSTM_OUTPUTS; i++)
      parts[i * (length + 1) + time] = term_reshape(terms, y[i], one);
  }
  rest.at[0] = x->sizes.at[0] - length;
  for (int i = 0; i < LSTM_OUTPUTS; i++, parts += length + 1) {
    parts[length] = term_broadcast(terms, term_float(terms, 0), rest);
    op->y[i] = term_concat(terms, parts, (int)length + 1, 0);
  }
  return op->y[0];
}

const OpRow cell_rows[] = {
    {"GRUBlockCell", "x*", TAKES_FLOATS, gru_cell, 0},
    {"LSTMBlockCell", "x*", TAKES_FLOATS, lstm_cell, 2},
    {"BlockLSTM", "vx*", TAKES_FLOATS, lstm_sequence, 2},
    {"BlockLSTMV2", "vx*", TAKES_FLOATS, lstm_sequence, 1},
    {0},
};
