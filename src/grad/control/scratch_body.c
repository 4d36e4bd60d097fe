#include "grad/control/scratch_body.h"

#include "graph/function.h"
#include "graph/op.h"

static TfoOutput add_parameter(TfoFunction *body, TfoOutput input, const TfoShape *shape) {
  TfoDType dtype = tfo_output_dtype(input);
  if (!shape) /* A capture keeps a constant in sight, but the pass would see through it. */
    return dtype_carries_gradient(dtype) ? function_parameter_like(body, input)
                                         : function_capture(body, input);
  TfoOutput parameter = function_parameter(body, (TfoSpec){dtype, *shape});
  output_copy_handle_data(function_scope(body), input, parameter);
  return parameter;
}

bool scratch_begin(ScratchBody *scratch, TfoScope *scope, TfoOp *op, TfoFunction *function,
                   size_t first_input, const TfoShape *shapes) {
  size_t count = op_input_count(op) - first_input;
  *scratch = (ScratchBody){
      .home = scope, .op = op, .inputs = {tfo_op_inputs(op).data + first_input, count}};
  scratch->result_count = scratch->tape_end = op_output_count(op);
  if (!function || tfo_function_result_dtypes(function).count != scratch->result_count)
    return scope_invalid(scope, "its function does not return a value for each output");
  TfoFunction *body = function_begin(scope, "sketch");
  if (!body) return false;
  TfoScope *s = scratch->scope = function_scope(body);
  scratch->parameters = scope_alloc(s, count, sizeof(TfoOutput));
  scratch->varies = scope_alloc(s, count, sizeof(bool));
  scratch->gradients = scope_alloc(s, count, sizeof(Gradient));
  scratch->results = scope_alloc(s, scratch->result_count, sizeof(TfoOutput));
  scratch->seeds = scope_alloc(s, scratch->result_count, sizeof(TfoOutput));
  for (size_t i = 0; i < count && scope_ok(s); i++) {
    TfoOutput parameter = add_parameter(body, scratch->inputs.data[i], shapes ? &shapes[i] : NULL);
    scratch->parameters[i] = parameter;
    output_map_put(s, &scratch->parameter_positions, parameter, (TfoOutput){op, (int)i});
  }
  if (!function_expand(s, function, (TfoOutputs){scratch->parameters, count}, scratch->results))
    return false;
  scratch->last_write = function_last_write(body);
  scratch->first_backward_id = scope_next_id(s);
  return true;
}

void scratch_end(ScratchBody *scratch) {
  map_free(&scratch->parameter_positions);
  map_free(&scratch->tape_positions);
  map_free(&scratch->representatives);
}

void scratch_seed(ScratchBody *scratch, size_t result, TfoOutput gradient) {
  TfoSpec spec = value_spec(scratch->scope, scratch->results[result]);
  spec.dtype = tfo_output_dtype(gradient);
  scratch->seeds[result] = function_parameter(scope_function(scratch->scope), spec);
}

bool scratch_differentiate(ScratchBody *scratch, const Backward *b, const bool *wanted) {
  TfoScope *s = scratch->scope;
  TfoOutput *xs = scope_alloc(s, scratch->inputs.count, sizeof(TfoOutput));
  TfoOutput *ys = scope_alloc(s, scratch->result_count, sizeof(TfoOutput));
  if (!xs || !ys) return false;
  for (size_t i = 0; i < scratch->inputs.count; i++)
    if (wanted[i]) xs[i] = scratch->parameters[i];
  for (size_t i = 0; i < scratch->result_count; i++)
    if (scratch->seeds[i].op) ys[i] = scratch->results[i];
  return pass_run(s, b, (TfoOutputs){ys, scratch->result_count}, scratch->seeds,
                  (TfoOutputs){xs, scratch->inputs.count}, scratch->gradients);
}

/* The op's input for a value that is a parameter and stays one; otherwise a failed value. */
static TfoOutput steady_input(const ScratchBody *scratch, TfoOutput value) {
  TfoOutput found = output_map_get(&scratch->parameter_positions, flow_source(value));
  return found.op && !scratch->varies[found.index] ? scratch->inputs.data[found.index]
                                                   : FAILED_OUTPUT;
}

/* Whether a backward op cannot have the value unless it is taped, or is a steady input. */
static bool is_forward(const ScratchBody *scratch, TfoOutput value) {
  return op_id(value.op) < scratch->first_backward_id && !op_is(flow_source(value).op, "Const");
}

/* Ops that measure a value. Taping what they give lets the value itself go, which for a list also
 * saves a copy in every pass. */
static int measure_kind(const TfoOp *op) {
  static const char *const types[] = {"Shape", "Size", "Rank", "TensorListLength",
                                      "TensorListElementShape"};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (op_is(op, types[i])) return (int)i;
  return -1;
}

