#include "base/message.h"

#include <stdlib.h>
#include <string.h>

TfoError *message_append(TfoBytes head, const ProtobufCMessage *message, TfoBytes *merged) {
  uint8_t *bytes = malloc(head.size + protobuf_c_message_get_packed_size(message) + 1);
  *merged = (TfoBytes){bytes, 0};
  if (!bytes) return error_no_memory();
  if (head.size) memcpy(bytes, head.data, head.size);
  merged->size = head.size + protobuf_c_message_pack(message, bytes + head.size);
  return NULL;
}

typedef struct Supply {
  Arena *arena;
  bool has_failed;
} Supply;

static void *allocate(void *user, size_t size) {
  Supply *supply = user;
  void *memory = arena_alloc(supply->arena, size, 1);
  supply->has_failed |= !memory;
  return memory;
}

static void keep(void *supply, void *memory) { (void)supply, (void)memory; }

TfoError *message_unpack_in(Arena *arena, const ProtobufCMessageDescriptor *type, TfoBytes bytes,
                            void *message) {
  Supply supply = {arena, false};
  ProtobufCMessage *parsed = protobuf_c_message_unpack(
      type, &(ProtobufCAllocator){allocate, keep, &supply}, bytes.size, bytes.data);
  memcpy(message, &parsed, sizeof(void *));
  return supply.has_failed ? error_no_memory() : NULL;
}

TfoError *message_pack_in(Arena *arena, const ProtobufCMessage *message, TfoBytes *bytes) {
  uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(message), 1);
  if (!data) return error_no_memory();
  *bytes = (TfoBytes){data, protobuf_c_message_pack(message, data)};
  return NULL;
}
