/* STEP_PRODUCT: the right side is packed a block at a time. */
#ifndef NATIVE_KERNELS_PRODUCT_H
#define NATIVE_KERNELS_PRODUCT_H

#include "native/kernels/multiply.h"
#include "native/kernels/pack.h"

/* `m` has its block of weights, whose first depth `input` is at. */
static inline void multiply_rows(const ProductStep *step, Multiplication *m, const float *input,
                                 Range rows, float *copy) {
  int64_t size = blocking_of(rows.end - rows.first, m->depth).rows;
  for (int64_t row = rows.first; row < rows.end; row += size) {
    Range block = block_at(row, size, rows.end);
    const float *left = input + row * step->input.row;
    m->input_stride = step->input.row;
    if (step->input.column != 1) {
      copy_matrix(left, step->input.row, step->input.column, block.end - row, m->depth, copy,
                  m->depth);
      left = copy;
      m->input_stride = m->depth;
    }
    multiply_block(m, left, block, (Range){0, m->depth}, (Range){0, m->columns});
  }
}

static inline void multiply_matrices(const Task *task, int64_t index, Share share) {
  const ProductStep *step = &task->step->product;
  int64_t position[STACK_RANK];
  stack_position(step->stack, index, position);
  const float *input = (const float *)task->memory[AT_INPUT] + stack_offset(&step->input, position);
  const float *right = (const float *)task->memory[AT_RIGHT] + stack_offset(&step->right, position);
  float *output = (float *)task->memory[AT_OUTPUT] + stack_offset(&step->output, position);
  float *packed = task->scratch;
  int64_t depth = block_size(step->depth, BLOCK_DEPTH, LINE_FLOATS);
  for (int64_t c = share.columns.first; c < share.columns.end; c += BLOCK_COLUMNS)
    for (int64_t k = 0; k < step->depth; k += depth) {
      Multiplication m = {.weights = packed,
                          .output = output + c,
                          .output_stride = step->output.row,
                          .depth = smaller(depth, step->depth - k),
                          .columns = smaller(BLOCK_COLUMNS, share.columns.end - c),
                          .accumulates = k > 0};
      pack_matrix(right + k * step->right.row + c * step->right.column, step->right.row,
                  step->right.column, m.depth, m.columns, packed);
      multiply_rows(step, &m, input + k * step->input.column, share.rows,
                    packed + depth * BLOCK_COLUMNS);
    }
}

/* Parts take whole matrices as far as those go round, and share each of the rest. */
static StepStatus run_product(const Task *task) {
  const ProductStep *step = &task->step->product;
  int64_t count = stack_size(step->stack), each = count / task->parts;
  for (int64_t i = 0; i < each; i++)
    multiply_matrices(task, task->part * each + i, (Share){{0, step->rows}, {0, step->columns}});
  Share share = share_of_matrix(step->rows, step->columns, 1, task->part, task->parts);
  for (int64_t i = each * task->parts; i < count && !is_empty(share); i++)
    multiply_matrices(task, i, share);
  return STEP_OK;
}

#endif
