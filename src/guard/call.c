/* Ops that call functions. The engine checks signatures only when it runs them, or not at all. */
#include <tfops/tensor.h>

#include "graph/call_depth.h"
#include "graph/function.h"
#include "graph/op.h"
#include "guard/guard.h"
#include "tensor/shape.h"

bool guard_parameters(Draft *draft, const char *attr, const TfoFunction *function,
                      TfoDTypes given) {
  TfoDTypes taken = function_parameter_dtypes(function);
  if (taken.count != given.count && tfo_function_captures(function).count)
    return draft_invalid(draft,
                         "function '%s' takes %zu values, of which the last %zu are "
                         "tfo_function_captures, but gets %zu",
                         attr, taken.count, tfo_function_captures(function).count, given.count);
  if (taken.count != given.count)
    return draft_invalid(draft, "function '%s' takes %zu values, but gets %zu", attr, taken.count,
                         given.count);
  for (size_t i = 0; i < taken.count; i++)
    if (taken.data[i] && taken.data[i] != given.data[i])
      return draft_invalid(draft, "function '%s' takes %s as value %zu, but gets %s", attr,
                           tfo_dtype_name(taken.data[i]), i, tfo_dtype_name(given.data[i]));
  return true;
}

bool guard_results(Draft *draft, const char *attr, const TfoFunction *function, TfoDTypes expected,
                   const char *source) {
  TfoDTypes made = tfo_function_result_dtypes(function);
  if (made.count != expected.count)
    return draft_invalid(draft, "function '%s' returns %zu values, but %s has %zu", attr,
                         made.count, source, expected.count);
  for (size_t i = 0; i < made.count; i++)
    if (made.data[i] && made.data[i] != expected.data[i])
      return draft_invalid(draft, "function '%s' returns %s as value %zu, but %s has %s", attr,
                           tfo_dtype_name(made.data[i]), i, source,
                           tfo_dtype_name(expected.data[i]));
  return true;
}

/* A body was built for its parameters' shapes, and may have folded them in. */
static bool check_shapes(Draft *draft, const char *attr, const TfoFunction *function,
                         TfoOutputs args) {
  size_t skipped = function_parameter_dtypes(function).count - args.count;
  for (size_t i = 0; i < args.count && i + skipped < function_parameters(function).count; i++) {
    TfoShape taken = tfo_output_shape(function_parameters(function).data[i + skipped]);
    TfoShape given = tfo_output_shape(args.data[i]);
    if (!shape_is_compatible(taken, given))
      return draft_invalid(draft, "function '%s' takes shape %s as value %zu, but gets %s", attr,
                           shape_text(taken).text, i + skipped, shape_text(given).text);
  }
  return true;
}

/* The engine believes `output_shapes`, and folds the shapes of the op's outputs from it. */
static bool check_promised(Draft *draft, const char *attr, const TfoFunction *function) {
  TfoShapes promised = draft_attr(draft, "output_shapes").shapes,
            made = tfo_function_result_shapes(function);
  for (size_t i = 0; i < promised.count && i < made.count; i++)
    if (!shape_is_compatible(made.data[i], promised.data[i]))
      return draft_invalid(
          draft, "function '%s' returns shape %s as value %zu, but output_shapes has %s", attr,
          shape_text(made.data[i]).text, i, shape_text(promised.data[i]).text);
  return true;
}

/* A body's results are its next arguments. Without `output_shapes`, a graph also takes each value
 * to keep the shape that it enters with. */
static bool check_next_pass(Draft *draft, const TfoFunction *body, TfoOutputs inputs) {
  bool keeps =
      scope_builds_nodes(draft_scope(draft)) && !draft_attr(draft, "output_shapes").shapes.count;
  for (size_t i = 0;
       i < tfo_function_result_shapes(body).count && i < function_parameters(body).count; i++) {
    TfoShape made = tfo_function_result_shapes(body).data[i];
    TfoShape taken = tfo_output_shape(function_parameters(body).data[i]);
    if (!shape_is_compatible(made, taken))
      return draft_invalid(draft, "function 'body' takes shape %s as value %zu, but returns %s",
                           shape_text(taken).text, i, shape_text(made).text);
    TfoShape first = keeps ? tfo_output_shape(inputs.data[i]) : TFO_UNKNOWN_SHAPE;
    if (!shape_is_compatible(made, first))
      return draft_invalid(draft,
                           "value %zu enters with shape %s, but function 'body' returns %s: give "
                           "output_shapes that fit both",
                           i, shape_text(first).text, shape_text(made).text);
  }
  return check_promised(draft, "body", body);
}

