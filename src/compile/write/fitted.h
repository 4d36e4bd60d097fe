/* A plan for any batch size, fitted to its samples: what the written files spell out. */
#ifndef COMPILE_WRITE_FITTED_H
#define COMPILE_WRITE_FITTED_H

#include <tfops/model.h>

#include "compile/write/samples.h"
#include "compile/write/weights.h"
#include "native/program.h"

typedef struct FittedPort {
  const char *key;
  const char *c_type;
  int64_t element_size;
  int rank;
  Quadratic *sizes;
  Quadratic count;
  Quadratic spare; /* see ProgramPort */
} FittedPort;

typedef struct FittedWord {
  int index;
  Quadratic value;
} FittedWord;

typedef struct FittedPlace {
  int base;
  Quadratic offset;
} FittedPlace;

typedef struct FittedStep {
  const char *name;
  StepKind kind;
  FittedWord *words; /* those that are not 0 */
  int word_count;
  int read_words; /* how many of the Step's words its kernel may read */
  bool is_empty_at_one;
  FittedPlace places[STEP_OPERANDS];
} FittedStep;

typedef struct Fitted {
  FittedPort *ports; /* the inputs, then the outputs */
  FittedStep *steps;
  size_t input_count, port_count, step_count;
  int64_t least_batch, most_batch;
  Quadratic buffer_bytes;
} Fitted;

/* The result is in the arena. An error if the plans differ by more than polynomials. */
TFO_MUST_USE TfoError *fitted_make(Arena *arena, const TfoSignature *signature,
                                   const Samples *samples, const Weights *weights, Fitted *fitted);

#endif
