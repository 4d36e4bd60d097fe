/* Resizing images, one axis at a time. The engine is asked what it does along an axis, by resizing
 * test images, so every method and convention gives the engine's own weights. */
#include <math.h>
#include <tfops/tensor.h>

#include "compile/ops/op.h"
#include "compile/term/constant.h"
#include "tensor/tensor.h"

/* Test images have an element for each pair of positions. */
enum { MOST_PAIRS = 1 << 26 };

typedef struct Axis {
  int index; /* 1 or 2 */
  int64_t input, output;
} Axis;

static const TfoTensor *kept(Terms *terms, TfoTensor *tensor) {
  if (!arena_defer(&terms->arena, tensor_release, tensor)) terms_check(terms, error_no_memory());
  return tensor;
}

static const TfoTensor *tensor_of(Terms *terms, TfoDType dtype, Sizes sizes, const void *values) {
  TfoTensor *tensor = NULL;
  terms_check(terms, tfo_tensor_new(dtype, ((TfoShape){sizes.at, sizes.rank}), values, &tensor));
  return kept(terms, tensor);
}

/* ScaleAndTranslate's pair of floats, with `neutral` for the other axis. */
static const TfoTensor *along(const Lowering *op, int input, Axis axis, float neutral) {
  const TfoTensor *given = op->node->inputs[input]->known;
  if (tfo_tensor_count(given) != 2) terms_refuse(op->terms, "its scale is no pair");
  float pair[] = {neutral, neutral};
  pair[axis.index - 1] = ((const float *)tfo_tensor_data(given))[axis.index - 1];
  return tensor_of(op->terms, TFO_FLOAT, SIZES(2), pair);
}

/* Resizes values[input, channels] to [output, channels], as an image that is one pixel across. */
static const float *resized(const Lowering *op, Axis axis, const float *values, int64_t channels) {
  Terms *terms = op->terms;
  Sizes sizes = SIZES(1, 1, 1, channels);
  int32_t size[] = {1, 1};
  sizes.at[axis.index] = axis.input;
  size[axis.index - 1] = (int32_t)axis.output;
  const TfoTensor *inputs[4] = {tensor_of(terms, TFO_FLOAT, sizes, values),
                                tensor_of(terms, TFO_INT32, SIZES(2), size)};
  if (op->node->input_count == 4) {
    inputs[2] = along(op, 2, axis, 1);
    inputs[3] = along(op, 3, axis, 0);
  }
  TfoAttrs given = op->node->attrs;
  TfoAttr *attrs =
      terms_need(terms, arena_copy(&terms->arena, given.data, given.count, sizeof *attrs));
  for (size_t i = 0; i < given.count; i++)
    if (attrs[i].kind == TFO_ATTR_DTYPE) attrs[i].dtype = TFO_FLOAT;

  TfoTensor *result = NULL;
  TfoError *error = flat_evaluate(op->node->type, (TfoAttrs){attrs, given.count},
                                  (TfoTensors){inputs, op->node->input_count}, &result);
  if (error && tfo_error_code(error) != TFO_RESOURCE_EXHAUSTED) {
    tfo_error_free(error);
    terms_refuse(terms, "the engine refuses its sizes or attrs");
  }
  terms_check(terms, error);
  return tfo_tensor_data(kept(terms, result));
}

/* Channel c of the test image has `mark` at the positions that leave c when divided by `period`. */
static const float *responses(const Lowering *op, Axis axis, int64_t period, float mark) {
  float *comb = terms_alloc(op->terms, axis.input * period, sizeof *comb);
  for (int64_t i = 0; i < axis.input; i++) comb[i * period + i % period] = mark;
  return resized(op, axis, comb, period);
}

/* Each position's own number, resized. */
static const float *sources(const Lowering *op, Axis axis) {
  if (axis.input > 1 << 24) terms_refuse(op->terms, "its image is too large");
  float *ramp = terms_alloc(op->terms, axis.input, sizeof *ramp);
  for (int64_t i = 0; i < axis.input; i++) ramp[i] = (float)i;
  return resized(op, axis, ramp, 1);
}

static Term *resample(const Lowering *op, Term *x, Axis axis, ResampleStep step,
                      const int32_t *indices, const float *weights) {
  Terms *terms = op->terms;
  Sizes sizes = x->sizes, table = SIZES(axis.output, step.taps);
  sizes.at[axis.index] = axis.output;
  Term *taps = term_constant(terms, ELEMENT_INT32, table, indices, false);
  Term *factors = term_constant(terms, ELEMENT_FLOAT, step.is_linear ? SIZES(axis.output) : table,
                                weights, false);
  Term *term = term_step(terms, STEP_RESAMPLE, sizes, x);
  term->args[AT_INDICES] = taps;
  term->args[AT_WEIGHTS] = factors;
  step.outer = sizes_product(sizes, 0, axis.index);
  step.input = axis.input;
  step.output = axis.output;
  step.inner = sizes_product(sizes, axis.index + 1, 4);
  term->step->step.resample = step;
  return term;
}

