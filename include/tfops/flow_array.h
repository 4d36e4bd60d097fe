/* TensorArrays: arrays of tensors that a loop can fill or read one at a time.
 *
 * The engine orders the ops on an array through a `flow` value, which each write replaces. These
 * calls keep the newest one in the struct. To write in a loop or a branch, pass `flow` in and out
 * of it, and set the field from the argument and from the result.
 *
 * An element is written once, and may be read any number of times. An array lasts for one run of a
 * session, or as long as an eager root. Indices and sizes are int32. */
#ifndef TFOPS_FLOW_ARRAY_H
#define TFOPS_FLOW_ARRAY_H

#include <tfops/types.h>

TFO_BEGIN_

typedef struct TfoFlowArray {
  TfoOutput handle;
  TfoOutput flow;
  TfoSpec element; /* its dims belong to the scope */
} TfoFlowArray;

typedef struct TfoFlowArrayOptions {
  int field_count TFO_INIT_(2);
  bool grows TFO_INIT_(); /* a write past the end makes the array longer */
} TFO_NAMED_ TfoFlowArrayOptions;

#define TFO_FLOW_ARRAY_FIELDS_ (.field_count = 2, .grows = false)
#define TFO_FLOW_ARRAY_DEFAULTS TFO_DEFAULTS_(TFO_FLOW_ARRAY_FIELDS_)

/* An array of `size` elements, each of which must fit `shape`. Where that is fully known, an
 * element that was never written reads as zeros; otherwise reading it is an error. */
TFO_API TfoFlowArray tfo_flow_array_with(TfoScope *scope, TfoDType dtype, TfoShape shape,
                                         TfoOutput size, const TfoFlowArrayOptions *options);
#define tfo_flow_array(...) TFO_FLOW_ARRAY_(__VA_ARGS__, )
#define TFO_FLOW_ARRAY_(scope, dtype, shape, size, ...)         \
  TFO_CALL_(                                                    \
      tfo_flow_array_with(TFO_HERE_(scope), dtype, shape, size, \
                          TFO_OPTIONS_(TfoFlowArrayOptions, TFO_FLOW_ARRAY_FIELDS_, __VA_ARGS__)))

TFO_API TfoOutput tfo_flow_array_size(TfoScope *scope, const TfoFlowArray *array);

/* One element. */
TFO_API void tfo_flow_array_write(TfoScope *scope, TfoFlowArray *array, TfoOutput index,
                                  TfoOutput value);
TFO_API TfoOutput tfo_flow_array_read(TfoScope *scope, const TfoFlowArray *array, TfoOutput index);

/* The elements at a vector of indices, as the rows of one tensor. */
TFO_API void tfo_flow_array_scatter(TfoScope *scope, TfoFlowArray *array, TfoOutput indices,
                                    TfoOutput rows);
TFO_API TfoOutput tfo_flow_array_gather(TfoScope *scope, const TfoFlowArray *array,
                                        TfoOutput indices);

/* All elements, as the rows of one tensor. */
TFO_API void tfo_flow_array_unstack(TfoScope *scope, TfoFlowArray *array, TfoOutput rows);
TFO_API TfoOutput tfo_flow_array_stack(TfoScope *scope, const TfoFlowArray *array);

/* All elements, as consecutive runs of rows. `lengths` is an int64 vector, of one for each. */
TFO_API void tfo_flow_array_split(TfoScope *scope, TfoFlowArray *array, TfoOutput rows,
                                  TfoOutput lengths);
TFO_API TfoOutput tfo_flow_array_concat(TfoScope *scope, const TfoFlowArray *array);

TFO_END_

#endif
