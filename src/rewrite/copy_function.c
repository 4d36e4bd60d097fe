/* Copying a function, and the functions that it calls, with some ops replaced. */
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "rewrite/copy.h"
#include "rewrite/imported_body.h"

typedef struct Rewriting {
  const FunctionRewrite *rewrite;
  Map copies; /* by the original function's address */
} Rewriting;

static TfoFunction *rewritten(const Rewriting *job, TfoFunction *function) {
  TfoFunction *copy = function ? map_get_at(&job->copies, function, 0).pointer : NULL;
  return copy ? copy : function;
}

static bool calls_a_copied_function(const Rewriting *job, const TfoOp *op) {
  TfoAttrs attrs = op_def(op)->has_functions ? tfo_op_attrs(op) : TFO_NO_ATTRS;
  for (size_t i = 0; i < attrs.count; i++) {
    TfoFunctions functions = attr_functions(&attrs.data[i]);
    for (size_t k = 0; k < functions.count; k++)
      if (rewritten(job, functions.data[k]) != functions.data[k]) return true;
  }
  return false;
}

static bool changes(const Rewriting *job, const TfoOp *op) {
  return job->rewrite->selects(op) || calls_a_copied_function(job, op);
}

static TfoOp *clone_rewritten(const Copier *copier, TfoOp *op, TfoOutputs inputs, TfoOps controls) {
  const Rewriting *job = copier->user;
  TfoScope *s = copier->scope;
  if (!changes(job, op)) return op_clone(s, op, inputs, controls);
  TfoAttrs old = tfo_op_attrs(op);
  TfoAttr *attrs = scope_copy(s, old.data, old.count, sizeof *attrs);
  if (!attrs) return NULL;
  for (TfoAttr *attr = attrs; attr < attrs + old.count; attr++) {
    TfoFunctions functions = attr_functions(attr);
    TfoFunction **copies = scope_alloc(s, functions.count, sizeof(TfoFunction *));
    if (!copies) return NULL;
    for (size_t k = 0; k < functions.count; k++) copies[k] = rewritten(job, functions.data[k]);
    if (attr->kind == TFO_ATTR_FUNCTION) attr->function = copies[0];
    if (attr->kind == TFO_ATTR_FUNCTIONS) attr->functions.data = copies;
  }
  TfoAttrs changed = {attrs, old.count};
  return job->rewrite->selects(op) ? job->rewrite->replace(s, op, changed, inputs, controls)
                                   : op_clone_with(s, op, changed, inputs, controls);
}

static TfoFunction *copy_function(TfoScope *scope, Rewriting *job, const TfoFunction *records) {
  TfoFunction *copy = function_begin(scope, job->rewrite->name);
  TfoOutput *results = scope_alloc(scope, function_results(records).count, sizeof *results);
  if (!copy || !results) return NULL;
  Copier copier;
  copier_begin(&copier, function_scope(copy));
  copier.clone = clone_rewritten;
  copier.user = job;
  for (size_t i = 0; i < function_parameters(records).count; i++) {
    TfoOutput parameter = function_parameters(records).data[i];
    copier_bind(&copier, parameter, function_parameter_like(copy, parameter));
  }
  copier_body(&copier, records, results);
  copier_end(&copier);
  return function_finish(copy, (TfoOutputs){results, function_results(records).count}) ? copy
                                                                                       : NULL;
}

/* The functions that it calls have had their turn. */
static void copy_if_changed(TfoScope *scope, Rewriting *job, TfoFunction *function) {
  const TfoFunction *records = function_records_to_copy(scope, function);
  const TfoOp *op = records ? function_first_op(records) : NULL;
  while (op && !changes(job, op)) op = op_next(op);
  TfoFunction *copy = op ? copy_function(scope, job, records) : NULL;
  if (copy && !map_put_at(&job->copies, function, 0, (MapValue){.pointer = copy}))
    scope_check(scope, error_no_memory());
}

TfoFunction *function_rewrite(TfoScope *scope, TfoFunction *function,
                              const FunctionRewrite *rewrite) {
  if (!scope_ok(scope)) return NULL;
  Walk walk = {.body = walk_records, .user = scope};
  if (scope_check(scope, walk_function(&walk, function)) &&
      walk.call_depth - 1 > TFO_MAX_FUNCTION_DEPTH)
    scope_invalid(scope, "functions are nested more than %d deep", TFO_MAX_FUNCTION_DEPTH);
  Rewriting job = {.rewrite = rewrite};
  for (size_t i = 0; i < walk.functions.count && scope_ok(scope); i++)
    copy_if_changed(scope, &job, walk.functions.data[i]);
  TfoFunction *result = scope_ok(scope) ? rewritten(&job, function) : NULL;
  map_free(&job.copies);
  walk_free(&walk);
  return result;
}
