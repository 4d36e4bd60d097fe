/* The formulas of expr/shortcut.h. */
#ifndef GRAD_RULES_SHORTCUTS_H
#define GRAD_RULES_SHORTCUTS_H

#include "grad/rule.h"

/* Builds the gradient of an IdentityN that has a shortcut. False for any other, with nothing done.
 */
bool shortcut_grad(TfoScope *s, const Backward *b);

#endif
