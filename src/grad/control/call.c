/* Gradients of calls and branches. A call's backward ops are built in line, and those of a branch
 * in a branch on the same selector. */
#include "grad/control/scratch_body.h"
#include "graph/op.h"
#include "tensor/shape.h"

/* A call is a choice of one, with no selector. */
typedef struct Choice {
  const Backward *b;
  TfoFunctions functions;
  size_t first_input; /* after the selector */
  ScratchBody *scratches;
  TfoOutput *seeds;
  bool has_tape;
  Gradient *forms; /* for each argument, some branch's gradient, and a dense one if there is any */
} Choice;

static bool differentiate(TfoScope *s, Choice *choice) {
  const Backward *b = choice->b;
  for (size_t i = 0; i < b->output_count; i++)
    if (backward_reached(b, i)) choice->seeds[i] = backward_dy(b, i);
  int tape_end = op_output_count(b->op);
  for (size_t k = 0; k < choice->functions.count; k++) {
    ScratchBody *scratch = &choice->scratches[k];
    if (!scratch_begin(scratch, s, b->op, choice->functions.data[k], choice->first_input, NULL))
      return false;
    for (size_t i = 0; i < b->output_count; i++) {
      if (choice->seeds[i].op) scratch_seed(scratch, i, choice->seeds[i]);
      scratch_offer(scratch, scratch->results[i], (int)i);
    }
    scratch->tape_end = tape_end;
    if (!scratch_differentiate(scratch, b, b->wanted + choice->first_input) ||
        !scratch_choose_tape(scratch))
      return false;
    tape_end = scratch->tape_end;
  }
  return true;
}

/* What a branch returns in the place of another's value. XLA wants it to have the same shape. */
static TfoOutput filler(TfoScope *s, TfoOutput like) {
  TfoDType dtype = tfo_output_dtype(like);
  if (dtype == TFO_VARIANT || dtype == TFO_RESOURCE) return tfo_optional_none(s);
  TfoTensor *zero = NULL;
  if (!scope_check(s, tfo_tensor_zeros(dtype, TFO_SCALAR, &zero))) return FAILED_OUTPUT;
  TfoOutput value = constant_from_tensor(s, zero);
  tfo_tensor_free(zero);
  TfoShape shape = tfo_output_shape(like);
  bool is_known = shape.rank > 0 && shape_count(shape) >= 0;
  return is_known ? tfo_fill(s, tfo_i64s(s, (TfoInts){shape.dims, shape.rank}), value) : value;
}

static TfoFunction *taped_function(TfoScope *s, const Choice *choice, size_t index) {
  Copier copier;
  OutputVector results = {0};
  TfoFunction *function = scratch_copy_forward(&choice->scratches[index], &copier, false, &results);
  for (size_t k = 0; k < choice->functions.count && scope_ok(s); k++) {
    const ScratchBody *scratch = &choice->scratches[k];
    for (size_t i = 0; i < scratch->taped.count; i++) {
      TfoOutput value = scratch->taped.data[i];
      if (scratch_tape_position(scratch, value) < (int)scratch->result_count) continue;
      output_vector_push(s, &results,
                         k == index ? tape_wrap(copier.scope, copier_value(&copier, value))
                                    : filler(copier.scope, value));
    }
  }
  copier_end(&copier);
  return function_finish(function, outputs_of(results)) ? function : NULL;
}

static bool add_tape(TfoScope *s, const Choice *choice) {
  TfoOp *op = choice->b->op;
  size_t count = choice->functions.count;
  TfoFunction **functions = scope_alloc(s, count, sizeof(TfoFunction *));
  for (size_t k = 0; k < count && scope_ok(s); k++) functions[k] = taped_function(s, choice, k);
  if (!scope_ok(s)) return false;
  TfoDTypes dtypes = tfo_function_result_dtypes(functions[0]);
  TfoAttr types = {"Tout", TFO_ATTR_DTYPES, .dtypes = dtypes};
  TfoAttr shapes = {"output_shapes", TFO_ATTR_SHAPES,
                    .shapes = op_shapes_padded(s, op, dtypes.count)};
  TfoAttr first = {"f", TFO_ATTR_FUNCTION, .function = functions[0]};
  if (!choice->first_input) return op_extend(s, op, TFO_ATTRS(types, first), TFO_NO_OUTPUTS);
  if (def_attr_position(op_def(op), "branches") != NO_ATTR) {
    TfoAttr all = {"branches", TFO_ATTR_FUNCTIONS, .functions = {functions, count}};
    return op_extend(s, op, TFO_ATTRS(types, shapes, all), TFO_NO_OUTPUTS);
  }
  first.name = "then_branch";
  TfoAttr second = {"else_branch", TFO_ATTR_FUNCTION, .function = functions[1]};
  return op_extend(s, op, TFO_ATTRS(types, shapes, first, second), TFO_NO_OUTPUTS);
}

static bool copy_backward(TfoScope *s, const Choice *choice, size_t index, Gradient *gradients) {
  ScratchBody *scratch = &choice->scratches[index];
  TfoOutput *tape =
      choice->has_tape ? scope_alloc(s, scratch->taped.count, sizeof(TfoOutput)) : NULL;
  for (size_t i = 0; tape && i < scratch->taped.count; i++) {
    TfoOutput value = scratch->taped.data[i];
    TfoOutput output = op_output(scratch->op, scratch_tape_position(scratch, value));
    tape[i] = tape_unwrap(s, tfo_identity(s, output), value);
  }
  return scratch_copy_backward(scratch, s, choice->seeds, tape, gradients);
}

