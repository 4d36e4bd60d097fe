#include "rewrite/saved_gradient.h"

#include <string.h>

#include "flow/flow.h"
#include "graph/custom_gradient.h"
#include "graph/function.h"
#include "graph/op.h"
#include "rewrite/imported_body.h"

static GradientDescriber describer;

void saved_gradients_register(GradientDescriber hook) { describer = hook; }

TfoError *saved_gradient_describe(TfoScope *scope, Arena *arena, const TfoFunction *gradient,
                                  SavedGradient *saved) {
  TRY(describer(scope, arena, gradient, saved));
  if (saved->capture_count <= function_parameter_dtypes(gradient).count) return NULL;
  return error_invalid("%s captures more values than it takes", tfo_function_name(gradient));
}

static int parameter_for(TfoScope *scope, TfoOutput value, const TfoFunction *holder, int depth);

/* The same, for one function of an op that is given the value as its parameter `position`. */
static int parameter_through(TfoScope *scope, const TfoOp *op, TfoFunction *callee, size_t position,
                             const TfoFunction *holder, int depth) {
  const TfoFunction *records = callee ? function_records(scope, callee) : NULL;
  if (!records || position >= function_parameters(records).count) return -1;
  TfoOutput parameter = function_parameters(records).data[position];
  TfoOutputs results = function_results(records);
  if (op_has_trait(op, TRAIT_LOOP) &&
      (position >= results.count || !output_equal(flow_source(results.data[position]), parameter)))
    return -1;
  return callee == holder ? (int)position : parameter_for(scope, parameter, holder, depth + 1);
}

/* The parameter of `holder` that a value of an enclosing function is passed down to, or -1.
 * Captures come after other parameters, which may be given the same value, so the last counts. */
static int parameter_for(TfoScope *scope, TfoOutput value, const TfoFunction *holder, int depth) {
  int last = -1;
  if (depth > TFO_MAX_FUNCTION_DEPTH) return last;
  for (const TfoOp *op = op_next(value.op); op; op = op_next(op)) {
    if (!op_has_trait(op, TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP)) continue;
    int skipped = op_has_trait(op, TRAIT_BRANCH), input = op_input_count(op) - 1;
    while (input >= skipped && !output_equal(op_input(op, input), value)) input--;
    TfoAttrs attrs = input >= skipped ? tfo_op_attrs(op) : TFO_NO_ATTRS;
    for (size_t i = 0; i < attrs.count; i++) {
      TfoFunctions callees = attr_functions(&attrs.data[i]);
      for (size_t k = 0; k < callees.count; k++) {
        int found = parameter_through(scope, op, callees.data[k], input - skipped, holder, depth);
        if (found > last) last = found;
      }
    }
  }
  return last;
}

/* What a node of `holder` calls a captured tensor. A function that has the same mark is the holder,
 * or one of which Python made it a copy. */
static TfoError *find_reference(TfoScope *scope, Arena *arena, const TfoFunction *holder,
                                const char *mark, const GradientCapture *capture,
                                char **reference) {
  TfoFunction *owner = scope_find_function(scope, capture->function);
  *reference = (char *)capture->tensor;
  if (function_has_mark(owner, mark)) return NULL;
  TfoOutput value = owner ? imported_value(scope, owner, capture->tensor) : FAILED_OUTPUT;
  int position = value.op ? parameter_for(scope, value, holder, 0) : -1;
  TRY(tfo_scope_take_error(scope));
  if (position < 0)
    return error_new(TFO_UNIMPLEMENTED, "it uses '%s' of %s, which does not reach the op",
                     capture->tensor, capture->function);
  Pb__FunctionDef *message;
  TRY(function_message(holder, &message));
  *reference = arena_format(arena, "%s", message->signature->input_arg[position]->name);
  pb__function_def__free_unpacked(message, NULL);
  return *reference ? NULL : error_no_memory();
}

static TfoError *add_inputs(TfoScope *scope, Arena *arena, const TfoFunction *holder,
                            const char *mark, const Pb__NodeDef **node) {
  SavedGradient saved;
  TRY(saved_gradient_describe(scope, arena, marked_gradient(holder, mark), &saved));
  Pb__NodeDef *longer = arena_copy(arena, *node, 1, sizeof *longer);
  char **inputs = arena_alloc(arena, (*node)->n_input + saved.capture_count, sizeof *inputs);
  if (!longer || !inputs) return error_no_memory();
  for (size_t i = 0; i < longer->n_input; i++) inputs[i] = longer->input[i];
  longer->input = inputs;
  for (size_t i = 0; i < saved.capture_count; i++) {
    if (saved.captures[i].value.op) continue;
    if (strcmp(longer->op, "IdentityN") != 0)
      return error_new(TFO_UNIMPLEMENTED, "it uses tensors of the forward pass");
    TRY(find_reference(scope, arena, holder, mark, &saved.captures[i], &inputs[longer->n_input++]));
  }
  *node = longer;
  return NULL;
}

TfoError *saved_gradient_attach(TfoScope *scope, Arena *arena, TfoFunction *holder,
                                const Pb__NodeDef **node, TfoAttr *attr) {
  TfoBytes bytes = node_mark(*node);
  const char *mark = arena_text(arena, bytes.data, bytes.size);
  if (!mark) return error_no_memory();
  const TfoFunction *gradient = marked_gradient(holder, mark);
  if (!gradient) return NULL;
  /* A fault counts only if a gradient reaches the op. */
  TfoError *fault = add_inputs(scope, arena, holder, mark, node);
  if (tfo_error_code(fault) == TFO_RESOURCE_EXHAUSTED) return fault;
  const char *text =
      arena_format(arena, "%s", fault ? tfo_error_message(fault) : tfo_function_name(gradient));
  *attr = (TfoAttr){fault ? SAVED_GRADIENT_FAULT : SAVED_GRADIENT_ATTR, TFO_ATTR_STRING,
                    .string = text};
  tfo_error_free(fault);
  return text ? NULL : error_no_memory();
}
