/* Results that go into the caller's tensors. */
#ifndef EXEC_INTO_H
#define EXEC_INTO_H

#include <tfops/tensor.h>

/* Refuses tensors that cannot take results, and makes the others writable. */
TFO_MUST_USE TfoError *into_check(TfoTensor *const *targets, size_t count);

/* Copies a result into its checked tensor. The error reads on from the result's name. */
TFO_MUST_USE TfoError *into_copy(const TfoTensor *result, TfoTensor *target);

/* Whether a checked tensor can be written while the inputs are read: it shares no memory with them,
 * and is aligned for its elements. */
bool into_is_direct(const TfoTensor *target, TfoTensors inputs);

#endif
