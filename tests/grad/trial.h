/* One case, built in one form. */
#ifndef TESTS_GRAD_TRIAL_H
#define TESTS_GRAD_TRIAL_H

#include "grad/cases.h"

enum { MAX_VALUES = 16, MAX_SIZES = 32, ALL_OUTPUTS = -1 };

typedef enum Knowledge {
  STATIC_SHAPES,
  UNKNOWN_SIZES,
  UNKNOWN_RANKS, /* and constants, such as axes, that are known only at run time */
  EAGER,
  UNKNOWN_BATCH /* the first size of the first input, and of any that has no rows */
} Knowledge;

typedef struct Form {
  TfoDType dtype;
  TfoDType index;
  Knowledge knowledge;
  bool second_order;
  int output;       /* the one output that is used, or ALL_OUTPUTS */
  uint32_t resized; /* a bit for each of the trial's sizes that is replaced */
  int64_t new_size;
} Form;

typedef struct Values {
  TfoOutput at[MAX_VALUES];
  size_t count;
} Values;

static inline TfoOutputs values_list(const Values *values) {
  return (TfoOutputs){values->at, values->count};
}

typedef struct Trial {
  TfoScope *scope;
  const Case *source;
  Form form;
  Values inputs;                  /* which can be fed */
  TfoTensor *tensors[MAX_VALUES]; /* their values, which are the same in every form */
  Values xs;
  Values ys;
  Values seeds;
  size_t output_count; /* of the formula, whatever the form uses */
  int64_t
      sizes[MAX_SIZES]; /* of inputs, of lists of indices, and in shapes, as the formula has them */
  int size_count;
} Trial;

/* Builds the forward part in the scope, where any error is left. */
void trial_build(Trial *trial, TfoScope *scope, const Case *source, Form form);
TfoOutputs trial_gradients(const Trial *trial);
void trial_free(Trial *trial);

/* Sets inputs, tensors, xs and ys from the formula. */
void notation_build(Trial *trial);

bool holds_any(const char *text, TfoStrings words);

/* The most exact form of a case's real or complex check, with static shapes. */
Form exact_form(const Case *source, bool is_complex, bool second_order);

/* Elements as real numbers, of which a complex element has two. */
size_t part_count(const TfoTensor *tensor);
double part_at(const TfoTensor *tensor, size_t index);
void set_part(TfoTensor *tensor, size_t index, double value);

static inline bool is_complex_dtype(TfoDType dtype) {
  return dtype == TFO_COMPLEX64 || dtype == TFO_COMPLEX128;
}
static inline TfoDType real_dtype(TfoDType dtype) {
  return dtype == TFO_DOUBLE || dtype == TFO_COMPLEX128 ? TFO_DOUBLE : TFO_FLOAT;
}
static inline TfoDType complex_dtype(TfoDType dtype) {
  return real_dtype(dtype) == TFO_DOUBLE ? TFO_COMPLEX128 : TFO_COMPLEX64;
}

#endif
