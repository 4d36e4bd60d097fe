/* Gradients of loops. The forward loop counts its passes, and pushes each taped value on a list.
 * The backward loop pops them, carries the gradients of the values that change, and sums those of
 * the values that stay. */
#include "expr/shapes.h"
#include "grad/control/pass_bound.h"
#include "grad/control/scratch_body.h"
#include "graph/function.h"
#include "graph/op.h"
#include "tensor/shape.h"

typedef struct Loop {
  const Backward *b;
  ScratchBody scratch;
  size_t count;         /* of the forward loop's values, before it grows */
  bool *active;         /* for each, whether its gradient is built */
  int counter;          /* the output that counts the passes */
  bool may_be_compiled; /* by XLA, as any function may come to be */
  TfoOp *taped;         /* the op, or a twin, that has the tape */
  OutputVector state;   /* the passes left, the lists of the tape, and then the gradients */
  TfoShape *shapes;     /* of the state */
} Loop;

static bool is_int32(TfoOutput value, int32_t number) {
  if (tfo_output_dtype(value) != TFO_INT32 || tfo_output_shape(value).rank != 0) return false;
  TfoTensor *tensor = output_constant(value);
  bool is_equal = tensor && *(const int32_t *)tfo_tensor_data(tensor) == number;
  tfo_tensor_free(tensor);
  return is_equal;
}

/* Finds the values that stay, and any counter or tape that an earlier gradient left. */
static void survey(Loop *loop) {
  ScratchBody *scratch = &loop->scratch;
  loop->counter = -1;
  for (size_t i = 0; i < loop->count; i++) {
    TfoOutput result = flow_source(scratch->results[i]);
    const TfoOp *op = result.op;
    scratch->varies[i] = !output_equal(result, scratch->parameters[i]);
    if (op_input_count(op) != 2 ||
        !output_equal(flow_source(op_input(op, 0)), scratch->parameters[i]))
      continue;
    TfoOutput initial = scratch->inputs.data[i];
    if (op_is(op, "TensorListPushBack") && op_is(initial.op, "EmptyTensorList"))
      scratch_offer(scratch, op_input(op, 1), (int)i);
    if (op_is(op, "AddV2") && is_int32(op_input(op, 1), 1) && is_int32(initial, 0))
      loop->counter = (int)i;
  }
}

static size_t count_flags(const bool *flags, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += flags[i];
  return total;
}

/* A value is active if, in some number of passes, it depends on a wanted input and bears on an
 * output that has a gradient. */
static bool find_active(TfoScope *s, Loop *loop) {
  const ScratchBody *scratch = &loop->scratch;
  size_t count = loop->count;
  bool *depends = scope_copy(s, loop->b->wanted, count, sizeof(bool));
  bool *bears = loop->active = scope_alloc(s, count, sizeof(bool));
  TfoOutput *xs = scope_alloc(s, count, sizeof(TfoOutput));
  TfoOutput *ys = scope_alloc(s, count, sizeof(TfoOutput));
  if (!depends || !bears || !xs || !ys) return false;
  for (size_t known = 0; known < count_flags(depends, count);) {
    known = count_flags(depends, count);
    for (size_t i = 0; i < count; i++) xs[i] = depends[i] ? scratch->parameters[i] : FAILED_OUTPUT;
    pass_connect(s, (TfoOutputs){scratch->results, count}, (TfoOutputs){xs, count}, depends, NULL);
  }
  for (size_t i = 0; i < count; i++)
    bears[i] = depends[i] && scratch->varies[i] && backward_reached(loop->b, i);
  for (size_t known = 0; known < count_flags(bears, count);) {
    known = count_flags(bears, count);
    for (size_t i = 0; i < count; i++)
      ys[i] = bears[i] && scratch->varies[i] ? scratch->results[i] : FAILED_OUTPUT;
    pass_connect(s, (TfoOutputs){ys, count}, (TfoOutputs){xs, count}, NULL, bears);
  }
  return scope_ok(s);
}

static bool differentiate(TfoScope *s, Loop *loop) {
  ScratchBody *scratch = &loop->scratch;
  for (size_t i = 0; i < loop->count; i++) {
    if (!loop->active[i] || !scratch->varies[i]) continue;
    if (tfo_output_dtype(scratch->results[i]) == TFO_RESOURCE)
      return scope_fail(s, TFO_UNIMPLEMENTED, "the body replaces value %zu, a resource handle", i);
    scratch_seed(scratch, i, scratch->results[i]);
  }
  if (!scratch_differentiate(scratch, loop->b, loop->active)) return false;
  for (size_t i = 0; i < loop->count; i++)
    if (scratch->seeds[i].op)
      scratch->gradients[i] = dense_gradient(
          gradient_dense(scratch->scope, scratch->gradients[i], scratch->parameters[i]));
  return scratch_choose_tape(scratch);
}

