/* tfo_flow_while. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "flow/fit_shape.h"
#include "flow/flow.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/shape.h"

typedef struct Loop {
  TfoBody condition;
  TfoBody body;
  void *user;
  TfoSpec *specs;
  size_t count;
  int64_t parallel_iterations;
} Loop;

/* The values, each known to fit its spec. */
static TfoOutputs fit_values(TfoScope *scope, const Loop *loop, TfoOutputs values,
                             const char *kind) {
  if (scope_ok(scope) && values.count != loop->count)
    scope_invalid(scope, "tfo_flow_while: the body returns %zu values, but the loop has %zu",
                  values.count, loop->count);
  TfoOutput *fitted = scope_alloc(scope, loop->count + 1, sizeof(TfoOutput));
  for (size_t i = 0; fitted && i < loop->count; i++) {
    char what[80];
    snprintf(what, sizeof what, "tfo_flow_while: %s %zu", kind, i);
    fitted[i] = fit_spec(scope, values.data[i], loop->specs[i], what, "the loop's value");
  }
  return scope_ok(scope) ? (TfoOutputs){fitted, loop->count} : failed_outputs();
}

static TfoOutput fit_condition(TfoScope *scope, TfoOutputs results) {
  if (scope_ok(scope) && results.count != 1)
    scope_invalid(scope, "tfo_flow_while: the condition returns %zu values, not 1", results.count);
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  return fit_spec(scope, results.data[0], (TfoSpec){TFO_BOOL, TFO_SCALAR},
                  "tfo_flow_while: the condition", "what it takes");
}

/* The engine places a loop, and a gradient finds a variable, by the handle that goes in. */
static void check_handles(TfoScope *scope, TfoOutputs before, TfoOutputs after) {
  for (size_t i = 0; i < after.count && scope_ok(scope); i++)
    if (tfo_output_dtype(after.data[i]) == TFO_RESOURCE &&
        !output_equal(flow_source(after.data[i]), flow_source(before.data[i])))
      scope_invalid(scope, "tfo_flow_while: the body replaces value %zu, a resource handle", i);
}

static TfoOutputs run_loop(TfoScope *scope, const Loop *loop, TfoOutputs values) {
  for (;;) {
    TfoOutput more =
        fit_condition(scope, function_run_inline(scope, loop->condition, values, loop->user));
    if (!flow_read_scalar(scope, more)) return scope_ok(scope) ? values : failed_outputs();
    TfoOutputs next = function_run_inline(scope, loop->body, values, loop->user);
    next = fit_values(scope, loop, next, "result");
    check_handles(scope, values, next);
    values = next;
  }
}

/* Python's gradient of a While takes its first two values for a count of the passes and a limit on
 * them, so a loop has these in front of the user's, and a saved one can be trained there too. */
enum { OWN_VALUES = 2 };

static TfoOutputs users_values(TfoOutputs all) {
  return (TfoOutputs){all.data + OWN_VALUES, all.count - OWN_VALUES};
}

#define CONDITION_NAME "while_condition"
#define BODY_NAME "while_body"

TfoOutput flow_passes_so_far(const TfoFunction *function) {
  const char *name = tfo_function_name(function);
  TfoOutputs all = function_parameters(function);
  bool is_loop = strcmp(name, BODY_NAME) == 0 || strcmp(name, CONDITION_NAME) == 0;
  return is_loop && all.count >= OWN_VALUES ? all.data[0] : FAILED_OUTPUT;
}

typedef struct Callback {
  TfoBody build;
  void *user;
} Callback;

static void run_callback(TfoScope *scope, TfoOutputs args, void *user) {
  const Callback *callback = user;
  callback->build(scope, users_values(args), callback->user);
}

static TfoFunction *open_function(TfoScope *scope, const Loop *loop, TfoOutputs initial,
                                  const char *name, TfoBody build) {
  TfoFunction *function = function_begin(scope, name);
  if (!function) return NULL;
  for (size_t i = 0; i < OWN_VALUES; i++)
    function_parameter(function, (TfoSpec){TFO_INT32, TFO_SCALAR});
  for (size_t i = 0; i < loop->count; i++)
    output_copy_handle_data(function_scope(function), initial.data[i],
                            function_parameter(function, loop->specs[i]));
  if (!function_run_body(function, run_callback, &(Callback){build, loop->user})) return NULL;
  function_capture_results(function);
  return scope_ok(scope) ? function : NULL;
}

