/* A tensor's elements by their index on each axis. */
#include <tfops/tensor.h>

size_t tfo_tensor_index(const TfoTensor *tensor, TfoInts indices) {
  if (!tensor || !tfo_tensor_count(tensor)) return SIZE_MAX;
  TfoShape shape = tfo_tensor_shape(tensor);
  if (indices.count != (size_t)shape.rank || (indices.count && !indices.data)) return SIZE_MAX;
  size_t position = 0;
  for (int axis = 0; axis < shape.rank; axis++) {
    int64_t size = shape.dims[axis], index = indices.data[axis];
    if (index < -size || index >= size) return SIZE_MAX;
    position = position * size + (index < 0 ? index + size : index);
  }
  return position;
}

const void *tfo_tensor_element(const TfoTensor *tensor, TfoInts indices) {
  size_t position = tfo_tensor_index(tensor, indices);
  const char *data = position == SIZE_MAX ? NULL : tfo_tensor_data(tensor);
  return data ? data + position * tfo_dtype_size(tfo_tensor_dtype(tensor)) : NULL;
}

void *tfo_tensor_mutable_element(TfoTensor *tensor, TfoInts indices) {
  bool can_write = tfo_tensor_element(tensor, indices) && tfo_tensor_mutable_data(tensor);
  return can_write ? (void *)tfo_tensor_element(tensor, indices) : NULL;
}
