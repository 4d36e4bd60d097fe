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

/* Splits a file into its header and the bytes after that. */
TFO_MUST_USE TfoError *npy_header_read(TfoBytes file, NpyHeader *header, TfoBytes *data);

/* The start of a little-endian file in C order, padded as NumPy pads it. */
typedef struct NpyPreamble {
  size_t size;
  char bytes[2048];
} NpyPreamble;

TFO_MUST_USE TfoError *npy_header_write(const NpyHeader *header, NpyPreamble *preamble);

#endif
