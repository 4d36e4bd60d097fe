/* tfo_flow_cond and tfo_flow_case. */
#include <tfops/eager.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "flow/fit_shape.h"
#include "flow/flow.h"
#include "graph/function.h"
#include "graph/scope.h"

typedef struct Branch {
  BranchBody build;
  TfoOutputs args;
  size_t index;
  void *user;
} Branch;

/* The arguments are captured rather than declared, which keeps constants among them in sight. */
static void run_branch(TfoScope *body, TfoOutputs declared, void *user) {
  (void)declared;
  const Branch *branch = user;
  TfoOutput *args = scope_alloc(body, branch->args.count + 1, sizeof(TfoOutput));
  if (!args) return;
  for (size_t i = 0; i < branch->args.count; i++)
    args[i] = tfo_eager_is_on(body) ? branch->args.data[i]
                                    : function_capture(scope_function(body), branch->args.data[i]);
  if (scope_ok(body))
    branch->build(body, (TfoOutputs){args, branch->args.count}, branch->index, branch->user);
  function_capture_results(scope_function(body));
}

static const char *branch_name(TfoScope *scope, bool is_cond, size_t index) {
  if (is_cond) return index ? "if_false" : "if_true";
  return scope_format(scope, "branch %zu", index);
}

static bool check_results(TfoScope *scope, TfoFunction *const *branches, size_t index,
                          bool is_cond) {
  const char *call = is_cond ? "tfo_flow_cond" : "tfo_flow_case";
  TfoOutputs first = function_results(branches[0]);
  TfoOutputs other = function_results(branches[index]);
  if (other.count != first.count)
    return scope_invalid(scope, "%s: %s returns %zu values, but %s returns %zu", call,
                         branch_name(scope, is_cond, index), other.count,
                         branch_name(scope, is_cond, 0), first.count);
  for (size_t i = 0; i < first.count; i++) {
    TfoDType expected = tfo_output_dtype(first.data[i]);
    TfoDType given = tfo_output_dtype(other.data[i]);
    if (given != expected)
      return scope_invalid(scope, "%s: result %zu of %s is %s, but that of %s is %s", call, i,
                           branch_name(scope, is_cond, index), tfo_dtype_name(given),
                           branch_name(scope, is_cond, 0), tfo_dtype_name(expected));
  }
  return true;
}

static TfoOutputs build_op(TfoScope *scope, TfoOutput selector, TfoFunctions branches) {
  const TfoFunction *first = branches.data[0];
  TfoDTypes dtypes = tfo_function_result_dtypes(first);
  TfoShape *shapes =
      scope_copy(scope, tfo_function_result_shapes(first).data, dtypes.count, sizeof(TfoShape));
  if (!shapes) return failed_outputs();
  bool has_state = false;
  for (size_t i = 0; i < branches.count; i++) {
    has_state = has_state || function_effect(branches.data[i]) != EFFECT_NONE;
    for (size_t k = 0; k < dtypes.count; k++)
      shapes[k] =
          shape_common(scope, shapes[k], tfo_function_result_shapes(branches.data[i]).data[k]);
  }
  bool is_cond = tfo_output_dtype(selector) == TFO_BOOL;
  TfoAttr attrs[] = {
      {"Tout", TFO_ATTR_DTYPES, .dtypes = dtypes},
      {"output_shapes", TFO_ATTR_SHAPES, .shapes = {shapes, dtypes.count}},
      {"branches", TFO_ATTR_FUNCTIONS, .functions = branches},
      {0},
  };
  if (is_cond) {
    attrs[2] = (TfoAttr){"then_branch", TFO_ATTR_FUNCTION, .function = branches.data[0]};
    attrs[3] = (TfoAttr){"else_branch", TFO_ATTR_FUNCTION, .function = branches.data[1]};
  }
  static const char *const types[2][2] = {{"StatelessCase", "Case"}, {"StatelessIf", "If"}};
  TfoOp *op = tfo_op_build(flow_op_scope(scope), types[is_cond][has_state],
                           TFO_OUTPUT_LISTS(TFO_OUTPUTS(selector), tfo_function_captures(first)),
                           .attrs = {attrs, 3 + is_cond});
  return tfo_op_outputs(op);
}

static TfoOutputs build_branches(TfoScope *scope, TfoOutput selector, size_t count, Branch branch) {
  bool is_cond = tfo_output_dtype(selector) == TFO_BOOL;
  TfoFunction **functions = scope_alloc(scope, count, sizeof(TfoFunction *));
  if (!functions) return failed_outputs();
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    branch.index = i;
    functions[i] = function_begin(scope, is_cond ? branch_name(scope, true, i) : "branch");
    ok = functions[i] && function_run_body(functions[i], run_branch, &branch) &&
         check_results(scope, functions, i, is_cond);
  }
  ok = ok && flow_share_captures(functions, count);
  for (size_t i = 0; ok && i < count; i++)
    ok = function_finish(functions[i], function_results(functions[i]));
  return ok ? build_op(scope, selector, (TfoFunctions){functions, count}) : failed_outputs();
}

TfoOutputs flow_branch(TfoScope *scope, TfoOutput selector, TfoOutputs args, size_t count,
                       BranchBody build, void *user) {
  if (!scope_ok(scope)) return failed_outputs();
  Branch branch = {build, args, 0, user};
  if (!tfo_eager_is_on(scope)) return build_branches(scope, selector, count, branch);
  int64_t choice = flow_read_scalar(scope, selector);
  if (tfo_output_dtype(selector) == TFO_BOOL) choice = !choice;
  branch.index = choice >= 0 && (uint64_t)choice < count ? (size_t)choice : count - 1;
  return function_run_inline(scope, run_branch, TFO_NO_OUTPUTS, &branch);
}

typedef struct Choices {
  const TfoBody *bodies;
  void *user;
} Choices;

static void build_choice(TfoScope *body, TfoOutputs args, size_t index, void *user) {
  const Choices *choices = user;
  choices->bodies[index](body, args, choices->user);
}

static TfoOutputs choose(TfoScope *scope, const char *call, TfoDType dtype, TfoOutput selector,
                         TfoOutputs args, TfoBodies bodies, void *user) {
  if (!scope_ok(scope)) return failed_outputs();
  if (!bodies.data || bodies.count == 0) scope_invalid(scope, "%s: there are no branches", call);
  for (size_t i = 0; bodies.data && i < bodies.count && scope_ok(scope); i++)
    if (!bodies.data[i])
      scope_invalid(scope, "%s: %s is NULL", call, branch_name(scope, dtype == TFO_BOOL, i));
  const char *what =
      scope_format(scope, "%s: the %s", call, dtype == TFO_BOOL ? "condition" : "index");
  selector = fit_spec(scope, selector, (TfoSpec){dtype, TFO_SCALAR}, what, "what it takes");
  if (!selector.op || !scope_check_outputs(scope, args, scope_format(scope, "%s: args", call)))
    return failed_outputs();
  return flow_branch(scope, selector, args, bodies.count, build_choice,
                     &(Choices){bodies.data, user});
}

TfoOutputs tfo_flow_cond(TfoScope *scope, TfoOutput condition, TfoOutputs args, TfoBody if_true,
                         TfoBody if_false, void *user) {
  return choose(scope, "tfo_flow_cond", TFO_BOOL, condition, args, TFO_BODIES(if_true, if_false),
                user);
}

TfoOutputs tfo_flow_case(TfoScope *scope, TfoOutput index, TfoOutputs args, TfoBodies branches,
                         void *user) {
  return choose(scope, "tfo_flow_case", TFO_INT32, index, args, branches, user);
}
