#include "io/tfrecord_format.h"

#include <string.h>

#include "base/error.h"

static bool is_followed_by_checksum(const uint8_t *bytes, size_t size) {
  uint32_t checksum = record_checksum(bytes, size);
  return memcmp(bytes + size, &checksum, sizeof checksum) == 0;
}

static TfoError *damage(const char *what) { return error_new(TFO_DATA_LOSS, "%s", what); }

/* A plain file may begin with either mark by chance, so its checksum is tried first. */
TfoError *records_begin(Stream **stream) {
  TfoBytes start;
  TRY(stream_peek(*stream, HEADER_BYTES, &start));
  const uint8_t *head = start.data;
  if (start.size < 2 || (start.size >= HEADER_BYTES && is_followed_by_checksum(head, LENGTH_BYTES)))
    return NULL;
  if (head[0] == 0x1f && head[1] == 0x8b) return stream_inflate(stream, WINDOW_GZIP);
  if ((head[0] & 0x8f) == Z_DEFLATED && (head[0] << 8 | head[1]) % 31 == 0)
    return stream_inflate(stream, WINDOW_ZLIB);
  return damage("this is no TFRecord file, or its start is damaged");
}

TfoError *records_take(Stream *stream, TfoBytes *record) {
  *record = (TfoBytes){0};
  TfoBytes held;
  TRY(stream_peek(stream, HEADER_BYTES, &held));
  if (held.size < HEADER_BYTES) return held.size ? damage("the file is cut short") : NULL;
  if (!is_followed_by_checksum(held.data, LENGTH_BYTES)) {
    stream_consume(stream, 1);
    return damage("the checksum of its length does not match");
  }
  uint64_t size;
  memcpy(&size, held.data, sizeof size);
  if ((size = le64toh(size)) > TFO_MAX_RECORD_BYTES)
    return error_new(TFO_RESOURCE_EXHAUSTED, "it is longer than 2 GiB");

  size_t whole = HEADER_BYTES + size + sizeof(uint32_t);
  TRY(stream_peek(stream, whole, &held));
  if (held.size < whole) return damage("the file is cut short");
  stream_consume(stream, whole);
  const uint8_t *bytes = (const uint8_t *)held.data + HEADER_BYTES;
  if (!is_followed_by_checksum(bytes, size)) return damage("its checksum does not match");
  *record = (TfoBytes){bytes, size};
  return NULL;
}

TfoError *records_find_next(Stream *stream) {
  for (;;) {
    TfoBytes held;
    TRY(stream_peek(stream, HEADER_BYTES, &held));
    if (held.size < HEADER_BYTES) stream_consume(stream, held.size);
    if (held.size < HEADER_BYTES || is_followed_by_checksum(held.data, LENGTH_BYTES)) return NULL;
    stream_consume(stream, 1);
  }
}
