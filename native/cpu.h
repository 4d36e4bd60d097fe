/* Which instruction sets this CPU and its operating system can run. */
#ifndef NATIVE_CPU_H
#define NATIVE_CPU_H

#include "native/base.h"

/* Each includes those before it. CPU_BASIC is all that a CPU other than x86-64 has. */
typedef enum CpuLevel { CPU_BASIC, CPU_AVX2, CPU_AVX512 } CpuLevel;

static inline bool has_all_bits(unsigned bits, unsigned wanted) {
  return (bits & wanted) == wanted;
}

/* This takes microseconds in a virtual machine. */
static inline CpuLevel cpu_level(void) {
#ifdef NATIVE_X86
  enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
  unsigned a, b, c, d, saved;
  __cpuid(1, a, b, c, d);
  /* A CPU with XSAVE has leaf 13, and so leaf 7. */
  if (!has_all_bits(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return CPU_BASIC;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  __cpuid_count(7, 0, a, b, c, d);
  if (!has_all_bits(saved, SAVES_YMM) || !has_all_bits(b, bit_AVX2)) return CPU_BASIC;
  unsigned wide = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | 1U << 31 /* VL */;
  return has_all_bits(saved, SAVES_ZMM) && has_all_bits(b, wide) ? CPU_AVX512 : CPU_AVX2;
#else
  return CPU_BASIC;
#endif
}

#endif
