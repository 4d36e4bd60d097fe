/* Models: loading one, calling its signatures, and writing one as a SavedModel.
 *
 * A model is a program, which can read and write files: load only what you trust. Files that are
 * cut short or damaged give TFO_DATA_LOSS, where that can be told. */
#ifndef TFOPS_MODEL_H
#define TFOPS_MODEL_H

#include <stdio.h>
#include <tfops/session.h>

TFO_BEGIN_

/* An input or output of a signature. A sparse value K is the three ports "K.indices", "K.values"
 * and "K.dense_shape"; the parts of any other composite value are "K.0", "K.1" and so on. */
typedef struct TfoPort {
  const char *key;
  TfoOutput output;
} TfoPort; /* frozen */

typedef struct TfoPorts {
  const TfoPort *data;
  size_t count;
} TfoPorts;

/* A way to call a model. Servers look for the key "serving_default". */
typedef struct TfoSignature {
  const char *key;
  TfoPorts inputs;
  TfoPorts outputs;
} TfoSignature; /* frozen */

typedef struct TfoSignatures {
  const TfoSignature *data;
  size_t count;
} TfoSignatures;

/* The value for an input's key. */
typedef struct TfoArgument {
  const char *key;
  const TfoTensor *tensor;
} TfoArgument; /* frozen */

typedef struct TfoArguments {
  const TfoArgument *data;
  size_t count;
} TfoArguments;

#define TFO_PORTS(...) TFO_LIST_(TfoPorts, TfoPort, __VA_ARGS__)
#define TFO_SIGNATURES(...) TFO_LIST_(TfoSignatures, TfoSignature, __VA_ARGS__)
#define TFO_ARGUMENTS(...) TFO_LIST_(TfoArguments, TfoArgument, __VA_ARGS__)
#define TFO_NO_PORTS TFO_EMPTY_(TfoPorts, TfoPort)
#define TFO_NO_ARGUMENTS TFO_EMPTY_(TfoArguments, TfoArgument)

/* A loaded model: a graph, and a session that holds its variables and tables. */
typedef struct TfoModel TfoModel;

/* Start from TFO_MODEL_DEFAULTS. */
typedef struct TfoModelOptions {
  int field_count TFO_INIT_(10);
  TfoStrings tags TFO_INIT_(); /* all of one graph's; by default the only graph, or else "serve" */
  const TfoSessionOptions *session TFO_INIT_();

  /* For inference only. Variables that no signature writes become constants, and what tfops has
   * steps for runs on its own kernels, on the session's intra_op_threads. The first call at each
   * size makes a plan. The model can be called, but not built on or saved. */
  bool frozen TFO_INIT_();

  /* With `inputs` or `outputs`, the model has one signature, whose keys are these texts. Each is a
   * key of `signature`, or the name of any tensor: "y", "y:1", or one inside a called function,
   * such as "dense/Relu". The other inputs are those of `signature`, and any placeholder that the
   * outputs need. Without `outputs`, they are the signature's, or else the graph's likely ones. */
  TfoStrings inputs TFO_INIT_();
  TfoStrings outputs TFO_INIT_();
  const char *signature TFO_INIT_(); /* chosen as by tfo_model_call; it gives the new one its key */

  /* Restores the variables from this prefix or folder, and not from the model's own checkpoint. */
  const char *checkpoint TFO_INIT_();

  /* Puts the ops of the functions that the signatures call in the model's scope, at any depth, as
   * "CALL/OP". tfo_scope_find and tfo_scope_next_op then reach every inner tensor. */
  bool inline_calls TFO_INIT_();

  /* Does the work of the first calls during the load. It makes the requests that are in
   * assets.extra/tf_serving_warmup_requests, and one that fails then fails the load. Without that
   * file it calls each signature on zeros, but only prepares those that would change the model. */
  bool warm_up TFO_INIT_();
} TfoModelOptions;

#define TFO_MODEL_DEFAULTS TFO_DEFAULTS_((.field_count = 10))

/* Loads the graph, restores its variables and fills its tables. `path` is local, and is one of:
 * - a SavedModel's folder, or the saved_model.pb in it;
 * - a GraphDef, such as a frozen one;
 * - a .meta file, the prefix of its checkpoint, or the folder that records that checkpoint;
 * - a folder of numbered versions, of which the highest is taken.
 * Each file may be binary or text. A GraphDef or .meta file without signatures gets the signature
 * "serving_default", of its likely inputs and outputs (graph.h). NULL options are the defaults. If
 * the folder is being replaced, this gives one version whole, or an error. */
TFO_API TFO_MUST_USE TfoError *tfo_model_load(const char *path, const TfoModelOptions *options,
                                              TfoModel **model);

/* A file of a model in memory, named by its path from the model's folder. */
typedef struct TfoModelFile {
  const char *name; /* such as "variables/variables.index" or "assets/words.txt" */
  TfoBytes contents;
} TfoModelFile; /* frozen */

typedef struct TfoModelFiles {
  const TfoModelFile *data;
  size_t count;
} TfoModelFiles;

#define TFO_MODEL_FILES(...) TFO_LIST_(TfoModelFiles, TfoModelFile, __VA_ARGS__)
#define TFO_NO_MODEL_FILES TFO_EMPTY_(TfoModelFiles, TfoModelFile)

/* The same from memory, with no use of a disk. `graph` is what saved_model.pb, the GraphDef or the
 * .meta file holds. `files` are the checkpoint's and the assets. None is needed after the call. */
