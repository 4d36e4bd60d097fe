/* Weights by name: NumPy's .npz files, and safetensors files.
 *
 * A file is read for what it holds, whatever its name. The path may also be the index of a sharded
 * model, or a folder that has model.safetensors or model.safetensors.index.json. A file is written
 * in the format that its name ends in, ".npz" or ".safetensors". It replaces the old file whole, or
 * leaves it as it was. A file that is cut short or damaged gives TFO_DATA_LOSS, where that can be
 * told, and one that is past a limit gives TFO_OUT_OF_RANGE. */
#ifndef TFOPS_WEIGHTS_H
#define TFOPS_WEIGHTS_H

#include <tfops/session.h>

TFO_BEGIN_

/* Where and how a file keeps the variables whose names fit a pattern. In `variable` a star stands
 * for any text, and the stars of `key` repeat those texts in order.
 *
 * `axes` names the stored tensor's axes, and after "->" the variable's. Brackets group names that
 * share an axis, and "3[1]" is the second of 3 equal parts. The sizes come from the variable:
 *
 *   "out in -> in out"                       a transposed matrix
 *   "in (3[1] head size) -> in head size"    the keys' kernel, out of a fused one
 *
 * A variable takes the first rule that fits its name and its rank, and any later ones that have the
 * very same pattern and rank. Without a rule, its key is its name. The manual has the rest. */
typedef struct TfoWeightRule {
  const char *variable TFO_INIT_(); /* NULL: the keys that fit `key` are meant to stay unused */
  const char *key TFO_INIT_();      /* NULL: the variables are left out */
  const char *axes TFO_INIT_();     /* NULL: stored in the variable's shape */
  bool add TFO_INIT_();             /* a load adds this tensor to the others; a save writes zeros */
} TfoWeightRule;                    /* frozen */

typedef struct TfoWeightRules {
  const TfoWeightRule *data;
  size_t count;
} TfoWeightRules;

#define TFO_WEIGHT_RULES(...) TFO_LIST_(TfoWeightRules, TfoWeightRule, __VA_ARGS__)

/* What matched and what did not. The lists last as long as the root scope. */
typedef struct TfoWeightsReport {
  TfoStrings matched;    /* variables, which are assigned if the load succeeds */
  TfoStrings missing;    /* variables whose key the file lacks */
  TfoStrings mismatched; /* variables whose tensor has another shape or dtype */
  TfoStrings reasons;    /* a sentence for each of `mismatched` */
  TfoStrings unused;     /* keys that no variable asked for */
} TfoWeightsReport;      /* frozen */

/* Each call ignores the options that are not its own, so one struct can load and save. */
typedef struct TfoWeightsOptions {
  int field_count TFO_INIT_(13);

  /* For a load and a save. The variables are by default all but the state of optimizers, with the
   * embedding tables. Among them, a result of tfo_embedding_read stands for its table. */
  TfoOutputs variables TFO_INIT_();
  TfoWeightRules rules TFO_INIT_();
  const char *prefix TFO_INIT_(); /* comes before every key, also those of the rules */
  char separator TFO_INIT_();     /* takes the place of "/" in what a key gets from a name */

  /* For a load. Unless it is allowed, anything that does not match is an error. If `variables` are
   * chosen, unused keys are allowed. */
  bool allow_missing TFO_INIT_();
  bool allow_mismatched TFO_INIT_();
  bool allow_unused TFO_INIT_();
  TfoWeightsReport *report TFO_INIT_(); /* is set, also if the load fails */

  /* For a save and a write. */
  TfoDType dtype TFO_INIT_();             /* of floating tensors in the file; unset, their own */
  bool compress TFO_INIT_();              /* only .npz */
  TfoStrings metadata_keys TFO_INIT_();   /* only safetensors */
  TfoStrings metadata_values TFO_INIT_(); /* one for each key */
} TFO_NAMED_ TfoWeightsOptions;

#define TFO_WEIGHTS_FIELDS_ (.field_count = 13, .metadata_values = {0})
#define TFO_WEIGHTS_DEFAULTS TFO_DEFAULTS_(TFO_WEIGHTS_FIELDS_)
#define TFO_WEIGHTS_CALL_(call, a, b, c, ...) \
  TFO_CALL_(call(a, b, c, TFO_OPTIONS_(TfoWeightsOptions, TFO_WEIGHTS_FIELDS_, __VA_ARGS__)))

/* The next two work on the root's variables, in `session`, which is NULL for an eager scope. They
 * report the scope's error, if it has one, and leave none on it. They are not to be called while
 * another thread builds. Other threads may train: values are read, or assigned, between two runs.
 *
 * A load reads and checks every value before it assigns any. A floating tensor is converted to a
 * floating variable's dtype, unless a value is too large for it. Any other dtype must be the same.
 *
 *   tfo_weights_load(s, session, "model.safetensors", .allow_unused = true); */
TFO_API TFO_MUST_USE TfoError *tfo_weights_load_with(TfoScope *scope, TfoSession *session,
                                                     const char *path,
                                                     const TfoWeightsOptions *options);
#define tfo_weights_load(...) TFO_WEIGHTS_CALL_(tfo_weights_load_with, __VA_ARGS__, )

/* Writes what a load with the same rules reads. The variables must fill each tensor exactly. */
TFO_API TFO_MUST_USE TfoError *tfo_weights_save_with(TfoScope *scope, TfoSession *session,
                                                     const char *path,
                                                     const TfoWeightsOptions *options);
#define tfo_weights_save(...) TFO_WEIGHTS_CALL_(tfo_weights_save_with, __VA_ARGS__, )

/* Writes any tensors, under distinct keys of UTF-8. */
TFO_API TFO_MUST_USE TfoError *tfo_weights_write_with(const char *path, TfoStrings keys,
                                                      TfoTensors tensors,
                                                      const TfoWeightsOptions *options);
#define tfo_weights_write(...) TFO_WEIGHTS_CALL_(tfo_weights_write_with, __VA_ARGS__, )

/* A file that is open for reading, by one thread at a time. It stays as it was opened, even if a
 * save replaces it. Opening reads no values. */
typedef struct TfoWeights TfoWeights;

TFO_API TFO_MUST_USE TfoError *tfo_weights_open(const char *path, TfoWeights **weights);
TFO_API void tfo_weights_free(TfoWeights *weights);

/* The keys, sorted, and the dtype and shape under each. What no tensor can hold, such as an array
 * of Python objects, has TFO_NO_DTYPE. The lists belong to the open file. */
TFO_API TfoStrings tfo_weights_keys(const TfoWeights *weights);
TFO_API TfoSpecs tfo_weights_specs(const TfoWeights *weights);

/* Reads one tensor, as it is stored. An unknown key is TFO_NOT_FOUND. */
TFO_API TFO_MUST_USE TfoError *tfo_weights_read(TfoWeights *weights, const char *key,
                                                TfoTensor **tensor);

/* A safetensors file's __metadata__: its keys, and the text under one, or NULL. They belong to the
 * open file. */
TFO_API TfoStrings tfo_weights_metadata_keys(const TfoWeights *weights);
TFO_API const char *tfo_weights_metadata(const TfoWeights *weights, const char *key);

TFO_END_

#endif
