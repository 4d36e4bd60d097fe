/* Building an op whose kernel is ours. */
#ifndef GRAPH_KERNEL_OP_H
#define GRAPH_KERNEL_OP_H

#include <tfops/op.h>

#include "engine/kernel.h"

/* Gives all outputs, laid end to end. The inputs are laid end to end too, so the op may have at
 * most one input that is a list. Attrs that follow from the inputs are inferred. */
TfoOutputs kernel_build(TfoScope *scope, const Kernel *kernel, TfoOutputs inputs, TfoAttrs attrs);

#endif
