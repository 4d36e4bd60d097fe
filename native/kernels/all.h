/* Every kernel, for the library. Written C lists only those that its model uses. */
#ifndef NATIVE_KERNELS_ALL_H
#define NATIVE_KERNELS_ALL_H

#include "native/kernels/activate.h"

#define ALL_KERNELS \
  { 0 }

#endif
