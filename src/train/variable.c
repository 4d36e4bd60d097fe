#include <inttypes.h>
#include <string.h>

#include "base/options.h"
#include "graph/function.h"
#include "graph/name.h"
#include "graph/op.h"
#include "guard/variable.h"
#include "train/private.h"

const char *variable_key(const Variable *variable) { return variable->key; }
bool variable_is_trainable(const Variable *variable) { return variable->trainable; }
TfoOutputs variable_values(const Variable *variable) { return variable->state->values; }

const Variable *variable_of(TfoOutput handle) {
  if (!output_is_valid(handle)) return NULL;
  handle = function_origin(handle);
  const Registry *registry = scope_find_extension(op_scope(handle.op), "train");
  return registry ? map_get_at(&registry->by_handle, handle.op, 0).pointer : NULL;
}

const Variable *variable_required(TfoScope *scope, TfoOutput handle, const char *call,
                                  const char *what) {
  char label[96];
  snprintf(label, sizeof label, "%s: %s", call, what);
  if (!scope_ok(scope) || !scope_check_output(scope, handle, label)) return NULL;
  const Variable *variable = variable_of(handle);
  if (!variable)
    scope_invalid(scope, "%s is an output of '%s', not a handle from tfo_var_new or tfo_var_from",
                  label, tfo_op_name(handle.op));
  return variable;
}

TfoScope *scope_beside(TfoScope *scope, const Variable *variable) {
  const char *device = scope_device(variable->home);
  return *device ? tfo_scope_with_device(scope, device) : scope;
}

static TfoOutputs read_state(TfoScope *scope, void *user) {
  const Variable *variable = user;
  return tfo_op_outputs(tfo_read_variable_op(scope, variable->handle, variable->spec.dtype).op);
}

static TfoOp *write_state(TfoScope *scope, TfoOutputs values, void *user) {
  const Variable *variable = user;
  return tfo_assign_variable_op(scope, variable->handle, values.data[0]);
}

static Variable *enrol(TfoScope *home, TfoOutput handle, const char *key, bool trainable) {
  Registry *registry = registry_of(home);
  Variable *variable = scope_alloc(home, 1, sizeof *variable);
  if (!registry || !variable) return NULL;
  if (!tfo_eager_is_on(home)) home = scope_under_op(home, handle.op);
  if (!scope_check(home, map_reserve(&registry->by_handle, 1) ? NULL : error_no_memory()))
    return NULL;

  TfoSpec spec = {tfo_op_attr(handle.op, "dtype").dtype, tfo_op_attr(handle.op, "shape").shape};
  *variable = (Variable){.handle = handle, .spec = spec, .home = home};
  variable->trainable = trainable && dtype_is_floating(spec.dtype);
  StateSource source = {{&key, 1}, {&spec, 1}, read_state, write_state, .user = variable};
  State *state = state_add_at(home, &source);
  if (!state) return NULL;
  state->variable = variable;
  variable->state = state;
  variable->spec = state->source.specs.data[0];
  variable->key = state->source.keys.data[0];
  map_put_at(&registry->by_handle, handle.op, 0, (MapValue){variable, 0});
  return variable;
}

const Variable *variable_adopt(TfoScope *scope, TfoOutput handle, const char *key, bool trainable) {
  if (!state_check_key(scope, key) || !scope_check_output(scope, handle, "the variable's handle"))
    return NULL;
  if (strcmp(tfo_op_type(handle.op), "VarHandleOp") != 0 || variable_of(handle)) {
    scope_invalid(scope, "'%s' is no VarHandleOp, or is a variable already",
                  tfo_op_name(handle.op));
    return NULL;
  }
  TfoScope *home = tfo_scope_with_device(scope_root(scope), tfo_op_device(handle.op));
  return enrol(home, handle, key, trainable);
}

static bool check_spec(TfoScope *scope, const char *key, TfoSpec spec) {
  if (!dtype_is_valid(spec.dtype) || spec.dtype == TFO_RESOURCE || spec.dtype == TFO_VARIANT)
    return scope_invalid(scope, "variable '%s': a variable cannot have the dtype %s", key,
                         tfo_dtype_name(spec.dtype));
  if (!scope_check(scope, error_prefix(shape_check(spec.shape), "variable '%s'", key)))
    return false;
  int64_t count = shape_count(spec.shape);
  if (count < 0)
    return scope_invalid(scope, "variable '%s': the shape %s is not fully known", key,
                         shape_text(spec.shape).text);
  int64_t size = spec.dtype == TFO_STRING ? sizeof(TF_TString) : tfo_dtype_size(spec.dtype);
  if (count > TFO_MAX_TENSOR_BYTES / size)
    return scope_invalid(scope, "variable '%s': the shape %s is past TFO_MAX_TENSOR_BYTES", key,
                         shape_text(spec.shape).text);
  return true;
}

static bool check_new(TfoScope *scope, const char *key, TfoSpec spec) {
  if (!state_check_key(scope, key) || !check_spec(scope, key, spec)) return false;
  if (!guard_variable_name_is_taken(scope, "", key)) return scope_ok(scope);
  return scope_fail(scope, TFO_ALREADY_EXISTS,
                    "the name '%s' is taken: it is the shared_name of a VarHandleOp", key);
}

/* A key may be any text, but an op's name may not. */
static const char *op_name_for(TfoScope *home, const char *key) {
  if (tfo_eager_is_on(home)) return NULL;
  TfoError *unfit = name_check(key);
  const char *base = unfit ? "variable" : key;
  tfo_error_free(unfit);
  return tfo_scope_unique_name(home, base);
}

static void drop_handle(void *op) { eager_drop(op); }

