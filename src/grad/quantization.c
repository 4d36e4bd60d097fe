/* Simulated quantisation. The gradient passes straight through the rounding. */
#include "grad/extent.h"
#include "grad/tables.h"

static void fake_quant_with_min_max_args_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "FakeQuantWithMinMaxArgsGradient", b->dy[0], b->x[0]);
}

/* `type` gives the gradients of the values and of both ends of their range. */
static void ranged_grad(TfoScope *s, const Backward *b, const char *type) {
  TfoOp *op = sibling_op(s, b, type, TFO_OUTPUTS(b->dy[0], b->x[0], b->x[1], b->x[2]));
  for (int i = 0; i < 3; i++) b->dx[i] = (TfoOutput){op, i};
}

static void fake_quant_with_min_max_vars_grad(TfoScope *s, const Backward *b) {
  ranged_grad(s, b, "FakeQuantWithMinMaxVarsGradient");
}

static void per_channel_grad(TfoScope *s, const Backward *b) {
  ranged_grad(s, b, "FakeQuantWithMinMaxVarsPerChannelGradient");
}

/* The gradient, where the values lie in the range that the next two inputs give. The engine's own
 * kernel for this refuses a range for each channel. */
static TfoOutput within_range(TfoScope *s, const Backward *b, size_t values) {
  TfoOutput x = b->x[values], low = b->x[values + 1], high = b->x[values + 2];
  int64_t axis = tfo_op_attr(b->op, "axis").i;
  if (axis >= 0) {
    TfoOutput shape =
        tfo_one_hot(s, tfo_i64(s, axis), rank_of(s, x), tfo_i32(s, -1), tfo_i32(s, 1));
    low = tfo_reshape(s, low, shape);
    high = tfo_reshape(s, high, shape);
  }
  return except_where(s, tfo_logical_or(s, tfo_less(s, x, low), tfo_greater(s, x, high)), b->dy[0]);
}

/* A range that is not given is taken from the values, and holds them all. */
static void quantize_and_dequantize_v4_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = flag_of(b, "range_given") ? within_range(s, b, 0) : b->dy[0];
}

static void quantize_and_dequantize_v4_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = within_range(s, b, 1);
}

const RuleRow quantization_rules[] = {
    {"FakeQuantWithMinMaxArgs", fake_quant_with_min_max_args_grad},
    {"FakeQuantWithMinMaxVars", fake_quant_with_min_max_vars_grad},
    {"FakeQuantWithMinMaxVarsPerChannel", per_channel_grad},
    {"QuantizeAndDequantize", pass_through},
    {"QuantizeAndDequantizeV2", pass_through},
    {"QuantizeAndDequantizeV3", pass_through},
    {"QuantizeAndDequantizeV4", quantize_and_dequantize_v4_grad},
    {"QuantizeAndDequantizeV4Grad", quantize_and_dequantize_v4_grad_grad},
    {NULL, NULL},
};
