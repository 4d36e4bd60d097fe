/* Dense steps, LSTM cells, products and attention. */
#include <stdlib.h>

#include "trial.h"

/* Mostly small. One seed in eight has one size that spans several blocks. */
static int64_t random_size(Trial *t, int axis, int64_t large) {
  if (t->seed % 8 == 1 && t->seed / 8 % 3 == axis) return between(t, large / 2, large);
  return between(t, 1, one_in(t, 3) ? 3 : 70);
}

/* Completes a step whose sizes and activation are set, and expects its product. */
static double *random_dense(Trial *t) {
  DenseStep *s = &t->step.dense;
  s->input_stride = s->depth + between(t, 0, 2);
  s->residual_stride = one_in(t, 3) ? 0 : s->columns + between(t, 0, 2);
  float *input = random_input(t, (s->rows - 1) * s->input_stride + s->depth);
  float *weights = random_weights(t, AT_WEIGHTS, 1, s->depth, s->columns);
  float *bias = optional_operand(t, AT_BIAS, s->columns);
  float *added = optional_operand(t, AT_RESIDUAL, (s->rows - 1) * s->residual_stride + s->columns);
  double *expected = expect(t, s->rows * s->columns);
  for (int64_t r = 0; r < s->rows; r++)
    for (int64_t c = 0; c < s->columns; c++) {
      double sum = (bias ? bias[c] : 0.0) + (added ? added[r * s->residual_stride + c] : 0.0);
      for (int64_t k = 0; k < s->depth; k++)
        sum += (double)input[r * s->input_stride + k] * weights[k * s->columns + c];
      expected[r * s->columns + c] = activate(&s->activation, sum);
    }
  free(weights);
  return expected;
}

static void dense_steps_equal_their_formula(void **state) {
  (void)state;
  for (int seed = 0; seed < 240; seed++) {
    Trial t = trial_of(STEP_DENSE, seed);
    DenseStep *s = &t.step.dense;
    s->rows = random_size(&t, 0, 600);
    s->depth = random_size(&t, 1, 900);
    s->columns = random_size(&t, 2, 400);
    s->activation = random_activation(&t);
    random_dense(&t);
    trial_check(&t, 1e-5);
  }
}

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }

static void lstm_cells_give_their_state_and_their_output(void **state) {
  (void)state;
  for (int seed = 0; seed < 80; seed++) {
    Trial t = trial_of(STEP_LSTM_CELL, seed);
    DenseStep *s = &t.step.dense;
    int64_t units = one_in(&t, 2) ? PANEL_COLUMNS * between(&t, 1, 4) : between(&t, 1, 40);
    s->rows = one_in(&t, 2) ? 1 : random_size(&t, 0, 120);
    s->depth = between(&t, 1, 40);
    s->columns = 4 * units;
    double *gates = random_dense(&t), *expected = expect(&t, 2 * s->rows * units);
    const float *before = random_operand(&t, AT_STATE, s->rows * units, 2);
    for (int64_t i = 0; i < s->rows * units; i++) {
      const double *gate = gates + i / units * s->columns + i % units;
      expected[i] = sigmoid(gate[units]) * before[i] + sigmoid(gate[0]) * tanh(gate[2 * units]);
      expected[s->rows * units + i] = sigmoid(gate[3 * units]) * tanh(expected[i]);
    }
    free(gates);
    trial_check(&t, 1e-5);
  }
}

static int64_t random_stack(Trial *t, int64_t *stack) {
  int64_t count = 1;
  for (int axis = 0; axis < STACK_RANK; axis++)
    count *= stack[axis] = one_in(t, 3) && count < 3 ? between(t, 2, 3) : 1;
  return count;
}

/* Completes the strides of matrices of `size` elements, and returns the elements of all. */
static int64_t stack_strides(Trial *t, const int64_t *stack, bool may_repeat, int64_t size,
                             MatrixStrides *strides) {
  for (int axis = STACK_RANK - 1; axis >= 0; axis--) {
    strides->stack[axis] = may_repeat && one_in(t, 4) ? 0 : size;
    size += (stack[axis] - 1) * strides->stack[axis];
  }
  return size;
}

/* Rows with gaps between them. */
static int64_t lay_out_rows(Trial *t, const int64_t *stack, bool may_repeat, int64_t rows,
                            int64_t columns, MatrixStrides *strides) {
  strides->row = columns + between(t, 0, 2);
  strides->column = 1;
  return stack_strides(t, stack, may_repeat, (rows - 1) * strides->row + columns, strides);
}

/* By rows or by columns, with any gaps. */
static int64_t lay_out_freely(Trial *t, const int64_t *stack, int64_t rows, int64_t columns,
                              MatrixStrides *strides) {
  int64_t step = one_in(t, 4) ? between(t, 0, 2) : 1;
  bool by_rows = one_in(t, 2);
  strides->row = by_rows ? columns * step + 1 : step;
  strides->column = by_rows ? step : rows * step + 1;
  return stack_strides(t, stack, true,
                       (rows - 1) * strides->row + (columns - 1) * strides->column + 1, strides);
}

static int64_t place(const int64_t *stack, const MatrixStrides *strides, int64_t index, int64_t row,
                     int64_t column) {
  int64_t offset = row * strides->row + column * strides->column;
  for (int axis = STACK_RANK - 1; axis >= 0; index /= stack[axis--])
    offset += index % stack[axis] * strides->stack[axis];
  return offset;
}

