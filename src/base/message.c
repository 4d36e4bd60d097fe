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
