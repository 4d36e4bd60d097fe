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
