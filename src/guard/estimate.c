/* What is known of a formula before its op runs. Formulas are a few levels deep, so this recurses.
 */
#include <math.h>
#include <string.h>
#include <tfops/eager.h>
#include <tfops/ops.h>

#include "engine/extra_api.h"
#include "graph/attr.h"
#include "graph/function.h"
#include "graph/op.h"
#include "guard/formula.h"
#include "guard/guard.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static const Bounds any_number = {-INFINITY, INFINITY}, any_size = {0, INFINITY}, maybe = {0, 1};

int subject_input_position(const OpDef *def, const char *name) {
  for (int i = 0; i < def->input_count; i++)
    if (strcmp(def->inputs[i].name, name) == 0) return i;
  return -1;
}

TfoOutputs subject_inputs(const Subject *subject, const char *name) {
  int position = subject->inputs ? subject_input_position(subject->def, name) : -1;
  return position < 0 ? (TfoOutputs){0} : subject->inputs[position];
}

TfoOutput subject_input(const Subject *subject, const char *name) {
  TfoOutputs list = subject_inputs(subject, name);
  return list.count ? list.data[subject->item < list.count ? subject->item : 0] : FAILED_OUTPUT;
}

TfoAttr subject_attr(const Subject *subject, const char *name) {
  int position = def_attr_position(subject->def, name);
  if (position == NO_ATTR) return (TfoAttr){0};
  return subject->attrs[position].kind ? subject->attrs[position]
                                       : subject->def->attrs[position].fallback;
}

static Bounds exactly(double number) {
  return isnan(number) ? any_number : (Bounds){number, number};
}
static Estimate scalar(Bounds bounds) { return (Estimate){1, NULL, bounds}; }
static Estimate unknown(Bounds each) { return (Estimate){-1, NULL, each}; }

/* Gives the vector items to fill in. NULL if memory runs out. */
static Bounds *make_items(Subject *subject, Estimate *vector, size_t count) {
  Bounds *items = arena_alloc(subject->arena, count, sizeof *items);
  subject->is_starved |= !items;
  if (items) *vector = (Estimate){(int64_t)count, items, vector->all};
  return items;
}

static Estimate of_shape(Subject *subject, TfoShape shape) {
  Estimate sizes = unknown(any_size);
  Bounds *items = shape.rank < 0 ? NULL : make_items(subject, &sizes, shape.rank);
  for (int i = 0; items && i < shape.rank; i++)
    items[i] = shape.dims[i] < 0 ? any_size : exactly((double)shape.dims[i]);
  return sizes;
}

/* Takes over the tensor, which may be NULL. */
static Estimate of_tensor(Subject *subject, TfoTensor *tensor) {
  Estimate values = unknown(any_number);
  TfoDType dtype = tfo_tensor_dtype(tensor);
  size_t count = tfo_tensor_count(tensor);
  bool is_whole = dtype_is_integer(dtype) || dtype == TFO_BOOL;
  bool is_read = tensor && (is_whole || dtype == TFO_FLOAT || dtype == TFO_DOUBLE);
  Bounds *items = is_read ? make_items(subject, &values, count) : NULL;
  const void *data = tfo_tensor_data(tensor);
  for (size_t i = 0; items && i < count; i++)
    if (is_whole)
      items[i] = exactly((double)tensor_int(tensor, i));
    else
      items[i] = exactly(dtype == TFO_FLOAT ? ((const float *)data)[i] : ((const double *)data)[i]);
  tfo_tensor_free(tensor);
  return values;
}

TfoOutput guard_source(TfoOutput value) {
  if (!value.op) return value;
  value = function_origin(value);
  while (op_is(value.op, "Identity") && op_input_count(value.op) == 1)
    value = function_origin(op_input(value.op, 0));
  return value;
}

static Estimate shape_of_variable(Subject *subject, TfoOutput handle) {
  TfoOutput source = guard_source(handle);
  TfoShape declared = TFO_UNKNOWN_SHAPE;
  if (op_is(source.op, "VarHandleOp"))
    declared = tfo_op_attr(source.op, "shape").shape;
  else if (subject->scope)
    declared = output_handle_spec(subject->scope, handle).shape;
  if (!op_is_eager(handle.op) || shape_count(declared) >= 0) return of_shape(subject, declared);
  TfoOutput sizes = tfo_variable_shape(subject->scope, handle, .out_type = TFO_INT64);
  Estimate shape = of_tensor(subject, output_constant(sizes));
  tfo_eager_release(sizes);
  return shape;
}

static Estimate shape_of(Subject *subject, const char *name) {
  TfoOutput input = subject_input(subject, name);
  if (tfo_output_dtype(input) == TFO_RESOURCE) return shape_of_variable(subject, input);
  return of_shape(subject, tfo_output_shape(input));
}

