/* Denormal floats are slow on many CPUs, so kernels run with them flushed to zero, as the engine's
 * do. They also round to nearest. Whoever runs steps brackets the whole run with these two, on the
 * calling thread. */
#ifndef NATIVE_DENORMALS_H
#define NATIVE_DENORMALS_H

#include <stdint.h>

typedef uint64_t FloatMode;

#if defined(__x86_64__)

enum { FLUSHING_BITS = 0x8040, ROUNDING_BITS = 0x6000 };

static inline FloatMode float_mode_read(void) {
  uint32_t mode;
  __asm__ volatile("stmxcsr %0" : "=m"(mode));
  return mode;
}

static inline void float_mode_write(FloatMode mode) {
  uint32_t word = (uint32_t)mode;
  __asm__ volatile("ldmxcsr %0" : : "m"(word) : "memory");
}

#elif defined(__aarch64__)

enum { FLUSHING_BITS = 1 << 24, ROUNDING_BITS = 3 << 22 };

static inline FloatMode float_mode_read(void) {
  FloatMode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void float_mode_write(FloatMode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else

enum { FLUSHING_BITS = 0, ROUNDING_BITS = 0 };

static inline FloatMode float_mode_read(void) { return 0; }
static inline void float_mode_write(FloatMode mode) { (void)mode; }

#endif

static inline FloatMode float_mode_for_kernels(FloatMode mode) {
  return (mode | FLUSHING_BITS) & ~(FloatMode)ROUNDING_BITS;
}

/* Returns the mode to restore. */
static inline FloatMode denormals_flush(void) {
  FloatMode mode = float_mode_read();
  if (float_mode_for_kernels(mode) != mode) float_mode_write(float_mode_for_kernels(mode));
  return mode;
}

static inline void denormals_restore(FloatMode mode) {
  if (float_mode_for_kernels(mode) != mode) float_mode_write(mode);
}

#endif
