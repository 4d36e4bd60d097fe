/* Functions that libtensorflow exports from headers that do not compile as C. */
#ifndef CORE_ENGINE_EXTRA_H
#define CORE_ENGINE_EXTRA_H

#include <tensorflow/c/eager/c_api.h>

void TFE_OpReset(TFE_Op *op, const char *type, const char *device, TF_Status *status);
void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *name, const void *proto, size_t size,
                             TF_Status *status);
void TFE_ContextSetSoftDevicePlacement(TFE_Context *context, unsigned char enable,
                                       TF_Status *status);

#endif
