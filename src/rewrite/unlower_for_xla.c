/* Copies of functions for XLA. The engine's optimizer turns the branches and loops that ask for it
 * into Switch and Merge nodes, even in a function that is to be compiled, and XLA refuses those. */
#include <tfops/op.h>

#include "flow/flow.h"
#include "graph/draft.h"
#include "rewrite/copy.h"

static bool asks_to_be_lowered(const TfoAttr *attr) {
  return strcmp(attr->name, "_lower_using_switch_merge") == 0 && attr->kind == TFO_ATTR_BOOL &&
         attr->b;
}

static bool has_lowered_ops(TfoScope *scope, TfoFunction *function, int depth) {
  if (depth > TFO_MAX_FUNCTION_DEPTH)
    return scope_invalid(scope, "functions are nested more than %d deep", TFO_MAX_FUNCTION_DEPTH);
  const TfoFunction *records = function ? function_records(scope, function) : NULL;
  for (const TfoOp *op = records ? records->body.first : NULL; op; op = op->next) {
    TfoAttrs attrs = op->def->has_functions ? tfo_op_attrs(op) : TFO_NO_ATTRS;
    for (size_t i = 0; i < attrs.count; i++) {
      if (asks_to_be_lowered(&attrs.data[i])) return true;
      TfoFunctions inner = attr_functions(&attrs.data[i]);
      for (size_t k = 0; k < inner.count; k++)
        if (has_lowered_ops(scope, inner.data[k], depth + 1)) return true;
    }
  }
  return false;
}

static TfoOp *clone_unlowered(TfoScope *scope, const TfoOp *op, TfoOutputs inputs,
                              TfoOps controls) {
  if (!op->def->has_functions) return op_clone(scope, op, inputs, controls);
  TfoAttrs attrs = tfo_op_attrs(op);
  TfoOp changed = *op;
  changed.attrs = scope_copy(scope, attrs.data, attrs.count, sizeof(TfoAttr));
  for (size_t i = 0; changed.attrs && i < attrs.count; i++) {
    TfoAttr *attr = &changed.attrs[i];
    TfoFunctions old = attr_functions(attr);
    TfoFunction **copies = scope_alloc(scope, old.count, sizeof(TfoFunction *));
    if (!copies) return NULL;
    for (size_t k = 0; k < old.count; k++) copies[k] = function_unlowered(scope, old.data[k]);
    if (attr->kind == TFO_ATTR_FUNCTION) attr->function = copies[0];
    if (attr->kind == TFO_ATTR_FUNCTIONS) attr->functions.data = copies;
    if (asks_to_be_lowered(attr)) attr->b = false;
  }
  return op_clone(scope, &changed, inputs, controls);
}

TfoFunction *function_unlowered(TfoScope *scope, TfoFunction *function) {
  if (!scope_ok(scope) || !has_lowered_ops(scope, function, 0)) return function;
  const TfoFunction *records = function_records(scope, function);
  TfoFunction *copy = function_begin(scope, "compiled");
  TfoOutput *results = records ? scope_alloc(scope, records->results.count, sizeof *results) : NULL;
  if (!copy || !results) return NULL;
  Copier copier;
  copier_begin(&copier, copy->scope);
  copier.clone = clone_unlowered;
  for (size_t i = 0; i < records->parameters.count; i++) {
    TfoOutput parameter = records->parameters.data[i];
    copier_bind(&copier, parameter, function_parameter_like(copy, parameter));
  }
  copier_body(&copier, records, results);
  copier_end(&copier);
  return function_finish(copy, (TfoOutputs){results, records->results.count}) ? copy : NULL;
}
