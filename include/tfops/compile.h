/* Compiling a model to C that needs only libc and libm. */
#ifndef TFOPS_COMPILE_H
#define TFOPS_COMPILE_H

#include <tfops/model.h>

TFO_BEGIN_

/* Start from TFO_COMPILE_DEFAULTS. */
typedef struct TfoCompileOptions {
  int field_count TFO_INIT_(6);
  const char *signature TFO_INIT_(); /* chosen as by tfo_model_call */
  TfoInputShapes shapes TFO_INIT_(); /* for the inputs that have other open sizes than the first */
  int64_t batch TFO_INIT_();         /* fixes the open first sizes; 0 leaves them to each run */
  bool half_weights TFO_INIT_();     /* stores the weights as halves; arithmetic stays in floats */
  bool separate_weights TFO_INIT_(); /* puts them in NAME.weights, and not in NAME.c */
} TfoCompileOptions;

#define TFO_COMPILE_DEFAULTS TFO_DEFAULTS_((.field_count = 6))

/* Writes a signature, with the present values of its variables, as NAME.h and NAME.c in `folder`,
 * which it makes if need be. NAME.h documents their calls. After an error no file has changed;
 * TFO_UNIMPLEMENTED names the ops that cannot be compiled. This counts as building in the model's
 * scope, so the model is not a frozen one. NULL options are the defaults. */
TFO_API TFO_MUST_USE TfoError *tfo_model_compile(TfoModel *model, const char *folder,
                                                 const char *name,
                                                 const TfoCompileOptions *options);

TFO_END_

#endif
