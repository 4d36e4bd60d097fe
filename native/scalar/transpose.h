/* Copying a matrix of floats between any two layouts. */
#ifndef NATIVE_SCALAR_TRANSPOSE_H
#define NATIVE_SCALAR_TRANSPOSE_H

#include "native/scalar/map_walk.h"

typedef float FourFloats __attribute__((vector_size(16), aligned(4), may_alias));

#ifdef __clang__
#define MIX_FOURS(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
typedef int32_t FourPositions __attribute__((vector_size(16)));
#define MIX_FOURS(a, b, ...) __builtin_shuffle(a, b, (FourPositions){__VA_ARGS__})
#endif

SPECIALIZED void transpose_four(const float *from, int64_t from_stride, float *to, int64_t stride) {
  FourFloats a = *(const FourFloats *)from, b = *(const FourFloats *)(from + from_stride);
  FourFloats c = *(const FourFloats *)(from + 2 * from_stride);
  FourFloats d = *(const FourFloats *)(from + 3 * from_stride);
  FourFloats low_ab = MIX_FOURS(a, b, 0, 4, 1, 5), high_ab = MIX_FOURS(a, b, 2, 6, 3, 7);
  FourFloats low_cd = MIX_FOURS(c, d, 0, 4, 1, 5), high_cd = MIX_FOURS(c, d, 2, 6, 3, 7);
  *(FourFloats *)to = MIX_FOURS(low_ab, low_cd, 0, 1, 4, 5);
  *(FourFloats *)(to + stride) = MIX_FOURS(low_ab, low_cd, 2, 3, 6, 7);
  *(FourFloats *)(to + 2 * stride) = MIX_FOURS(high_ab, high_cd, 0, 1, 4, 5);
  *(FourFloats *)(to + 3 * stride) = MIX_FOURS(high_ab, high_cd, 2, 3, 6, 7);
}

static inline MapTile tile_turned(MapTile tile) {
  return (MapTile){tile.start, tile.column, tile.row};
}

/* The last blocks overlap those before them, so both sizes are at least 4. */
static inline void transpose_blocks(MapTile from, MapTile to, int64_t rows, int64_t columns) {
  for (int64_t next_column = 0; next_column < columns; next_column += 4)
    for (int64_t next_row = 0; next_row < rows; next_row += 4) {
      int64_t row = smaller(next_row, rows - 4), column = smaller(next_column, columns - 4);
      transpose_four((const float *)from.start + column * from.column + row, from.column,
                     (float *)to.start + row * to.row + column, to.row);
    }
}

static inline void copy_one_by_one(MapTile from, MapTile to, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row++) {
    const float *source = (const float *)from.start + row * from.row;
    float *target = (float *)to.start + row * to.row;
    for (int64_t i = 0; i < columns; i++) target[i * to.column] = source[i * from.column];
  }
}

SEPARATE void copy_strided(MapTile from, MapTile to, int64_t rows, int64_t columns) {
  bool has_blocks = rows >= 4 && columns >= 4;
  if (has_blocks && from.row == 1 && to.column == 1)
    transpose_blocks(from, to, rows, columns);
  else if (has_blocks && from.column == 1 && to.row == 1)
    transpose_blocks(tile_turned(from), tile_turned(to), columns, rows);
  else if (rows > columns)
    copy_one_by_one(tile_turned(from), tile_turned(to), columns, rows);
  else
    copy_one_by_one(from, to, rows, columns);
}

#endif
