#include "made_up.h"

#include <math.h>
#include <string.h>

#include "../sizes.h"
#include "../values.h"

static double next_fraction(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 44) * 0x1p-20;
}

static TfoError *fill(TfoTensor *tensor, Interval interval, Invention *invention) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  size_t count = tfo_tensor_count(tensor);
  for (size_t i = 0; dtype == TFO_STRING && i < count; i++)
    TRY(tfo_tensor_set_string(tensor, i, invention->text));
  if (!dtype_has_numbers(dtype) || !count) return NULL;
  void *elements = tfo_tensor_mutable_data(tensor);
  if (!elements) return cli_no_memory();
  for (size_t i = 0; i < count; i++) {
    double value =
        interval.least + (interval.end - interval.least) * next_fraction(&invention->seed);
    TRY(number_put(dtype, elements, i,
                   (Number){dtype_is_floating(dtype) ? value : floor(value), 0}));
  }
  return NULL;
}

bool has_open_batch(const TfoPort *input) {
  TfoShape shape = tfo_output_shape(input->output);
  return shape.rank < 0 || (shape.rank > 0 && shape.dims[0] < 0);
}

/* A graph that leaves an input's rank unknown often reshapes it at once. */
static TfoShape guess_shape(TfoOutput input, bool scalar, int64_t *dims) {
  TfoInput readers[8];
  size_t count = tfo_output_consumers(input, readers, COUNT_OF(readers));
  for (size_t i = 0; i < count && i < COUNT_OF(readers); i++) {
    if (readers[i].index || strcmp(tfo_op_type(readers[i].op), "Reshape") != 0) continue;
    TfoShape reshaped = tfo_output_shape(tfo_op_outputs(readers[i].op).data[0]);
    for (int axis = 0; axis < reshaped.rank; axis++) dims[axis] = reshaped.dims[axis];
    if (reshaped.rank >= 0) return (TfoShape){dims, reshaped.rank};
  }
  return (TfoShape){dims, scalar ? 0 : 1};
}

TfoError *make_up_tensor(Invention *invention, const TfoPort *input, Interval interval,
                         TfoTensor **tensor) {
  int64_t dims[TFO_MAX_RANK];
  TfoShape shape = shapes_apply(invention->shapes, input, dims);
  if (shape.rank < 0) shape = guess_shape(input->output, invention->scalars, dims);
  for (int i = 0; i < shape.rank; i++)
    if (dims[i] < 0) dims[i] = i ? 1 : invention->batch;
  TRY(tfo_tensor_zeros(tfo_output_dtype(input->output), shape, tensor));
  TfoError *error = fill(*tensor, interval, invention);
  if (error) {
    tfo_tensor_free(*tensor);
    *tensor = NULL;
  }
  return error;
}
