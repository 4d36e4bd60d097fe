/* A model in a service: calls with a deadline or into the caller's memory, and replacing a model
 * while it is being called. TfoModelOptions.warm_up gets a model ready for its first calls. */
#ifndef TFOPS_SERVING_H
#define TFOPS_SERVING_H

#include <tfops/call.h>
#include <tfops/model.h>

TFO_BEGIN_

/* tfo_model_call, with a deadline or a way to cancel it. NULL options are the defaults. */
TFO_API TFO_MUST_USE TfoError *tfo_model_call_with(TfoModel *model, const char *signature,
                                                   TfoArguments inputs, TfoStrings outputs,
                                                   const TfoCallOptions *options,
                                                   TfoTensor **results);

/* The same into the caller's tensors, as for tfo_call_run_into. Where one plan covers a frozen
 * signature, its steps write there, and only a thread's first call at each size allocates. */
TFO_API TFO_MUST_USE TfoError *tfo_model_call_into(TfoModel *model, const char *signature,
                                                   TfoArguments inputs, TfoStrings outputs,
                                                   const TfoCallOptions *options,
                                                   TfoTensor *const *results);

/* Holds the model that is being served. Any threads may use one handle at once. */
typedef struct TfoModelHandle TfoModelHandle;

/* It starts without a model. */
TFO_API TFO_MUST_USE TfoError *tfo_model_handle_new(TfoModelHandle **handle);

/* Models that were got from the handle stay usable. */
TFO_API void tfo_model_handle_free(TfoModelHandle *handle);

/* The present model, or NULL if there is none. This never waits for a load. The model stays the
 * same, whatever is loaded meanwhile, until the caller gives it up with tfo_model_free. */
TFO_API TfoModel *tfo_model_handle_get(TfoModelHandle *handle);

/* Loads a model as tfo_model_load does, and then serves it in place of the present one. After an
 * error the present one stays. TFO_FAILED_PRECONDITION says that the new model would break callers:
 * it lacks a signature, an input or an output, needs another input, or changes a dtype or size. */
TFO_API TFO_MUST_USE TfoError *tfo_model_handle_load(TfoModelHandle *handle, const char *path,
                                                     const TfoModelOptions *options);

/* Serves a model that the caller has loaded, whatever its signatures; or for NULL, none. The caller
 * still calls tfo_model_free, and the model lasts until the handle has done with it too. */
TFO_API TFO_MUST_USE TfoError *tfo_model_handle_set(TfoModelHandle *handle, TfoModel *model);

TFO_END_

#endif
