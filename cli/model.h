/* The one way that a subcommand opens a model, and the options that choose what is called. */
#ifndef CLI_MODEL_H
#define CLI_MODEL_H

#include "cli.h"

/* The first options of each subcommand that opens a model. Each describes its own INPUT. */
enum { SIGNATURE, INPUT, OUTPUT, CHECKPOINT, TAG, LIBRARY, AFTER_MODEL_OPTIONS };

/* clang-format off */
#define MODEL_OPTIONS \
  [SIGNATURE] = {"signature", "KEY", \
                 "a signature or saved function; by default serving_default", false}, \
  [OUTPUT] = {"output", "NAME", "an output's key, or any tensor's name; repeat for each", true}, \
  [CHECKPOINT] = {"checkpoint", "PREFIX", "take the variables from this checkpoint", false}, \
  [TAG] = {"tag", "TAG", "a tag of the graph to load; repeat for each", true}, \
  [LIBRARY] = {"library", "FILE", "load custom ops first, from a file or a folder; may be repeated", \
               true}

/* For a subcommand that takes no values. */
#define NAMED_INPUT_OPTION {"input", "NAME", "a tensor to make an input; repeat for each", true}

#define MODEL_FORMS \
  "MODEL is a SavedModel, a folder of numbered versions, a GraphDef, or a .meta file with its\n" \
  "checkpoint. Each file may be binary or text. `tfops show MODEL` lists the keys and names.\n"
/* clang-format on */

typedef struct ModelRequest {
  TfoStrings inputs; /* distinct keys of the signature, or names of tensors */
  bool frozen;
  int threads; /* 0 is one for each core */
} ModelRequest;

typedef struct Model {
  TfoModel *loaded;
  const TfoSignature *signature; /* whose keys are spelt as on the command line */
  TfoStrings outputs;            /* in the order of --output, or else the signature's */
  double load_seconds;
} Model;

/* Loads the op libraries, and then the first operand. It is to be closed even after an error. */
TFO_MUST_USE TfoError *model_open(const Invocation *invocation, ModelRequest request, Model *model);
void model_close(Model *model);

/* Tells stderr of the outputs that the signature lists, but that name no tensor of the graph. */
TFO_MUST_USE TfoError *model_warn_of_lost_outputs(const Invocation *invocation, const Model *model);

/* Room for a result of each output, or NULL. Clearing frees the tensors, and leaves NULLs. */
TfoTensor **results_new(const Model *model);
void results_clear(const Model *model, TfoTensor **results);

/* Calls the signature, after clearing `results`. */
TFO_MUST_USE TfoError *model_run(const Model *model, TfoArguments inputs, TfoTensor **results);

/* Loads the graph of a listing that the tags choose, without running any of it. */
TFO_MUST_USE TfoError *listing_load_graph(const TfoListing *listing, TfoStrings tags,
                                          TfoScope *scope);

/* On a clock that never goes back. */
double seconds_now(void);

#endif
