/* What all of native/ builds on. Every system header is included here, before any instruction set
 * is chosen. */
#ifndef NATIVE_BASE_H
#define NATIVE_BASE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Written C may ask for the portable set alone. */
#if defined(__x86_64__) && !defined(NATIVE_PORTABLE)
#define NATIVE_X86
#include <cpuid.h>
#include <immintrin.h>
#elif defined(__aarch64__) && !defined(NATIVE_PORTABLE)
#define NATIVE_NEON
#include <arm_neon.h>
#endif

/* MinGW's gcc spills wide vectors with aligned moves, to a stack that it aligns to 16 bytes. */
#if defined(NATIVE_X86) && defined(_WIN32) && !defined(__clang__)
__asm__(
    ".ifndef unaligned_moves\n.set unaligned_moves, 1\n"
    ".macro vmovaps operands:vararg\nvmovups \\operands\n.endm\n"
    ".macro vmovapd operands:vararg\nvmovupd \\operands\n.endm\n"
    ".macro vmovdqa operands:vararg\nvmovdqu \\operands\n.endm\n"
    ".macro vmovdqa32 operands:vararg\nvmovdqu32 \\operands\n.endm\n"
    ".macro vmovdqa64 operands:vararg\nvmovdqu64 \\operands\n.endm\n"
    ".endif");
#endif

/* For functions whose constant arguments must shape their code, and all that take a vector. */
#define SPECIALIZED static inline __attribute__((always_inline, unused))

/* For inner loops that need all the registers, and for code that is to exist only once. */
#define SEPARATE static __attribute__((noinline, unused))

/* Before a loop of a constant length, whose arrays can then stay in registers. */
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

/* An unrolled loop whose count is a constant only once its function is inlined. Clang unrolls
 * before it inlines, so it needs a bound that is always one. */
#define UNROLLED_FOR(i, count, most) UNROLLED for (int i = 0; i < (most); i++) if (i < (count))

#define USUALLY(condition) __builtin_expect(!!(condition), 1)

/* Hides where a pointer comes from. Otherwise gcc keeps a register for each offset from it that a
 * loop uses, and runs out. */
static inline float *opaque(const float *pointer) {
  __asm__("" : "+r"(pointer));
  return (float *)pointer;
}

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

/* The size of the fewest nearly equal blocks of at most `most`, which is a multiple of `unit`. */
static inline int64_t block_size(int64_t count, int64_t most, int64_t unit) {
  return count <= most ? count : round_up(divide_up(count, divide_up(count, most)), unit);
}

/* Hints that take a number, since the address may lie outside any object. */
static inline void prefetch(uintptr_t address) { __builtin_prefetch((const void *)address); }
static inline void prefetch_far(uintptr_t address) {
  __builtin_prefetch((const void *)address, 0, 2);
}

/* From `first` up to, and without, `end`. */
typedef struct Range {
  int64_t first, end;
} Range;

/* One of `parts` nearly equal shares of `count` items. It may be empty. */
static inline Range share_of(int64_t count, int64_t part, int64_t parts) {
  if (parts == 1) return (Range){0, count};
  return (Range){count * part / parts, count * (part + 1) / parts};
}

#endif
