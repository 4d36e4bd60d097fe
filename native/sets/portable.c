#include "native/base.h"
#include "native/run.h"

#include "native/sets/portable.h"

/* In this order. */
#include "native/kernels/all.h"

#include "native/sets/end.h"

const KernelSet portable_kernels = {"portable", ALL_KERNELS};
