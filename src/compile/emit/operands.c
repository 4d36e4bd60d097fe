/* The operands of each kind of step other than a map. */
#include "compile/emit/emitter.h"

typedef struct Operands {
  Emitter *emitter;
  const Term *term;
  Step step;
  Layout layouts[STEP_OPERANDS];
} Operands;

static void row_major(Operands *operands, int at) {
  const Term *arg = operands->term->args[at];
  if (arg) operands->layouts[at] = emit_dense(operands->emitter, arg);
}

static void weights_and_bias(Operands *operands, int weights, int bias, int64_t columns,
                             int64_t groups) {
  operands->layouts[weights] =
      emit_weights(operands->emitter, operands->term, weights, columns, groups);
  operands->layouts[bias] = emit_row(operands->emitter, operands->term, bias);
}

/* An operand as rows that may lie apart. Gives the distance between them. */
static int64_t as_rows(Operands *operands, int at, int64_t rows, int64_t columns) {
  const Term *arg = operands->term->args[at];
  if (!arg) return 0;
  Strides strides;
  operands->layouts[at] = emit_layout(operands->emitter, arg);
  if (strides_reshape(operands->layouts[at].strides, arg->sizes, SIZES(rows, columns), &strides) &&
      (columns == 1 || strides.at[1] == 1) && (rows == 1 || strides.at[0] >= columns))
    return rows == 1 ? columns : strides.at[0];
  row_major(operands, at);
  return columns;
}

static void dense(Operands *operands) {
  DenseStep *step = &operands->step.dense;
  step->input_stride = as_rows(operands, AT_INPUT, step->rows, step->depth);
  step->residual_stride = as_rows(operands, AT_RESIDUAL, step->rows, step->columns);
  weights_and_bias(operands, AT_WEIGHTS, AT_BIAS, step->columns, 1);
}

static void lstm_cell(Operands *operands) {
  dense(operands);
  row_major(operands, AT_STATE);
}

static void convolution(Operands *operands) {
  const ConvStep *step = &operands->step.conv;
  row_major(operands, AT_INPUT);
  row_major(operands, AT_RESIDUAL);
  weights_and_bias(operands, AT_WEIGHTS, AT_BIAS, step->filters,
                   operands->step.kind == STEP_DEPTHWISE ? 0 : step->groups);
}

static void bottleneck(Operands *operands) {
  const BottleneckStep *step = &operands->step.bottleneck;
  row_major(operands, AT_INPUT);
  row_major(operands, AT_RESIDUAL);
  weights_and_bias(operands, AT_EXPAND_WEIGHTS, AT_EXPAND_BIAS, step->wide, 1);
  weights_and_bias(operands, AT_DEPTHWISE_WEIGHTS, AT_DEPTHWISE_BIAS, step->wide, 0);
  weights_and_bias(operands, AT_WEIGHTS, AT_BIAS, step->filters, 1);
}

static MatrixStrides matrix_strides(const Layout *layout, Sizes sizes) {
  const int64_t *strides = layout->strides.at;
  int stack = sizes.rank - 2;
  MatrixStrides matrix = {.row = strides[stack], .column = strides[stack + 1]};
  if (sizes_last(sizes) == 1) matrix.column = 1;
  memcpy(matrix.stack, strides, stack * sizeof *strides);
  return matrix;
}

/* An operand as a stack of matrices, copied unless its column stride is within bounds. */
static MatrixStrides as_matrices(Operands *operands, int at, int64_t least, int64_t most) {
  const Term *arg = operands->term->args[at];
  if (!arg) return (MatrixStrides){0};
  operands->layouts[at] = emit_layout(operands->emitter, arg);
  int64_t column = matrix_strides(&operands->layouts[at], arg->sizes).column;
  if (column < least || column > most) row_major(operands, at);
  return matrix_strides(&operands->layouts[at], arg->sizes);
}

