/* A record is its length in 8 bytes, a checksum of those, its bytes, and a checksum of these.
 * Numbers are little-endian. */
#ifndef IO_TFRECORD_FORMAT_H
#define IO_TFRECORD_FORMAT_H

#include <crc32c/crc32c.h>
#include <endian.h>
#include <tfops/record.h>

#include "io/byte_stream.h"

enum { LENGTH_BYTES = 8, HEADER_BYTES = 12 };

/* As it is stored: a CRC-32C, rotated and offset. */
static inline uint32_t record_checksum(const void *data, size_t size) {
  uint32_t crc = size ? crc32c_value(data, size) : 0;
  return htole32(((crc >> 15) | (crc << 17)) + UINT32_C(0xa282ead8));
}

/* "", "GZIP" or "ZLIB". */
const char *record_compression(const TfoRecordReader *reader);

#endif
