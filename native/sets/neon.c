#include "native/base.h"
#include "native/run.h"

#ifdef NATIVE_NEON
#include "native/sets/neon.h"

/* In this order. */
#include "native/kernels/all.h"

#include "native/sets/end.h"

const KernelSet neon_kernels = {"neon", ALL_KERNELS};
#endif
