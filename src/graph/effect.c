/* Which ops change state. The registry only says "stateful", which covers readers too. */
#include <string.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/private.h"

Effect effect_of_type(unsigned traits, bool is_stateful, bool takes_refs) {
  if (takes_refs) return EFFECT_WRITES;
  if (!is_stateful || traits & (TRAIT_MAKES_DATASET | TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP))
    return EFFECT_NONE;
  return traits & TRAIT_ONLY_READS ? EFFECT_READS : EFFECT_WRITES;
}

static Effect stronger(Effect effect, const TfoFunction *function) {
  if (!function) return EFFECT_WRITES;
  return function->effect > effect ? function->effect : effect;
}

Effect effect_of_op(const OpDef *def, const TfoAttr *attrs, int attr_count) {
  Effect effect = def->effect;
  if (!def->has_functions || def->traits & TRAIT_MAKES_DATASET) return effect;
  for (int i = 0; i < attr_count; i++) {
    TfoFunctions functions = attr_functions(&attrs[i]);
    for (size_t k = 0; k < functions.count; k++) effect = stronger(effect, functions.data[k]);
  }
  return effect;
}

static bool marks_check(TfoAttrs attrs) {
  for (size_t i = 0; i < attrs.count; i++)
    if (strcmp(attrs.data[i].name, CHECK_MARK) == 0) return true;
  return false;
}

Effect effect_of_draft(const Draft *draft) {
  const OpDef *def = draft->def;
  if (def->effect == EFFECT_WRITES && strcmp(def->type, "Assert") == 0 &&
      (marks_check(draft->scope->attrs) || marks_check(draft->extra_attrs)))
    return EFFECT_CHECKS;
  return effect_of_op(def, draft->attrs, def->attr_count);
}

bool node_is_check(const Pb__NodeDef *node) {
  for (size_t i = 0; i < node->n_attr; i++)
    if (strcmp(node->attr[i]->key, CHECK_MARK) == 0) return strcmp(node->op, "Assert") == 0;
  return false;
}
