/* An index is a table in LevelDB's format. Its footer locates two blocks: one that is unused, and a
 * directory, whose values locate the blocks of keys. After each block come a byte that tells its
 * compression, and a checksum. */
#include "train/checkpoint_index.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "checkpoint.pb-c.h"
#include "io/tfrecord_format.h"

enum { FOOTER_SIZE = 48, MAGIC_SIZE = 8, WORD_SIZE = 4, TRAILER_SIZE = 1 + WORD_SIZE };

static const char magic[] = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

#define damaged(...) error_new(TFO_DATA_LOSS, "its index " __VA_ARGS__)

/* Bytes that are read from the front. */
typedef struct Span {
  const uint8_t *data;
  size_t size;
} Span;

static bool take_bytes(Span *span, uint64_t size, Span *taken) {
  if (size > span->size) return false;
  *taken = (Span){span->data, size};
  *span = (Span){span->data + size, span->size - size};
  return true;
}

static bool take_number(Span *span, uint64_t *number) {
  *number = 0;
  Span byte;
  for (int shift = 0; shift < 64 && take_bytes(span, 1, &byte); shift += 7) {
    *number |= (uint64_t)(*byte.data & 0x7f) << shift;
    if (*byte.data < 0x80) return true;
  }
  return false;
}

/* Reads a block's place from `places`. It gives the entries, with NULL data if they are compressed.
 */
static TfoError *take_block(Span file, Span *places, Span *entries) {
  uint64_t offset, size;
  Span skipped, block, trailer;
  if (!take_number(places, &offset) || !take_number(places, &size) ||
      !take_bytes(&file, offset, &skipped) || !take_bytes(&file, size, &block) ||
      !take_bytes(&file, TRAILER_SIZE, &trailer))
    return damaged("points past its own end");
  uint32_t checksum = record_checksum(block.data, block.size + 1), restarts;
  if (memcmp(&checksum, trailer.data + 1, WORD_SIZE) != 0)
    return damaged("has a wrong checksum for the block at byte %zu", skipped.size);
  *entries = (Span){NULL, 0};
  if (*trailer.data) return NULL;
  if (size < WORD_SIZE) return damaged("has an empty block");
  memcpy(&restarts, trailer.data - WORD_SIZE, WORD_SIZE);
  uint64_t tail = (le32toh(restarts) + UINT64_C(1)) * WORD_SIZE;
  return tail <= size && take_bytes(&block, size - tail, entries) ? NULL
                                                                  : damaged("has a short block");
}

static TfoError *take_value(Span *entries, Span *value) {
  uint64_t shared_size, key_size, value_size;
  Span key;
  bool is_whole = take_number(entries, &shared_size) && take_number(entries, &key_size) &&
                  take_number(entries, &value_size) && take_bytes(entries, key_size, &key) &&
                  take_bytes(entries, value_size, value);
  return is_whole ? NULL : damaged("has a short entry");
}

static TfoError *read_header(Span entries, int *shard_count) {
  Span value = {0};
  TRY(take_value(&entries, &value));
  errno = 0;
  Pb__BundleHeader *header = pb__bundle_header__unpack(NULL, value.size, value.data);
  if (!header) return errno == ENOMEM ? error_no_memory() : damaged("has no header");
  *shard_count = header->num_shards;
  pb__bundle_header__free_unpacked(header, NULL);
  return NULL;
}

TfoError *index_check(TfoBytes index, int *shard_count) {
  if (shard_count) *shard_count = 0;
  const uint8_t *bytes = index.data;
  if (index.size < FOOTER_SIZE || memcmp(bytes + index.size - MAGIC_SIZE, magic, MAGIC_SIZE) != 0)
    return damaged("does not end as an index does");
  Span file = {bytes, index.size - FOOTER_SIZE};
  Span footer = {bytes + file.size, FOOTER_SIZE - MAGIC_SIZE}, unused, directory = {0};
  TRY(take_block(file, &footer, &unused));
  TRY(take_block(file, &footer, &directory));
  for (size_t i = 0; i < footer.size; i++)
    if (footer.data[i]) return damaged("has a stray byte in its footer");
  for (bool is_first = true; directory.size; is_first = false) {
    Span place = {0}, entries = {0};
    TRY(take_value(&directory, &place));
    TRY(take_block(file, &place, &entries));
    if (is_first && entries.data && shard_count) TRY(read_header(entries, shard_count));
  }
  return NULL;
}

bool file_is_table(const char *path) {
  char end[MAGIC_SIZE];
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  bool is_read =
      lseek(file, -MAGIC_SIZE, SEEK_END) > 0 && read(file, end, MAGIC_SIZE) == MAGIC_SIZE;
  close(file);
  return is_read && memcmp(end, magic, MAGIC_SIZE) == 0;
}