static TfoOutputs build_op(TfoScope *scope, const Loop *loop, TfoOutputs initial,
                           TfoFunction *condition, TfoFunction *body) {
  TfoOutputs inputs = scope_join(scope, TFO_OUTPUTS(tfo_i32(scope, 0), tfo_i32(scope, -1)),
                                 scope_join(scope, initial, tfo_function_captures(body)));
  TfoShape *shapes = scope_alloc(scope, inputs.count, sizeof(TfoShape));
  if (!shapes) return failed_outputs();
  for (size_t i = 0; i < inputs.count; i++)
    shapes[i] = tfo_output_shape(function_parameters(body).data[i]);
  bool has_state =
      function_effect(condition) != EFFECT_NONE || function_effect(body) != EFFECT_NONE;
  TfoOp *op = tfo_op_build(
      flow_op_scope(scope), has_state ? "While" : "StatelessWhile", TFO_OUTPUT_LISTS(inputs),
      .attrs = TFO_ATTRS({"cond", TFO_ATTR_FUNCTION, .function = condition},
                         {"body", TFO_ATTR_FUNCTION, .function = body},
                         {"output_shapes", TFO_ATTR_SHAPES, .shapes = {shapes, inputs.count}},
                         {"parallel_iterations", TFO_ATTR_INT, .i = loop->parallel_iterations}));
  if (!op) return failed_outputs();
  TfoOutputs results =
      users_values((TfoOutputs){tfo_op_outputs(op).data, OWN_VALUES + loop->count});
  for (size_t i = 0; i < loop->count; i++)
    output_copy_handle_data(scope, initial.data[i], results.data[i]);
  return results;
}

static TfoOutputs build_loop(TfoScope *scope, const Loop *loop, TfoOutputs initial) {
  TfoFunction *condition = open_function(scope, loop, initial, CONDITION_NAME, loop->condition);
  if (!condition) return failed_outputs();
  TfoOutput more = fit_condition(function_scope(condition), function_results(condition));
  TfoFunction *body = open_function(scope, loop, initial, BODY_NAME, loop->body);
  if (!body) return failed_outputs();

  TfoScope *s = function_scope(body);
  TfoOutputs all = function_parameters(body);
  TfoOutputs next = fit_values(s, loop, function_results(body), "result");
  check_handles(s, users_values(all), next);
  next = scope_join(s, TFO_OUTPUTS(tfo_add_v2(s, all.data[0], tfo_i32(s, 1)), all.data[1]), next);
  bool ok = flow_share_captures((TfoFunction *[]){body, condition}, 2) &&
            function_finish(condition, TFO_OUTPUTS(more)) &&
            function_finish(body, scope_join(s, next, function_stand_ins(body)));
  return ok ? build_op(scope, loop, initial, condition, body) : failed_outputs();
}

OPTIONS_READER(read_options, TfoFlowWhileOptions, TFO_FLOW_WHILE_DEFAULTS, 3,
               OPTION(parallel_iterations));

static TfoError *read_arguments(TfoOutputs initial, TfoBody condition, TfoBody body,
                                const TfoFlowWhileOptions *given, TfoFlowWhileOptions *options) {
  TRY(read_options(given, options));
  if (!condition || !body) return error_invalid("the %s is NULL", body ? "condition" : "body");
  if (options->parallel_iterations < 1 || options->parallel_iterations > 1 << 20)
    return error_invalid("parallel_iterations is %" PRId64 ", not from 1 to 1048576",
                         options->parallel_iterations);
  TfoShapes shapes = options->shapes;
  if (!shapes.data && shapes.count) return error_invalid("the shapes are NULL");
  if (shapes.data && shapes.count != initial.count)
    return error_invalid("there are %zu shapes for %zu values", shapes.count, initial.count);
  for (size_t i = 0; i < shapes.count; i++)
    TRY(error_prefix(shape_check(shapes.data[i]), "shape %zu", i));
  return NULL;
}

TfoOutputs tfo_flow_while_with(TfoScope *scope, TfoOutputs initial, TfoBody condition, TfoBody body,
                               void *user, const TfoFlowWhileOptions *given) {
  TfoFlowWhileOptions options;
  if (!scope_ok(scope) || !scope_check_outputs(scope, initial, "tfo_flow_while: initial") ||
      !scope_check(scope, error_prefix(read_arguments(initial, condition, body, given, &options),
                                       "tfo_flow_while")))
    return failed_outputs();
  TfoSpec *specs = scope_alloc(scope, initial.count, sizeof(TfoSpec));
  if (!specs) return failed_outputs();
  for (size_t i = 0; i < initial.count; i++) {
    specs[i].dtype = tfo_output_dtype(initial.data[i]);
    specs[i].shape =
        options.shapes.data ? options.shapes.data[i] : tfo_output_shape(initial.data[i]);
  }
  Loop loop = {condition, body, user, specs, initial.count, options.parallel_iterations};
  initial = fit_values(scope, &loop, initial, "initial value");
  if (!scope_ok(scope)) return failed_outputs();
  return tfo_eager_is_on(scope) ? run_loop(scope, &loop, initial)
                                : build_loop(scope, &loop, initial);
}
