#include "base/checksum.h"

#include <isa-l/crc.h>

/* The library counts bytes in an int. */
enum { MOST_AT_ONCE = 1 << 30 };

uint32_t checksum_extend(uint32_t checksum, const void *data, size_t size) {
  uint32_t state = ~checksum;
  for (size_t done = 0; done < size; done += MOST_AT_ONCE) {
    size_t part = size - done < MOST_AT_ONCE ? size - done : MOST_AT_ONCE;
    state = crc32_iscsi((unsigned char *)data + done, (int)part, state);
  }
  return ~state;
}
