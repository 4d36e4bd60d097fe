/* One model loaded twice, so that the frozen one can be held to the engine's results. */
#ifndef TESTS_MODEL_FROZEN_PAIR_H
#define TESTS_MODEL_FROZEN_PAIR_H

#include "sample.h"

enum { WIDTH = 20 };

typedef struct Pair {
  TfoModel *plain;
  TfoModel *frozen;
  const char *path;
} Pair;

/* An input of float[?,WIDTH], a value for it, and a layer of that width with weights of its own. */
TfoOutput rows(TfoScope *s);
const TfoTensor *random_rows(int64_t count);
TfoOutput dense(TfoScope *s, TfoOutput x);

/* `options` are for the frozen model's session, and may be NULL. */
TfoModel *load_frozen(const char *path, const TfoSessionOptions *options);
Pair pair_export(TfoScope *s, TfoSignatures signatures, const TfoSessionOptions *options);

/* The same for one signature, from "x" to "y". */
Pair pair_of(TfoScope *s, TfoOutput x, TfoOutput y, const TfoSessionOptions *options);
void pair_free(Pair pair);

/* Floats agree to rounding. */
bool tensors_agree(const TfoTensor *a, const TfoTensor *b);

/* Both models give the same results, or the same error. */
void assert_all_same(Pair pair, const char *signature, TfoArguments inputs, TfoStrings outputs);
void assert_same(Pair pair, const char *signature, TfoArguments inputs, const char *output);
void assert_same_rows(Pair pair, int64_t count);

/* What tfo_model_print_plan writes has the one text and lacks the other. */
void assert_plan(Pair pair, const char *present, const char *absent);

#endif