/* The same for values that are known to be equal. */
static TfoOutput tape_key(TfoOutput value) {
  value = flow_source(value);
  int kind = measure_kind(value.op);
  if (kind < 0) return value;
  TfoOutput measured = flow_source(op_input(value.op, 0));
  bool is_wide = tfo_output_dtype(value) == TFO_INT64;
  return (TfoOutput){measured.op, ~(measured.index * 16 + kind * 2 + is_wide)};
}

void scratch_offer(ScratchBody *scratch, TfoOutput value, int position) {
  output_map_put(scratch->scope, &scratch->tape_positions, tape_key(value),
                 (TfoOutput){scratch->op, position});
}

int scratch_tape_position(const ScratchBody *scratch, TfoOutput value) {
  TfoOutput found = output_map_get(&scratch->tape_positions, tape_key(value));
  return found.op ? found.index : -1;
}

static void need(ScratchBody *scratch, TfoOutput value) {
  TfoScope *s = scratch->scope;
  output_vector_push(s, &scratch->needs, value);
  TfoOutput key = tape_key(value);
  if (steady_input(scratch, value).op || output_map_get(&scratch->representatives, key).op) return;
  output_map_put(s, &scratch->representatives, key, value);
  output_vector_push(s, &scratch->taped, value);
  if (scratch_tape_position(scratch, value) < 0) scratch_offer(scratch, value, scratch->tape_end++);
}

static bool measures_forward_value(const ScratchBody *scratch, const TfoOp *op) {
  return measure_kind(op) >= 0 && is_forward(scratch, op_input(op, 0)) &&
         !steady_input(scratch, op_input(op, 0)).op;
}

static TfoOp *backward_edge(TfoOp *op, int edge, void *user) {
  ScratchBody *scratch = user;
  TfoOutput value = edge_value(op, edge);
  if (!value.op) {
    TfoOp *control = edge_source(op, edge);
    return op_id(control) < scratch->first_backward_id ? NULL : control;
  }
  if (!is_forward(scratch, value)) return value.op;
  if (!measures_forward_value(scratch, op)) need(scratch, value);
  return NULL;
}

bool scratch_choose_tape(ScratchBody *scratch) {
  Walk walk = {.edge = backward_edge, .user = scratch};
  for (size_t i = 0; i < 2 * scratch->inputs.count; i++) {
    TfoOutput root = i % 2 ? scratch->gradients[i / 2].indices : scratch->gradients[i / 2].values;
    if (root.op && is_forward(scratch, root))
      need(scratch, root);
    else if (scope_ok(scratch->scope))
      scope_check(scratch->scope, walk_from(&walk, root.op));
  }
  for (size_t i = 0; i < walk.ops.count; i++) {
    const TfoOp *op = walk.ops.data[i];
    if (!measures_forward_value(scratch, op)) continue;
    /* An op that waits for others may wait for backward ones, and so cannot move forward. */
    bool is_at_hand = output_map_get(&scratch->representatives, tape_key(op_input(op, 0))).op;
    need(scratch, is_at_hand || op_control_count(op) ? op_input(op, 0) : op_output(op, 0));
  }
  walk_free(&walk);
  return scope_ok(scratch->scope);
}

static bool awaits_asserts(const Copier *copier, const TfoOp *control) {
  (void)copier;
  return op_is(control, "Assert");
}

static bool awaits_backward_ops(const Copier *copier, const TfoOp *control) {
  const ScratchBody *scratch = copier->user;
  return op_id(control) >= scratch->first_backward_id;
}

/* Forward ops that run again keep their checks, and no other side effect. */
static bool awaits_backward_ops_and_asserts(const Copier *copier, const TfoOp *control) {
  return awaits_backward_ops(copier, control) || awaits_asserts(copier, control);
}

TfoFunction *scratch_copy_forward(ScratchBody *scratch, Copier *copier, bool repeat,
                                  OutputVector *results) {
  TfoFunction *function = function_begin(scratch->home, "forward");
  copier_begin(copier, function ? function_scope(function) : NULL);
  if (!function) return NULL;
  for (size_t i = 0; i < scratch->inputs.count; i++) {
    TfoSpec spec = {tfo_output_dtype(scratch->parameters[i]),
                    tfo_output_shape(scratch->parameters[i])};
    TfoOutput parameter = function_parameter(function, spec);
    output_copy_handle_data(function_scope(function), scratch->parameters[i], parameter);
    copier_bind(copier, scratch->parameters[i], parameter);
  }
  if (repeat) copier->awaits = awaits_asserts;
  if (!repeat) copier_op(copier, scratch->last_write);
  for (size_t i = 0; i < scratch->result_count; i++)
    output_vector_push(scratch->home, results, copier_value(copier, scratch->results[i]));
  return function;
}