static Term *nearest(const Lowering *op, Term *x, Axis axis) {
  const float *from = sources(op, axis);
  int32_t *indices = terms_alloc(op->terms, axis.output, sizeof *indices);
  for (int64_t i = 0; i < axis.output; i++) indices[i] = (int32_t)from[i];
  Term *table = term_constant(op->terms, ELEMENT_INT32, SIZES(axis.output), indices, false);
  Sizes sizes = x->sizes;
  sizes.at[axis.index] = axis.output;
  Term *term = term_step(op->terms, STEP_GATHER, sizes, x);
  term->type = x->type;
  term->args[AT_INDICES] = table;
  term->step->step.gather = (GatherStep){.batches = 1,
                                         .outer = sizes_product(sizes, 0, axis.index),
                                         .choices = axis.input,
                                         .count = axis.output,
                                         .inner = sizes_product(sizes, axis.index + 1, 4),
                                         .type = x->type,
                                         .index_type = ELEMENT_INT32};
  return term;
}

/* A result lies between two neighbours, of which one is odd and one even. The ramp tells the lower
 * one, to rounding, and the comb the exact weight of the upper. */
static Term *linear(const Lowering *op, Term *x, Axis axis) {
  const float *from = sources(op, axis), *parity = responses(op, axis, 2, 1);
  int32_t *indices = terms_alloc(op->terms, 2 * axis.output, sizeof *indices);
  float *weights = terms_alloc(op->terms, axis.output, sizeof *weights);
  for (int64_t i = 0; i < axis.output; i++) {
    int32_t lower = (int32_t)from[i];
    if (lower + 1 < axis.input) weights[i] = parity[2 * i + (lower + 1) % 2];
    indices[2 * i] = lower;
    indices[2 * i + 1] = weights[i] != 0 ? lower + 1 : lower;
  }
  return resample(op, x, axis, (ResampleStep){.taps = 2, .is_linear = true}, indices, weights);
}

/* A NaN shows each position that a result reads, also with a weight of zero. A result that reads
 * fewer than the others reads its last one again. */
static Term *weighted(const Lowering *op, Term *x, Axis axis) {
  if (axis.input > MOST_PAIRS / (axis.input > axis.output ? axis.input : axis.output))
    terms_refuse(op->terms, "its image is too large");
  const float *all = responses(op, axis, axis.input, 1),
              *reach = responses(op, axis, axis.input, NAN);
  int64_t taps = 1;
  for (int64_t i = 0; i < axis.output; i++) {
    int64_t count = 0;
    for (int64_t from = 0; from < axis.input; from++)
      count += isnan(reach[i * axis.input + from]) != 0;
    if (count > taps) taps = count;
  }
  int32_t *indices = terms_alloc(op->terms, axis.output * taps, sizeof *indices);
  float *weights = terms_alloc(op->terms, axis.output * taps, sizeof *weights);
  for (int64_t i = 0; i < axis.output; i++) {
    int64_t tap = i * taps;
    for (int64_t from = 0; from < axis.input; from++) {
      if (!isnan(reach[i * axis.input + from])) continue;
      for (int64_t rest = tap; rest < (i + 1) * taps; rest++) indices[rest] = (int32_t)from;
      weights[tap++] = all[i * axis.input + from];
    }
  }
  return resample(op, x, axis, (ResampleStep){.taps = taps}, indices, weights);
}

enum { NEAREST, LINEAR, WEIGHTED };

static Term *resize(const Lowering *op) {
  static Term *(*const methods[])(const Lowering *, Term *, Axis) = {nearest, linear, weighted};
  Term *x = op->variant == NEAREST ? op->x[0] : term_cast(op->terms, op->x[0], ELEMENT_FLOAT);
  const int64_t *size = op_exactly(op, op_ints(op, 1), 2);
  if (x->sizes.rank != 4) terms_refuse(op->terms, "its input does not have four axes");
  /* The engine hands such an image on as it is, so its infinities do not become NaNs. */
  if (op->variant == LINEAR && size[0] == x->sizes.at[1] && size[1] == x->sizes.at[2]) return x;
  for (int index = 2; index > 0; index--)
    x = methods[op->variant](op, x, (Axis){index, x->sizes.at[index], size[index - 1]});
  return x;
}

const OpRow resize_rows[] = {
    {"ResizeNearestNeighbor", "xv", TAKES_NUMBERS, resize, NEAREST},
    {"ResizeBilinear", "xv", TAKES_NUMBERS, resize, LINEAR},
    {"ResizeBicubic", "xv", TAKES_NUMBERS, resize, WEIGHTED},
    {"ResizeArea", "xv", TAKES_NUMBERS, resize, WEIGHTED},
    {"ScaleAndTranslate", "xvvv", TAKES_NUMBERS, resize, WEIGHTED},
    {0},
};
