/* Reading, writing and finding variables. */
#include <tfops/replicas.h>

#include "train/private.h"

/* A body knows nothing of the variable behind a handle that it captures from an eager scope. */
static TfoOutput with_shape(TfoScope *scope, TfoOutput value, TfoShape shape) {
  bool is_unknown = value.op && scope_function(scope) && scope_root_is_eager(scope);
  return !is_unknown || output_refine_shape(scope, value, shape) ? value : FAILED_OUTPUT;
}

TfoOutput tfo_var_read(TfoScope *scope, TfoOutput variable) {
  const Variable *known = variable_required(scope, variable, "tfo_var_read", "'variable'");
  if (!known) return FAILED_OUTPUT;
  TfoOutput value = tfo_read_variable_op(scope_beside(scope, known), variable, known->spec.dtype);
  value = with_shape(scope, value, known->spec.shape);
  /* The engine keeps a loop's value on the task that it comes from, and sends it in each pass. */
  return tfo_replica_index(scope) ? tfo_identity(scope, value) : value;
}

TfoOutput tfo_var_gather(TfoScope *scope, TfoOutput variable, TfoOutput indices) {
  const Variable *known = variable_required(scope, variable, "tfo_var_gather", "'variable'");
  if (!known) return FAILED_OUTPUT;
  if (known->spec.shape.rank == 0)
    scope_invalid(scope, "tfo_var_gather: variable '%s' is a scalar, and has no rows", known->key);
  TfoOutput rows =
      tfo_resource_gather(scope_beside(scope, known), variable, indices, known->spec.dtype);
  TfoShape outer = tfo_output_shape(indices), all = known->spec.shape;
  if (!rows.op || outer.rank < 0 || all.rank < 1) return rows;
  int64_t dims[2 * TFO_MAX_RANK];
  int rank = outer.rank + all.rank - 1;
  for (int i = 0; i < rank; i++)
    dims[i] = i < outer.rank ? outer.dims[i] : all.dims[i - outer.rank + 1];
  return with_shape(scope, rows, (TfoShape){dims, rank});
}

/* The scope in which to write `value`, or NULL. */
static TfoScope *scope_to_write(TfoScope *scope, TfoOutput variable, TfoOutput value,
                                const char *call) {
  const Variable *known = variable_required(scope, variable, call, "'variable'");
  if (!known || !scope_check_output(scope, value, "the value for a variable")) return NULL;
  TfoSpec given = {tfo_output_dtype(value), tfo_output_shape(value)};
  if (spec_fits(known->spec, given)) return scope_beside(scope, known);
  scope_invalid(scope, "%s: variable '%s' is %s, but the value is %s", call, known->key,
                spec_text(known->spec).text, spec_text(given).text);
  return NULL;
}

TfoOp *tfo_var_assign(TfoScope *scope, TfoOutput variable, TfoOutput value) {
  return tfo_assign_variable_op(scope_to_write(scope, variable, value, "tfo_var_assign"), variable,
                                value);
}

TfoOp *tfo_var_add(TfoScope *scope, TfoOutput variable, TfoOutput value) {
  return tfo_assign_add_variable_op(scope_to_write(scope, variable, value, "tfo_var_add"), variable,
                                    value);
}

static TfoOutputs list_variables(TfoScope *scope, bool only_trainable) {
  const Registry *registry = registry_of(scope);
  /* With one more item, as the lists of ops have: tfo_outputs_op reads it. */
  TfoOutput *handles = registry ? scope_alloc(scope, registry->count + 1, sizeof *handles) : NULL;
  if (!handles) return failed_outputs();
  size_t count = 0;
  for (const State *state = registry->first; state; state = state->next)
    if (state->variable && (state->variable->trainable || !only_trainable))
      handles[count++] = state->variable->handle;
  return (TfoOutputs){handles, count};
}

TfoOutputs tfo_var_all(TfoScope *scope) { return list_variables(scope, false); }

TfoOutputs tfo_var_trainable(TfoScope *scope) { return list_variables(scope, true); }

TfoOutput tfo_var_find(TfoScope *scope, const char *name) {
  const Registry *registry = registry_of(scope);
  if (!registry) return FAILED_OUTPUT;
  const State *state = name ? map_get(&registry->by_key, name) : NULL;
  if (state && state->variable) return state->variable->handle;
  if (name)
    scope_fail(scope, TFO_NOT_FOUND, "tfo_var_find: there is no variable '%s'", name);
  else
    scope_invalid(scope, "tfo_var_find: the name is NULL");
  return FAILED_OUTPUT;
}

const char *tfo_var_name(TfoOutput variable) {
  const Variable *known = variable_of(variable);
  return known ? known->key : NULL;
}

TfoSpec tfo_var_spec(TfoOutput variable) {
  const Variable *known = variable_of(variable);
  return known ? known->spec : (TfoSpec){TFO_NO_DTYPE, shape_unknown()};
}
