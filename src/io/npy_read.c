#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "io/npy.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* Visits a file's items in row-major order. */
typedef struct Items {
  const NpyHeader *header;
  const char *data;
  size_t position;
  int64_t index[NPY_MAX_RANK];
  size_t strides[NPY_MAX_RANK];
} Items;

static Items items_start(const NpyHeader *header, const void *data) {
  Items items = {.header = header, .data = data};
  size_t stride = header->item_size;
  for (int i = 0; i < header->rank; i++) {
    int axis = header->fortran_order ? i : header->rank - 1 - i;
    items.strides[axis] = stride;
    stride *= header->dims[axis];
  }
  return items;
}

static const char *items_next(Items *items) {
  const char *item = items->data + items->position;
  for (int axis = items->header->rank - 1; axis >= 0; axis--) {
    items->position += items->strides[axis];
    if (++items->index[axis] < items->header->dims[axis]) break;
    items->position -= items->strides[axis] * items->index[axis];
    items->index[axis] = 0;
  }
  return item;
}

static void swap_bytes(char *bytes, size_t size, size_t unit) {
  for (char *word = bytes; word < bytes + size; word += unit)
    for (size_t low = 0, high = unit - 1; low < high; low++, high--) {
      char byte = word[low];
      word[low] = word[high];
      word[high] = byte;
    }
}

static void read_numbers(const NpyHeader *header, TfoBytes data, TfoTensor *tensor) {
  char *out = tensor_contents(tensor);
  if (header->fortran_order) {
    Items items = items_start(header, data.data);
    for (size_t i = 0; i < tfo_tensor_count(tensor); i++)
      memcpy(out + i * header->item_size, items_next(&items), header->item_size);
  } else {
    memcpy(out, data.data, data.size);
  }
  if (header->big_endian)
    swap_bytes(out, data.size, header->item_size / (dtype_is_complex(header->dtype) ? 2 : 1));
  if (header->dtype == TFO_BOOL)
    for (size_t i = 0; i < data.size; i++) out[i] = (char)(out[i] != 0);
}

/* Turns an item of a `str` array into UTF-8. `buffer` has room for two items. */
static bool decode(const NpyHeader *header, iconv_t converter, uint32_t *buffer, TfoBytes *item) {
  size_t in_left = item->size, out_left = item->size;
  char *in = memcpy(buffer, item->data, item->size), *start = in + item->size, *out = start;
  if (header->big_endian) swap_bytes(in, in_left, NPY_CHARACTER);
  for (size_t i = 0; i < in_left / NPY_CHARACTER; i++)
    if (buffer[i] > NPY_MAX_CHARACTER) return false;
  if (iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1) return false;
  *item = (TfoBytes){start, out - start};
  return true;
}

static TfoError *read_strings(const NpyHeader *header, TfoBytes data, TfoTensor *tensor) {
  iconv_t converter = iconv_open("UTF-8", "UCS-4LE");
  if (converter == (iconv_t)-1) return error_from_errno("cannot convert text to UTF-8");
  uint32_t *buffer = calloc(2, header->item_size);
  TfoError *error = buffer ? NULL : error_no_memory();
  Items items = items_start(header, data.data);
  for (size_t i = 0; !error && i < tfo_tensor_count(tensor); i++) {
    TfoBytes item = {items_next(&items), header->item_size};
    if (header->unicode && !decode(header, converter, buffer, &item)) {
      error = error_new(TFO_DATA_LOSS, "string %zu holds a code that is no Unicode character", i);
      break;
    }
    while (item.size && !((const char *)item.data)[item.size - 1]) item.size--;
    error = tfo_tensor_set_string(tensor, i, item);
  }
  free(buffer);
  iconv_close(converter);
  return error;
}

TfoError *npy_check_size(const NpyHeader *header, size_t size) {
  TfoShape shape = {header->dims, header->rank};
  TRY(shape_check(shape));
  size_t count = shape_count(shape), needed;
  if (count && !header->item_size)
    return error_new(TFO_UNIMPLEMENTED, "the array's strings have a width of zero");
  if (__builtin_mul_overflow(count, header->item_size, &needed)) needed = SIZE_MAX;
  if (needed == size) return NULL;
  return error_new(TFO_DATA_LOSS, "the file %s: %s%s takes %zu bytes, but %zu follow the header",
                   size < needed ? "is cut short" : "holds more than one array",
                   tfo_dtype_name(header->dtype), shape_text(shape).text, needed, size);
}

TfoError *tfo_npy_load_bytes(TfoBytes npy, TfoTensor **tensor) {
  if (!tensor) return error_invalid("the place for the tensor is NULL");
  *tensor = NULL;
  if (!npy.data && npy.size) return error_invalid("the bytes of the .npy file are NULL");
  NpyHeader header;
  TfoBytes data;
  TRY(npy_header_read(npy, &header, &data));
  TRY(npy_check_size(&header, data.size));
  TRY(tensor_allocate(header.dtype, (TfoShape){header.dims, header.rank}, tensor));
  if (!data.size) return NULL;
  if (header.dtype != TFO_STRING) {
    read_numbers(&header, data, *tensor);
    return NULL;
  }
  TfoError *error = read_strings(&header, data, *tensor);
  if (error) {
    tfo_tensor_free(*tensor);
    *tensor = NULL;
  }
  return error;
}

TfoError *tfo_npy_load(const char *path, TfoTensor **tensor) {
  if (!tensor) return error_invalid("the place for the tensor is NULL");
  *tensor = NULL;
  if (!path) return error_invalid("the path is NULL");
  TfoBytes npy;
  TRY(file_read(path, TFO_MAX_TENSOR_BYTES, &npy));
  TfoError *error = tfo_npy_load_bytes(npy, tensor);
  tfo_bytes_free(&npy);
  return error_prefix(error, "%s", path);
}
