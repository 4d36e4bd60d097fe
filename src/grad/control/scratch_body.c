#include "grad/control/scratch_body.h"

static TfoOutput add_parameter(TfoFunction *body, TfoOutput input, const TfoShape *shape) {
  TfoDType dtype = tfo_output_dtype(input);
  if (!shape) /* A capture keeps a constant in sight, but the pass would see through it. */
    return dtype_carries_gradient(dtype) ? function_parameter_like(body, input)
                                         : function_capture(body, input);
  TfoOutput parameter = function_parameter(body, (TfoSpec){dtype, *shape});
  output_copy_handle_data(body->scope, input, parameter);
  return parameter;
}

bool sketch_begin(Sketch *sketch, TfoScope *scope, TfoOp *op, TfoFunction *function,
                  size_t first_input, const TfoShape *shapes) {
  size_t count = op->input_count - first_input;
  *sketch = (Sketch){.home = scope, .op = op, .inputs = {op->inputs + first_input, count}};
  sketch->result_count = sketch->tape_end = op->output_count;
  if (!function || function->result_dtypes.count != sketch->result_count)
    return scope_invalid(scope, "its function does not return a value for each output");
  TfoFunction *body = function_begin(scope, "sketch");
  if (!body) return false;
  TfoScope *s = sketch->scope = body->scope;
  sketch->parameters = scope_alloc(s, count, sizeof(TfoOutput));
  sketch->varies = scope_alloc(s, count, sizeof(bool));
  sketch->gradients = scope_alloc(s, count, sizeof(Gradient));
  sketch->results = scope_alloc(s, sketch->result_count, sizeof(TfoOutput));
  sketch->seeds = scope_alloc(s, sketch->result_count, sizeof(TfoOutput));
  for (size_t i = 0; i < count && scope_ok(s); i++) {
    TfoOutput parameter = add_parameter(body, sketch->inputs.data[i], shapes ? &shapes[i] : NULL);
    sketch->parameters[i] = parameter;
    output_map_put(s, &sketch->parameter_positions, parameter, (TfoOutput){op, (int)i});
  }
  if (!function_expand(s, function, (TfoOutputs){sketch->parameters, count}, sketch->results))
    return false;
  sketch->last_write = body->last_write;
  sketch->first_backward_id = s->root->next_id;
  return true;
}

void sketch_end(Sketch *sketch) {
  output_map_free(&sketch->parameter_positions);
  output_map_free(&sketch->tape_positions);
  output_map_free(&sketch->representatives);
}

void sketch_seed(Sketch *sketch, size_t result, TfoOutput gradient) {
  TfoSpec spec = value_spec(sketch->scope, sketch->results[result]);
  spec.dtype = tfo_output_dtype(gradient);
  sketch->seeds[result] = function_parameter(sketch->scope->graph->function, spec);
}

bool sketch_differentiate(Sketch *sketch, const Backward *b, const bool *wanted) {
  TfoScope *s = sketch->scope;
  TfoOutput *xs = scope_alloc(s, sketch->inputs.count, sizeof(TfoOutput));
  TfoOutput *ys = scope_alloc(s, sketch->result_count, sizeof(TfoOutput));
  if (!xs || !ys) return false;
  for (size_t i = 0; i < sketch->inputs.count; i++)
    if (wanted[i]) xs[i] = sketch->parameters[i];
  for (size_t i = 0; i < sketch->result_count; i++)
    if (sketch->seeds[i].op) ys[i] = sketch->results[i];
  return pass_run(s, b, (TfoOutputs){ys, sketch->result_count}, sketch->seeds,
                  (TfoOutputs){xs, sketch->inputs.count}, sketch->gradients);
}

/* The op's input for a value that is a parameter and stays one; otherwise a failed value. */
static TfoOutput steady_input(const Sketch *sketch, TfoOutput value) {
  TfoOutput found = output_map_get(&sketch->parameter_positions, flow_source(value));
  return found.op && !sketch->varies[found.index] ? sketch->inputs.data[found.index]
                                                  : FAILED_OUTPUT;
}

/* Whether a backward op cannot have the value unless it is taped, or is a steady input. */
static bool is_forward(const Sketch *sketch, TfoOutput value) {
  return value.op->id < sketch->first_backward_id && !op_is(flow_source(value).op, "Const");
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
  TfoOutput measured = flow_source(value.op->inputs[0]);
  bool is_wide = tfo_output_dtype(value) == TFO_INT64;
  return (TfoOutput){measured.op, ~(measured.index * 16 + kind * 2 + is_wide)};
}

void sketch_offer(Sketch *sketch, TfoOutput value, int position) {
  output_map_put(sketch->scope, &sketch->tape_positions, tape_key(value),
                 (TfoOutput){sketch->op, position});
}

int sketch_tape_position(const Sketch *sketch, TfoOutput value) {
  TfoOutput found = output_map_get(&sketch->tape_positions, tape_key(value));
  return found.op ? found.index : -1;
}

static void need(Sketch *sketch, TfoOutput value) {
  TfoScope *s = sketch->scope;
  output_vector_push(s, &sketch->needs, value);
  TfoOutput key = tape_key(value);
  if (steady_input(sketch, value).op || output_map_get(&sketch->representatives, key).op) return;
  output_map_put(s, &sketch->representatives, key, value);
  output_vector_push(s, &sketch->taped, value);
  if (sketch_tape_position(sketch, value) < 0) sketch_offer(sketch, value, sketch->tape_end++);
}

static bool measures_forward_value(const Sketch *sketch, const TfoOp *op) {
  return measure_kind(op) >= 0 && is_forward(sketch, op->inputs[0]) &&
         !steady_input(sketch, op->inputs[0]).op;
}

