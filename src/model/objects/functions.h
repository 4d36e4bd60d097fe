/* A loaded model's saved functions. A trace becomes a signature when it is first used. */
#ifndef MODEL_OBJECTS_FUNCTIONS_H
#define MODEL_OBJECTS_FUNCTIONS_H

#include <tfops/model.h>

typedef struct BuiltTrace {
  TfoSignature signature; /* comes first */
  TfoOp *call;
  bool is_from_load; /* it was named in the load's options, and counts as a signature */
  _Atomic(struct Prepared *) prepared; /* as for each of the model's signatures */
  const struct Trace *trace;
  struct BuiltTrace *next;
} BuiltTrace;

/* The built trace that a signature of the model is, or NULL. */
BuiltTrace *built_trace_of(const TfoModel *model, const TfoSignature *signature);

/* The signature for the name of a function, or NULL and no error if the name is none. Any thread
 * may call this, without the model's lock. */
TFO_MUST_USE TfoError *function_signature(const TfoModel *model, const char *name,
                                          const TfoSignature **signature);

/* tfo_model_signature, choosing among traces by a caller's inputs, whose list has been checked. */
TFO_MUST_USE TfoError *signature_for_call(const TfoModel *model, const char *key,
                                          TfoArguments inputs, const TfoSignature **signature);
TFO_MUST_USE TfoError *signature_for_apply(const TfoModel *model, const char *key, TfoPorts inputs,
                                           bool training, const TfoSignature **signature);

/* Whether a function that can be called is given an asset's path. */
TFO_MUST_USE TfoError *functions_use_assets(const TfoModel *model, bool *do_so);

/* Adds the keys of the model's functions, if it has any, to an error about a signature's key. */
TFO_MUST_USE TfoError *error_with_functions(const TfoModel *model, TfoError *error);

#endif
