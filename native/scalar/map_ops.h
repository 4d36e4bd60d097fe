/* The instructions of a map that go element by element: those of integers, and libm's. */
#ifndef NATIVE_SCALAR_MAP_OPS_H
#define NATIVE_SCALAR_MAP_OPS_H

#include "native/scalar/elements.h"
#include "native/scalar/map_walk.h"

/* Of an integer or a bool in a slot. */
static inline int64_t slot_read(int64_t type, const void *slot, int64_t index) {
  return type == ELEMENT_BOOL ? -((const int32_t *)slot)[index] : ((const int64_t *)slot)[index];
}

static inline void slot_write(int64_t type, void *slot, int64_t index, int64_t value) {
  if (type == ELEMENT_BOOL)
    ((int32_t *)slot)[index] = -(value != 0);
  else
    ((int64_t *)slot)[index] = integer_wrap(type, value);
}

SPECIALIZED void integers_load_as(int64_t type, const MapWalk *walk, MapTile from, void *slot) {
  for (int64_t row = 0, rows = walk->rows, columns = walk->columns; row < rows; row++)
    for (int64_t i = 0; i < columns; i++)
      slot_write(type, slot, row * columns + i,
                 integer_read(type, from.start, row * from.row + i * from.column));
}

SEPARATE void integers_load(int64_t type, const MapWalk *walk, MapTile from, void *slot) {
  if (type == ELEMENT_BOOL)
    integers_load_as(ELEMENT_BOOL, walk, from, slot);
  else if (type == ELEMENT_UINT8)
    integers_load_as(ELEMENT_UINT8, walk, from, slot);
  else if (type == ELEMENT_INT32)
    integers_load_as(ELEMENT_INT32, walk, from, slot);
  else
    integers_load_as(type, walk, from, slot);
}

SPECIALIZED void integers_store_as(int64_t type, const MapWalk *walk, const void *slot,
                                   MapTile to) {
  for (int64_t row = 0, rows = walk->rows, columns = walk->columns; row < rows; row++)
    for (int64_t i = 0; i < columns; i++)
      integer_write(type, to.start, row * to.row + i * to.column,
                    slot_read(type, slot, row * columns + i));
}

SEPARATE void integers_store(int64_t type, const MapWalk *walk, const void *slot, MapTile to) {
  if (type == ELEMENT_BOOL)
    integers_store_as(ELEMENT_BOOL, walk, slot, to);
  else
    integers_store_as(type, walk, slot, to);
}

SEPARATE void positions_write(const MapWalk *walk, int64_t axis, int64_t *slot) {
  bool along_rows = axis == walk->row_axis, along_columns = axis == walk->step->rank - 1;
  for (int64_t row = 0; row < walk->rows; row++)
    for (int64_t i = 0; i < walk->columns; i++)
      *slot++ = walk->position[axis] + along_rows * row + along_columns * i;
}

/* C leaves a NaN, and what is out of range, undefined. These are the engine's results on x86. */
static inline int64_t float_to_integer(int64_t type, float value) {
  if (type == ELEMENT_INT64) return fabsf(value) < 0x1p63F ? (int64_t)value : INT64_MIN;
  return fabsf(value) < 0x1p31F ? (int32_t)value : INT32_MIN;
}

/* Of which at least one type is an integer's. */
SEPARATE void integers_cast(int64_t from_type, const void *from, int64_t type, void *to,
                            int64_t count) {
  if (element_is_float(type))
    for (int64_t i = 0; i < count; i++) ((float *)to)[i] = (float)((const int64_t *)from)[i];
  else if (element_is_float(from_type))
    for (int64_t i = 0; i < count; i++)
      slot_write(type, to, i, float_to_integer(type, ((const float *)from)[i]));
  else
    for (int64_t i = 0; i < count; i++) slot_write(type, to, i, slot_read(from_type, from, i));
}