static TfoDType tape_dtype(TfoOutput value) {
  return tfo_output_dtype(value) == TFO_RESOURCE ? TFO_VARIANT : tfo_output_dtype(value);
}

/* XLA must know shapes while it compiles, which it does not for the values on a list. So there a
 * shape is taped as an empty tensor, whose other sizes are that shape. */
static bool is_taped_as_sizes(const Loop *loop, TfoOutput value) {
  return loop->may_be_compiled && op_is(flow_source(value).op, "Shape") &&
         scratch_tape_position(&loop->scratch, value) >= (int)loop->count;
}

static TfoOutput with_sizes(TfoScope *s, TfoOutput shape) {
  return tfo_fill(s, joined(s, vector_of(s, number(s, shape, 0)), shape), number(s, shape, 0));
}

static TfoOutput sizes_of(TfoScope *s, TfoOutput empty) {
  return span_of(s, tfo_shape(s, empty, .out_type = tfo_output_dtype(empty)), 0, 1, TO_THE_END);
}

/* A static shape as list ops take it. */
static TfoOutput tape_shape(TfoScope *s, const Loop *loop, TfoOutput value) {
  TfoShape shape = tfo_output_shape(value);
  if (shape.rank < 0 || tape_dtype(value) == TFO_VARIANT || is_taped_as_sizes(loop, value))
    return tfo_i32(s, -1);
  return tfo_i32s(s, shape.rank ? (TfoInts){shape.dims, shape.rank} : TFO_NO_INTS);
}

/* The body with the new lists and the counter, whose first values go to `initial`. */
static TfoFunction *taped_body(TfoScope *home, Loop *loop, bool repeat, OutputVector *initial) {
  ScratchBody *scratch = &loop->scratch;
  Copier copier;
  OutputVector results = {0};
  TfoFunction *body = scratch_copy_forward(scratch, &copier, repeat, &results);
  TfoScope *s = copier.scope;

  /* XLA must know how long a list can get. */
  TfoOutput room = loop->may_be_compiled ? pass_bound(home, scratch) : tfo_i32(home, -1);
  for (size_t i = 0; i < scratch->taped.count && scope_ok(s); i++) {
    TfoOutput value = scratch->taped.data[i];
    if (scratch_tape_position(scratch, value) < (int)loop->count) continue;
    TfoOutput list = function_parameter(body, (TfoSpec){TFO_VARIANT, TFO_SCALAR});
    TfoOutput item = tape_wrap(s, copier_value(&copier, value));
    if (is_taped_as_sizes(loop, value)) item = with_sizes(s, item);
    output_vector_push(s, &results, tfo_tensor_list_push_back(s, list, item));
    output_vector_push(
        s, initial,
        tfo_empty_tensor_list(home, tape_shape(home, loop, value), room, tape_dtype(value)));
  }
  if (loop->counter < 0 && scope_ok(s)) {
    loop->counter = (int)results.count;
    TfoOutput passes = function_parameter(body, (TfoSpec){TFO_INT32, TFO_SCALAR});
    output_vector_push(s, &results, tfo_add_v2(s, passes, tfo_i32(s, 1)));
    output_vector_push(s, initial, tfo_i32(home, 0));
  }
  if (repeat && scope_ok(s))
    scratch_check_repeat(scratch, &copier.walk, tfo_op_attr(scratch->op, "cond").function);
  copier_end(&copier);
  return function_finish(body, outputs_of(results)) ? body : NULL;
}

/* The loop's condition, with the parameters of `body`. */
static TfoFunction *taped_condition(TfoScope *s, const Loop *loop, const TfoFunction *body) {
  TfoFunction *old = tfo_op_attr(loop->b->op, "cond").function;
  if (!old || tfo_function_result_dtypes(old).count != 1)
    scope_invalid(s, "its condition is not one value");
  TfoFunction *condition = function_begin(s, "while_condition");
  if (!condition) return NULL;
  for (size_t i = 0; i < function_parameters(body).count; i++)
    function_parameter_like(condition, function_parameters(body).data[i]);
  TfoOutputs args = {function_parameters(condition).data, loop->count};
  TfoOutput more;
  if (!function_expand(function_scope(condition), old, args, &more)) return NULL;
  return function_finish(condition, TFO_OUTPUTS(more)) ? condition : NULL;
}

