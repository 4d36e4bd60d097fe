/* The parts of tfops compile --check. */
#ifndef CLI_COMPILE_H
#define CLI_COMPILE_H

#include "inputs/made_up.h"

typedef struct Compiled {
  Model model;
  const char *folder;
  const char *name;
  TfoCompileOptions options;
} Compiled;

/* Builds the written files, and compares their results with the engine's on seeded inputs. */
TFO_MUST_USE TfoError *check_compiled(const Compiled *compiled, double *largest_error);

/* Random inputs that a signature accepts, and the engine's results for them. */
typedef struct Trial {
  const Compiled *compiled;
  TfoSignature *signature; /* with the inputs that the written files take */
  Interval *intervals;     /* of each input's values */
  TfoArgument *arguments;
  const char **keys; /* of the outputs */
  TfoTensor **results;
  Invention invention;
} Trial;

/* Finds which values each input takes, such as the ids of an embedding, by asking the engine. The
 * trial is to be freed even after an error. */
TFO_MUST_USE TfoError *trial_start(Trial *trial, const Compiled *compiled);
TFO_MUST_USE TfoError *trial_run(Trial *trial, int64_t batch);
void trial_free(Trial *trial);

/* The batch size that the written files have fixed, or 0. */
int64_t trial_fixed_batch(const Trial *trial);

#endif
