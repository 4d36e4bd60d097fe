/* Guards of variables, and of the ops that save them. */
#include "guard/variable.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/function.h"
#include "graph/op.h"
#include "tensor/shape.h"

typedef struct SharedNames {
  Map taken;
  const TfoOp *seen; /* the last op of the root's graph that has been looked at */
} SharedNames;

static void shared_names_free(void *names) { map_free(&((SharedNames *)names)->taken); }

/* A container's name holds no space. */
static const char *shared_key(TfoScope *scope, const char *container, const char *name) {
  return scope_format(scope, "%s %s", container, name);
}

static void take(TfoScope *scope, SharedNames *names, const char *container, const char *name) {
  const char *key = shared_key(scope, container, name);
  if (!key || map_get(&names->taken, key)) return;
  key = scope_format(scope_root(scope), "%s", key);
  if (key && !map_put(&names->taken, key, names)) scope_check(scope, error_no_memory());
}

/* Imported ops pass no guard, so the graph is read for them. */
static SharedNames *shared_names(TfoScope *scope) {
  SharedNames *names = scope_extension(scope, "shared names", sizeof *names, shared_names_free);
  if (!names || scope_root_is_eager(scope)) return names;
  for (const TfoOp *op = names->seen ? op_next(names->seen)
                                     : tfo_scope_next_op(scope_root(scope), NULL);
       op; op = op_next(op)) {
    if (op_is(op, "VarHandleOp"))
      take(scope, names, tfo_op_attr(op, "container").string,
           tfo_op_attr(op, "shared_name").string);
    names->seen = op;
  }
  return names;
}

bool guard_variable_name_is_taken(TfoScope *scope, const char *container, const char *shared_name) {
  const SharedNames *names = shared_names(scope);
  const char *key = shared_key(scope, container, shared_name);
  return names && key && map_get(&names->taken, key);
}

static void var_handle(TfoScope *s, Draft *draft) {
  const char *container = draft_attr(draft, "container").string;
  const char *name = draft_attr(draft, "shared_name").string;
  if (!*name && guard_variable_name_is_taken(s, container, name)) {
    draft_invalid(draft,
                  "this would be the same variable as an earlier VarHandleOp without a "
                  "'shared_name'; give each its own, or use tfo_var_new");
    return;
  }
  /* Ops of the root's graph are read once they exist, so that one that fails takes no name. */
  if (!scope_function(s) && !scope_root_is_eager(s)) return;
  SharedNames *names = shared_names(s);
  if (names) take(s, names, container, name);
}

static const TfoOp *declaration_of(TfoOutput handle) {
  handle = guard_source(handle);
  return op_is(handle.op, "VarHandleOp") ? handle.op : NULL;
}

/* The engine's optimizer infers from an assignment that its value has the variable's shape, and
 * would fold a check of that shape away. It cannot see through an optional. */
static TfoOutput with_hidden_shape(TfoScope *s, TfoOutput value) {
  TfoOutput wrapped = tfo_optional_from_value(s, TFO_OUTPUTS(value));
  return tfo_at(tfo_optional_get_value(s, wrapped, TFO_DTYPES(tfo_output_dtype(value)),
                                       TFO_SHAPES(TFO_UNKNOWN_SHAPE)),
                0);
}

/* An Assert, as the engine drops an EnsureShape whose output nothing reads. */
static TfoOp *assert_shape(TfoScope *s, TfoOutput value, TfoShape wanted, const char *name) {
  value = with_hidden_shape(s, value);
  TfoOutput shape = tfo_shape(s, value, .out_type = TFO_INT64);
  TfoOutput fits = tfo_equal(s, tfo_rank(s, value), tfo_i32(s, wanted.rank));
  if (wanted.rank) {
    TfoOutput dims = tfo_i64s(s, (TfoInts){wanted.dims, wanted.rank});
    TfoOutput padded = tfo_concat_v2(s, TFO_OUTPUTS(shape, dims), tfo_i32(s, 0));
    TfoOutput head =
        tfo_slice(s, padded, tfo_i32s(s, TFO_INTS(0)), tfo_i32s(s, TFO_INTS(wanted.rank)));
    TfoOutput same = tfo_logical_or(s, tfo_equal(s, head, dims), tfo_less(s, dims, tfo_i64(s, 0)));
    fits = tfo_logical_and(s, fits, tfo_all(s, same, tfo_i32(s, 0)));
  }
  const char *text = scope_format(s, "variable %s has the shape %s, but the value has", name,
                                  shape_text(wanted).text);
  return guard_assert(s, fits, TFO_OUTPUTS(tfo_str(s, text), shape));
}

static void assign_variable(TfoScope *s, Draft *draft) {
  const TfoOp *variable = declaration_of(draft_input(draft, "resource"));
  if (!variable) return;
  TfoOutput value = draft_input(draft, "value");
  const char *name = tfo_op_attr(variable, "shared_name").string;
  TfoDType dtype = tfo_op_attr(variable, "dtype").dtype;
  TfoShape wanted = tfo_op_attr(variable, "shape").shape, known = tfo_output_shape(value);
  if (dtype != tfo_output_dtype(value) || !shape_is_compatible(known, wanted))
    draft_invalid(draft, "variable '%s' is %s%s, but input 'value' is %s%s", name,
                  tfo_dtype_name(dtype), shape_text(wanted).text,
                  tfo_dtype_name(tfo_output_dtype(value)), shape_text(known).text);
  else if (!shape_implies(known, wanted))
    draft_after(draft, assert_shape(scope_for_checks(s), value, wanted, name));
}

static bool check_saved(Draft *draft, const char *input) {
  TfoOutputs values = draft_inputs(draft, input);
  for (size_t i = 0; i < values.count; i++)
    if (tfo_output_dtype(values.data[i]) == TFO_RESOURCE)
      return draft_invalid(draft, "item %zu of input '%s' is a handle; read the variable's value",
                           i, input);
  return true;
}

static void save(TfoScope *s, Draft *draft) {
  (void)s;
  check_saved(draft, "data");
}

/* The empty key is the index's header, and the engine aborts on it. */
static void save_v2(TfoScope *s, Draft *draft) {
  static const char complaint[] = "input 'tensor_names' holds an empty name";
  if (!check_saved(draft, "tensors")) return;
  TfoOutput names = draft_input(draft, "tensor_names");
  TfoTensor *known = output_constant(names);
  for (size_t i = 0; i < tfo_tensor_count(known); i++)
    if (!tfo_tensor_string(known, i).size) draft_invalid(draft, "%s", complaint);
  if (!known) {
    s = scope_for_checks(s);
    TfoOutput flat = tfo_reshape(s, names, tfo_i32s(s, TFO_INTS(-1)));
    TfoOutput named = tfo_all(s, tfo_not_equal(s, flat, tfo_str(s, "")), tfo_i32(s, 0));
    draft_after(draft, guard_assert(s, named, TFO_OUTPUTS(tfo_str(s, complaint))));
  }
  tfo_tensor_free(known);
}

const GuardRow variable_guards[] = {
    {"VarHandleOp", var_handle},
    {"AssignVariableOp", assign_variable},
    {"Save", save},
    {"SaveSlices", save},
    {"SaveV2", save_v2},
    {NULL, NULL},
};
