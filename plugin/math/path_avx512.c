#include "math/path.h"
#include "native/base.h"

#ifdef NATIVE_X86
#include "native/sets/avx512.h"

/* In this order. */
#include "math/loops.h"
#include "native/sets/end.h"

const Path avx512_path = {"avx512", lookup, update};
#endif
