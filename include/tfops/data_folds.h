/* Steps that carry a state from element to element, and what is computed from a whole dataset. Each
 * equals its namesake in tf.data. */
#ifndef TFOPS_DATA_FOLDS_H
#define TFOPS_DATA_FOLDS_H

#include <tfops/data_steps.h>

TFO_BEGIN_

/* Builds the ops that make the next state, whose dtypes must be those of `state`. If its shapes
 * differ, the callback is called again on a state of which less is known, until they agree. */
typedef void (*TfoDataFold)(TfoScope *body, TfoOutputs state, TfoOutputs element, void *user);

/* Replaces each element with what `fold` gives to tfo_data_scan_return. Each pass starts from the
 * state `initial`, and a saved position holds the state. */
TFO_API TfoData *tfo_data_scan(TfoScope *scope, const TfoData *input, TfoOutputs initial,
                               TfoDataFold fold, void *user);

/* Sets the results of a scan's callback: tfo_function_return of the two lists, end to end. */
TFO_API void tfo_data_scan_return(TfoScope *body, TfoOutputs state, TfoOutputs element);

/* The state after the last element; `fold` gives the next state to tfo_function_return. Each run of
 * these values reads one pass. A dataset whose cardinality is infinite is an error. */
TFO_API TfoOutputs tfo_data_reduce(TfoScope *scope, const TfoData *input, TfoOutputs initial,
                                   TfoDataFold fold, void *user);

typedef struct TfoDataEnumerateOptions {
  int field_count TFO_INIT_(3);
  int64_t start TFO_INIT_();
  const char *name TFO_INIT_(); /* of the new component */
} TFO_NAMED_ TfoDataEnumerateOptions;

#define TFO_DATA_ENUMERATE_FIELDS_ (.field_count = 3, .name = NULL)
#define TFO_DATA_ENUMERATE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_ENUMERATE_FIELDS_)

/* Puts each element's number, an int64 scalar, before its components. */
TFO_API TfoData *tfo_data_enumerate_with(TfoScope *scope, const TfoData *input,
                                         const TfoDataEnumerateOptions *options);
#define tfo_data_enumerate(...) TFO_DATA_ENUMERATE_(__VA_ARGS__, )
#define TFO_DATA_ENUMERATE_(scope, input, ...) \
  TFO_CALL_(tfo_data_enumerate_with(           \
      TFO_HERE_(scope), input,                 \
      TFO_OPTIONS_(TfoDataEnumerateOptions, TFO_DATA_ENUMERATE_FIELDS_, __VA_ARGS__)))

/* The cardinalities that are no count. The second is that of files and filters, for example. */
#define TFO_DATA_INFINITE (-1)
#define TFO_DATA_UNKNOWN (-2)

/* The number of elements, an int64 scalar, as far as it is known without reading any. */
TFO_API TfoOutput tfo_data_cardinality(TfoScope *scope, const TfoData *data);

TFO_END_

#endif