static TfoOp *backward_edge(TfoOp *op, int edge, void *user) {
  Sketch *sketch = user;
  if (edge >= op->input_count) {
    TfoOp *control = op->control_inputs[edge - op->input_count];
    return control->id < sketch->first_backward_id ? NULL : control;
  }
  if (!is_forward(sketch, op->inputs[edge])) return op->inputs[edge].op;
  if (!measures_forward_value(sketch, op)) need(sketch, op->inputs[edge]);
  return NULL;
}

bool sketch_plan_tape(Sketch *sketch) {
  Walk walk = {.scope = sketch->scope, .edge = backward_edge, .user = sketch};
  for (size_t i = 0; i < 2 * sketch->inputs.count; i++) {
    TfoOutput root = i % 2 ? sketch->gradients[i / 2].indices : sketch->gradients[i / 2].values;
    if (root.op && is_forward(sketch, root))
      need(sketch, root);
    else
      walk_from(&walk, root.op);
  }
  for (size_t i = 0; i < walk.count; i++) {
    const TfoOp *op = walk.ops[i];
    if (!measures_forward_value(sketch, op)) continue;
    bool is_at_hand = output_map_get(&sketch->representatives, tape_key(op->inputs[0])).op;
    need(sketch, is_at_hand ? op->inputs[0] : op->outputs[0]);
  }
  walk_free(&walk);
  return scope_ok(sketch->scope);
}

TfoFunction *sketch_copy_forward(Sketch *sketch, Copier *copier, bool repeat,
                                 OutputVector *results) {
  TfoFunction *function = function_begin(sketch->home, "forward");
  copier_begin(copier, function ? function->scope : NULL);
  if (!function) return NULL;
  for (size_t i = 0; i < sketch->inputs.count; i++) {
    TfoSpec spec = {tfo_output_dtype(sketch->parameters[i]),
                    tfo_output_shape(sketch->parameters[i])};
    TfoOutput parameter = function_parameter(function, spec);
    output_copy_handle_data(function->scope, sketch->parameters[i], parameter);
    copier_bind(copier, sketch->parameters[i], parameter);
  }
  copier->first_awaited = repeat ? UINT64_MAX : 0;
  copier->awaits_asserts = true;
  if (!repeat) copier_op(copier, sketch->last_write);
  for (size_t i = 0; i < sketch->result_count; i++)
    output_vector_push(sketch->home, results, copier_value(copier, sketch->results[i]));
  return function;
}

static void bind_tape(const Sketch *sketch, Copier *copier, const TfoOutput *tape) {
  for (size_t i = 0; i < sketch->taped.count; i++)
    copier_bind(copier, sketch->taped.data[i], tape[i]);
  for (size_t i = 0; i < sketch->needs.count; i++) {
    TfoOutput value = sketch->needs.data[i];
    TfoOutput input = steady_input(sketch, value);
    TfoOutput equal = output_map_get(&sketch->representatives, tape_key(value));
    copier_bind(copier, value, input.op ? input : output_map_get(&copier->copies, equal));
  }
}

static void bind_ends(const Sketch *sketch, Copier *copier) {
  for (size_t i = 0; i < sketch->result_count; i++)
    if (is_forward(sketch, sketch->results[i]))
      copier_bind(copier, flow_source(sketch->results[i]), sketch->op->outputs[i]);
  for (size_t i = 0; i < sketch->inputs.count; i++)
    copier_bind(copier, sketch->parameters[i], sketch->inputs.data[i]);
}

/* An update of a variable waits for its gradient, so that waits until all are read again. */
static void await_reads(const Sketch *sketch, Copier *copier, Gradient *gradients) {
  TfoScope *s = copier->scope;
  TfoOp **reads = scope_alloc(s, copier->walk.count, sizeof(TfoOp *));
  size_t count = 0;
  for (size_t i = 0; reads && i < copier->walk.count; i++) {
    TfoOp *op = copier->walk.ops[i];
    if (op->id < sketch->first_backward_id && op->effect != EFFECT_NONE)
      reads[count++] = copier_op(copier, op);
  }
  gradients_await(s, gradients, sketch->inputs.count, (TfoOps){reads, count});
}

void gradients_await(TfoScope *scope, Gradient *gradients, size_t count, TfoOps ops) {
  if (!scope_ok(scope) || !scope->graph->engine || ops.count == 0) return;
  TfoOp *all = tfo_no_op(scope, .control_inputs = ops);
  for (size_t i = 0; i < count; i++)
    if (gradients[i].values.op)
      gradients[i].values =
          tfo_identity(scope, gradients[i].values, .control_inputs = TFO_OPS(all));
}

bool sketch_copy_backward(Sketch *sketch, TfoScope *scope, const TfoOutput *seeds,
                          const TfoOutput *tape, Gradient *gradients) {
  if (!scope_ok(scope)) return false;
  Copier copier;
  copier_begin(&copier, scope);
  copier.first_awaited = sketch->first_backward_id;
  copier.awaits_asserts = !tape;
  for (size_t i = 0; i < sketch->result_count; i++)
    copier_bind(&copier, sketch->seeds[i], seeds[i]);
  if (tape)
    bind_tape(sketch, &copier, tape);
  else
    bind_ends(sketch, &copier);
  for (size_t i = 0; i < sketch->inputs.count; i++) {
    copier_plan(&copier, sketch->gradients[i].values);
    copier_plan(&copier, sketch->gradients[i].indices);
  }
  if (!tape) sketch_check_repeat(sketch, &copier.walk, NULL);
  for (size_t i = 0; i < sketch->inputs.count; i++) {
    gradients[i].values = copier_value(&copier, sketch->gradients[i].values);
    gradients[i].indices = copier_value(&copier, sketch->gradients[i].indices);
  }
  if (!tape) await_reads(sketch, &copier, gradients);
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
