/* The arguments of a call, from --input and the options that say how to read it. */
#ifndef CLI_INPUTS_INPUTS_H
#define CLI_INPUTS_INPUTS_H

#include "../model.h"

enum { SHAPE = AFTER_MODEL_OPTIONS, PIXELS, CSV, AFTER_INPUT_OPTIONS };

/* clang-format off */
#define INPUT_OPTIONS \
  [INPUT] = {"input", "KEY=VALUE", "an input, by its key or any tensor's name; repeat for each", \
             true}, \
  [SHAPE] = {"shape", "KEY=SIZES", "an input's sizes after the first, such as x=224,224,3", true}, \
  [PIXELS] = {"pixels", "BLACK,WHITE", "the range of images; by default 0,1 for floats", false}, \
  [CSV] = {"csv", "OPTION=VALUE", "an option of the CSV reader, such as missing=NA", true}

#define INPUT_FORMS \
  "An input's VALUE is one of:\n" \
  "  [[1, 2]], \"text\", x.json    JSON; for a string input, each object is an Example\n" \
  "  x.npy, all.npz[:NAME]       an array of NumPy; also .safetensors\n" \
  "  rows.csv[:COLUMN,...]       a row for each record; also .tsv\n" \
  "  cat.jpg, cat.png            pixels, resized to the input; repeat the key for a batch\n" \
  "  train.tfrecord              a string for each record\n" \
  "  @FILE                       the file's bytes, as is an image for a string input\n" \
  "Without KEY=, a JSON object, an .npz file or a CSV file gives several inputs by name, and any\n" \
  "VALUE gives the only input. Numbers are converted to the input's dtype; one that is out of\n" \
  "its range is an error."
/* clang-format on */

typedef struct Inputs {
  const Invocation *invocation;
  TfoStrings keys; /* those that --input names, each once */
  TfoInputShapes shapes;
  TfoArgument *arguments; /* with room for each input of the signature */
  size_t count;
} Inputs;

/* Reads the command line, and no file. The inputs are to be freed even after an error. */
TFO_MUST_USE TfoError *inputs_begin(const Invocation *invocation, Inputs *inputs);

/* Reads each value for a model that was opened with `keys`. */
TFO_MUST_USE TfoError *inputs_read(Inputs *inputs, const Model *model);

/* Makes up each input that has neither a value nor a default, in a way that the model takes, and
 * calls the model with them. `seconds` is the time of a first call. */
TFO_MUST_USE TfoError *inputs_complete(Inputs *inputs, const Model *model, int64_t batch,
                                       double *seconds);

/* The tensor that an input has, or NULL. */
const TfoTensor *inputs_find(const Inputs *inputs, const char *key);

static inline TfoArguments inputs_arguments(const Inputs *inputs) {
  return (TfoArguments){inputs->arguments, inputs->count};
}

void inputs_free(Inputs *inputs);

#endif
