/* Calls that XLA compiles. The call goes to a copy of the function, in which the ops that XLA would
 * stumble over are changed, or else are refused with advice. */
#include <string.h>
#include <tfops/xla.h>

#include "expr/shapes.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/copy.h"

static const char lower[] = "_lower_using_switch_merge";

/* The engine's optimizer turns the branches and loops that ask for it into Switch and Merge nodes,
 * even in a function that is to be compiled, and XLA refuses those. */
static bool asks_to_be_lowered(const TfoOp *op) {
  TfoAttr attr = op_def(op)->has_functions ? tfo_op_attr(op, lower) : (TfoAttr){0};
  return attr.kind == TFO_ATTR_BOOL && attr.b;
}

static TfoOp *clone_unlowered(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                              TfoOps controls) {
  TfoAttr *changed = scope_copy(scope, attrs.data, attrs.count, sizeof *changed);
  if (!changed) return NULL;
  for (size_t i = 0; i < attrs.count; i++)
    if (strcmp(changed[i].name, lower) == 0) changed[i].b = false;
  return op_clone_with(scope, op, (TfoAttrs){changed, attrs.count}, inputs, controls);
}

/* The position of a stateless op's int64 seed, or -1. XLA takes only int32. */
static int wide_seed_position(const TfoOp *op) {
  if (def_attr_position(op_def(op), "Tseed") == NO_ATTR ||
      tfo_op_attr(op, "Tseed").dtype != TFO_INT64)
    return -1;
  for (int i = 0; i < op_def(op)->input_count; i++)
    if (strcmp(op_def(op)->inputs[i].name, "seed") == 0) return i;
  return -1;
}

/* A seed that int32 holds stays as it is, if it is not negative. Of any other, both halves count.
 */
static TfoOp *clone_with_narrow_seed(TfoScope *s, const TfoOp *op, TfoAttrs attrs,
                                     TfoOutputs inputs, TfoOps controls) {
  TfoAttr *changed = scope_copy(s, attrs.data, attrs.count, sizeof *changed);
  TfoOutput *given = scope_copy(s, inputs.data, inputs.count, sizeof *given);
  if (!changed || !given) return NULL;
  for (size_t i = 0; i < attrs.count; i++)
    if (strcmp(changed[i].name, "Tseed") == 0) changed[i].dtype = TFO_INT32;
  TfoOutput *seed = &given[wide_seed_position(op)];
  TfoOutput high = scaled(s, 0x9e3779b1, tfo_right_shift(s, *seed, tfo_i64(s, 32)));
  *seed = tfo_cast(s, tfo_bitwise_xor(s, *seed, high), TFO_INT32);
  return op_clone_with(s, op, (TfoAttrs){changed, attrs.count}, (TfoOutputs){given, inputs.count},
                       controls);
}

/* What to do about an op that cannot be compiled, or NULL. */
static const char *advice_for(const TfoOp *op) {
  if (op_is(op, "RecvTPUEmbeddingActivations") || op_is(op, "SendTPUEmbeddingGradients"))
    return "XLA cannot reach embedding tables: look up and minimize outside the compiled "
           "function, and pass it the results of the lookups";
  if (!op_is(op, "EmptyTensorList")) return NULL;
  KnownInts room = known_ints(op_input(op, 1));
  if (room.count != 1 || room.at[0] >= 0) return NULL;
  return "XLA needs a bound on the length of a list, and a loop's gradient keeps lists: make the "
         "loop's condition `counter < limit`, alone or in a tfo_logical_and, add 1 to that counter "
         "in each pass, and call tfo_var_gather only outside the loop";
}

static bool needs_change(const TfoOp *op) {
  return asks_to_be_lowered(op) || wide_seed_position(op) >= 0 || advice_for(op);
}

static TfoOp *clone_changed(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                            TfoOps controls) {
  if (asks_to_be_lowered(op)) return clone_unlowered(scope, op, attrs, inputs, controls);
  if (!advice_for(op)) return clone_with_narrow_seed(scope, op, attrs, inputs, controls);
  scope_fail(scope, TFO_UNIMPLEMENTED, "tfo_function_call_xla: %s: %s", tfo_op_name(op),
             advice_for(op));
  return NULL;
}

static const FunctionRewrite for_xla = {"compiled", needs_change, clone_changed};

/* The engine heeds the attr on a call, and ignores it on the function. */
TfoOutputs tfo_function_call_xla(TfoScope *scope, TfoFunction *function, TfoOutputs args) {
  TfoAttr compile = {"_XlaMustCompile", TFO_ATTR_BOOL, .b = true};
  bool is_usable = scope && function && function_root(function) == scope_root(scope) &&
                   function_is_finished(function);
  TfoFunction *compiled = is_usable ? function_rewrite(scope, function, &for_xla) : function;
  if (compiled != function) args = scope_join(scope, args, tfo_function_captures(function));
  return tfo_function_call(scope_with_attr(scope, compile), compiled, args);
}
