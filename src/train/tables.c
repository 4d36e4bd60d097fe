/* The root's tables, and the watch that none is left untrained by mistake.
 *
 * A table is in no list of variables, so a step that is given "all the variables" leaves it out.
 * The watch notes what each differentiated loss depends on, and what each step trains. It is an
 * error if the steps train all of those variables, but not some table. Whoever leaves out variables
 * too is choosing what to train. */
#include "graph/function.h"
#include "graph/walk.h"
#include "train/optimizer.h"

enum { BY_LOOKUP = 1, WHOLE = 2 };
enum { USED = 1, TRAINED = 2, COUNTS_STEPS = 4 };

typedef struct Watch {
  Tables tables;
  Map roles;      /* of variables, by their address */
  size_t awaited; /* variables that are used, and not trained */
  bool has_step;
  bool has_step_in_body;
  uint64_t checked_ops; /* how many the root had when a session last started; 0 if none has */
} Watch;

static void watch_free(void *watch) { map_free(&((Watch *)watch)->roles); }

static Watch *watch_of(const TfoScope *scope) {
  return scope_ok(scope) ? scope_find_extension(scope, "tables") : NULL;
}

bool tables_add(TfoScope *scope, const Tables *tables) {
  Watch *watch =
      scope_ok(scope) ? scope_extension(scope, "tables", sizeof *watch, watch_free) : NULL;
  if (watch) watch->tables = *tables;
  return watch;
}

const Tables *tables_of(const TfoScope *scope) {
  const Watch *watch = watch_of(scope);
  return watch ? &watch->tables : NULL;
}

static int roles_of(const Watch *watch, const Variable *variable) {
  return variable ? map_get_at(&watch->roles, variable, 0).index : 0;
}

static void add_role(TfoScope *scope, Watch *watch, const Variable *variable, int role) {
  int before = roles_of(watch, variable), now = before | role;
  if (map_put_at(&watch->roles, variable, 0, (MapValue){watch, now}))
    watch->awaited += (size_t)(now == USED) - (size_t)(before == USED);
  else
    scope_check(scope, error_no_memory());
}

static unsigned way_of(TableUse use) { return use.is_whole ? WHOLE : BY_LOOKUP; }

/* Where a gradient could flow from a value, also out of a body. */
static TfoOp *gradient_source(TfoOutput value) {
  if (!value.op) return NULL;
  TfoDType dtype = tfo_output_dtype(value);
  bool flows = dtype_is_floating(dtype) || dtype_is_complex(dtype) || dtype == TFO_RESOURCE ||
               dtype == TFO_VARIANT;
  return flows ? function_origin(value).op : NULL;
}

static TfoOp *gradient_edge(TfoOp *op, int edge, void *user) {
  (void)user;
  return op_is(op, "StopGradient") ? NULL : gradient_source(edge_value(op, edge));
}

void tables_note_loss(TfoScope *scope, TfoOutputs losses) {
  Watch *watch = watch_of(scope);
  if (!watch) return;
  Walk walk = {.edge = gradient_edge, .body = walk_every_body};
  for (size_t i = 0; i < losses.count && scope_ok(scope); i++)
    scope_check(scope, walk_from(&walk, gradient_source(losses.data[i])));
  TableUses uses = watch->tables.uses(scope, watch->tables.user);
  bool uses_table = false;
  for (const TableUse *use = uses.data; scope_ok(scope) && use < uses.data + uses.count; use++) {
    if (!walk_has(&walk, use->value.op)) continue;
    use->table->used |= way_of(*use);
    uses_table = true;
  }
  for (size_t i = 0; uses_table && i < walk.ops.count; i++) {
    TfoOp *op = walk.ops.data[i];
    const Variable *variable = op_is(op, "VarHandleOp") ? variable_of(op_output(op, 0)) : NULL;
    if (variable && variable->trainable) add_role(scope, watch, variable, USED);
  }
  walk_free(&walk);
}

static void note_gradients(TfoScope *scope, TfoOutputs ys, TfoOutputs xs) {
  for (size_t i = 0; watch_of(scope) && i < xs.count; i++) {
    if (!variable_of(xs.data[i])) continue;
    tables_note_loss(scope, ys);
    return;
  }
}

__attribute__((constructor)) static void register_hook(void) {
  gradients_on_request(note_gradients);
}

/* A step in a function sees nothing of a lookup that reaches it as an argument. */
static void note_calls_of_steps(TfoScope *root, const Watch *watch) {
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(root, op));) {
    int roles = 0;
    for (int i = 0; op_def(op)->has_functions && i < op_input_count(op); i++)
      roles |= roles_of(watch, variable_of(op_input(op, i)));
    if (roles & COUNTS_STEPS && roles & TRAINED) tables_note_loss(root, tfo_op_inputs(op));
  }
}

static TfoError *find_untrained(const Watch *watch) {
  for (size_t i = 0; watch->has_step && !watch->awaited && i < watch->tables.count; i++) {
    const TrainedTable *table = &watch->tables.data[i];
    if (table->is_fixed || !(table->used & ~table->trained)) continue;
    return error_new(TFO_FAILED_PRECONDITION,
                     "the embedding table '%s' would never train: a loss depends on it, but the "
                     "steps train only variables. List the results of its lookups among a step's "
                     "variables, in the function that looks them up, or set its "
                     "learning_rate_scale to 0 to keep it fixed",
                     table->key);
  }
  return NULL;
}

TfoError *tables_check_trained(TfoScope *root) {
  Watch *watch = watch_of(root);
  if (!watch) return NULL;
  if (watch->checked_ops != scope_next_id(root)) {
    watch->checked_ops = scope_next_id(root);
    if (watch->has_step_in_body) note_calls_of_steps(root, watch);
  }
  return find_untrained(watch);
}

void tables_note_target(TfoScope *scope, const Target *target, bool every_use) {
  Watch *watch = watch_of(scope);
  if (!watch) return;
  if (target->variable)
    add_role(scope, watch, target->variable, TRAINED);
  else
    target->use.table->trained |= every_use ? BY_LOOKUP | WHOLE : way_of(target->use);
}

void tables_note_step(TfoScope *scope, const TfoOptimizer *optimizer) {
  Watch *watch = watch_of(scope);
  if (!watch) return;
  watch->has_step = true;
  watch->has_step_in_body |= scope_function(scope) != NULL;
  add_role(scope, watch, optimizer->steps, COUNTS_STEPS);

  /* Otherwise a later step may still train the table. */
  if (watch->checked_ops || scope_root_is_eager(scope)) scope_check(scope, find_untrained(watch));
}

static bool holds_any(TfoScope *scope, TfoOp *call, Targets hidden) {
  Walk walk = {.body = walk_every_body};
  bool found = false;
  bool is_walked = scope_check(scope, walk_add(&walk, call));
  for (size_t i = 0; is_walked && i < hidden.count; i++)
    found |= walk_has(&walk, hidden.data[i].use.value.op);
  walk_free(&walk);
  return found;
}

TfoOutputs tables_hidden_in_calls(TfoScope *scope, Targets hidden) {
  OutputVector results = {0};
  for (TfoOp *op = NULL; hidden.count && (op = tfo_scope_next_op(scope, op));) {
    if (!op_def(op)->has_functions || !holds_any(scope, op, hidden)) continue;
    for (int i = 0; i < op_output_count(op); i++)
      if (dtype_is_floating(tfo_output_dtype(op_output(op, i))))
        output_vector_push(scope, &results, op_output(op, i));
  }
  return outputs_of(results);
}
