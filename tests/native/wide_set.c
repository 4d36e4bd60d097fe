#include "wide_set.h"

#include "native/kernels/all.h"

const KernelSet wide_kernels = {"wide", ALL_KERNELS};
