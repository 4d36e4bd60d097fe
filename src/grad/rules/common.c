#include "grad/rules/common.h"

#include <string.h>

#include "guard/guard.h"

TfoOp *sibling_op(TfoScope *s, const Backward *b, const char *type, TfoOutputs inputs) {
  const OpDef *def;
  if (!scope_check(s, def_find(type, &def))) return NULL;
  TfoAttr attrs[DEF_MAX_ATTRS];
  size_t count = 0;
  for (int i = 0; i < def->attr_count; i++) {
    TfoAttr attr = tfo_op_attr(b->op, def->attrs[i].name);
    if (attr.kind != TFO_ATTR_NONE && attr.kind != TFO_ATTR_DTYPE) attrs[count++] = attr;
  }
  TfoOutputs lists[DEF_MAX_ARGS];
  for (size_t i = 0; i < inputs.count; i++) lists[i] = (TfoOutputs){&inputs.data[i], 1};
  return tfo_op_build(s, type, ((TfoOutputLists){lists, inputs.count}), .attrs = {attrs, count});
}

bool attr_is(const Backward *b, const char *attr, const char *text) {
  TfoAttr value = tfo_op_attr(b->op, attr);
  return value.kind == TFO_ATTR_STRING && strcmp(value.string, text) == 0;
}

void refuse_input(TfoScope *s, const Backward *b, size_t input, const char *name) {
  if (!b->wanted[input]) return;
  scope_fail(s, TFO_UNIMPLEMENTED,
             "input '%s' has no gradient rule; tfo_stop_gradient makes it a constant", name);
}

void refuse_output(TfoScope *s, const Backward *b, size_t output, const char *name) {
  if (!backward_reached(b, output)) return;
  scope_fail(s, TFO_UNIMPLEMENTED,
             "output '%s' has no gradient rule; tfo_stop_gradient makes it a constant", name);
}

TfoOutput zeros_if_empty(TfoScope *s, TfoOutput witness, TfoOutput gradient) {
  if (!may_be_empty(witness)) return gradient;
  return except_where(s, is_zero(s, element_count(s, witness)), gradient);
}

TfoOutput refused_where(TfoScope *s, TfoOutput faults, const char *why, TfoOutput gradient) {
  TfoScope *checks = scope_for_checks(s);
  TfoOutput is_sound = tfo_logical_not(s, tfo_any(s, flattened(s, faults), tfo_i32(s, 0)));
  TfoOp *check = guard_assert(checks, is_sound, TFO_OUTPUTS(tfo_str(checks, why)));
  return tfo_identity(s, gradient, .control_inputs = TFO_OPS(check));
}

void pass_through(TfoScope *s, const Backward *b) {
  (void)s;
  b->dx[0] = b->dy[0];
}
