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

typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));

/* Lanes of a and b, which are numbered from 0 to 7. */
#ifdef __clang__
#define PICK_FOUR(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK_FOUR(a, b, ...) \
  __builtin_shuffle(a, b, (int32_t __attribute__((vector_size(16)))){__VA_ARGS__})
#endif

SPECIALIZED void transpose_4_by_4(const float *from, int64_t from_stride, float *to,
                                  int64_t to_stride) {
  Four a = *(const Four *)from, b = *(const Four *)(from + from_stride);
  Four c = *(const Four *)(from + 2 * from_stride), d = *(const Four *)(from + 3 * from_stride);
  Four low_ab = PICK_FOUR(a, b, 0, 4, 1, 5), high_ab = PICK_FOUR(a, b, 2, 6, 3, 7);
  Four low_cd = PICK_FOUR(c, d, 0, 4, 1, 5), high_cd = PICK_FOUR(c, d, 2, 6, 3, 7);
  *(Four *)to = PICK_FOUR(low_ab, low_cd, 0, 1, 4, 5);
  *(Four *)(to + to_stride) = PICK_FOUR(low_ab, low_cd, 2, 3, 6, 7);
  *(Four *)(to + 2 * to_stride) = PICK_FOUR(high_ab, high_cd, 0, 1, 4, 5);
  *(Four *)(to + 3 * to_stride) = PICK_FOUR(high_ab, high_cd, 2, 3, 6, 7);
}

/* Into rows that are `to_stride` apart. */
SEPARATE void copy_matrix(const float *from, int64_t row_stride, int64_t column_stride,
                          int64_t rows, int64_t columns, float *to, int64_t to_stride) {
  if (column_stride == 1) {
    for (int64_t r = 0; r < rows; r++) copy_run(to + r * to_stride, from + r * row_stride, columns);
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

SEPARATE void pack_matrix(const float *from, int64_t row_stride, int64_t column_stride,
                          int64_t depth, int64_t columns, float *to) {
  for (int64_t c = 0; c < columns; c += PANEL_COLUMNS, to += depth * PANEL_COLUMNS) {
    int64_t width = smaller(columns - c, PANEL_COLUMNS);
    if (column_stride != 1 || width < PANEL_COLUMNS) {
      copy_matrix(from + c * column_stride, row_stride, column_stride, depth, width, to, width);
      continue;
    }
    for (int64_t k = 0; k < depth; k++) {
      UNROLLED for (int i = 0; i < PANEL_COLUMNS; i += LANES) {
        store(to + k * PANEL_COLUMNS + i, load(from + k * row_stride + c + i));
      }
    }
  }
}

#endif