/* All branches return the same forms: rows, with none where there is no gradient, or dense. */
static void build_branch(TfoScope *s, TfoOutputs args, size_t index, void *user) {
  (void)args;
  const Choice *choice = user;
  TfoOutputs inputs = choice->scratches[index].inputs;
  Gradient *gradients = scope_alloc(s, inputs.count, sizeof(Gradient));
  if (!gradients || !copy_backward(s, choice, index, gradients)) return;
  OutputVector results = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    Gradient form = choice->forms[i];
    Gradient gradient = gradients[i];
    TfoDType dtype = tfo_output_dtype(form.values);
    if (form.indices.op) {
      gradient = gradient.values.op ? gradient_widen(s, gradient)
                                    : gradient_no_rows(s, inputs.data[i], dtype);
      output_vector_push(s, &results, gradient.values);
      output_vector_push(s, &results, gradient.indices);
    } else if (form.values.op) {
      output_vector_push(s, &results,
                         gradient.values.op ? gradient_dense(s, gradient, inputs.data[i])
                                            : value_zeros(s, inputs.data[i], dtype));
    }
  }
  tfo_function_return(s, outputs_of(results));
}

/* If takes any tensor: a scalar is true unless zero or empty, and any other if it has elements. */
static TfoOutput selector_of(TfoScope *s, const Backward *b) {
  TfoOutput selector = b->x[0];
  bool is_case = def_attr_position(op_def(b->op), "branches") != NO_ATTR;
  bool is_plain = tfo_output_dtype(selector) == TFO_BOOL && tfo_output_shape(selector).rank == 0;
  return is_case || is_plain ? selector : tfo_to_bool(s, selector);
}

static void branch_backward(TfoScope *s, Choice *choice, Gradient *gradients) {
  size_t count = choice->scratches[0].inputs.count;
  choice->forms = scope_alloc(s, count, sizeof(Gradient));
  if (!choice->forms) return;
  for (size_t k = 0; k < choice->functions.count; k++)
    for (size_t i = 0; i < count; i++) {
      Gradient gradient = choice->scratches[k].gradients[i];
      if (gradient.values.op && (!choice->forms[i].values.op || !gradient.indices.op))
        choice->forms[i] = gradient;
    }
  TfoOutputs results = flow_branch(s, selector_of(s, choice->b), TFO_NO_OUTPUTS,
                                   choice->functions.count, build_branch, choice);
  for (size_t i = 0, next = 0; i < count && scope_ok(s); i++) {
    if (choice->forms[i].values.op) gradients[i].values = results.data[next++];
    if (choice->forms[i].indices.op) gradients[i].indices = results.data[next++];
  }
}

/* Outputs keep XLA from fusing, so a compiled call gains them only if it cannot simply run again.
 * No list or handle can leave it, and XLA cannot compile every tape of a branch. */
static bool can_return_tape(const Choice *choice) {
  if (!op_is_compiled(choice->b->op)) return true;
  if (function_repeats(choice->scratches[0].home, choice->functions.data[0])) return false;
  const OutputVector *taped = &choice->scratches[0].taped;
  for (size_t i = 0; i < taped->count; i++) {
    TfoOutput value = flow_source(taped->data[i]);
    TfoDType dtype = tfo_output_dtype(value);
    if (dtype == TFO_VARIANT || dtype == TFO_RESOURCE || op_def(value.op)->has_functions)
      return false;
  }
  return true;
}

static void choice_grad(TfoScope *s, const Backward *b, TfoFunctions functions, bool has_selector) {
  Choice choice = {.b = b, .functions = functions, .first_input = has_selector};
  choice.scratches = scope_alloc(s, functions.count, sizeof(ScratchBody));
  choice.seeds = scope_alloc(s, b->output_count, sizeof(TfoOutput));
  Gradient *gradients = scope_alloc(s, b->input_count, sizeof(Gradient));
  if (!choice.scratches || !choice.seeds || !gradients) return;
  if (differentiate(s, &choice)) {
    bool is_complete = choice.scratches[functions.count - 1].tape_end == op_output_count(b->op);
    choice.has_tape =
        is_complete || (op_can_grow(b->op) && can_return_tape(&choice) && add_tape(s, &choice));
    TfoScope *after =
        choice.has_tape ? s : tfo_scope_with_control_inputs(s, op_controls_in(b->op, s));
    if (has_selector)
      branch_backward(after, &choice, gradients + 1);
    else
      copy_backward(after, &choice, 0, gradients);
  }
  for (size_t i = 0; i < b->input_count; i++) backward_add(b, i, gradients[i]);
  for (size_t k = 0; k < functions.count; k++) scratch_end(&choice.scratches[k]);
}

static void call_grad(TfoScope *s, const Backward *b) {
  choice_grad(s, b, TFO_FUNCTIONS(tfo_op_attr(b->op, "f").function), false);
}

static void direct_call_grad(TfoScope *s, const Backward *b) {
  choice_grad(s, b, TFO_FUNCTIONS(scope_find_function(s, tfo_op_type(b->op))), false);
}

static void if_grad(TfoScope *s, const Backward *b) {
  TfoFunction *if_true = tfo_op_attr(b->op, "then_branch").function;
  choice_grad(s, b, TFO_FUNCTIONS(if_true, tfo_op_attr(b->op, "else_branch").function), true);
}

static void case_grad(TfoScope *s, const Backward *b) {
  choice_grad(s, b, tfo_op_attr(b->op, "branches").functions, true);
}

const Rule direct_call_rule = {.build = direct_call_grad, .is_structure = true};

const RuleRow call_rules[] = {
    {"Case", case_grad},
    {"If", if_grad},
    {"PartitionedCall", call_grad},
    {"StatefulPartitionedCall", call_grad},
    {"StatelessCase", case_grad},
    {"StatelessIf", if_grad},
    {NULL, NULL},
};
