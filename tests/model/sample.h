/* A small model with one of everything, and what the tests of models share.
 *
 * With w = [[1, 2], [3, 4]], which trains, and b = [0.5, -0.5], which does not:
 *   serving_default  x float[?,2] -> y = x w + b, and twice = 2 y, from a function
 *   scale            x float[?], factor (by default 3) -> y = factor x
 *   sparse           m, a sparse matrix -> product = m w
 *   words            words -> ids, by the lines of an asset: red, green, blue; otherwise -1
 *                          -> counts, from a mutable table of {green: 7}; otherwise 0
 *   note             -> text, read from a second asset at each call: "hello" */
#ifndef TESTS_MODEL_SAMPLE_H
#define TESTS_MODEL_SAMPLE_H

#include "support/support.h"

#define STORED_MODEL SOURCE_DIR "/tests/stored/model-v1"

/* The files that the assets were copied from are gone afterwards. */
void export_sample(const char *path);

/* Calls every signature of the sample. */
void assert_sample(TfoModel *model);

TfoModel *load_model(const char *path);

/* Tensors that last until the program ends. */
const TfoTensor *kept_tensor(TfoDType dtype, TfoShape shape, const void *values);
#define FLOATS(shape, ...) kept_tensor(TFO_FLOAT, shape, (const float[]){__VA_ARGS__})
#define INT64S(shape, ...) kept_tensor(TFO_INT64, shape, (const int64_t[]){__VA_ARGS__})
#define TEXTS(shape, ...) kept_tensor(TFO_STRING, shape, (const char *const[]){__VA_ARGS__})

/* One output of a signature. */
TfoError *try_call(TfoModel *model, const char *signature, TfoArguments inputs, const char *output);
TfoTensor *call_one(TfoModel *model, const char *signature, TfoArguments inputs,
                    const char *output);

/* A whole file, with a NUL after it; release it with free(). */
char *read_whole(const char *path, size_t *size);

#endif
