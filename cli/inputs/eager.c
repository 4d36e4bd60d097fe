/* What the readers build in an eager scope. */
#include <inttypes.h>
#include <stdlib.h>

#include "reader.h"

TfoOutput bytes_constant(TfoScope *scope, TfoBytes bytes) {
  TfoTensor *tensor;
  tfo_scope_fail(scope, tfo_tensor_from_bytes(TFO_SCALAR, &bytes, &tensor));
  TfoOutput value = tfo_const(scope, tensor, TFO_STRING);
  tfo_tensor_free(tensor);
  return value;
}

TfoOutput strings_as_rows(TfoScope *scope, TfoOutput strings, int64_t count, const Wanted *wanted) {
  int rank = wanted->spec.shape.rank < 0 ? 1 : wanted->spec.shape.rank;
  if (!rank && count != 1)
    tfo_scope_fail(scope, cli_invalid("it is one string, but %" PRId64 " are given", count));
  int64_t dims[TFO_MAX_RANK] = {count};
  for (int i = 1; i < rank; i++) dims[i] = 1;
  return tfo_reshape(scope, strings, tfo_i64s(scope, ((TfoInts){dims, rank})));
}

/* The next batch as a matrix, or a failed value at the end. */
static TfoOutput next_block(TfoScope *scope, TfoDataIterator *iterator, size_t width) {
  TfoTensor **tensors = calloc(width, sizeof *tensors);
  TfoOutput *columns = calloc(width, sizeof *columns), block = {0};
  bool found = false;
  tfo_scope_fail(
      scope, tensors && columns ? tfo_data_next(iterator, NULL, tensors, &found) : cli_no_memory());
  if (tensors && columns && found) {
    TfoScope *pass = tfo_scope_sub(scope, "block");
    for (size_t i = 0; i < width; i++) {
      columns[i] = tfo_const(pass, tensors[i], tfo_tensor_dtype(tensors[i]));
      tfo_tensor_free(tensors[i]);
    }
    block = tfo_eager_keep(pass, tfo_pack(pass, ((TfoOutputs){columns, width}), .axis = 1));
    tfo_scope_free(pass);
  }
  free(tensors);
  free(columns);
  return block;
}

TfoOutput take_rows(TfoScope *scope, const TfoData *data, size_t width, int64_t most) {
  enum { BLOCK_ELEMENTS = 1 << 22, MOST_BLOCKS = 1024 };
  int64_t rows = most > 0 ? most : BLOCK_ELEMENTS / (int64_t)width + 1;
  TfoDataIterator *iterator = tfo_data_iterator(scope, tfo_data_batch(scope, data, rows));
  if (iterator) tfo_scope_fail(scope, tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  TfoOutput blocks[MOST_BLOCKS] = {0};
  size_t count = 0;
  while (!tfo_scope_error(scope) && (blocks[count] = next_block(scope, iterator, width)).op) {
    if (++count == MOST_BLOCKS)
      tfo_scope_fail(scope, cli_error(TFO_OUT_OF_RANGE, "it has more than 4 billion values"));
    if (most > 0) break;
  }
  if (count <= 1) return blocks[0];
  return tfo_concat_v2(scope, ((TfoOutputs){blocks, count}), tfo_i32(scope, 0));
}

TfoError *finish_value(TfoScope *scope, TfoOutput value, TfoDType dtype, TfoTensor **tensor) {
  TfoTensor *computed = NULL;
  TfoError *error = tfo_scope_take_error(scope);
  if (!error) error = tfo_output_value(value, &computed);
  if (!error) error = tensor_convert(computed, dtype, tensor);
  tfo_tensor_free(computed);
  tfo_scope_free(scope);
  return error;
}
