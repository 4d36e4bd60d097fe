/* Elements of any type. Integers and bools are worked on as int64s. */
#ifndef NATIVE_SCALAR_ELEMENTS_H
#define NATIVE_SCALAR_ELEMENTS_H

#include "native/base.h"
#include "native/step.h"

static inline bool element_is_float(int64_t type) {
  return type == ELEMENT_FLOAT || type == ELEMENT_HALF;
}

static inline int64_t integer_read(int64_t type, const void *from, int64_t index) {
  switch (type) {
    case ELEMENT_INT32: return ((const int32_t *)from)[index];
    case ELEMENT_INT64: return ((const int64_t *)from)[index];
    case ELEMENT_BOOL: return ((const uint8_t *)from)[index] != 0;
    case ELEMENT_UINT8: return ((const uint8_t *)from)[index];
    case ELEMENT_INT8: return ((const int8_t *)from)[index];
    case ELEMENT_UINT16: return ((const uint16_t *)from)[index];
    default: return ((const int16_t *)from)[index];
  }
}

/* Keeps the low bits. */
static inline void integer_write(int64_t type, void *to, int64_t index, int64_t value) {
  switch (type) {
    case ELEMENT_INT32: ((uint32_t *)to)[index] = (uint32_t)value; break;
    case ELEMENT_INT64: ((int64_t *)to)[index] = value; break;
    case ELEMENT_BOOL: ((uint8_t *)to)[index] = value != 0; break;
    case ELEMENT_UINT8:
    case ELEMENT_INT8: ((uint8_t *)to)[index] = (uint8_t)value; break;
    default: ((uint16_t *)to)[index] = (uint16_t)value; break;
  }
}

/* What `value` reads as once it is written. */
static inline int64_t integer_wrap(int64_t type, int64_t value) {
  switch (type) {
    case ELEMENT_INT32: return (int32_t)value;
    case ELEMENT_INT64: return value;
    case ELEMENT_BOOL: return value != 0;
    case ELEMENT_UINT8: return (uint8_t)value;
    case ELEMENT_INT8: return (int8_t)value;
    case ELEMENT_UINT16: return (uint16_t)value;
    default: return (int16_t)value;
  }
}

static inline int64_t wrapping_sum(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_difference(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t wrapping_product(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a * (uint64_t)b);
}

#endif
