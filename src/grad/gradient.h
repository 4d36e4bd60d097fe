/* Gradients that may be absent or held as rows, for optimizers. */
#ifndef GRAD_GRADIENT_H
#define GRAD_GRADIENT_H

#include <tfops/types.h>

/* With no values.op there is no gradient, and with no indices.op it is dense. Otherwise `indices`
 * is an int32 or int64 vector, row indices[i] gets values[i], and rows that repeat add up. */
typedef struct Gradient {
  TfoOutput values;
  TfoOutput indices;
} Gradient;

/* tfo_gradients into `gradients`, one for each x, with nothing made dense or filled with zeros. An
 * x gets rows if all that reaches it is rows. False after an error on the scope. */
bool gradients_sparse(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds,
                      Gradient *gradients);

/* The dense form of a gradient of `x`, which may be a variable's handle. Zeros if there is none. */
TfoOutput gradient_dense(TfoScope *scope, Gradient gradient, TfoOutput x);

/* Sets the hook that each call of tfo_gradients tells of its ys and xs. */
void gradients_on_request(void (*hook)(TfoScope *scope, TfoOutputs ys, TfoOutputs xs));

#endif
