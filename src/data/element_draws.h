/* A random number for each element of each pass, for the callbacks that ask for one. The numbers
 * are a dataset beside the step's input, so the iterator's position keeps them. */
#ifndef DATA_ELEMENT_DRAWS_H
#define DATA_ELEMENT_DRAWS_H

#include "data/dataset.h"

/* An int64 scalar, of which the low 32 bits are random. It differs in each pass of a loop too.
 * Outside a callback that offers draws it is a failed value, with no error. */
TfoOutput data_element_draw(TfoScope *scope);

/* What a step has to read for its finished function: `input`, or that with a draw added. */
const TfoData *data_with_draws(TfoScope *scope, const TfoData *input, const TfoFunction *function);

/* Takes that draw away again, from a dataset that is otherwise like `input`. Takes NULL. */
TfoData *data_without_draws(TfoScope *scope, TfoData *data, const TfoData *input);

#endif
