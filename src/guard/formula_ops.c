/* Formulas as stock ops. None of these ops fails or crashes, whatever the inputs are. */
#include <math.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "guard/formula.h"
#include "tensor/shape.h"

/* The engine's optimizer infers from the guarded op that its inputs have the right shapes, and
 * would fold their checks away. It infers nothing through an axis that it may not compute.
 * ExpandDims takes no variants. */
static TfoOutput measure_tensor(TfoScope *s, TfoScope *beside, TfoOutput value) {
  if (tfo_output_dtype(value) == TFO_VARIANT) return tfo_shape(s, value, .out_type = TFO_INT64);
  TfoScope *kept = scope_with_attr(s, (TfoAttr){"_grappler_do_not_remove", TFO_ATTR_BOOL, .b = 1});
  TfoOutput wider = tfo_expand_dims(beside, value, tfo_neg(kept, tfo_i32(s, 0)));
  return tfo_slice(s, tfo_shape(beside, wider, .out_type = TFO_INT64), tfo_i32s(s, TFO_INTS(1)),
                   tfo_i32s(s, TFO_INTS(-1)));
}

/* Any device can measure floats, which saves copying them to the CPU. */
static TfoOutput measure(FormulaBuilder *builder, const char *name) {
  TfoScope *s = builder->scope;
  TfoOutput *shape = &builder->shapes[subject_input_position(builder->subject->def, name)];
  if (shape->op) return *shape;
  TfoOutput input = subject_input(builder->subject, name);
  TfoDType dtype = tfo_output_dtype(input);
  bool stays = dtype_is_floating(dtype) || dtype == TFO_RESOURCE;
  TfoScope *beside = stays ? scope_placed_as(s, builder->subject->scope) : s;
  if (dtype == TFO_RESOURCE || tfo_output_is_ref(input))
    beside = tfo_scope_with_control_inputs(beside, builder->after);
  TfoOutput sizes = dtype == TFO_RESOURCE ? tfo_variable_shape(beside, input, .out_type = TFO_INT64)
                                          : measure_tensor(s, beside, input);
  return *shape = tfo_cast(s, sizes, TFO_DOUBLE);
}

static TfoOutput span(TfoScope *s, TfoOutput vector, int from, int to) {
  return tfo_strided_slice(s, vector, tfo_i32s(s, TFO_INTS(from)), tfo_i32s(s, TFO_INTS(to)),
                           tfo_i32s(s, TFO_INTS(1)));
}

/* Joining the two both ways gives vectors of one length, so nothing is broadcast. */
static TfoOutput same(TfoScope *s, TfoOutput a, TfoOutput b) {
  TfoOutput axis = tfo_i32(s, 0);
  TfoOutput agree = tfo_equal(s, tfo_concat_v2(s, TFO_OUTPUTS(a, b), axis),
                              tfo_concat_v2(s, TFO_OUTPUTS(b, a), axis));
  TfoOutput as_long = tfo_equal(s, tfo_size(s, a), tfo_size(s, b));
  return tfo_logical_and(s, tfo_all(s, agree, axis), as_long);
}

/* A failed value if some of the formula is not known yet. */
static TfoOutput as_constant(FormulaBuilder *builder, const Formula *formula) {
  Estimate known = formula_estimate(builder->subject, formula);
  if (known.count < 0 || (known.count && !bounds_are_exact(estimate_at(known, 0))))
    return FAILED_OUTPUT;
  if (formula->kind >= FORMULA_STARTS) return tfo_bool(builder->scope, known.all.low != 0);
  if (formula->kind >= FORMULA_NUMBER) return tfo_f64(builder->scope, known.all.low);
  double *numbers = arena_alloc(builder->subject->arena, known.count, sizeof *numbers);
  builder->subject->is_starved |= !numbers;
  for (int64_t i = 0; i < known.count; i++) {
    if (!numbers || !bounds_are_exact(estimate_at(known, i))) return FAILED_OUTPUT;
    numbers[i] = estimate_at(known, i).low;
  }
  return tfo_constant(builder->scope, TFO_DOUBLE, TFO_SHAPE(known.count), numbers);
}

static TfoOutput of_one(TfoScope *s, const Formula *formula, TfoOutput a) {
  switch (formula->kind) {
    case FORMULA_SPAN: return span(s, a, formula->from, formula->to);
    case FORMULA_STEPS: return tfo_sub(s, span(s, a, 1, INT32_MAX), span(s, a, 0, -1));
    case FORMULA_LENGTH: return tfo_cast(s, tfo_size(s, a, .out_type = TFO_INT64), TFO_DOUBLE);
    case FORMULA_SUM: return tfo_sum(s, a, tfo_i32(s, 0));
    case FORMULA_PRODUCT: return tfo_prod(s, a, tfo_i32(s, 0));
    case FORMULA_LEAST: return tfo_min(s, a, tfo_i32(s, 0));
    case FORMULA_MOST: return tfo_max(s, a, tfo_i32(s, 0));
    default: return tfo_logical_not(s, a);
  }
}

static TfoOutput of_two(TfoScope *s, FormulaKind kind, TfoOutput a, TfoOutput b) {
  switch (kind) {
    case FORMULA_PLUS: return tfo_add_v2(s, a, b);
    case FORMULA_TIMES: return tfo_mul(s, a, b);
    case FORMULA_OVER: return tfo_floor(s, tfo_real_div(s, a, b));
    case FORMULA_EQUAL: return tfo_equal(s, a, b);
    case FORMULA_SAME: return same(s, a, b);
    case FORMULA_ORDERED: return tfo_less_equal(s, a, b);
    case FORMULA_EITHER: return tfo_logical_or(s, a, b);
    default: return tfo_logical_and(s, a, b);
  }
}

/* The part of a choice or of a pair of conditions that decides it, or else the whole. */
static const Formula *deciding_part(Subject *subject, const Formula *formula) {
  if (formula->kind == FORMULA_CHOICE)
    return formula_estimate(subject, formula->c).all.low ? formula->a : formula->b;
  if (formula->kind != FORMULA_EITHER && formula->kind != FORMULA_BOTH) return formula;
  if (bounds_are_exact(formula_estimate(subject, formula).all)) return formula;
  if (bounds_are_exact(formula_estimate(subject, formula->a).all)) return formula->b;
  return bounds_are_exact(formula_estimate(subject, formula->b).all) ? formula->a : formula;
}

TfoOutput formula_build(FormulaBuilder *builder, const Formula *formula) {
  TfoScope *s = builder->scope;
  const Formula *part = deciding_part(builder->subject, formula);
  if (part != formula) return formula_build(builder, part);
  TfoOutput constant = as_constant(builder, formula);
  if (constant.op || !scope_ok(s)) return constant;
  if (formula->kind == FORMULA_SHAPE) return measure(builder, formula->name);
  if (formula->kind == FORMULA_VALUES) {
    TfoOutput input = subject_input(builder->subject, formula->name);
    /* The only attr that is not known exactly is a NaN. */
    if (!input.op) return tfo_cast(s, tfo_f32s(s, TFO_FLOATS(NAN)), TFO_DOUBLE);
    return tfo_reshape(s, tfo_cast(s, input, TFO_DOUBLE), tfo_i32s(s, TFO_INTS(-1)));
  }
  TfoOutput a = formula_build(builder, formula->a);
  return formula->b ? of_two(s, formula->kind, a, formula_build(builder, formula->b))
                    : of_one(s, formula, a);
}