/* The shapes that hold in every pass, which only the attr promises, and unknown ones after them. */
static TfoShape *steady_shapes(TfoScope *s, const TfoOp *op, size_t count) {
  TfoShapes given = tfo_op_attr(op, "output_shapes").shapes;
  TfoShape *shapes = scope_alloc(s, count, sizeof(TfoShape));
  for (size_t i = 0; shapes && i < count; i++)
    shapes[i] = i < given.count ? given.data[i] : TFO_UNKNOWN_SHAPE;
  return shapes;
}

static TfoOp *add_tape(TfoScope *s, Loop *loop) {
  TfoOp *op = loop->b->op;
  if (loop->counter >= 0 && loop->scratch.tape_end == op_output_count(op)) return op;
  bool grows = op_can_grow(op);
  OutputVector initial = {0};
  TfoFunction *body = taped_body(grows ? op_home(op) : s, loop, !grows, &initial);
  TfoFunction *condition = body ? taped_condition(s, loop, body) : NULL;
  if (!condition) return NULL;
  size_t count = function_parameter_dtypes(body).count;
  TfoAttrs attrs =
      TFO_ATTRS({"T", TFO_ATTR_DTYPES, .dtypes = function_parameter_dtypes(body)},
                {"cond", TFO_ATTR_FUNCTION, .function = condition},
                {"body", TFO_ATTR_FUNCTION, .function = body},
                {"output_shapes", TFO_ATTR_SHAPES, .shapes = {steady_shapes(s, op, count), count}});
  if (grows) return op_extend(s, op, attrs, outputs_of(initial)) ? op : NULL;
  return op_twin(s, op, attrs, outputs_of(initial));
}

static void carry(TfoScope *s, Loop *loop, TfoOutput initial, TfoShape shape) {
  loop->shapes[loop->state.count] = shape;
  output_vector_push(s, &loop->state, initial);
}

/* Rows are gathered on lists, which start with an item so that they can be joined after no pass. */
static void carry_rows(TfoScope *s, Loop *loop, TfoOutput none) {
  TfoOutput list = tfo_empty_tensor_list(s, tfo_i32(s, -1), tfo_i32(s, -1), tfo_output_dtype(none));
  carry(s, loop, tfo_tensor_list_push_back(s, list, none), TFO_UNKNOWN_SHAPE);
}

static TfoOutput join_rows(TfoScope *s, TfoOutput list, TfoDType dtype, TfoShape shape) {
  TfoOutput rows =
      tfo_tensor_list_concat_v2(s, list, tfo_i32(s, -1), tfo_i64s(s, TFO_NO_INTS), dtype).tensor;
  int64_t dims[TFO_MAX_RANK] = {-1};
  for (int i = 1; i < shape.rank; i++) dims[i] = shape.dims[i];
  if (rows.op) output_refine_shape(s, rows, (TfoShape){dims, shape.rank});
  return rows;
}

static void start_state(TfoScope *s, Loop *loop) {
  const ScratchBody *scratch = &loop->scratch;
  carry(s, loop, op_output(loop->taped, loop->counter), (TfoShape){NULL, 0});
  for (size_t i = 0; i < scratch->taped.count; i++)
    carry(s, loop, op_output(loop->taped, scratch_tape_position(scratch, scratch->taped.data[i])),
          TFO_UNKNOWN_SHAPE);
  for (size_t i = 0; i < loop->count; i++) {
    Gradient gradient = scratch->gradients[i];
    TfoOutput input = scratch->inputs.data[i];
    TfoDType dtype = tfo_output_dtype(gradient.values);
    TfoShape shape =
        dtype == TFO_VARIANT ? TFO_UNKNOWN_SHAPE : value_spec(s, scratch->parameters[i]).shape;
    if (gradient.indices.op) {
      Gradient none = gradient_no_rows(s, input, dtype);
      carry_rows(s, loop, none.values);
      carry_rows(s, loop, none.indices);
    } else if (gradient.values.op) {
      TfoDType sum_dtype = is_narrow(gradient.values) ? TFO_FLOAT : dtype;
      carry(s, loop,
            scratch->varies[i] ? backward_dy(loop->b, i) : value_zeros(s, input, sum_dtype), shape);
    }
  }
}

static void passes_remain(TfoScope *s, TfoOutputs state, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, state.data[0], tfo_i32(s, 0))));
}

static void pop_tape(TfoScope *s, const Loop *loop, TfoOutput *lists, TfoOutput *tape) {
  const ScratchBody *scratch = &loop->scratch;
  for (size_t i = 0; i < scratch->taped.count; i++) {
    TfoOutput value = scratch->taped.data[i];
    TfoTensorListPopBackOutputs popped =
        tfo_tensor_list_pop_back(s, lists[i], tape_shape(s, loop, value), tape_dtype(value));
    lists[i] = popped.output_handle;
    tape[i] = tape_unwrap(
        s, is_taped_as_sizes(loop, value) ? sizes_of(s, popped.tensor) : popped.tensor, value);
  }
}