/* `b` is not 0. The smallest integer divided by -1 would trap. */
static inline int64_t integer_division(int64_t op, int64_t a, int64_t b) {
  int64_t quotient = b == -1 ? wrapping_difference(0, a) : a / b, rest = b == -1 ? 0 : a % b;
  bool was_rounded_up = rest != 0 && (rest < 0) != (b < 0);
  switch (op) {
    case MAP_DIVIDE: return quotient;
    case MAP_FLOOR_DIVIDE: return quotient - was_rounded_up;
    case MAP_FLOOR_MOD: return was_rounded_up ? rest + b : rest;
    default: return rest;
  }
}

static inline int64_t integer_result(int64_t op, int64_t a, int64_t b) {
  switch (op) {
    case MAP_ADD: return wrapping_sum(a, b);
    case MAP_SUBTRACT: return wrapping_difference(a, b);
    case MAP_MULTIPLY: return wrapping_product(a, b);
    case MAP_MAXIMUM: return larger(a, b);
    case MAP_MINIMUM: return smaller(a, b);
    case MAP_NEGATE: return wrapping_difference(0, a);
    case MAP_ABS: return a < 0 ? wrapping_difference(0, a) : a;
    case MAP_SIGN: return (a > 0) - (a < 0);
    case MAP_EQUAL: return a == b;
    case MAP_NOT_EQUAL: return a != b;
    case MAP_LESS: return a < b;
    case MAP_LESS_EQUAL: return a <= b;
    case MAP_AND: return a & b;
    case MAP_OR: return a | b;
    case MAP_XOR: return a ^ b;
    default: return integer_division(op, a, b);
  }
}

/* `a` and `b` have `from_type`. */
SEPARATE StepStatus integers_compute(const MapInstruction *instruction, int64_t from_type,
                                     const void *a, const void *b, void *to, int64_t count) {
  int64_t op = instruction->op, type = instruction->type;
  bool divides = op >= MAP_DIVIDE && op <= MAP_TRUNCATE_MOD;
  if (op >= MAP_NEGATE && op <= MAP_SIGN) b = a;
  for (int64_t i = 0; i < count; i++) {
    int64_t right = slot_read(from_type, b, i);
    if (divides && right == 0) return STEP_DIVIDED_BY_ZERO;
    slot_write(type, to, i, integer_result(op, slot_read(from_type, a, i), right));
  }
  return STEP_OK;
}

static inline void integers_select(const int32_t *condition, const int64_t *yes, const int64_t *no,
                                   int64_t *to, int64_t count) {
  for (int64_t i = 0; i < count; i++) to[i] = condition[i] ? yes[i] : no[i];
}

static inline bool bools_all_hold(const int32_t *slot, int64_t count) {
  int32_t all = -1;
  for (int64_t i = 0; i < count; i++) all &= slot[i];
  return all;
}

static inline float float_floor_mod(float a, float b) {
  float rest = fmodf(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline float libm_result(int64_t op, const float *a, const float *b, int64_t i) {
  switch (op) {
    case MAP_FLOOR_MOD: return float_floor_mod(a[i], b[i]);
    case MAP_TRUNCATE_MOD: return fmodf(a[i], b[i]);
    case MAP_POWER: return powf(a[i], b[i]);
    case MAP_ATAN2: return atan2f(a[i], b[i]);
    case MAP_SIN: return sinf(a[i]);
    case MAP_COS: return cosf(a[i]);
    case MAP_TAN: return tanf(a[i]);
    case MAP_ASIN: return asinf(a[i]);
    case MAP_ACOS: return acosf(a[i]);
    case MAP_ATAN: return atanf(a[i]);
    case MAP_SINH: return sinhf(a[i]);
    case MAP_COSH: return coshf(a[i]);
    case MAP_ASINH: return asinhf(a[i]);
    case MAP_ACOSH: return acoshf(a[i]);
    default: return atanhf(a[i]);
  }
}

SEPARATE void libm_compute(int64_t op, const float *a, const float *b, float *to, int64_t count) {
  for (int64_t i = 0; i < count; i++) to[i] = libm_result(op, a, b, i);
}

#endif
