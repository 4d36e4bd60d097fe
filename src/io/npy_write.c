#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "io/npy.h"
#include "tensor/tensor.h"

/* Writes UTF-8 text as the characters of a `str` item, and counts them. False if it is not UTF-8.
 */
static bool encode(iconv_t converter, TfoBytes text, char *item, size_t room, size_t *length) {
  char *in = (char *)text.data, *out = item;
  if (text.size && iconv(converter, &in, &text.size, &out, &room) == (size_t)-1) return false;
  *length = (out - item) / NPY_CHARACTER;
  for (size_t i = 0; i < *length; i++)
    if (((const uint32_t *)item)[i] > NPY_MAX_CHARACTER) return false;
  return true;
}

/* Chooses between `str` and `bytes`, and the width. NumPy's narrowest is one. */
static TfoError *measure_strings(iconv_t converter, const TfoTensor *tensor, NpyHeader *header) {
  size_t bytes = 1, characters = 1;
  for (size_t i = 0; i < tfo_tensor_count(tensor); i++) {
    TfoBytes text = tfo_tensor_string(tensor, i);
    if (text.size && !((const char *)text.data)[text.size - 1])
      return error_invalid("string %zu ends in a NUL byte, which a .npy file cannot keep", i);
    if (text.size > bytes) bytes = text.size;
  }
  char *item = calloc(bytes, NPY_CHARACTER);
  if (!item) return error_no_memory();
  header->unicode = true;
  for (size_t i = 0, length = 0; header->unicode && i < tfo_tensor_count(tensor); i++) {
    header->unicode =
        encode(converter, tfo_tensor_string(tensor, i), item, bytes * NPY_CHARACTER, &length);
    if (length > characters) characters = length;
  }
  free(item);
  header->item_size = header->unicode ? characters * NPY_CHARACTER : bytes;
  return NULL;
}

static void write_strings(iconv_t converter, const TfoTensor *tensor, const NpyHeader *header,
                          char *item) {
  for (size_t i = 0, length; i < tfo_tensor_count(tensor); i++, item += header->item_size) {
    TfoBytes text = tfo_tensor_string(tensor, i);
    if (header->unicode)
      encode(converter, text, item, header->item_size, &length);
    else if (text.size)
      memcpy(item, text.data, text.size);
  }
}

static TfoError *describe(const TfoTensor *tensor, NpyHeader *header) {
  TfoSpec spec = tensor_spec(tensor);
  *header = (NpyHeader){
      .dtype = spec.dtype, .item_size = tfo_dtype_size(spec.dtype), .rank = spec.shape.rank};
  if (spec.shape.rank > NPY_MAX_RANK)
    return error_invalid("the rank is %d, and NumPy's limit is %d", spec.shape.rank, NPY_MAX_RANK);
  for (int i = 0; i < spec.shape.rank; i++) header->dims[i] = spec.shape.dims[i];
  return NULL;
}

TfoError *npy_preamble_of(const TfoTensor *tensor, NpyPreamble *preamble) {
  NpyHeader header;
  TRY(describe(tensor, &header));
  return npy_header_write(&header, preamble);
}

static TfoError *write_tensor(iconv_t converter, const TfoTensor *tensor, TfoBytes *npy) {
  NpyHeader header;
  TRY(describe(tensor, &header));
  if (tfo_tensor_dtype(tensor) == TFO_STRING) TRY(measure_strings(converter, tensor, &header));
  NpyPreamble preamble;
  TRY(npy_header_write(&header, &preamble));
  size_t size;
  if (__builtin_mul_overflow(tfo_tensor_count(tensor), header.item_size, &size) ||
      size > TFO_MAX_TENSOR_BYTES)
    return error_new(TFO_RESOURCE_EXHAUSTED, "padded to the longest, the strings take over 1 TiB");
  char *bytes = calloc(preamble.size + size, 1);
  if (!bytes) return error_no_memory();
  memcpy(bytes, preamble.bytes, preamble.size);
  if (tfo_tensor_dtype(tensor) == TFO_STRING)
    write_strings(converter, tensor, &header, bytes + preamble.size);
  else if (size)
    memcpy(bytes + preamble.size, tensor_contents(tensor), size);
  *npy = (TfoBytes){bytes, preamble.size + size};
  return NULL;
}

TfoError *tfo_npy_save_bytes(const TfoTensor *tensor, TfoBytes *npy) {
  if (!npy) return error_invalid("the place for the bytes is NULL");
  *npy = (TfoBytes){0};
  if (!tensor) return error_invalid("the tensor is NULL");
  iconv_t converter = iconv_open("UCS-4LE", "UTF-8");
  if (converter == (iconv_t)-1) return error_from_errno("cannot convert text from UTF-8");
  TfoError *error = write_tensor(converter, tensor, npy);
  iconv_close(converter);
  return error;
}

TfoError *tfo_npy_save(const TfoTensor *tensor, const char *path) {
  if (!path) return error_invalid("the path is NULL");
  TfoBytes npy;
  TRY(error_prefix(tfo_npy_save_bytes(tensor, &npy), "%s", path));
  TfoError *error = file_replace(path, npy);
  tfo_bytes_free(&npy);
  return error;
}
