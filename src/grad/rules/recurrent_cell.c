/* Fused recurrent cells. The engine's gradients of one step take only some outputs, ignore the
 * clipping and have no gradient themselves, so these are written out. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static TfoOutput side_by_side(TfoScope *s, TfoOutputs parts) {
  return tfo_concat_v2(s, parts, tfo_i32(s, 1));
}

static TfoOutput batch_sum(TfoScope *s, TfoOutput x) { return tfo_sum(s, x, tfo_i32(s, 0)); }

/* The gradients of [x, h] weights + bias. */
typedef struct Layer {
  TfoOutput x, h, weights, bias;
} Layer;

static Layer layer_grad(TfoScope *s, TfoOutput x, TfoOutput h, TfoOutput weights, TfoOutput dy) {
  TfoOutput both = tfo_mat_mul(s, dy, weights, .transpose_b = true), width = dim_of(s, x, 1);
  return (Layer){span_between(s, both, 1, tfo_i32(s, 0), width),
                 span_between(s, both, 1, width, tfo_i32(s, TO_THE_END)),
                 tfo_mat_mul(s, side_by_side(s, TFO_OUTPUTS(x, h)), dy, .transpose_a = true),
                 batch_sum(s, dy)};
}

/* h = u h_prev + (1 - u) c, where c sees r h_prev. */
static void gru_block_cell_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], before = b->x[1], r = b->y[0], u = b->y[1], c = b->y[2], dh = b->dy[3];
  TfoOutput dc = tfo_tanh_grad(s, c, plus(s, b->dy[2], times(s, dh, one_minus(s, u))));
  Layer candidate = layer_grad(s, x, times(s, r, before), b->x[3], dc);
  TfoOutput dr = tfo_sigmoid_grad(s, r, plus(s, b->dy[0], times(s, candidate.h, before)));
  TfoOutput du = tfo_sigmoid_grad(s, u, plus(s, b->dy[1], times(s, dh, minus(s, before, c))));
  Layer gates = layer_grad(s, x, before, b->x[2], side_by_side(s, TFO_OUTPUTS(dr, du)));
  b->dx[0] = plus(s, gates.x, candidate.x);
  b->dx[1] = plus(s, gates.h, plus(s, times(s, candidate.h, r), times(s, dh, u)));
  b->dx[2] = gates.weights;
  b->dx[3] = candidate.weights;
  b->dx[4] = gates.bias;
  b->dx[5] = candidate.bias;
}

/* x where the cell state `cs` was not clipped, and zero elsewhere. */
static TfoOutput unless_clipped(TfoScope *s, const Backward *b, TfoOutput cs, TfoOutput x) {
  double clip = tfo_op_attr(b->op, "cell_clip").f;
  if (clip <= 0) return x;
  TfoOutput limit =
      as_dtype_of(s, number(s, op_output(b->op, 1), clip), cs); /* as it was rounded */
  return only_where(s, tfo_less(s, tfo_abs(s, cs), limit), x);
}

/* cs = clip(i ci + f cs_prev) and h = o tanh(cs). With peepholes, i and f see cs_prev and o sees
 * cs. */
static void lstm_block_cell_grad(TfoScope *s, const Backward *b) {
  bool peeps = flag_of(b, "use_peephole");
  TfoOutput before = b->x[1], dh = b->dy[6];
  TfoOutput i = b->y[0], cs = b->y[1], f = b->y[2], o = b->y[3], ci = b->y[4], co = b->y[5];
  TfoOutput d_o = tfo_sigmoid_grad(s, o, plus(s, b->dy[3], times(s, dh, co)));
  TfoOutput dcs = plus(s, b->dy[1], tfo_tanh_grad(s, co, plus(s, b->dy[5], times(s, dh, o))));
  if (peeps) dcs = plus(s, dcs, times(s, d_o, b->x[6]));
  dcs = unless_clipped(s, b, cs, dcs);
  TfoOutput di = tfo_sigmoid_grad(s, i, plus(s, b->dy[0], times(s, dcs, ci)));
  TfoOutput df = tfo_sigmoid_grad(s, f, plus(s, b->dy[2], times(s, dcs, before)));
  TfoOutput dci = tfo_tanh_grad(s, ci, plus(s, b->dy[4], times(s, dcs, i)));
  Layer gates =
      layer_grad(s, b->x[0], b->x[2], b->x[3], side_by_side(s, TFO_OUTPUTS(di, dci, df, d_o)));
  b->dx[0] = gates.x;
  b->dx[1] = times(s, dcs, f);
  b->dx[2] = gates.h;
  b->dx[3] = gates.weights;
  b->dx[7] = gates.bias;
  if (!peeps) return;
  b->dx[1] = plus(s, b->dx[1], plus(s, times(s, di, b->x[4]), times(s, df, b->x[5])));
  b->dx[4] = batch_sum(s, times(s, di, before));
  b->dx[5] = batch_sum(s, times(s, df, before));
  b->dx[6] = batch_sum(s, times(s, d_o, cs));
}

/* The fused kernel takes the gradients of the cell state and of the output alone. It ignores the
 * clipping, but nothing passes through a state whose input and forget gates are shut. */
static void fused_lstm_grad(TfoScope *s, const Backward *b, const char *type) {
  static const char *const gates[] = {"i", NULL, "f", "o", "ci", "co"};
  for (size_t i = 0; i < COUNT_OF(gates); i++) {
    if (gates[i]) refuse_output(s, b, i, gates[i]);
  }
  const TfoOutput *y = b->y;
  TfoOutputs rest =
      TFO_OUTPUTS(unless_clipped(s, b, y[1], y[0]), y[1], unless_clipped(s, b, y[1], y[2]), y[3],
                  y[4], y[5], y[6], b->dy[1], b->dy[6]);
  TfoOp *op = sibling_op(s, b, type, scope_join(s, (TfoOutputs){b->x, b->input_count}, rest));
  for (size_t i = 1; i < b->input_count; i++) {
    b->dx[i] = (TfoOutput){op, (int)i - 1};
    if (i > 1) b->dx[i] = zeros_if_empty(s, b->y[6], b->dx[i]);
  }
}

static void block_lstm_grad(TfoScope *s, const Backward *b) {
  fused_lstm_grad(s, b, "BlockLSTMGrad");
}

static void block_lstm_v2_grad(TfoScope *s, const Backward *b) {
  fused_lstm_grad(s, b, "BlockLSTMGradV2");
}

const RuleRow cell_rules[] = {
    {"BlockLSTM", block_lstm_grad},
    {"BlockLSTMV2", block_lstm_v2_grad},
    {"GRUBlockCell", gru_block_cell_grad},
    {"LSTMBlockCell", lstm_block_cell_grad},
    {NULL, NULL},
};