/* A variable is enrolled last, so that one whose making failed leaves its name free. */
static const Variable *create(TfoScope *home, const char *key, TfoSpec spec, TfoOutput initial,
                              bool trainable) {
  const char *name = op_name_for(home, key);
  TfoOutput handle =
      tfo_var_handle_op(home, spec.dtype, spec.shape, .shared_name = key, .name = name);
  if (!scope_ok(home)) return NULL;
  if (tfo_eager_is_on(home)) {
    /* The record of the assignment would keep the initial value alive. */
    TfoScope *passing = passing_scope(home);
    tfo_assign_variable_op(passing, handle, initial);
    tfo_scope_free(passing);
    eager_hold(handle.op);
    return scope_defer(home, drop_handle, handle.op) ? enrol(home, handle, key, trainable) : NULL;
  }
  Variable *variable = enrol(home, handle, key, trainable);
  if (!variable) return NULL;
  variable->initial = initial;
  variable->initializer =
      tfo_assign_variable_op(tfo_scope_with_op_name(variable->home, "initialize"), handle, initial);
  variable->is_initialized = tfo_var_is_initialized_op(variable->home, handle);
  return scope_ok(home) ? variable : NULL;
}

static TfoOutput handle_of(const Variable *variable) {
  return variable ? variable->handle : FAILED_OUTPUT;
}

static TfoScope *initial_scope(TfoScope *home) {
  return tfo_scope_sub(scope_on_host(home), "initial");
}

const Variable *variable_for_state(TfoScope *scope, const char *key, TfoSpec spec, double fill) {
  const Registry *registry = registry_of(scope);
  if (!registry) return NULL;
  const State *state = map_get(&registry->by_key, key);
  if (state && state->variable) {
    TfoSpec held = state->variable->spec;
    if (spec_fits(held, spec)) return state->variable;
    scope_invalid(scope, "variable '%s' is %s, but the optimizer needs %s", key,
                  spec_text(held).text, spec_text(spec).text);
    return NULL;
  }
  if (!check_new(scope, key, spec)) return NULL;
  TfoScope *home = home_scope(scope);
  TfoScope *passing = initial_scope(home);
  const Variable *variable = create(home, key, spec, initial_filled(passing, spec, fill), false);
  tfo_scope_free(passing);
  return variable;
}

/* The variable that a scope with reuse already has under a name, or NULL. The key is the scope's,
 * so that an eager loop leaves nothing in the root. */
static const Variable *reusable(TfoScope *scope, const char *name) {
  const Registry *registry = scope_reuses(scope) && name ? registry_of(scope) : NULL;
  const char *key = registry ? scope_format(scope, "%s%s", scope_path(scope), name) : NULL;
  const State *state = key ? map_get(&registry->by_key, key) : NULL;
  return state ? state->variable : NULL;
}

static TfoOutput reuse(TfoScope *scope, const Variable *variable, TfoSpec spec) {
  if (!check_spec(scope, variable->key, spec)) return FAILED_OUTPUT;
  if (spec_fits(variable->spec, spec)) return variable->handle;
  scope_invalid(scope, "variable '%s' is %s, and cannot be used again as %s", variable->key,
                spec_text(variable->spec).text, spec_text(spec).text);
  return FAILED_OUTPUT;
}

TfoOutput variable_new(TfoScope *scope, const char *name, TfoSpec spec, Initial initial) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  const Variable *variable = reusable(scope, name);
  if (variable) return reuse(scope, variable, spec);
  const char *key = state_key(scope, name);
  if (!check_new(scope, key, spec)) return FAILED_OUTPUT;
  int64_t seed;
  scope_seed(scope, &seed);
  initial.options.seed = (int64_t)((uint64_t)initial.options.seed + (uint64_t)seed);
  TfoScope *home = home_scope(scope);
  TfoScope *passing = initial_scope(home);
  TfoOutput value = initial.build(passing, key, spec, &initial);
  variable = create(home, key, spec, value, initial.options.trainable);
  tfo_scope_free(passing);
  return handle_of(variable);
}

OPTIONS_READER(read_options, TfoVarOptions, TFO_VAR_DEFAULTS, 4, OPTION(seed));

TfoOutput tfo_var_new_with(TfoScope *scope, const char *name, TfoDType dtype, TfoShape shape,
                           TfoInitializer initializer, const TfoVarOptions *options) {
  Initial initial = {.build = initial_drawn, .initializer = initializer};
  if (!scope_ok(scope) || !scope_check(scope, read_options(options, &initial.options)))
    return FAILED_OUTPUT;
  return variable_new(scope, name, (TfoSpec){dtype, shape}, initial);
}

TfoOutput tfo_var_from_with(TfoScope *scope, const char *name, TfoOutput initial,
                            const TfoVarOptions *options) {
  TfoVarOptions chosen;
  if (!scope_ok(scope) || !scope_check(scope, read_options(options, &chosen))) return FAILED_OUTPUT;
  if (!scope_check_output(scope, initial, "tfo_var_from: the initial value")) return FAILED_OUTPUT;
  initial = function_origin(initial);
  TfoSpec spec = {tfo_output_dtype(initial), tfo_output_shape(initial)};
  const Variable *variable = reusable(scope, name);
  if (variable) return reuse(scope, variable, spec);
  const char *key = state_key(scope, name);
  if (!key) return FAILED_OUTPUT;
  if (op_function(initial.op))
    scope_invalid(scope, "variable '%s': the initial value cannot come from a function body", key);
  if (chosen.scale != 1 || chosen.seed)
    scope_invalid(scope, "variable '%s': 'scale' and 'seed' are options of tfo_var_new", key);
  if (!check_new(scope, key, spec)) return FAILED_OUTPUT;
  return handle_of(create(home_scope(scope), key, spec, initial, chosen.trainable));
}
