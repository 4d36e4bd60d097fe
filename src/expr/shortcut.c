#include "expr/shortcut.h"

#include "expr/arithmetic.h"

TfoOutput with_shortcut(TfoScope *s, Shortcut shortcut, TfoOutputs values) {
  if (!tfo_scope_is_training(s)) return values.data[0];
  TfoScope *marked = scope_with_attr(s, (TfoAttr){SHORTCUT_ATTR, TFO_ATTR_INT, .i = shortcut});
  return tfo_at(tfo_identity_n(marked, values), 0);
}
