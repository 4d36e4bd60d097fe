/* TensorFlow Serving's warm-up file: a TFRecord file of PredictionLog messages. */
#ifndef MODEL_WARM_UP_FILE_H
#define MODEL_WARM_UP_FILE_H

#include <tfops/model.h>

#define WARM_UP_FILE "assets.extra/tf_serving_warmup_requests"

/* As many as TensorFlow Serving takes. */
enum { WARM_UP_MAX_RECORDS = 1000 };

typedef struct WarmUpRequest {
  const char *signature; /* NULL for the usual one */
  TfoArguments inputs;
  TfoStrings outputs; /* none stands for all */
} WarmUpRequest;

typedef TfoError *(*WarmUpVisitor)(const WarmUpRequest *request, void *user);

/* Visits each request, until one gives an error. `count` gets the number of records. */
TFO_MUST_USE TfoError *warm_up_file_read(const char *path, WarmUpVisitor visit, void *user,
                                         int *count);

#endif
