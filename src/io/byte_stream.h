/* The bytes of a file, plain or compressed. zlib's own gzread does not report every cut. */
#ifndef IO_BYTE_STREAM_H
#define IO_BYTE_STREAM_H

#include <stdio.h>
#include <tfops/error.h>
#include <tfops/types.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16 };

/* What zlib's window size must be for each container. */
enum { WINDOW_ZLIB = MAX_WBITS, WINDOW_GZIP = MAX_WBITS + 16 };

/* Starts zeroed but for `file`, which it then owns, and is plain until stream_inflate. */
typedef struct Stream {
  FILE *file;
  int window;
  z_stream zlib; /* its input fields serve a plain file too */
  bool inflated; /* the compressed data has ended */
  uint8_t block[BLOCK_BYTES];
} Stream;

/* The file's first block, before anything is taken. */
TFO_MUST_USE TfoError *stream_peek(Stream *stream, TfoBytes *head);
TFO_MUST_USE TfoError *stream_inflate(Stream *stream, int window);

/* Reads `size` bytes, which is less than 4 GiB, or fewer if the file ends. */
TFO_MUST_USE TfoError *stream_read(Stream *stream, void *bytes, size_t size, size_t *count);

/* Fills `bytes`, with less than 4 GiB. If `ended` is given, the file may end just before them. */
TFO_MUST_USE TfoError *stream_take(Stream *stream, void *bytes, size_t size, bool *ended);

void stream_close(Stream *stream);

#endif