static Estimate values_of_attr(Subject *subject, TfoAttr attr) {
  if (attr.kind == TFO_ATTR_INT) return scalar(exactly((double)attr.i));
  if (attr.kind == TFO_ATTR_FLOAT) return scalar(exactly(attr.f));
  if (attr.kind == TFO_ATTR_BOOL) return scalar(exactly(attr.b));
  if (attr.kind == TFO_ATTR_DTYPE) return scalar(exactly(attr.dtype));
  if (attr.kind == TFO_ATTR_SHAPE) return of_shape(subject, attr.shape);
  Estimate values = unknown(any_number);
  Bounds *items = attr_is_list(attr.kind) ? make_items(subject, &values, attr_count(&attr)) : NULL;
  for (int64_t i = 0; items && i < values.count; i++)
    items[i] = estimate_at(values_of_attr(subject, attr_item(&attr, i)), 0);
  return values;
}

static Estimate values_of(Subject *subject, const char *name) {
  TfoOutput input = subject_input(subject, name), source = guard_source(input);
  if (!input.op) return values_of_attr(subject, subject_attr(subject, name));
  if (op_is(source.op, "Shape") || op_is(source.op, "ShapeN"))
    if (!op_is_eager(source.op))
      return of_shape(subject, tfo_output_shape(op_input(source.op, source.index)));
  bool looks = subject->evaluates || op_is_eager(source.op) || op_is(source.op, "Const");
  Estimate values = of_tensor(subject, looks ? output_constant(source) : NULL);
  if (values.count < 0) values.count = shape_count(tfo_output_shape(input));
  return values;
}

static Bounds items_of(const Subject *subject, const char *name) {
  TfoAttr attr = subject_attr(subject, name);
  if (attr_is_list(attr.kind)) return exactly((double)attr_count(&attr));
  int position = subject_input_position(subject->def, name);
  if (position < 0) return any_size;
  if (subject->inputs) return exactly((double)subject->inputs[position].count);
  int count_attr = subject->def->inputs[position].count_attr;
  if (count_attr == NO_ATTR) return any_size;
  return exactly((double)subject_attr(subject, subject->def->attrs[count_attr].name).i);
}

static Estimate declared(Subject *subject, const Formula *formula) {
  TfoOp *maker = guard_source(subject_input(subject, formula->name)).op;
  bool declares = op_has_trait(maker, TRAIT_MAKES_DATASET) ||
                  op_is(maker, "RaggedTensorToVariant") ||
                  (maker && def_attr_position(op_def(maker), "shared_name") != NO_ATTR);
  if (op_has_trait(maker, TRAIT_VARIABLE) && op_def(maker)->has_refs) declares = false;
  return values_of_attr(subject, declares ? tfo_op_attr(maker, formula->text) : (TfoAttr){0});
}

static int64_t clamped(int64_t bound, int64_t count) {
  if (bound < 0) bound += count;
  if (bound < 0) return 0;
  return bound < count ? bound : count;
}

static Estimate span(Estimate vector, const Formula *formula) {
  if (vector.count < 0) return vector;
  int64_t from = clamped(formula->from, vector.count), to = clamped(formula->to, vector.count);
  return (Estimate){to > from ? to - from : 0, vector.items ? vector.items + from : NULL,
                    vector.all};
}

static Bounds hull(double a, double b, double c, double d) {
  if (isnan(a) || isnan(b) || isnan(c) || isnan(d)) return any_number;
  return (Bounds){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d))};
}

/* An infinite bound stands for some finite number, so zero times it is zero. */
static double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

static Bounds combine(FormulaKind kind, Bounds a, Bounds b) {
  switch (kind) {
    case FORMULA_SUM:
    case FORMULA_PLUS: return hull(a.low + b.low, a.low + b.low, a.high + b.high, a.high + b.high);
    case FORMULA_PRODUCT:
    case FORMULA_TIMES:
      return hull(times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                  times(a.high, b.high));
    case FORMULA_OVER:
      if (b.low <= 0 || isinf(b.high)) return any_number;
      return hull(floor(a.low / b.low), floor(a.low / b.high), floor(a.high / b.low),
                  floor(a.high / b.high));
    case FORMULA_LEAST:
    case FORMULA_BOTH: return (Bounds){fmin(a.low, b.low), fmin(a.high, b.high)};
    case FORMULA_MOST:
    case FORMULA_EITHER: return (Bounds){fmax(a.low, b.low), fmax(a.high, b.high)};
    case FORMULA_ORDERED: return (Bounds){a.high <= b.low, a.low <= b.high};
    default:
      return (Bounds){a.high <= b.low && b.high <= a.low, a.low <= b.high && b.low <= a.high};
  }
}

