/* The part of TensorFlow's kernel API that is used here. Its header is not shipped. */
#ifndef PLUGIN_ENGINE_H
#define PLUGIN_ENGINE_H

#include <tensorflow/c/c_api.h>

typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;

TF_KernelBuilder *TF_NewKernelBuilder(const char *type, const char *device,
                                      void *(*create)(TF_OpKernelConstruction *),
                                      void (*compute)(void *, TF_OpKernelContext *),
                                      void (*destroy)(void *));
void TF_RegisterKernelBuilder(const char *name, TF_KernelBuilder *builder, TF_Status *status);

TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *construction,
                                              TF_Status *status);
void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *construction, TF_Status *status);

int TF_NumInputs(TF_OpKernelContext *context);
int TF_NumOutputs(TF_OpKernelContext *context);
void TF_GetInput(TF_OpKernelContext *context, int index, TF_Tensor **tensor, TF_Status *status);
void TF_SetOutput(TF_OpKernelContext *context, int index, const TF_Tensor *tensor,
                  TF_Status *status);
TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType dtype,
                             const int64_t *dims, int rank, size_t size, TF_Status *status);
void TF_OpKernelContext_Failure(TF_OpKernelContext *context, TF_Status *status);
void TF_GetSerializedConfigProto(TF_OpKernelContext *context, TF_Buffer *config, TF_Status *status);
TF_StringView TF_GetDeviceName(TF_OpKernelContext *context);
int64_t TF_GetStepId(TF_OpKernelContext *context);
uint64_t TF_GetFrameId(TF_OpKernelContext *context);
int64_t TF_GetIterId(TF_OpKernelContext *context);

#endif
