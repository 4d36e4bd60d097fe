/* CRC-32C, the checksum of TensorFlow's files and of ours. */
#ifndef BASE_CHECKSUM_H
#define BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* The checksum of the bytes that gave `checksum`, followed by these. That of no bytes is 0. */
uint32_t checksum_extend(uint32_t checksum, const void *data, size_t size);

static inline uint32_t checksum_of(const void *data, size_t size) {
  return checksum_extend(0, data, size);
}

#endif
