/* The rules of ops whose graph gives them a gradient of their own: see graph/custom_gradient.h. */
#include <string.h>

#include "grad/reverse_pass.h"
#include "graph/custom_gradient.h"
#include "graph/function.h"
#include "rewrite/saved_gradient.h"
#include "tensor/shape.h"

/* A gradient function wants a value for every output, and ignores those of handles. */
static TfoOutput dy_or_filler(TfoScope *s, const Backward *b, size_t output) {
  TfoDType dtype = tfo_output_dtype(b->y[output]);
  if (dtype == TFO_RESOURCE) return op_is(b->op, "IdentityN") ? b->x[output] : b->y[output];
  return dtype_carries_gradient(dtype) ? backward_dy(b, output) : tfo_zeros_like(s, b->y[output]);
}

static TfoFunction *callee_of(TfoScope *s, const TfoOp *op) {
  if (op_has_trait(op, TRAIT_CALL)) return tfo_op_attr(op, "f").function;
  return scope_find_function(s, tfo_op_type(op));
}

static void own_function_grad(TfoScope *s, const Backward *b) {
  TfoFunction *gradient = function_gradient(callee_of(s, b->op));
  OutputVector args = {0};
  for (size_t i = 0; i < b->input_count; i++) output_vector_push(s, &args, b->x[i]);
  for (size_t i = 0; i < b->output_count; i++) output_vector_push(s, &args, dy_or_filler(s, b, i));
  TfoOutputs results = tfo_function_call(s, gradient, outputs_of(args));
  if (scope_ok(s) && results.count != b->input_count)
    scope_invalid(s, "%s returns %zu gradients for %zu inputs", tfo_function_name(gradient),
                  results.count, b->input_count);
  for (size_t i = 0; i < b->input_count && scope_ok(s); i++)
    backward_add(b, i, dense_gradient(results.data[i]));
}

static void call_saved(TfoScope *s, const Backward *b, TfoFunction *gradient,
                       const SavedGradient *saved) {
  size_t added = 0, dy_count = function_parameter_dtypes(gradient).count - saved->capture_count;
  for (size_t i = 0; i < saved->capture_count; i++) added += !saved->captures[i].value.op;
  if (dy_count + added != b->output_count || saved->place_count + added != b->input_count) {
    scope_invalid(s, "its saved gradient, %s, does not fit it", tfo_function_name(gradient));
    return;
  }
  OutputVector args = {0};
  for (size_t i = 0; i < dy_count; i++) output_vector_push(s, &args, dy_or_filler(s, b, i));
  for (size_t i = 0, next = saved->place_count; i < saved->capture_count; i++)
    output_vector_push(s, &args,
                       saved->captures[i].value.op ? saved->captures[i].value : b->x[next++]);
  TfoOutputs results = tfo_function_call(s, gradient, outputs_of(args));
  for (size_t i = 0; i < saved->place_count && scope_ok(s); i++) {
    GradientPlace place = saved->places[i];
    if (place.result < 0) continue;
    TfoOutput indices = place.is_rows ? tfo_at(results, place.result + 1) : FAILED_OUTPUT;
    backward_add(b, i, (Gradient){tfo_at(results, place.result), indices});
  }
}

static void refuse_mark(TfoScope *s, const TfoOp *op) {
  const char *mark = tfo_op_attr(op, GRADIENT_MARK).string;
  TfoAttr fault = tfo_op_attr(op, SAVED_GRADIENT_FAULT);
  if (fault.kind == TFO_ATTR_STRING)
    scope_fail(s, TFO_UNIMPLEMENTED, "its custom gradient '%s' cannot be used: %s", mark,
               fault.string);
  else
    scope_fail(s, TFO_UNIMPLEMENTED,
               "its custom gradient '%s' was not saved with it; save the model with "
               "tf.saved_model.SaveOptions(experimental_custom_gradients=True), or give %s a rule "
               "with tfo_gradients_set_rule",
               mark, tfo_op_type(op));
}

static void marked_grad(TfoScope *s, const Backward *b) {
  TfoAttr name = tfo_op_attr(b->op, SAVED_GRADIENT_ATTR);
  TfoFunction *gradient = name.kind == TFO_ATTR_STRING ? scope_find_function(s, name.string) : NULL;
  if (!gradient) {
    refuse_mark(s, b->op);
    return;
  }
  Arena arena = {0};
  SavedGradient saved;
  if (scope_check(s, saved_gradient_describe(s, &arena, gradient, &saved)))
    call_saved(s, b, gradient, &saved);
  arena_free(&arena);
}

static void straight_through_grad(TfoScope *s, const Backward *b) {
  (void)s;
  backward_add(b, 0, backward_gradient(b, 0));
}

const Rule *custom_rule_for(TfoScope *scope, const TfoOp *op) {
  static const Rule own_function = {.build = own_function_grad, .is_structure = true};
  static const Rule marked = {.build = marked_grad, .is_structure = true};
  static const Rule straight_through = {.build = straight_through_grad, .is_structure = true};
  if (!scope_has_custom_gradients(scope)) return NULL;
  if (function_gradient(callee_of(scope, op))) return &own_function;
  TfoAttr mark = tfo_op_attr(op, GRADIENT_MARK);
  if (mark.kind != TFO_ATTR_STRING || !mark_is_custom(mark.bytes) || op_is(op, mark.string))
    return NULL;
  /* TensorFlow 1's gradient_override_map may name the rule of another op. */
  bool is_unary = op_input_count(op) == 1 && op_output_count(op) == 1;
  return is_unary && strcmp(mark.string, "Identity") == 0 ? &straight_through : &marked;
}