/* Lays the result out so that the transpose that follows it, if one does, is row-major. */
static MatrixStrides matrices_out(Operands *operands, int64_t stack[STACK_RANK]) {
  const Term *term = operands->term;
  TermState *state = state_of(operands->emitter, term);
  emit_memory(operands->emitter, term);
  for (int axis = 0; state->order && axis < term->sizes.rank; axis++)
    state->layout.strides.at[state->order->view->axis[axis]] =
        strides_dense(state->order->sizes).at[axis];
  for (int axis = 0; axis < STACK_RANK; axis++)
    stack[axis] = axis < term->sizes.rank - 2 ? term->sizes.at[axis] : 1;
  operands->layouts[AT_OUTPUT] = state->layout;
  return matrix_strides(&state->layout, term->sizes);
}

static void product(Operands *operands) {
  ProductStep *step = &operands->step.product;
  step->input = as_matrices(operands, AT_INPUT, INT64_MIN, INT64_MAX);
  step->right = as_matrices(operands, AT_RIGHT, INT64_MIN, INT64_MAX);
  step->output = matrices_out(operands, step->stack);
}

static void attention(Operands *operands) {
  AttentionStep *step = &operands->step.attention;
  step->query = as_matrices(operands, AT_INPUT, 1, 1);
  step->key = as_matrices(operands, AT_KEYS, 1, 1);
  step->value = as_matrices(operands, AT_VALUES, 1, 1);
  step->mask = as_matrices(operands, AT_MASK, 0, 1);
  step->output = matrices_out(operands, step->stack);
}

static void norm(Operands *operands) {
  row_major(operands, AT_INPUT);
  operands->layouts[AT_WEIGHTS] = emit_row(operands->emitter, operands->term, AT_WEIGHTS);
  operands->layouts[AT_BIAS] = emit_row(operands->emitter, operands->term, AT_BIAS);
}

static void all_row_major(Operands *operands) {
  for (int at = 0; at < STEP_OPERANDS; at++) row_major(operands, at);
}

static void gather(Operands *operands) {
  all_row_major(operands);
  operands->layouts[AT_INPUT].constant.is_weights = operands->term->type == ELEMENT_FLOAT;
}

/* The step writes its indices even if nothing reads them. */
static void top_k(Operands *operands) {
  row_major(operands, AT_INPUT);
  const Term *indices = state_of(operands->emitter, operands->term)->indices;
  operands->layouts[AT_INDICES] =
      indices ? emit_memory(operands->emitter, indices)
              : emit_buffer(operands->emitter, ELEMENT_INT32, operands->term->sizes);
}

void emit_step_term(Emitter *emitter, const Term *term) {
  static void (*const by_kind[STEP_KIND_COUNT])(Operands *) = {[STEP_DENSE] = dense,
                                                               [STEP_CONV] = convolution,
                                                               [STEP_DEPTHWISE] = convolution,
                                                               [STEP_TRANSPOSED_CONV] = convolution,
                                                               [STEP_BOTTLENECK] = bottleneck,
                                                               [STEP_PRODUCT] = product,
                                                               [STEP_ATTENTION] = attention,
                                                               [STEP_SOFTMAX] = all_row_major,
                                                               [STEP_NORM] = norm,
                                                               [STEP_POOL] = all_row_major,
                                                               [STEP_RESAMPLE] = all_row_major,
                                                               [STEP_REDUCE] = all_row_major,
                                                               [STEP_SCAN] = all_row_major,
                                                               [STEP_TOP_K] = top_k,
                                                               [STEP_GATHER] = gather,
                                                               [STEP_LSTM_CELL] = lstm_cell};
  Operands operands = {.emitter = emitter, .term = term, .step = term->step->step};
  by_kind[operands.step.kind](&operands);
  if (operands.layouts[AT_OUTPUT].space == SPACE_NONE)
    operands.layouts[AT_OUTPUT] = emit_memory(emitter, term);
  emit_step(emitter, term, &operands.step, operands.layouts);
}
