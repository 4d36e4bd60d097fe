/* Results of several ops whose gradient has a formula that is cheaper than those of the ops in
 * turn.
 *
 * The result passes through an IdentityN, along with what the formula needs, and an attr names the
 * formula. Whatever does not know the attr, as Python does not, gets the same gradient from the
 * ops. The formulas are in grad/rules/shortcuts.c. */
#ifndef EXPR_SHORTCUT_H
#define EXPR_SHORTCUT_H

#include <tfops/types.h>

#define SHORTCUT_ATTR "_tfops_shortcut"

/* With the values of each, which start with its result y and its argument x. Exported graphs hold
 * these numbers. */
typedef enum Shortcut {
  SHORTCUT_GELU = 1,         /* y = x p; then p, the normal distribution function of x */
  SHORTCUT_UNIT_SIZE = 2,    /* y = x r; then r = rsqrt(mean(x x) + epsilon), and the axes */
  SHORTCUT_STANDARDIZED = 3, /* the same of x - mean(x) */
  SHORTCUT_GELU_TANH = 4,    /* y = x p; then p = (1 + tanh(x (GELU_SLOPE + GELU_CUBIC x x))) / 2 */
} Shortcut;

#define GELU_SLOPE 0.7978845608028654 /* sqrt(2 / pi) */
#define GELU_CUBIC (0.044715 * GELU_SLOPE)

/* y. Only a scope that trains marks it, since the mark keeps the engine from fusing the ops. */
TfoOutput with_shortcut(TfoScope *s, Shortcut shortcut, TfoOutputs values);

#endif
