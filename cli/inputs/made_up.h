/* Inputs that nobody gave: seeded values of the dtypes and shapes that a signature declares. */
#ifndef CLI_INPUTS_MADE_UP_H
#define CLI_INPUTS_MADE_UP_H

#include "../model.h"

/* Values are from `least` up to, and without, `end`. An integer is the floor of one. */
typedef struct Interval {
  double least, end;
} Interval;

typedef struct Invention {
  TfoInputShapes shapes; /* any other open size after the first is 1 */
  int64_t batch;         /* an open first size */
  uint64_t seed;         /* which each number moves on */
  TfoBytes text;         /* of each string */
  bool scalars;          /* an unknown rank is 0 and not 1, where the graph does not tell it */
} Invention;

TFO_MUST_USE TfoError *make_up_tensor(Invention *invention, const TfoPort *input, Interval interval,
                                      TfoTensor **tensor);

typedef enum TextKind { TEXT_SENTENCE, TEXT_EXAMPLE, TEXT_JPEG, TEXT_KINDS } TextKind;

/* A string scalar. */
TFO_MUST_USE TfoError *make_up_text(const Invocation *invocation, TextKind kind, TfoTensor **text);

/* Whether an input's first size is open, and so is the size of the batch. */
bool has_open_batch(const TfoPort *input);

#endif