static void backward_pass(TfoScope *s, TfoOutputs state, void *user) {
  Loop *loop = user;
  ScratchBody *scratch = &loop->scratch;
  TfoOutput *next = scope_copy(s, state.data, state.count, sizeof(TfoOutput));
  TfoOutput *tape = scope_alloc(s, scratch->taped.count, sizeof(TfoOutput));
  TfoOutput *seeds = scope_alloc(s, loop->count, sizeof(TfoOutput));
  Gradient *gradients = scope_alloc(s, loop->count, sizeof(Gradient));
  if (!next || !tape || !seeds || !gradients) return;
  next[0] = tfo_sub(s, next[0], tfo_i32(s, 1));
  pop_tape(s, loop, next + 1, tape);

  TfoOutput *item = next + 1 + scratch->taped.count;
  for (size_t i = 0, at = 0; i < loop->count; i++) {
    if (scratch->seeds[i].op) seeds[i] = item[at];
    at += !!scratch->gradients[i].values.op + !!scratch->gradients[i].indices.op;
  }
  if (!scratch_copy_backward(scratch, s, seeds, tape, gradients)) return;
  for (size_t i = 0; i < loop->count; i++) {
    Gradient gradient = gradient_widen(s, gradients[i]);
    if (gradient.indices.op) {
      item[0] = tfo_tensor_list_push_back(s, item[0], gradient.values);
      item[1] = tfo_tensor_list_push_back(s, item[1], gradient.indices);
      item += 2;
    } else if (gradient.values.op) {
      *item = seeds[i].op ? gradient.values
                          : tfo_add_n(s, TFO_OUTPUTS(*item, widened(s, gradient.values)));
      item++;
    }
  }
  tfo_function_return(s, (TfoOutputs){next, state.count});
}

static void run_backward(TfoScope *s, Loop *loop) {
  const Backward *b = loop->b;
  const ScratchBody *scratch = &loop->scratch;
  Gradient *gradients = scope_alloc(s, loop->count, sizeof(Gradient));
  loop->shapes = scope_alloc(s, 1 + scratch->taped.count + 2 * loop->count, sizeof(TfoShape));
  if (!gradients || !loop->shapes) return;
  start_state(s, loop);
  TfoOutputs state =
      tfo_flow_while(s, outputs_of(loop->state), passes_remain, backward_pass, loop,
                     .shapes = {loop->shapes, loop->state.count},
                     .parallel_iterations = tfo_op_attr(b->op, "parallel_iterations").i);
  for (size_t i = 0, at = 1 + scratch->taped.count; i < loop->count && scope_ok(s); i++) {
    Gradient form = scratch->gradients[i];
    if (!form.values.op) continue;
    TfoOutput values = state.data[at++];
    if (!form.indices.op) {
      gradients[i].values = as_dtype_of(s, values, form.values);
      continue;
    }
    gradients[i].values =
        join_rows(s, values, tfo_output_dtype(form.values), value_spec(s, b->x[i]).shape);
    gradients[i].indices = join_rows(s, state.data[at++], TFO_INT64, TFO_SHAPE(-1));
  }
  if (loop->taped != b->op) gradients_await(s, gradients, loop->count, TFO_OPS(loop->taped));
  for (size_t i = 0; i < loop->count; i++) backward_add(b, i, gradients[i]);
}

static void while_grad(TfoScope *s, const Backward *b) {
  Loop loop = {.b = b, .count = b->input_count, .may_be_compiled = op_function(b->op)};
  ScratchBody *scratch = &loop.scratch;
  const TfoShape *shapes = steady_shapes(s, b->op, loop.count);
  if (shapes && scratch_begin(scratch, s, b->op, tfo_op_attr(b->op, "body").function, 0, shapes)) {
    survey(&loop);
    for (size_t i = 0; i < loop.count; i++)
      if (!scratch->varies[i]) backward_add(b, i, backward_gradient(b, i));
    if (find_active(s, &loop) && count_flags(loop.active, loop.count) && differentiate(s, &loop))
      loop.taped = add_tape(s, &loop);
    if (loop.taped) run_backward(s, &loop);
  }
  scratch_end(scratch);
}

const RuleRow loop_rules[] = {
    {"StatelessWhile", while_grad},
    {"While", while_grad},
    {NULL, NULL},
};
