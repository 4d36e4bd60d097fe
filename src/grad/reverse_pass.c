/* The reverse pass: find the ops between the xs and the ys, then apply their rules last to first.
 */
#include "grad/reverse_pass.h"

#include <tfops/eager.h>

#include "expr/arithmetic.h"
#include "grad/edge_care.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/placement.h"
#include "graph/site.h"
#include "graph/walk.h"
#include "tensor/shape.h"

enum { LONGEST_CHAIN = 16 }; /* of products in a gradient */

/* One term of a value's gradient. */
typedef struct Part {
  Gradient gradient;
  struct Part *next;
} Part;

typedef struct Value {
  Part *parts; /* latest first */
  bool is_x;
} Value;

/* What the pass knows of an op. Its rule may add ports to it, so it keeps their first numbers. */
typedef struct Node {
  Value *values;
  int input_count;
  int output_count;
  bool depends; /* on an x, through its inputs */
} Node;

typedef struct Pass {
  TfoScope *scope;
  TfoOutputs ys;
  uint64_t serial;
  uint64_t first_id; /* of the ops that this pass builds */
  Walk walk;
  Node *nodes; /* by position in the walk */
  Arena arena;
  bool frees_arrays;
  OutputVector arrays; /* of gradients */
} Pass;

typedef struct Step {
  Backward backward;
  Pass *pass;
  Node *node;
} Step;

static const Step *step_of(const Backward *b) { return (const Step *)b; }

bool dtype_carries_gradient(TfoDType dtype) {
  return dtype_is_floating(dtype) || dtype_is_complex(dtype) || dtype == TFO_VARIANT ||
         dtype == TFO_RESOURCE;
}

static void *pass_alloc(Pass *pass, size_t count, size_t size) {
  void *items = arena_alloc(&pass->arena, count, size);
  if (!items) scope_check(pass->scope, error_no_memory());
  return items;
}

static TfoOp *gradient_edge(TfoOp *op, int edge, void *user) {
  if (edge >= op_input_count(op) || !dtype_carries_gradient(tfo_output_dtype(op_input(op, edge))))
    return NULL;
  const Rule *rule = rule_for_op(user, op);
  return rule && !rule->build ? NULL : function_origin(op_input(op, edge)).op;
}

static Node *node_of(const Pass *pass, TfoOp *op) {
  int position = walk_position(&pass->walk, op);
  return position < 0 ? NULL : &pass->nodes[position];
}

/* NULL for a value that the ys do not need. A captured value and its stand-ins are one. */
static Value *value_of(const Pass *pass, TfoOutput output) {
  if (!output.op) return NULL;
  output = function_origin(output);
  Node *node = node_of(pass, output.op);
  return node && output.index < node->output_count ? &node->values[output.index] : NULL;
}

static bool depends_on_x(const Pass *pass, TfoOutput output) {
  const Value *value = value_of(pass, output);
  return value && dtype_carries_gradient(tfo_output_dtype(output)) &&
         (value->is_x || node_of(pass, function_origin(output).op)->depends);
}

static bool pass_begin(Pass *pass, TfoScope *scope, TfoOutputs ys, TfoOutputs xs) {
  uint64_t id = scope_next_id(scope);
  *pass = (Pass){scope, ys, tfo_eager_is_on(scope) ? 0 : id, id,
                 .walk = {.edge = gradient_edge, .user = scope}};
  for (size_t i = 0; i < ys.count; i++) {
    if (!dtype_carries_gradient(tfo_output_dtype(ys.data[i]))) continue;
    if (!scope_check(scope, walk_from(&pass->walk, function_origin(ys.data[i]).op))) return false;
  }

  pass->nodes = pass_alloc(pass, pass->walk.ops.count, sizeof(Node));
  if (!pass->nodes) return false;
  for (size_t i = 0; i < pass->walk.ops.count; i++) {
    const TfoOp *op = pass->walk.ops.data[i];
    Value *values = pass_alloc(pass, op_output_count(op), sizeof(Value));
    if (!values) return false;
    pass->nodes[i] = (Node){values, op_input_count(op), op_output_count(op), false};
  }
  for (size_t i = 0; i < xs.count; i++) {
    Value *value = value_of(pass, xs.data[i]);
    if (value) value->is_x = true;
  }
  for (size_t i = 0; i < pass->walk.ops.count; i++) {
    TfoOp *op = pass->walk.ops.data[i];
    for (int k = 0; k < op_input_count(op) && !pass->nodes[i].depends; k++)
      pass->nodes[i].depends = gradient_edge(op, k, scope) && depends_on_x(pass, op_input(op, k));
  }
  return scope_ok(scope);
}