static void products_follow_any_strides(void **state) {
  (void)state;
  for (int seed = 0; seed < 120; seed++) {
    Trial t = trial_of(STEP_PRODUCT, seed);
    ProductStep *s = &t.step.product;
    int64_t count = random_stack(&t, s->stack);
    s->rows = random_size(&t, 0, 600);
    s->depth = random_size(&t, 1, 900);
    s->columns = random_size(&t, 2, 400);
    float *input = random_input(&t, lay_out_freely(&t, s->stack, s->rows, s->depth, &s->input));
    float *right =
        random_operand(&t, AT_RIGHT, lay_out_freely(&t, s->stack, s->depth, s->columns, &s->right),
                       1 / sqrt((double)s->depth));
    double *expected =
        expect(&t, lay_out_rows(&t, s->stack, false, s->rows, s->columns, &s->output));
    for (int64_t i = 0; i < count; i++)
      for (int64_t r = 0; r < s->rows; r++)
        for (int64_t c = 0; c < s->columns; c++) {
          const float *a = input + place(s->stack, &s->input, i, r, 0);
          const float *b = right + place(s->stack, &s->right, i, 0, c);
          double sum = 0;
          for (int64_t k = 0; k < s->depth; k++)
            sum += (double)a[k * s->input.column] * b[k * s->right.row];
          expected[place(s->stack, &s->output, i, r, c)] = sum;
        }
    trial_check(&t, 5e-5);
  }
}

static void random_mask(Trial *t) {
  AttentionStep *s = &t->step.attention;
  s->mask_kind = between(t, MASK_NONE, MASK_KEPT);
  s->fill = float_word(one_in(t, 2) ? -1e9F : -INFINITY);
  if (s->mask_kind == MASK_NONE) return;
  s->mask.column = !one_in(t, 5);
  s->mask.row = one_in(t, 2) ? 0 : s->keys;
  int64_t size = (s->queries - 1) * s->mask.row + (s->keys - 1) * s->mask.column + 1;
  int64_t count = stack_strides(t, s->stack, true, size, &s->mask);
  if (s->mask_kind == MASK_ADDED) {
    float *added = random_operand(t, AT_MASK, count, 2);
    added[between(t, 0, count - 1)] = -INFINITY;
    return;
  }
  uint8_t *kept = t->memory[AT_MASK] = malloc((size_t)count);
  for (int64_t i = 0; i < count; i++) kept[i] = (uint8_t)(between(t, 0, 2) * 100);
}

static void expect_attention(Trial *t, int64_t head, int64_t query, double *weights) {
  const AttentionStep *s = &t->step.attention;
  const float *q = (float *)t->memory[AT_INPUT] + place(s->stack, &s->query, head, query, 0);
  const float *k = (float *)t->memory[AT_KEYS] + place(s->stack, &s->key, head, 0, 0);
  const float *v = (float *)t->memory[AT_VALUES] + place(s->stack, &s->value, head, 0, 0);
  double largest = -INFINITY, total = 0;
  for (int64_t key = 0; key < s->keys; key++) {
    double score = 0;
    for (int64_t i = 0; i < s->size; i++) score += (double)q[i] * k[key * s->key.row + i];
    score *= word_float(s->scale);
    int64_t at = place(s->stack, &s->mask, head, query, key);
    if (s->mask_kind == MASK_ADDED) score += ((float *)t->memory[AT_MASK])[at];
    if (s->mask_kind == MASK_KEPT && !((uint8_t *)t->memory[AT_MASK])[at])
      score = word_float(s->fill);
    largest = fmax(largest, weights[key] = score);
  }
  for (int64_t key = 0; key < s->keys; key++) total += weights[key] = exp(weights[key] - largest);
  for (int64_t i = 0; i < s->value_size; i++) {
    double sum = 0;
    for (int64_t key = 0; key < s->keys; key++) sum += weights[key] * v[key * s->value.row + i];
    t->expected[place(s->stack, &s->output, head, query, i)] = sum / total;
  }
}

static void attention_equals_its_formula_with_any_mask(void **state) {
  (void)state;
  for (int seed = 0; seed < 120; seed++) {
    Trial t = trial_of(STEP_ATTENTION, seed);
    AttentionStep *s = &t.step.attention;
    int64_t count = random_stack(&t, s->stack);
    double weights[500];
    s->queries = random_size(&t, 0, 150);
    s->keys = random_size(&t, 1, 500);
    s->size = random_size(&t, 2, 450);
    s->value_size = random_size(&t, 2, 100);
    s->scale = float_word(2 / sqrtf((float)s->size));
    random_input(&t, lay_out_rows(&t, s->stack, true, s->queries, s->size, &s->query));
    random_operand(&t, AT_KEYS, lay_out_rows(&t, s->stack, true, s->keys, s->size, &s->key), 1);
    random_operand(&t, AT_VALUES,
                   lay_out_rows(&t, s->stack, true, s->keys, s->value_size, &s->value), 1);
    random_mask(&t);
    expect(&t, lay_out_rows(&t, s->stack, false, s->queries, s->value_size, &s->output));
    for (int64_t head = 0; head < count; head++)
      for (int64_t query = 0; query < s->queries; query++)
        expect_attention(&t, head, query, weights);
    trial_check(&t, 1e-5);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(dense_steps_equal_their_formula),
                                     cmocka_unit_test(lstm_cells_give_their_state_and_their_output),
                                     cmocka_unit_test(products_follow_any_strides),
                                     cmocka_unit_test(attention_equals_its_formula_with_any_mask)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
