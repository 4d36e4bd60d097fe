/* A record is its length in 8 bytes, a checksum of those, its bytes, and a checksum of these.
 * Numbers are little-endian. */
#ifndef IO_TFRECORD_FORMAT_H
#define IO_TFRECORD_FORMAT_H

#include <endian.h>
#include <string.h>
#include <tfops/record.h>

#include "base/checksum.h"
#include "io/byte_stream.h"

enum { LENGTH_BYTES = 8, HEADER_BYTES = 12 };

/* As it is stored: a CRC-32C, rotated and offset. */
static inline uint32_t record_checksum(const void *data, size_t size) {
  uint32_t crc = checksum_of(data, size);
  return htole32(((crc >> 15) | (crc << 17)) + UINT32_C(0xa282ead8));
}

static inline void record_header(size_t size, uint8_t header[HEADER_BYTES]) {
  uint64_t length = htole64(size);
  uint32_t checksum = record_checksum(&length, LENGTH_BYTES);
  memcpy(header, &length, LENGTH_BYTES);
  memcpy(header + LENGTH_BYTES, &checksum, sizeof checksum);
}

/* Tells the compression from the start of a file, and adds its layer to the stream. */
TFO_MUST_USE TfoError *records_begin(Stream **stream);

/* Consumes a record, which lasts until the stream is read again. Its data is NULL at the end. Of a
 * damaged record it consumes all if its length is sound, and otherwise one byte. */
TFO_MUST_USE TfoError *records_take(Stream *stream, TfoBytes *record);

/* Consumes the bytes before the next sound length, or to the end. */
TFO_MUST_USE TfoError *records_find_next(Stream *stream);

/* "", "GZIP" or "ZLIB". */
const char *record_compression(const TfoRecordReader *reader);

#endif
