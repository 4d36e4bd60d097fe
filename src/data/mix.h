/* What the steps that draw at random share. */
#ifndef DATA_MIX_H
#define DATA_MIX_H

#include "data/dataset.h"

/* Python makes its pair of seeds from this number and the user's, taken modulo INT32_MAX. */
enum { PYTHON_FIRST_SEED = 87654321 };

typedef struct Seeds {
  TfoOutput first, second;
} Seeds;

/* The inputs of a random step's op, for its option .seed. -1 stands for data_drawn_seed. */
Seeds data_seeds(TfoScope *scope, int64_t seed);

/* Endless random int64 scalars below 2^32, as from Python's Dataset.random. */
TfoData *data_random(TfoScope *scope, int64_t seed, bool anew_each_pass);

/* The position that an int64[2] seed draws from a float vector of weights, as an int64 scalar. */
TfoOutput draw_position(TfoScope *scope, TfoOutput weights, TfoOutput seed);

/* The engine's own mixture of checked datasets. Unless it stops at the first that is empty, it may
 * not end after a restore: see mix.c. */
TfoData *data_directed(TfoScope *scope, TfoDatasets inputs, const TfoData *choices, bool stop,
                       const char *step);

/* The elements without their first `count` components. */
TfoData *data_without_first(TfoScope *scope, const TfoData *input, size_t count);

#endif
