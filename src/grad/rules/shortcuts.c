/* Each formula reads the values as they were before the mark, so it has the right gradient itself.
 */
#include "grad/rules/shortcuts.h"

#include <math.h>

#include "expr/arithmetic.h"
#include "expr/shortcut.h"
#include "grad/reverse_pass.h"

enum { RESULT, ARGUMENT, FACTOR, AXES };

/* The slope is p + x times the normal density. */
static TfoOutput gelu_grad(TfoScope *s, const TfoOutput *values, TfoOutput dy) {
  TfoOutput x = values[ARGUMENT], bell = tfo_exp(s, scaled(s, -.5, tfo_square(s, x)));
  TfoOutput slope = plus(s, scaled(s, 1 / sqrt(2 * M_PI), times(s, bell, x)), values[FACTOR]);
  return times(s, slope, dy);
}

/* p is the sigmoid of twice the polynomial. */
static TfoOutput gelu_tanh_grad(TfoScope *s, const TfoOutput *values, TfoOutput dy) {
  TfoOutput x = values[ARGUMENT], p = values[FACTOR];
  TfoOutput inner = shifted(s, 2 * GELU_SLOPE, scaled(s, 6 * GELU_CUBIC, tfo_square(s, x)));
  return times(s, plus(s, tfo_sigmoid_grad(s, p, times(s, inner, x)), p), dy);
}

static TfoOutput without_part_along_result(TfoScope *s, const TfoOutput *values, TfoOutput dy) {
  TfoOutput y = values[RESULT];
  return minus(s, dy, times(s, y, tfo_mean(s, times(s, dy, y), values[AXES], .keep_dims = true)));
}

static TfoOutput unit_size_grad(TfoScope *s, const TfoOutput *values, TfoOutput dy) {
  return times(s, without_part_along_result(s, values, dy), values[FACTOR]);
}

static TfoOutput standardized_grad(TfoScope *s, const TfoOutput *values, TfoOutput dy) {
  TfoOutput mean = tfo_mean(s, dy, values[AXES], .keep_dims = true);
  return times(s, minus(s, without_part_along_result(s, values, dy), mean), values[FACTOR]);
}

static const struct {
  size_t value_count;
  TfoOutput (*formula)(TfoScope *s, const TfoOutput *values, TfoOutput dy);
} shortcuts[] = {
    [SHORTCUT_GELU] = {3, gelu_grad},
    [SHORTCUT_UNIT_SIZE] = {4, unit_size_grad},
    [SHORTCUT_STANDARDIZED] = {4, standardized_grad},
    [SHORTCUT_GELU_TANH] = {3, gelu_tanh_grad},
};

bool shortcut_grad(TfoScope *s, const Backward *b) {
  TfoAttr mark = tfo_op_attr(b->op, SHORTCUT_ATTR);
  if (mark.kind != TFO_ATTR_INT || mark.i < 1 || (size_t)mark.i >= COUNT_OF(shortcuts) ||
      shortcuts[mark.i].value_count != b->input_count || !b->wanted[ARGUMENT])
    return false;
  for (size_t i = ARGUMENT; i < b->output_count; i++)
    if (backward_reached(b, i)) return false;
  b->dx[ARGUMENT] = shortcuts[mark.i].formula(s, b->x, backward_dy(b, RESULT));
  return true;
}