static bool check_call(Draft *draft, const char *attr, const TfoFunction *function,
                       const char *input) {
  return guard_parameters(draft, attr, function, draft_attr(draft, "Tin").dtypes) &&
         check_shapes(draft, attr, function, draft_inputs(draft, input)) &&
         guard_results(draft, attr, function, draft_attr(draft, "Tout").dtypes, "Tout") &&
         check_promised(draft, attr, function);
}

static void guard_call(TfoScope *scope, Draft *draft) {
  const TfoFunction *function = draft_attr(draft, "f").function;
  if (check_call(draft, "f", function, "args") && !scope_function(scope) &&
      !scope_root_is_eager(scope))
    draft_check(draft, call_depth_check(function));
}

static void guard_if(TfoScope *scope, Draft *draft) {
  (void)scope;
  if (check_call(draft, "then_branch", draft_attr(draft, "then_branch").function, "input"))
    check_call(draft, "else_branch", draft_attr(draft, "else_branch").function, "input");
}

static void guard_case(TfoScope *scope, Draft *draft) {
  TfoFunctions branches = draft_attr(draft, "branches").functions;
  for (size_t i = 0; i < branches.count && scope_ok(scope); i++) {
    char label[40];
    snprintf(label, sizeof label, "branches[%zu]", i);
    check_call(draft, label, branches.data[i], "input");
  }
}

static void guard_while(TfoScope *scope, Draft *draft) {
  (void)scope;
  const TfoFunction *cond = draft_attr(draft, "cond").function;
  const TfoFunction *body = draft_attr(draft, "body").function;
  TfoDTypes values = draft_attr(draft, "T").dtypes;
  TfoOutputs inputs = draft_inputs(draft, "input");
  if (guard_parameters(draft, "cond", cond, values) && check_shapes(draft, "cond", cond, inputs) &&
      guard_parameters(draft, "body", body, values) && check_shapes(draft, "body", body, inputs) &&
      guard_results(draft, "body", body, values, "the loop") &&
      check_next_pass(draft, body, inputs) && tfo_function_result_dtypes(cond).count != 1)
    draft_invalid(draft, "function 'cond' returns %zu values, but must return one",
                  tfo_function_result_dtypes(cond).count);
}

static void guard_for(TfoScope *scope, Draft *draft) {
  const TfoFunction *body = draft_attr(draft, "body").function;
  TfoDTypes values = draft_attr(draft, "T").dtypes;
  TfoDType *given = scope_alloc(scope, values.count + 1, sizeof *given);
  if (!given) return;
  given[0] = TFO_INT32;
  for (size_t i = 0; i < values.count; i++) given[i + 1] = values.data[i];
  if (guard_parameters(draft, "body", body, (TfoDTypes){given, values.count + 1}))
    guard_results(draft, "body", body, values, "the loop");
}

/* The engine notices a mismatch only when a session makes the kernel, and then fails every run. */
static void guard_const(TfoScope *scope, Draft *draft) {
  (void)scope;
  TfoDType value = TFO_NO_DTYPE, dtype = TFO_NO_DTYPE;
  TfoAttrs attrs = draft_given_attrs(draft);
  for (size_t i = 0; i < attrs.count; i++) {
    if (attrs.data[i].kind == TFO_ATTR_TENSOR) value = tfo_tensor_dtype(attrs.data[i].tensor);
    if (attrs.data[i].kind == TFO_ATTR_DTYPE) dtype = attrs.data[i].dtype;
  }
  if (value != dtype)
    draft_invalid(draft, "attr 'value' is %s, but attr 'dtype' is %s", tfo_dtype_name(value),
                  tfo_dtype_name(dtype));
}

const GuardRow call_guards[] = {
    {"PartitionedCall", guard_call},
    {"StatefulPartitionedCall", guard_call},
    {"RemoteCall", guard_call},
    {"If", guard_if},
    {"StatelessIf", guard_if},
    {"Case", guard_case},
    {"StatelessCase", guard_case},
    {"While", guard_while},
    {"StatelessWhile", guard_while},
    {"For", guard_for},
    {"Const", guard_const},
    {"HostConst", guard_const},
    {NULL, NULL},
};
