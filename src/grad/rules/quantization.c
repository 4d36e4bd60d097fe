/* Simulated quantisation. The gradient passes straight through the rounding. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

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

/* A range that is not given is taken from the values, and holds them all. */
static void quantize_and_dequantize_v4_grad(TfoScope *s, const Backward *b) {
  if (flag_of(b, "range_given")) {
    ranged_grad(s, b, "QuantizeAndDequantizeV4Grad");
  } else {
    pass_through(s, b);
  }
}

/* The op zeroes its first input outside the range. */
static void quantize_and_dequantize_v4_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "QuantizeAndDequantizeV4Grad", b->dy[0], b->x[1], b->x[2], b->x[3]);
}

/* The op zeroes its first input outside the range. */
static void args_gradient_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, tfo_op_type(b->op), b->dy[0], b->x[1]);
}

/* What lies outside the range is summed into the gradient of the nearer end. */
static void vars_gradient_grad(TfoScope *s, const Backward *b) {
  TfoOutput ones = tfo_ones_like(s, b->x[1]);
  TfoOutput inside = sibling(s, b, tfo_op_type(b->op), ones, b->x[1], b->x[2], b->x[3]);
  TfoOutput is_low = tfo_less(s, b->x[1], scaled(s, .5, plus(s, b->x[2], b->x[3])));
  b->dx[0] =
      tfo_select_v2(s, is_zero(s, inside), tfo_select_v2(s, is_low, b->dy[1], b->dy[2]), b->dy[0]);
}

const RuleRow quantization_rules[] = {
    {"FakeQuantWithMinMaxArgs", fake_quant_with_min_max_args_grad},
    {"FakeQuantWithMinMaxArgsGradient", args_gradient_grad},
    {"FakeQuantWithMinMaxVars", fake_quant_with_min_max_vars_grad},
    {"FakeQuantWithMinMaxVarsGradient", vars_gradient_grad},
    {"FakeQuantWithMinMaxVarsPerChannel", per_channel_grad},
    {"FakeQuantWithMinMaxVarsPerChannelGradient", vars_gradient_grad},
    {"QuantizeAndDequantize", pass_through},
    {"QuantizeAndDequantizeV2", pass_through},
    {"QuantizeAndDequantizeV3", pass_through},
    {"QuantizeAndDequantizeV4", quantize_and_dequantize_v4_grad},
    {"QuantizeAndDequantizeV4Grad", quantize_and_dequantize_v4_grad_grad},
    {NULL, NULL},
};
