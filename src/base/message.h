/* Serializing protobuf messages. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <protobuf-c/protobuf-c.h>
#include <tfops/types.h>

#include "base/error.h"

/* `head` followed by the packed message, which in protobuf means the two merged. */
TFO_MUST_USE TfoError *message_append(TfoBytes head, const ProtobufCMessage *message,
                                      TfoBytes *merged);

#endif
