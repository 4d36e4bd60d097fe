/* Functions that libtensorflow exports from headers that do not compile as C, or are not shipped.
 */
#ifndef ENGINE_EXTRA_API_H
#define ENGINE_EXTRA_API_H

#include <tensorflow/c/eager/c_api.h>

#include "engine/cxx_symbols.h"

void TFE_ContextStartStep(TFE_Context *context);
void TFE_OpReset(TFE_Op *op, const char *type, const char *device, TF_Status *status);
void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *name, const void *proto, size_t size,
                             TF_Status *status);
void TFE_ContextSetSoftDevicePlacement(TFE_Context *context, unsigned char enable,
                                       TF_Status *status);

/* Defining ops and their kernels. */
typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;
typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;

TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *type);
void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *op, const char *spec);
void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *op, const char *spec);
void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *op, const char *spec);
void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *op, bool is_stateful);
void TF_OpDefinitionBuilderSetShapeInferenceFunction(TF_OpDefinitionBuilder *op,
                                                     void (*infer)(TF_ShapeInferenceContext *,
                                                                   TF_Status *));
void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *context, TF_Status *status);
void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *op, TF_Status *status);
TF_KernelBuilder *TF_NewKernelBuilder(const char *type, const char *device,
                                      void *(*create)(TF_OpKernelConstruction *),
                                      void (*compute)(void *, TF_OpKernelContext *),
                                      void (*destroy)(void *));
void TF_RegisterKernelBuilder(const char *name, TF_KernelBuilder *kernel, TF_Status *status);
int TF_NumInputs(TF_OpKernelContext *context);
int TF_NumOutputs(TF_OpKernelContext *context);
void TF_GetInput(TF_OpKernelContext *context, int index, TF_Tensor **tensor, TF_Status *status);
void TF_SetOutput(TF_OpKernelContext *context, int index, const TF_Tensor *tensor,
                  TF_Status *status);
TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *context, int index);
TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *construction,
                                              TF_Status *status);
void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *construction, TF_Status *status);
TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType dtype,
                             const int64_t *dims, int rank, size_t size, TF_Status *status);
void TF_OpKernelContext_Failure(TF_OpKernelContext *context, TF_Status *status);
void TF_GetSerializedConfigProto(TF_OpKernelContext *context, TF_Buffer *config, TF_Status *status);
TF_StringView TF_GetDeviceName(TF_OpKernelContext *context);
int64_t TF_GetStepId(TF_OpKernelContext *context);
uint64_t TF_GetFrameId(TF_OpKernelContext *context);
int64_t TF_GetIterId(TF_OpKernelContext *context);

/* Whether this process runs oneDNN's kernels, as the CPU and TF_ENABLE_ONEDNN_OPTS decide. */
bool onednn_is_on(void) __asm__(SYMBOL_ONEDNN_IS_ON);

/* The engine's own Snappy, by its C++ symbols. */
bool snappy_length(const char *input, size_t size, size_t *length) __asm__(SYMBOL_SNAPPY_LENGTH);
bool snappy_expand(const char *input, size_t size, char *output) __asm__(SYMBOL_SNAPPY_EXPAND);

#endif