TFO_API TFO_MUST_USE TfoError *tfo_model_load_bytes(TfoBytes graph, TfoModelFiles files,
                                                    const TfoModelOptions *options,
                                                    TfoModel **model);

/* The version that a load of `path` would take now, or -1 if `path` is itself a model. Folders that
 * are not named by a number, or hold no model yet, do not count. It reads no model. */
TFO_API TFO_MUST_USE TfoError *tfo_model_latest(const char *path, int64_t *version);

/* The version that was loaded, or -1 if the path was no folder of versions. */
TFO_API int64_t tfo_model_version(const TfoModel *model);

/* Frees the scope and the session too. A model that a handle has shared (serving.h) is freed when
 * the last of its users calls this. */
TFO_API void tfo_model_free(TfoModel *model);

/* Runs a signature; NULL stands for "serving_default", or else the only one. An input may be left
 * out if it has a default, or if `outputs` do not need it. `results` gets a tensor for each key of
 * `outputs`, the caller's to free, or NULLs after an error. With no `outputs`, the whole signature
 * runs for its effects. Any number of threads may call one model at once.
 *
 *   tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", x}), TFO_STRINGS("y"), &y); */
TFO_API TFO_MUST_USE TfoError *tfo_model_call(TfoModel *model, const char *signature,
                                              TfoArguments inputs, TfoStrings outputs,
                                              TfoTensor **results);

/* The sizes of an input after its first. If the signature fixes the first, it may be given too. */
typedef struct TfoInputShape {
  const char *key;
  TfoShape shape;
} TfoInputShape; /* frozen */

typedef struct TfoInputShapes {
  const TfoInputShape *data;
  size_t count;
} TfoInputShapes;

#define TFO_INPUT_SHAPES(...) TFO_LIST_(TfoInputShapes, TfoInputShape, __VA_ARGS__)

/* Writes how a frozen model runs a signature: the steps and workspace of each plan, and the ops
 * that stay on the engine, with the reason. The text is for people, and its form may change. An
 * open first size is `batch`, and any other that `shapes` does not give is 1. */
TFO_API TFO_MUST_USE TfoError *tfo_model_print_plan(TfoModel *model, const char *signature,
                                                    int64_t batch, TfoInputShapes shapes,
                                                    FILE *file);

/* The signatures, and the ports of each, sorted by key. They belong to the model. */
TFO_API TfoSignatures tfo_model_signatures(const TfoModel *model);

/* One of them, chosen as by tfo_model_call. */
TFO_API TFO_MUST_USE TfoError *tfo_model_signature(const TfoModel *model, const char *key,
                                                   const TfoSignature **signature);

/* The model's graph, to build on, and its session. Both stay the model's. The resource variables
 * that its signatures use are the scope's variables (var.h), trainable as they were in Python.
 * A frozen model gives a scope that has failed, with an error that says why, and a NULL session. */
TFO_API TfoScope *tfo_model_scope(TfoModel *model);
TFO_API TfoSession *tfo_model_session(TfoModel *model);

/* A signature's input or output in the graph. A wrong key is an error on the model's scope, and so
 * is any key of a frozen model. Its ports still tell their dtypes and shapes. */
TFO_API TfoOutput tfo_model_input(TfoModel *model, const char *signature, const char *key);
TFO_API TfoOutput tfo_model_output(TfoModel *model, const char *signature, const char *key);

/* Builds a signature again on other inputs, with the same variables, and returns a value for each
 * key of `outputs`. `scope` is the model's, one derived from it, or the body of a function. */
TFO_API TfoOutputs tfo_model_apply(TfoScope *scope, TfoModel *model, const char *signature,
                                   TfoPorts inputs, TfoStrings outputs);

/* Both calls that write a model make missing folders, and are not to be called while another thread
 * builds. However the process ends, `path` then holds what it held before, or the new model, whole.
 * They replace nothing but a model or an empty folder, and keep the files in it that are not the
 * model's own. Other threads may train: the values are read between two of their runs. */

/* Writes the model as it was loaded, with the present values of its variables. Python finds the
 * same objects and functions in it. Ops that were added are left out: see tfo_model_export. */
TFO_API TFO_MUST_USE TfoError *tfo_model_save(TfoModel *model, const char *path);

/* Start from TFO_EXPORT_DEFAULTS. */
typedef struct TfoExportOptions {
  int field_count TFO_INIT_(5);
  TfoStrings tags TFO_INIT_();   /* by default "serve" */
  TfoOutputs assets TFO_INIT_(); /* constant paths of files that travel with the model */
  TfoOps init_ops TFO_INIT_();   /* run at each load, after the variables are restored */

  /* For each signature in turn, its method, such as "tensorflow/serving/regress". An item that is
   * NULL, and an empty list, stand for "tensorflow/serving/predict". */
  TfoStrings methods TFO_INIT_();
} TfoExportOptions;

#define TFO_EXPORT_DEFAULTS TFO_DEFAULTS_((.field_count = 5))

/* Writes a model of the ops that the signatures need, without their devices, and with the contents
 * that their variables and lookup tables have in `session`. Any value can be an input: what
 * computes it is left out. An asset becomes the path of the model's own copy of the file. A loaded
 * model brings its assets and init ops along. NULL options are the defaults. */
TFO_API TFO_MUST_USE TfoError *tfo_model_export(TfoSession *session, const char *path,
                                                TfoSignatures signatures,
                                                const TfoExportOptions *options);

TFO_END_

#endif
