#include "native/base.h"
#include "native/run.h"

#ifdef NATIVE_X86
#include "native/sets/avx512.h"

/* In this order. */
#include "native/kernels/all.h"

#include "native/sets/end.h"

const KernelSet avx512_kernels = {"avx512", ALL_KERNELS};
#endif
