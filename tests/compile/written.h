/* Small models, written as C, built and loaded into the test. */
#ifndef TESTS_COMPILE_WRITTEN_H
#define TESTS_COMPILE_WRITTEN_H

#include "support/support.h"

typedef TfoOutput (*Formula)(TfoScope *scope, TfoOutput x);

/* Exports a signature and loads it. Frees the scope. */
TfoModel *model_of_signature(TfoScope *scope, TfoSignature signature);

/* From the float input "x" to the float output "y". */
TfoModel *model_of_formula(Formula formula, TfoShape shape);

/* Seeded floats between -1 and 1. */
TfoTensor *random_tensor(TfoShape shape, uint64_t seed);
TfoOutput random_weights(TfoScope *scope, TfoShape shape);

/* The structs and codes of a written header. */
typedef struct NetWeights {
  const void *data;
  size_t size;
} NetWeights;

typedef struct NetThreads {
  void (*each)(void *user, void (*task)(void *job, int part), void *job, int parts);
  void *user;
  int count;
} NetThreads;

enum { ERROR_INDEX = 1, ERROR_BATCH = 16, ERROR_POINTER, ERROR_WEIGHTS };

typedef struct Net {
  TfoModel *model;
  const char *folder;
  size_t (*workspace_bytes)(int64_t batch, int thread_count);
  int (*run)(int64_t batch, const void *x, void *y, void *workspace, const NetWeights *weights,
             const NetThreads *threads);
} Net;

/* Takes the model over. */
Net net_build(TfoModel *model, const TfoCompileOptions *options);
void net_free(Net *net);

/* Holds the net to the engine on a random input, whose first size is the batch size. */
void assert_net_equals_engine(const Net *net, TfoShape shape, const NetWeights *weights,
                              double tolerance);

#endif
