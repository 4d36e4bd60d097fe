/* Matrices that are not constant: finding one in a stack, and packing it as weights. */
#ifndef NATIVE_KERNELS_PACK_H
#define NATIVE_KERNELS_PACK_H

#include "native/kernels/vector.h"
#include "native/step.h"

static inline int64_t stack_size(const int64_t *stack) {
  return stack[0] * stack[1] * stack[2] * stack[3];
}

static inline void stack_position(const int64_t *stack, int64_t index, int64_t *position) {
  for (int axis = STACK_RANK - 1; axis >= 0; axis--) {
    position[axis] = stack[axis] == 1 ? 0 : index % stack[axis];
    if (stack[axis] > 1) index /= stack[axis];
  }
}

static inline int64_t stack_offset(const MatrixStrides *strides, const int64_t *position) {
  int64_t offset = 0;
  for (int axis = 0; axis < STACK_RANK; axis++) offset += position[axis] * strides->stack[axis];
  return offset;
}

SPECIALIZED void transpose_4_by_4(const float *from, int64_t from_stride, float *to,
                                  int64_t to_stride) {
  Quarter in[4], pairs[4];
  UNROLLED for (int i = 0; i < 4; i++) memcpy(&in[i], from + i * from_stride, sizeof(Quarter));
  UNROLLED for (int i = 0; i < 4; i += 2) {
    pairs[i] = (Quarter){in[i][0], in[i + 1][0], in[i][1], in[i + 1][1]};
    pairs[i + 1] = (Quarter){in[i][2], in[i + 1][2], in[i][3], in[i + 1][3]};
  }
  UNROLLED for (int i = 0; i < 2; i++) {
    Quarter low = {pairs[i][0], pairs[i][1], pairs[i + 2][0], pairs[i + 2][1]};
    Quarter high = {pairs[i][2], pairs[i][3], pairs[i + 2][2], pairs[i + 2][3]};
    memcpy(to + 2 * i * to_stride, &low, sizeof low);
    memcpy(to + (2 * i + 1) * to_stride, &high, sizeof high);
  }
}

/* Into rows that are `to_stride` apart. */
SEPARATE void copy_matrix(const float *from, int64_t row_stride, int64_t column_stride,
                          int64_t rows, int64_t columns, float *to, int64_t to_stride) {
  if (column_stride == 1) {
    for (int64_t r = 0; r < rows; r++)
      copy_run(to + r * to_stride, from + r * row_stride, columns);
    return;
  }
  int64_t done_rows = row_stride == 1 ? rows & -4 : 0, done_columns = columns & -4;
  for (int64_t c = 0; c < done_columns; c += 4)
    for (int64_t r = 0; r < done_rows; r += 4)
      transpose_4_by_4(from + c * column_stride + r, column_stride, to + r * to_stride + c,
                       to_stride);
  for (int64_t r = done_columns == columns ? done_rows : 0; r < rows; r++)
    for (int64_t c = r < done_rows ? done_columns : 0; c < columns; c++)
      to[r * to_stride + c] = from[r * row_stride + c * column_stride];
}

static inline void pack_matrix(const float *from, int64_t row_stride, int64_t column_stride,
                               int64_t depth, int64_t columns, float *to) {
  for (int64_t c = 0; c < columns; c += PANEL_COLUMNS) {
    int64_t width = smaller(columns - c, PANEL_COLUMNS);
    copy_matrix(from + c * column_stride, row_stride, column_stride, depth, width, to + c * depth,
                width);
  }
}

#endif
