/* Serializing and parsing protobuf messages. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <protobuf-c/protobuf-c.h>
#include <tfops/types.h>

#include "base/arena.h"
#include "base/error.h"

/* `head` followed by the packed message, which in protobuf means the two merged. */
TFO_MUST_USE TfoError *message_append(TfoBytes head, const ProtobufCMessage *message,
                                      TfoBytes *merged);

TFO_MUST_USE TfoError *message_pack_in(Arena *arena, const ProtobufCMessage *message,
                                       TfoBytes *bytes);

/* Parses into the arena, and stores a pointer at `message`. That is NULL if the bytes are no such
 * message; running out of memory is an error. */
TFO_MUST_USE TfoError *message_unpack_in(Arena *arena, const ProtobufCMessageDescriptor *type,
                                         TfoBytes bytes, void *message);

#endif
