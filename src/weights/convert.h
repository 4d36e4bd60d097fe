/* The little arithmetic that weights need, done by the engine. */
#ifndef WEIGHTS_CONVERT_H
#define WEIGHTS_CONVERT_H

#include <tfops/tensor.h>

/* A zeroed one is ready. It starts an eager root only when it has work. */
typedef struct Converter {
  TfoScope *root;
} Converter;

/* Whether a tensor of one dtype can be stored in the other. */
bool converter_takes(TfoDType from, TfoDType to);

/* A new tensor of that dtype. A value that would become infinite is an error. */
TFO_MUST_USE TfoError *converter_cast(Converter *converter, const TfoTensor *tensor, TfoDType dtype,
                                      TfoTensor **result);

/* Replaces *sum, or after an error leaves it as it was. */
TFO_MUST_USE TfoError *converter_add(Converter *converter, TfoTensor **sum, const TfoTensor *term);

void converter_free(Converter *converter);

#endif