static bool pass_end(Pass *pass) {
  walk_free(&pass->walk);
  arena_free(&pass->arena);
  return scope_ok(pass->scope);
}

static void add_part(Pass *pass, TfoOutput x, Gradient gradient) {
  Value *value = value_of(pass, x);
  Part *part = value ? pass_alloc(pass, 1, sizeof(Part)) : NULL;
  if (!part) return;
  *part = (Part){gradient, value->parts};
  value->parts = part;
}

/* Sums what has reached a value, and keeps the sum in place of the parts. */
static Gradient total(Pass *pass, TfoOutput x) {
  Value *value = value_of(pass, x);
  if (!value || !value->parts) return NO_GRADIENT;
  if (!value->parts->next) return value->parts->gradient;
  size_t count = 0;
  for (const Part *part = value->parts; part; part = part->next) count++;
  Gradient *parts = pass_alloc(pass, count, sizeof(Gradient));
  if (!parts) return NO_GRADIENT;
  size_t position = count;
  for (const Part *part = value->parts; part; part = part->next) parts[--position] = part->gradient;
  *value->parts = (Part){gradient_sum(pass->scope, parts, count, x), NULL};
  return value->parts->gradient;
}

bool backward_reached(const Backward *b, size_t output) {
  return step_of(b)->node->values[output].parts;
}

Gradient backward_gradient(const Backward *b, size_t output) {
  return total(step_of(b)->pass, b->y[output]);
}

TfoOutput backward_dy(const Backward *b, size_t output) {
  return gradient_dense(step_of(b)->pass->scope, backward_gradient(b, output), b->y[output]);
}

TfoOutputs backward_ys(const Backward *b) { return step_of(b)->pass->ys; }

uint64_t backward_serial(const Backward *b) { return step_of(b)->pass->serial; }

void backward_note_array(const Backward *b, TfoOutput handle) {
  Pass *pass = step_of(b)->pass;
  if (pass->frees_arrays) output_vector_push(pass->scope, &pass->arrays, handle);
}

/* The engine keeps an array of gradients for a whole run, or for the life of an eager root, and a
 * body's next pass would add to it. Both kinds of scope keep effects in order. */
static void free_arrays(Pass *pass) {
  if (!pass->arrays.count) return;
  TfoError *error = tfo_scope_take_error(pass->scope);
  for (size_t i = 0; i < pass->arrays.count; i++)
    if (pass->arrays.data[i].op)
      tfo_destroy_resource_op(scope_unguarded(pass->scope), pass->arrays.data[i]);
  if (!error) return;
  tfo_error_free(tfo_scope_take_error(pass->scope));
  tfo_scope_fail(pass->scope, error);
}

/* Checks a dense gradient against its value, whose static shape it then shares. */
static bool fit_dense(Pass *pass, size_t input, TfoOutput x, TfoOutput dx) {
  TfoScope *s = pass->scope;
  TfoSpec spec = value_spec(s, x);
  TfoShape shape = tfo_output_shape(dx);
  if (spec.dtype == TFO_NO_DTYPE) return true;
  if (spec.dtype != tfo_output_dtype(dx) || !shape_is_compatible(spec.shape, shape))
    return scope_invalid(s, "input %zu is %s%s, but the rule gave it %s%s", input,
                         tfo_dtype_name(spec.dtype), shape_text(spec.shape).text,
                         tfo_dtype_name(tfo_output_dtype(dx)), shape_text(shape).text);
  return op_id(dx.op) < pass->first_id || shape_implies(shape, spec.shape) ||
         output_refine_shape(s, dx, spec.shape);
}

static bool is_product(const TfoOp *op) { return op_is(op, "Mul") || op_is(op, "RealDiv"); }

/* The engine's optimizer moves a constant factor down a chain of products by one link for each pass
 * over the whole graph. It stops at a Snapshot. */
static TfoOutput with_short_chain(TfoScope *scope, TfoOutput dx) {
  const TfoOp *op = dx.op;
  if (!scope_builds_nodes(scope)) return dx;
  for (int length = 0; length < LONGEST_CHAIN; length++) {
    if (!is_product(op)) return dx;
    const TfoOp *left = op_input(op, 0).op, *right = op_input(op, 1).op;
    op = is_product(left) && (!is_product(right) || op_id(left) > op_id(right)) ? left : right;
  }
  return tfo_snapshot(scope, dx);
}

void backward_add(const Backward *b, size_t input, Gradient gradient) {
  Pass *pass = step_of(b)->pass;
  if (!b->wanted[input] || !gradient.values.op) return;
  if (!scope_check_output(pass->scope, gradient.values, "the rule's result")) return;
  TfoOutput x = op_input(b->op, (int)input);
  if (!gradient.indices.op && !fit_dense(pass, input, x, gradient.values)) return;
  gradient.values = with_short_chain(pass->scope, gradient.values);
  if (gradient.values.op) add_part(pass, x, gradient);
}

