#include "io/byte_stream.h"

#include <string.h>

#include "base/error.h"

static TfoError *damage(const char *what) { return error_new(TFO_DATA_LOSS, "%s", what); }

/* Leaves the input empty only at the end of the file. */
static TfoError *fill(Stream *stream) {
  if (stream->zlib.avail_in) return NULL;
  stream->zlib.next_in = stream->block;
  stream->zlib.avail_in = fread(stream->block, 1, sizeof stream->block, stream->file);
  return ferror(stream->file) ? error_from_errno("cannot read the file") : NULL;
}

static void copy_some(z_stream *zlib) {
  uInt size = zlib->avail_in < zlib->avail_out ? zlib->avail_in : zlib->avail_out;
  memcpy(zlib->next_out, zlib->next_in, size);
  zlib->next_in += size;
  zlib->avail_in -= size;
  zlib->next_out += size;
  zlib->avail_out -= size;
}

/* Gzip files may be joined end to end. */
static TfoError *inflate_some(Stream *stream) {
  if (stream->inflated && stream->window != WINDOW_GZIP)
    return damage("bytes follow the end of the compressed data");
  if (stream->inflated) inflateReset(&stream->zlib);
  int status = inflate(&stream->zlib, Z_NO_FLUSH);
  stream->inflated = status == Z_STREAM_END;
  if (status == Z_OK || status == Z_STREAM_END) return NULL;
  if (status == Z_MEM_ERROR) return error_no_memory();
  return damage(status == Z_BUF_ERROR ? "the compressed data is cut short"
                                      : "the compressed data is damaged");
}

TfoError *stream_read(Stream *stream, void *bytes, size_t size, size_t *count) {
  z_stream *zlib = &stream->zlib;
  zlib->next_out = bytes;
  zlib->avail_out = size;
  while (zlib->avail_out) {
    TRY(fill(stream));
    if (!zlib->avail_in && (!stream->window || stream->inflated)) break;
    if (stream->window)
      TRY(inflate_some(stream));
    else
      copy_some(zlib);
  }
  *count = size - zlib->avail_out;
  return NULL;
}

TfoError *stream_take(Stream *stream, void *bytes, size_t size, bool *ended) {
  size_t count = 0;
  TRY(stream_read(stream, bytes, size, &count));
  if (ended && (*ended = !count)) return NULL;
  return count < size ? damage("the file is cut short") : NULL;
}

TfoError *stream_peek(Stream *stream, TfoBytes *head) {
  TRY(fill(stream));
  *head = (TfoBytes){stream->block, stream->zlib.avail_in};
  return NULL;
}

TfoError *stream_inflate(Stream *stream, int window) {
  if (inflateInit2(&stream->zlib, window) != Z_OK) return error_no_memory();
  stream->window = window;
  return NULL;
}

void stream_close(Stream *stream) {
  if (stream->window) inflateEnd(&stream->zlib);
  if (stream->file) fclose(stream->file);
}
