/* What this layer needs of sparse values, beyond the public calls. */
#ifndef DATA_SPARSE_H
#define DATA_SPARSE_H

#include <tfops/sparse.h>

/* Checked, and in row-major order. `who` starts the message of an error. */
TfoSparse sparse_sorted(TfoScope *scope, TfoSparse sparse, const char *who);

#endif
