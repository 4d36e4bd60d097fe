/* Arithmetic on a set's vectors, beside C's operators, which work lane by lane.
 *
 * The set has defined Vector, of LANES floats, and these:
 *   splat(float), root(x), multiply_add(a, b, c), which is a * b + c;
 *   accumulate(sum, a, b), the same for a loop that fills the registers, where `sum` keeps its own;
 *   at_least(x, bound) and at_most(x, bound), which keep a NaN in x, whose bound is no NaN;
 *   load_part(from, count) and store_part(to, count, x), for 0 to LANES - 1 lanes;
 *   load_halves(from) and load_bytes(from), which make floats of LANES halves or unsigned bytes. */
#ifndef NATIVE_KERNELS_VECTOR_H
#define NATIVE_KERNELS_VECTOR_H

#include "native/base.h"

/* A cast between these and Vector keeps the bits. A comparison gives a Mask: -1 where it holds. */
typedef int32_t Integers __attribute__((vector_size(sizeof(Vector))));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vector))));
typedef int32_t Mask __attribute__((vector_size(sizeof(Vector))));

typedef float LooseVector __attribute__((vector_size(sizeof(Vector)), aligned(1), may_alias));

SPECIALIZED Vector load(const void *from) { return *(const LooseVector *)from; }
SPECIALIZED void store(void *to, Vector value) { *(LooseVector *)to = value; }

/* Of the first `count` lanes, or of all if there are fewer. The others load as zeros. */
SPECIALIZED Vector load_up_to(const void *from, int64_t count) {
  return USUALLY(count >= LANES) ? load(from) : load_part(from, count);
}

SPECIALIZED void store_up_to(void *to, int64_t count, Vector value) {
  if (USUALLY(count >= LANES))
    store(to, value);
  else
    store_part(to, count, value);
}

SPECIALIZED Vector load_halves_up_to(const void *from, int64_t count) {
  if (count >= LANES) return load_halves(from);
  uint16_t halves[LANES] = {0};
  memcpy(halves, from, (size_t)count * sizeof *halves);
  return load_halves(halves);
}

SPECIALIZED void copy_run(float *to, const float *from, int64_t count) {
  for (int64_t i = 0; i < count; i += LANES)
    store_up_to(to + i, count - i, load_up_to(from + i, count - i));
}

/* 0, 1, 2 and so on. */
SPECIALIZED Integers lane_numbers(void) {
  static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return (Integers)load(numbers);
}

SPECIALIZED Mask lanes_below(int64_t count) {
  return lane_numbers() < (int32_t)smaller(count, LANES);
}

SPECIALIZED Vector choose(Mask mask, Vector yes, Vector no) {
  return (Vector)((mask & (Mask)yes) | (~mask & (Mask)no));
}

SPECIALIZED Vector clamp(Vector value, Vector lower, Vector upper) {
  return at_most(at_least(value, lower), upper);
}

SPECIALIZED Vector magnitude(Vector value) { return (Vector)((Bits)value & 0x7FFFFFFFU); }

SPECIALIZED Mask is_nan(Vector value) { return (Integers)magnitude(value) > 0x7F800000; }

/* `size` is not negative. */
SPECIALIZED Vector with_sign_of(Vector size, Vector sign) {
  return (Vector)((Bits)size | ((Bits)sign & 0x80000000U));
}

SPECIALIZED Vector to_floats(Integers value) { return __builtin_convertvector(value, Vector); }

/* Toward zero. */
SPECIALIZED Integers to_integers(Vector value) { return __builtin_convertvector(value, Integers); }

/* Lane i gets lane picks[i]. */
SPECIALIZED Vector pick_lanes(Vector value, Integers picks) {
#ifdef __clang__
  Vector picked = value;
  UNROLLED for (int i = 0; i < LANES; i++) picked[i] = value[picks[i]];
  return picked;
#else
  return __builtin_shuffle(value, picks);
#endif
}

SPECIALIZED Vector swap_lanes(Vector value, int distance) {
  return pick_lanes(value, lane_numbers() ^ distance);
}

SPECIALIZED float sum_of_lanes(Vector value) {
  UNROLLED for (int i = LANES / 2; i > 0; i /= 2) value += swap_lanes(value, i);
  return value[0];
}

/* A NaN may be passed over. */
SPECIALIZED float largest_of_lanes(Vector value) {
  UNROLLED for (int i = LANES / 2; i > 0; i /= 2) value = at_least(value, swap_lanes(value, i));
  return value[0];
}

SPECIALIZED bool any_lane(Mask mask) { return sum_of_lanes(to_floats(mask)) != 0; }

#endif
