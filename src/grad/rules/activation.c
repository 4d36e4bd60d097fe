/* Activations, softmax and the fused losses. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static void relu_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_relu_grad(s, b->dy[0], b->y[0]);
}

static void relu6_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_relu6_grad(s, b->dy[0], b->y[0]);
}

static void leaky_relu_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "LeakyReluGrad", b->dy[0], b->x[0]);
}

static void elu_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_elu_grad(s, b->dy[0], b->y[0]);
}

static void selu_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_selu_grad(s, b->dy[0], b->y[0]);
}

static void softplus_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = times(s, b->dy[0], tfo_sigmoid(s, b->x[0]));
}

static void softsign_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_softsign_grad(s, b->dy[0], b->x[0]);
}

/* A fused gradient is its first input times a slope that depends on its second. */
static void linear_grad_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[0]) b->dx[0] = sibling(s, b, tfo_op_type(b->op), b->dy[0], b->x[1]);
}

/* Below zero, the slope of Elu and of Selu is the output plus a constant. */
static void elu_grad_grad(TfoScope *s, const Backward *b) {
  linear_grad_grad(s, b);
  b->dx[1] =
      only_where(s, tfo_less(s, b->x[1], number(s, b->x[1], 0)), times(s, b->dy[0], b->x[0]));
}

static void softplus_grad_grad(TfoScope *s, const Backward *b) {
  linear_grad_grad(s, b);
  b->dx[1] = times(s, times(s, b->dy[0], b->y[0]), tfo_sigmoid(s, tfo_neg(s, b->x[1])));
}

static void softsign_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[1];
  linear_grad_grad(s, b);
  b->dx[1] = times(s, times(s, b->dy[0], b->y[0]),
                   over(s, scaled(s, -2, tfo_sign(s, x)), shifted(s, 1, tfo_abs(s, x))));
}

static TfoOutput through_softmax(TfoScope *s, TfoOutput gradient, TfoOutput softmax) {
  return times(s, minus(s, gradient, sum_along(s, times(s, gradient, softmax), -1)), softmax);
}

static void softmax_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = through_softmax(s, b->dy[0], b->y[0]);
}

static void log_softmax_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = minus(s, b->dy[0], times(s, sum_along(s, b->dy[0], -1), tfo_exp(s, b->y[0])));
}

/* The second output is softmax(logits) - labels: the gradient of the loss, if each row of the
 * labels sums to one as the op requires. */
static TfoOutput logits_grad(TfoScope *s, const Backward *b, TfoOutput logits) {
  TfoOutput gradient = times(s, with_axis(s, b->dy[0], -1), b->y[1]);
  if (!backward_reached(b, 1)) return gradient;
  return plus(s, gradient, through_softmax(s, b->dy[1], tfo_softmax(s, logits)));
}

static void sparse_softmax_cross_entropy_with_logits_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = logits_grad(s, b, b->x[0]);
}

static void softmax_cross_entropy_with_logits_grad(TfoScope *s, const Backward *b) {
  TfoOutput logits = b->x[0], labels = b->x[1];
  if (b->wanted[1] || backward_reached(b, 1)) {
    logits = tfo_broadcast_to(s, logits, shape_of(s, b->y[1]));
  }
  if (b->wanted[0]) b->dx[0] = unbroadcast(s, logits_grad(s, b, logits), b->x[0], labels);
  if (!b->wanted[1]) return;
  TfoOutput gradient = times(s, with_axis(s, b->dy[0], -1), tfo_log_softmax(s, logits));
  if (backward_reached(b, 1)) gradient = plus(s, gradient, b->dy[1]);
  b->dx[1] = unbroadcast(s, tfo_neg(s, gradient), labels, b->x[0]);
}

static void ctc_loss_grad(TfoScope *s, const Backward *b) {
  refuse_output(s, b, 1, "gradient");
  b->dx[0] = times(s, with_axis(s, b->dy[0], -1), b->y[1]);
}

const RuleRow activation_rules[] = {
    {"CTCLoss", ctc_loss_grad},
    {"Elu", elu_grad},
    {"EluGrad", elu_grad_grad},
    {"LeakyRelu", leaky_relu_grad},
    {"LeakyReluGrad", linear_grad_grad},
    {"LogSoftmax", log_softmax_grad},
    {"Relu", relu_grad},
    {"Relu6", relu6_grad},
    {"Relu6Grad", linear_grad_grad},
    {"ReluGrad", linear_grad_grad},
    {"Selu", selu_grad},
    {"SeluGrad", elu_grad_grad},
    {"Softmax", softmax_grad},
    {"SoftmaxCrossEntropyWithLogits", softmax_cross_entropy_with_logits_grad},
    {"Softplus", softplus_grad},
    {"SoftplusGrad", softplus_grad_grad},
    {"Softsign", softsign_grad},
    {"SoftsignGrad", softsign_grad_grad},
    {"SparseSoftmaxCrossEntropyWithLogits", sparse_softmax_cross_entropy_with_logits_grad},
    {NULL, NULL},
};