static Estimate steps(Subject *subject, Estimate vector) {
  Estimate steps = unknown(any_number);
  if (vector.count == 0 || vector.count == 1) return (Estimate){0};
  Bounds *items = vector.items ? make_items(subject, &steps, vector.count - 1) : NULL;
  for (int64_t i = 0; items && i < steps.count; i++)
    items[i] = combine(FORMULA_PLUS, vector.items[i + 1],
                       (Bounds){-vector.items[i].high, -vector.items[i].low});
  return steps;
}

static Bounds reduce(FormulaKind kind, Estimate vector) {
  Bounds result = exactly(kind == FORMULA_PRODUCT);
  if (kind == FORMULA_LEAST) result = exactly(INFINITY);
  if (kind == FORMULA_MOST) result = exactly(-INFINITY);
  if (vector.count && !vector.items && (vector.count != 1 || !bounds_are_exact(vector.all)))
    return vector.all.low >= 0 && kind != FORMULA_MOST ? any_size : any_number;
  for (int64_t i = 0; i < vector.count; i++) result = combine(kind, result, estimate_at(vector, i));
  return result;
}

static Bounds same(Estimate a, Estimate b) {
  if (a.count < 0 || b.count < 0) return maybe;
  Bounds result = exactly(a.count == b.count);
  for (int64_t i = 0; i < a.count && result.high; i++) {
    result =
        combine(FORMULA_BOTH, result, combine(FORMULA_EQUAL, estimate_at(a, i), estimate_at(b, i)));
    if (!a.items && !b.items) break;
  }
  return result;
}

static Bounds starts(TfoAttr attr, const char *text) {
  return exactly(attr.kind == TFO_ATTR_STRING && strncmp(attr.string, text, strlen(text)) == 0);
}

static bool is_constant(TfoOutput input) {
  TfoTensor *value = input.op && !op_is_eager(input.op) ? output_constant(input) : NULL;
  tfo_tensor_free(value);
  return value;
}

/* The engine's optimizer replaces an op whose static shape is empty, so no kernel sees it. */
static bool reaches_onednn(const Subject *subject) {
  if (!subject->inputs || !onednn_is_on()) return false;
  TfoDType dtype = tfo_output_dtype(subject->inputs[0].data[0]);
  if (dtype != TFO_FLOAT && dtype != TFO_BFLOAT16 && dtype != TFO_HALF) return false;
  for (int i = 0; i < subject->def->input_count; i++) {
    TfoOutput input = subject->inputs[i].data[0];
    if (op_is_eager(input.op) || shape_count(tfo_output_shape(input)) < 0) return true;
  }
  return false;
}

static Estimate of_two(Subject *subject, const Formula *formula, Estimate a) {
  FormulaKind kind = formula->kind;
  if (kind == FORMULA_SAME) return scalar(same(a, formula_estimate(subject, formula->b)));
  if ((kind == FORMULA_EITHER && a.all.low) || (kind == FORMULA_BOTH && !a.all.high)) return a;
  return scalar(combine(kind, a.all, formula_estimate(subject, formula->b).all));
}

Estimate formula_estimate(Subject *subject, const Formula *formula) {
  switch (formula->kind) {
    case FORMULA_NUMBER: return scalar(exactly(formula->number));
    case FORMULA_SHAPE: return shape_of(subject, formula->name);
    case FORMULA_VALUES: return values_of(subject, formula->name);
    case FORMULA_ITEMS: return scalar(items_of(subject, formula->name));
    case FORMULA_DECLARED: return declared(subject, formula);
    case FORMULA_STARTS: return scalar(starts(subject_attr(subject, formula->name), formula->text));
    case FORMULA_CONSTANT:
      return scalar(exactly(is_constant(subject_input(subject, formula->name))));
    case FORMULA_ONEDNN: return scalar(exactly(reaches_onednn(subject)));
    case FORMULA_CHOICE:
      return formula_estimate(
          subject, formula_estimate(subject, formula->c).all.low ? formula->a : formula->b);
    default: break;
  }
  Estimate a = formula_estimate(subject, formula->a);
  switch (formula->kind) {
    case FORMULA_SPAN: return span(a, formula);
    case FORMULA_STEPS: return steps(subject, a);
    case FORMULA_LENGTH: return scalar(a.count < 0 ? any_size : exactly((double)a.count));
    case FORMULA_NOT: return scalar((Bounds){!a.all.high, !a.all.low});
    default: return formula->b ? of_two(subject, formula, a) : scalar(reduce(formula->kind, a));
  }
}
