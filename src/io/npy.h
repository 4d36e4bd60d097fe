/* The header of a .npy file, which the reader and the writer share. */
#ifndef IO_NPY_H
#define IO_NPY_H

#include <tfops/npy.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are taken to be little-endian");

/* NumPy's own limit on the rank, and the bytes in a character of a `str` array. */
enum { NPY_MAX_RANK = 64, NPY_CHARACTER = 4, NPY_MAX_CHARACTER = 0x10FFFF };

typedef struct NpyHeader {
  TfoDType dtype;
  bool unicode; /* of a string array: `str`, not `bytes` */
  bool big_endian;
  bool fortran_order;
  size_t item_size;
  int rank;
  int64_t dims[NPY_MAX_RANK];
} NpyHeader;

/* The size of a header, from the first NPY_START_SIZE bytes of its file. */
enum { NPY_START_SIZE = 12 };
TFO_MUST_USE TfoError *npy_header_size(TfoBytes start, size_t *size);

/* Splits a file into its header and the bytes after that. */
TFO_MUST_USE TfoError *npy_header_read(TfoBytes file, NpyHeader *header, TfoBytes *data);

/* Whether the array takes exactly `size` bytes. It comes before any allocation, so that a small
 * file cannot ask for a large one. */
TFO_MUST_USE TfoError *npy_check_size(const NpyHeader *header, size_t size);

/* The start of a little-endian file in C order, padded as NumPy pads it. */
typedef struct NpyPreamble {
  size_t size;
  char bytes[2048];
} NpyPreamble;

TFO_MUST_USE TfoError *npy_header_write(const NpyHeader *header, NpyPreamble *preamble);

/* The same for a tensor that is not of strings. Its contents follow as they are. */
TFO_MUST_USE TfoError *npy_preamble_of(const TfoTensor *tensor, NpyPreamble *preamble);

#endif
