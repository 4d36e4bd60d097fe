/* The optimizers, on one vector of a row. */
#ifndef MATH_RULES_H
#define MATH_RULES_H

#include "math/vector.h"

/* Some lanes of a row, in each of a table's planes. */
typedef struct Cell {
  float *const *planes;
  size_t at;
  int64_t lanes;
} Cell;

SPECIALIZED Vector get(Cell cell, int plane) {
  return load_up_to(cell.planes[plane] + cell.at, cell.lanes);
}

SPECIALIZED Vector put(Cell cell, int plane, Vector value) {
  store_up_to(cell.planes[plane] + cell.at, cell.lanes, value);
  return value;
}

/* Each rule moves its slots on by the gradient g, and returns the new weights. */

SPECIALIZED Vector momentum(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  Vector m = put(cell, 1, get(cell, 1) * o->momentum + g);
  return w - (o->nesterov ? m * o->momentum + g : m) * rate;
}

SPECIALIZED Vector adagrad(Cell cell, Vector w, Vector g, float rate) {
  return w - g * rate / root(put(cell, 1, get(cell, 1) + g * g));
}

SPECIALIZED Vector adagrad_momentum(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  Vector a = get(cell, 1);
  a = put(cell, 1, o->beta2 == 1 ? a + g * g : blend(a, g * g, o->beta2));
  Vector u = g * power_of(a + o->epsilon, o->power);
  Vector m = put(cell, 2, get(cell, 2) * o->momentum + u);
  return w - (o->nesterov ? m * o->momentum + u : m) * rate;
}

SPECIALIZED Vector proximal_adagrad(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  Vector step = rate / root(put(cell, 1, get(cell, 1) + g * g));
  return shrink(w - g * step, step * o->l1) / (1.0F + step * o->l2);
}

SPECIALIZED Vector adadelta(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  Vector a = put(cell, 1, blend(get(cell, 1), g * g, o->rho));
  Vector past = get(cell, 2);
  Vector u = root(past + o->epsilon) / root(a + o->epsilon) * g;
  put(cell, 2, blend(past, u * u, o->rho));
  return w - u * rate;
}

SPECIALIZED Vector rmsprop(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  Vector variance = put(cell, 1, blend(get(cell, 1), g * g, o->rho));
  if (o->rule == RULE_CENTERED_RMSPROP) {
    Vector mean = put(cell, 3, blend(get(cell, 3), g, o->rho));
    variance -= mean * mean;
  }
  return w - put(cell, 2, get(cell, 2) * o->momentum + g * rate / root(variance + o->epsilon));
}

SPECIALIZED Vector adam(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  Vector m = put(cell, 1, blend(get(cell, 1), g, o->beta1));
  Vector v = put(cell, 2, blend(get(cell, 2), g * g, o->beta2));
  return w -
         m * rate / (o->sum_inside_sqrt ? root(v + o->epsilon * o->epsilon) : root(v) + o->epsilon);
}

/* With linear_times_rate every term is multiplied by the rate, which may then be zero. */
SPECIALIZED Vector ftrl(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  float times = o->linear_times_rate ? rate : 1;
  float over = o->linear_times_rate ? 1 : rate;
  Vector a = get(cell, 1);
  Vector before = power_of(a, o->power);
  Vector after = power_of(put(cell, 1, a + g * g), o->power);
  Vector linear = put(cell, 2, get(cell, 2) + g * times - (after - before) / over * w);
  Vector excess = shrink(linear, splat(o->l1 * times));
  Vector quadratic = (after + o->beta) / over + 2 * o->l2 * times;
  return choose(excess == splat(0), splat(0), -excess / quadratic);
}

SPECIALIZED Vector follow_rule(const Optimizer *o, Cell cell, Vector w, Vector g, float rate) {
  switch (o->rule) {
    case RULE_MOMENTUM: return momentum(o, cell, w, g, rate);
    case RULE_ADAGRAD: return adagrad(cell, w, g, rate);
    case RULE_ADAGRAD_MOMENTUM: return adagrad_momentum(o, cell, w, g, rate);
    case RULE_PROXIMAL_ADAGRAD: return proximal_adagrad(o, cell, w, g, rate);
    case RULE_ADADELTA: return adadelta(o, cell, w, g, rate);
    case RULE_RMSPROP:
    case RULE_CENTERED_RMSPROP: return rmsprop(o, cell, w, g, rate);
    case RULE_ADAM: return adam(o, cell, w, g, rate);
    case RULE_FTRL: return ftrl(o, cell, w, g, rate);
    default: return w - g * rate;
  }
}

SPECIALIZED void step_cell(const Optimizer *o, Cell cell, Vector g, float rate) {
  Vector w = get(cell, 0);
  if (o->decay != 0) w -= w * (o->decay_times_rate ? o->decay * rate : o->decay);
  w = follow_rule(o, cell, w, clip(g, &o->gradient_limits), rate);
  put(cell, 0, clip(w, &o->weight_limits));
}

#endif