static void bind_tape(const ScratchBody *scratch, Copier *copier, const TfoOutput *tape) {
  for (size_t i = 0; i < scratch->taped.count; i++)
    copier_bind(copier, scratch->taped.data[i], tape[i]);
  for (size_t i = 0; i < scratch->needs.count; i++) {
    TfoOutput value = scratch->needs.data[i];
    TfoOutput input = steady_input(scratch, value);
    TfoOutput equal = output_map_get(&scratch->representatives, tape_key(value));
    copier_bind(copier, value, input.op ? input : copier_find(copier, equal));
  }
}

static void bind_ends(const ScratchBody *scratch, Copier *copier) {
  for (size_t i = 0; i < scratch->result_count; i++)
    if (is_forward(scratch, scratch->results[i]))
      copier_bind(copier, flow_source(scratch->results[i]), op_output(scratch->op, i));
  for (size_t i = 0; i < scratch->inputs.count; i++)
    copier_bind(copier, scratch->parameters[i], scratch->inputs.data[i]);
}

/* A saved gradient may read a variable that the function does not. */
static void bind_late_captures(const ScratchBody *scratch, Copier *copier) {
  const TfoFunction *body = scope_function(scratch->scope);
  TfoOutputs stand_ins = function_stand_ins(body);
  for (size_t i = 0; i < stand_ins.count; i++)
    if (op_id(stand_ins.data[i].op) >= scratch->first_backward_id)
      copier_bind(copier, stand_ins.data[i], tfo_function_captures(body).data[i]);
}

/* An update of a variable waits for its gradient, so that waits until all are read again. */
static void await_reads(const ScratchBody *scratch, Copier *copier, Gradient *gradients) {
  TfoScope *s = copier->scope;
  TfoOp **reads = scope_alloc(s, copier->walk.ops.count, sizeof(TfoOp *));
  size_t count = 0;
  for (size_t i = 0; reads && i < copier->walk.ops.count; i++) {
    TfoOp *op = copier->walk.ops.data[i];
    if (op_id(op) < scratch->first_backward_id && op_effect(op) != EFFECT_NONE)
      reads[count++] = copier_op(copier, op);
  }
  gradients_await(s, gradients, scratch->inputs.count, (TfoOps){reads, count});
}

void gradients_await(TfoScope *scope, Gradient *gradients, size_t count, TfoOps ops) {
  if (!scope_ok(scope) || !scope_builds_nodes(scope) || ops.count == 0) return;
  TfoOp *all = tfo_no_op(scope, .control_inputs = ops);
  for (size_t i = 0; i < count; i++)
    if (gradients[i].values.op)
      gradients[i].values =
          tfo_identity(scope, gradients[i].values, .control_inputs = TFO_OPS(all));
}

bool scratch_copy_backward(ScratchBody *scratch, TfoScope *scope, const TfoOutput *seeds,
                           const TfoOutput *tape, Gradient *gradients) {
  if (!scope_ok(scope)) return false;
  Copier copier;
  copier_begin(&copier, scope);
  copier.awaits = tape ? awaits_backward_ops : awaits_backward_ops_and_asserts;
  copier.user = scratch;
  for (size_t i = 0; i < scratch->result_count; i++)
    copier_bind(&copier, scratch->seeds[i], seeds[i]);
  if (tape)
    bind_tape(scratch, &copier, tape);
  else
    bind_ends(scratch, &copier);
  bind_late_captures(scratch, &copier);
  for (size_t i = 0; i < scratch->inputs.count; i++) {
    copier_plan(&copier, scratch->gradients[i].values);
    copier_plan(&copier, scratch->gradients[i].indices);
  }
  if (!tape) scratch_check_repeat(scratch, &copier.walk, NULL);
  for (size_t i = 0; i < scratch->inputs.count; i++) {
    gradients[i].values = copier_value(&copier, scratch->gradients[i].values);
    gradients[i].indices = copier_value(&copier, scratch->gradients[i].indices);
  }
  if (!tape) await_reads(scratch, &copier, gradients);
  copier_end(&copier);
  return scope_ok(scope);
}

TfoOutput tape_wrap(TfoScope *scope, TfoOutput value) {
  if (tfo_output_dtype(value) != TFO_RESOURCE) return value;
  return tfo_optional_from_value(scope, TFO_OUTPUTS(value));
}

TfoOutput tape_unwrap(TfoScope *scope, TfoOutput value, TfoOutput like) {
  TfoDType dtype = tfo_output_dtype(like);
  TfoShape shape = tfo_output_shape(like);
  if (tfo_output_dtype(value) != dtype) /* an array's handle is not of its static shape */
    value = tfo_at(
        tfo_optional_get_value(scope, value, TFO_DTYPES(dtype), TFO_SHAPES(TFO_UNKNOWN_SHAPE)), 0);
  bool ok = value.op && output_refine_shape(scope, value, shape) &&
            output_copy_handle_data(scope, like, value);
  return ok ? value : FAILED_OUTPUT;
}
