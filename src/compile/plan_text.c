/* A line of text for each step. */
#include <inttypes.h>

#include "compile/plan.h"

const char *step_kind_name(StepKind kind) {
  static const char *const names[STEP_KIND_COUNT] = {[STEP_DENSE] = "dense",
                                                     [STEP_CONV] = "conv",
                                                     [STEP_DEPTHWISE] = "depthwise",
                                                     [STEP_TRANSPOSED_CONV] = "transposed_conv",
                                                     [STEP_BOTTLENECK] = "bottleneck",
                                                     [STEP_PRODUCT] = "product",
                                                     [STEP_ATTENTION] = "attention",
                                                     [STEP_SOFTMAX] = "softmax",
                                                     [STEP_NORM] = "norm",
                                                     [STEP_POOL] = "pool",
                                                     [STEP_RESAMPLE] = "resample",
                                                     [STEP_MAP] = "map",
                                                     [STEP_REDUCE] = "reduce",
                                                     [STEP_SCAN] = "scan",
                                                     [STEP_TOP_K] = "top_k",
                                                     [STEP_GATHER] = "gather",
                                                     [STEP_LSTM_CELL] = "lstm_cell"};
  return names[kind];
}

static void write_sizes(FILE *file, const char *before, const int64_t *sizes, int64_t count) {
  fputs(before, file);
  for (int64_t i = 0; i < count; i++) fprintf(file, "%s%" PRId64, i ? "x" : "", sizes[i]);
}

#define WRITE_SIZES(file, before, ...)                \
  write_sizes(file, before, (int64_t[]){__VA_ARGS__}, \
              sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static void write_epilogue(FILE *file, const PlanStep *step, Activation activation) {
  static const char *const names[] = {[ACTIVATION_CLAMP] = "clamp",
                                      [ACTIVATION_LEAKY] = "leaky_relu",
                                      [ACTIVATION_ELU] = "elu",
                                      [ACTIVATION_SIGMOID] = "sigmoid",
                                      [ACTIVATION_TANH] = "tanh",
                                      [ACTIVATION_SILU] = "silu",
                                      [ACTIVATION_GELU] = "gelu",
                                      [ACTIVATION_GELU_TANH] = "gelu_tanh",
                                      [ACTIVATION_HARD_SWISH] = "hard_swish"};
  if (step->places[AT_BIAS].space != SPACE_NONE) fputs(" + bias", file);
  if (step->places[AT_RESIDUAL].space != SPACE_NONE) fputs(" + residual", file);
  if (activation.kind != ACTIVATION_NONE) fprintf(file, ", %s", names[activation.kind]);
}

static void write_window(FILE *file, int64_t images, int64_t channels, int64_t filters,
                         WindowAxis y, WindowAxis x) {
  WRITE_SIZES(file, " ", images, y.input, x.input, channels);
  WRITE_SIZES(file, " by ", y.taps, x.taps);
  WRITE_SIZES(file, " to ", images, y.output, x.output, filters);
}

static int64_t stack_count(const int64_t *stack) {
  int64_t count = 1;
  for (int axis = 0; axis < STACK_RANK; axis++) count *= stack[axis];
  return count;
}

static void write_weighted(FILE *file, const PlanStep *step) {
  const DenseStep *dense = &step->step.dense;
  const ConvStep *conv = &step->step.conv;
  const BottleneckStep *block = &step->step.bottleneck;
  if (step->step.kind == STEP_DENSE || step->step.kind == STEP_LSTM_CELL) {
    WRITE_SIZES(file, " ", dense->rows, dense->depth);
    WRITE_SIZES(file, " by ", dense->depth, dense->columns);
    write_epilogue(file, step, dense->activation);
  } else if (step->step.kind == STEP_BOTTLENECK) {
    write_window(file, block->images, block->channels, block->filters, block->y, block->x);
    WRITE_SIZES(file, " through ", block->wide);
    write_epilogue(file, step, block->project);
  } else {
    write_window(file, conv->images, conv->channels, conv->filters, conv->y, conv->x);
    write_epilogue(file, step, conv->activation);
  }
}

void plan_step_write(const PlanStep *step, FILE *file) {
  const Step *s = &step->step;
  fputs(step_kind_name(s->kind), file);
  switch (s->kind) {
    case STEP_PRODUCT:
      WRITE_SIZES(file, " ", stack_count(s->product.stack), s->product.rows, s->product.depth);
      WRITE_SIZES(file, " by ", s->product.depth, s->product.columns);
      break;
    case STEP_ATTENTION:
      WRITE_SIZES(file, " ", stack_count(s->attention.stack), s->attention.queries,
                  s->attention.size);
      WRITE_SIZES(file, " over ", s->attention.keys);
      if (s->attention.mask_kind != MASK_NONE) fputs(", masked", file);
      break;
    case STEP_SOFTMAX: WRITE_SIZES(file, " ", s->softmax.rows, s->softmax.columns); break;
    case STEP_NORM: WRITE_SIZES(file, " ", s->norm.rows, s->norm.columns); break;
    case STEP_POOL:
      write_window(file, s->pool.images, s->pool.channels, s->pool.channels, s->pool.y, s->pool.x);
      break;
    case STEP_RESAMPLE:
      WRITE_SIZES(file, " ", s->resample.outer, s->resample.input, s->resample.inner);
      WRITE_SIZES(file, " to ", s->resample.outer, s->resample.output, s->resample.inner);
      break;
    case STEP_MAP:
      write_sizes(file, " ", s->map.sizes, s->map.rank);
      fprintf(file, ", %" PRId64 " instructions", s->map.instruction_count);
      break;
    case STEP_REDUCE:
    case STEP_SCAN:
      WRITE_SIZES(file, " ", s->reduce.outer, s->reduce.middle, s->reduce.inner);
      break;
    case STEP_TOP_K:
      WRITE_SIZES(file, " ", s->top_k.rows, s->top_k.columns);
      WRITE_SIZES(file, " to ", s->top_k.rows, s->top_k.k);
      break;
    case STEP_GATHER:
      WRITE_SIZES(file, " ", s->gather.batches * s->gather.outer * s->gather.count,
                  s->gather.inner);
      WRITE_SIZES(file, " from ", s->gather.choices, s->gather.inner);
      break;
    default: write_weighted(file, step);
  }
}
