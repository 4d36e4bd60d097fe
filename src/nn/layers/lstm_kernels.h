/* An LSTM's steps as one kernel of ours, and their gradient as another. A loop of the engine's ops
 * packs the weights again in every step, and its steps are too small to share between threads.
 * These pack them once, and give each thread some examples for all steps. */
#ifndef NN_LAYERS_LSTM_KERNELS_H
#define NN_LAYERS_LSTM_KERNELS_H

#include "engine/kernel.h"

/* All are floats. Of the forward kernel:
 *
 *   in   inputs [time, batch, 4 units], which have been through the kernel and the bias
 *        the recurrent kernel [units, 4 units]; the first hidden and cell states [batch, units]
 *   out  the hidden and the cell states after each step, and the hidden states before it, each
 *        [time, batch, units]; and the tape, for the gradient alone
 *
 * The backward kernel takes the gradients of the first two outputs, the tape and the recurrent
 * kernel. It gives those of the inputs and of the first hidden and cell states. */
enum { LSTM_INPUTS, LSTM_KERNEL, LSTM_FIRST_HIDDEN, LSTM_FIRST_CELL };
enum { LSTM_HIDDEN, LSTM_CELLS, LSTM_HIDDEN_BEFORE, LSTM_TAPE };

extern const Kernel lstm_forward_kernel, lstm_backward_kernel;

#endif
