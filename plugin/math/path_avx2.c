#include "math/path.h"
#include "native/base.h"

#ifdef NATIVE_X86
#include "native/sets/avx2.h"

/* In this order. */
#include "math/loops.h"
#include "native/sets/end.h"

const Path avx2_path = {"avx2", lookup, update};
#endif