void backward_rows(const Backward *b, size_t input, TfoOutput values, TfoOutput indices) {
  TfoOutput x = op_input(b->op, (int)input);
  if (is_narrow(x)) values = as_dtype_of(step_of(b)->pass->scope, values, x);
  backward_add(b, input, (Gradient){values, indices});
}

static void apply_rule(Pass *pass, TfoOp *op, Node *node, const Rule *rule) {
  TfoOutput *dy = pass_alloc(pass, node->output_count, sizeof(TfoOutput));
  TfoOutput *dx = pass_alloc(pass, node->input_count, sizeof(TfoOutput));
  bool *wanted = pass_alloc(pass, node->input_count, sizeof(bool));
  if (!dy || !dx || !wanted) return;
  Step step = {
      {op, tfo_op_inputs(op).data, tfo_op_outputs(op).data, dy, wanted, dx, node->input_count,
       node->output_count, rule->user},
      pass,
      node,
  };
  const Backward *b = &step.backward;
  for (int i = 0; i < node->input_count; i++) wanted[i] = depends_on_x(pass, op_input(op, i));
  for (int i = 0; i < node->output_count && !rule->is_structure; i++) {
    TfoDType dtype = tfo_output_dtype(op_output(op, i));
    if (backward_reached(b, i) || dtype_is_floating(dtype) || dtype_is_complex(dtype))
      dy[i] = backward_dy(b, i);
  }
  care_apply(pass->scope, &step.backward, rule->build, rule->care);
  if (pass->frees_arrays && op_def(op)->has_functions) tensor_arrays_note_inputs(pass->scope, b);
  for (int i = 0; i < node->input_count; i++) backward_add(b, i, dense_gradient(dx[i]));
}

static void visit(Pass *pass, TfoOp *op, Node *node) {
  TfoScope *s = pass->scope;
  bool reached = false;
  for (int i = 0; i < node->output_count; i++) reached = reached || node->values[i].parts;
  if (!reached || !node->depends) return;
  const Rule *rule = rule_for_op(s, op);
  if (!rule) {
    scope_fail(s, TFO_UNIMPLEMENTED,
               "%s: %s has no gradient; give it one with tfo_gradients_set_rule, or cut the path "
               "with tfo_stop_gradient",
               tfo_op_name(op), tfo_op_type(op));
    return;
  }
  apply_rule(pass, op, node, rule);
  if (!scope_ok(s))
    tfo_scope_fail(s, error_prefix(tfo_scope_take_error(s), "gradient of %s (%s)", tfo_op_name(op),
                                   tfo_op_type(op)));
}

bool pass_run(TfoScope *scope, const Backward *outer, TfoOutputs ys, const TfoOutput *seeds,
              TfoOutputs xs, Gradient *gradients) {
  for (size_t i = 0; i < xs.count; i++) gradients[i] = NO_GRADIENT;
  if (!scope_ok(scope)) return false;
  Pass pass;
  if (!pass_begin(&pass, scope, ys, xs)) return pass_end(&pass);
  if (outer) pass.serial = backward_serial(outer);
  pass.frees_arrays = !outer && (tfo_eager_is_on(scope) || scope_function(scope));
  for (size_t i = 0; i < ys.count; i++)
    if (seeds[i].op) add_part(&pass, ys.data[i], dense_gradient(seeds[i]));
  for (size_t i = pass.walk.ops.count; i-- > 0 && scope_ok(scope);) {
    TfoOp *op = pass.walk.ops.data[i];
    pass.scope = scope_on_task_of(scope_at_op(scope, op), op);
    visit(&pass, op, &pass.nodes[i]);
  }
  pass.scope = scope;
  for (size_t i = 0; i < xs.count && scope_ok(scope); i++) gradients[i] = total(&pass, xs.data[i]);
  free_arrays(&pass);
  return pass_end(&pass);
}

bool pass_connect(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, bool *y_flags, bool *x_flags) {
  if (!scope_ok(scope)) return false;
  Pass pass;
  if (!pass_begin(&pass, scope, ys, xs)) return pass_end(&pass);
  for (size_t i = 0; y_flags && i < ys.count; i++) y_flags[i] |= depends_on_x(&pass, ys.data[i]);
  for (size_t i = 0; x_flags && i < xs.count; i++) x_flags[i] |= depends_on_x(&pass, xs.data[i]);
  return pass_end(&pass);
}
