#include "math/path.h"
#include "native/sets/portable.h"

/* In this order. */
#include "math/loops.h"
#include "native/sets/end.h"

const Path portable_path = {"portable", lookup, update};
