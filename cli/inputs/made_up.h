/* Inputs that nobody gave: seeded values of the dtypes and shapes that a signature declares. */
#ifndef CLI_INPUTS_MADE_UP_H
#define CLI_INPUTS_MADE_UP_H

#include "../model.h"

struct Inputs;

/* Values are from `least` up to, and without, `end`. An integer is the floor of one. */
typedef struct Interval {
  double least, end;
} Interval;

typedef struct Invention {
  TfoInputShapes shapes; /* any other open size after the first is 1 */
  int64_t batch;         /* an open first size */
  uint64_t seed;         /* which each number moves on */
} Invention;

/* Strings are a short sentence, or are empty if the interval ends at 0. */
TFO_MUST_USE TfoError *make_up_tensor(Invention *invention, const TfoPort *input, Interval interval,
                                      TfoTensor **tensor);

/* Whether an input's first size is open, and so is the size of the batch. */
bool has_open_batch(const TfoPort *input);

/* Makes up each input that has neither a value nor a default, in a way that the model takes, and
 * calls the model once with them. `seconds` is how long that call took. */
TFO_MUST_USE TfoError *make_up_and_call(struct Inputs *inputs, const Model *model, int64_t batch,
                                        double *seconds);

#endif
