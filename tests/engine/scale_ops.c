/* A custom op library. ScaleBy computes x * factor + offset; the other ops have awkward names. */
#include <stdlib.h>

#include "engine/extra_api.h"

void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *construction, const char *name,
                                          float *value, TF_Status *status);
TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType dtype,
                             const int64_t *dims, int rank, size_t size, TF_Status *status);

#ifdef AS_PLUGIN
#define SCALE_BY "PluggedScaleBy"
#define ON_LOAD __attribute__((visibility("default"))) void TF_InitKernel(void)
#else
#define SCALE_BY "ScaleBy"
#define ON_LOAD __attribute__((constructor)) static void on_load(void)
#endif

typedef struct Scale {
  float factor;
  float offset;
} Scale;

static void *create(TF_OpKernelConstruction *construction) {
  Scale *scale = calloc(1, sizeof *scale);
  TF_Status *status = TF_NewStatus();
  TF_OpKernelConstruction_GetAttrFloat(construction, "factor", &scale->factor, status);
  TF_OpKernelConstruction_GetAttrFloat(construction, "offset", &scale->offset, status);
  TF_DeleteStatus(status);
  return scale;
}

/* For vectors. */
static void compute(void *state, TF_OpKernelContext *context) {
  const Scale *scale = state;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = NULL;
  TF_GetInput(context, 0, &x, status);
  int64_t count = TF_TensorElementCount(x);
  TF_Tensor *y = TF_AllocateOutput(context, 0, TF_FLOAT, &count, 1, TF_TensorByteSize(x), status);
  for (int64_t i = 0; i < count; i++) {
    ((float *)TF_TensorData(y))[i] = ((float *)TF_TensorData(x))[i] * scale->factor + scale->offset;
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  TF_DeleteStatus(status);
}

/* Like many real ones, these ops have no shape function. */
static void define(const char *type, const char *input, const char *const *attrs,
                   TF_Status *status) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(type);
  TF_OpDefinitionBuilderAddInput(op, input);
  TF_OpDefinitionBuilderAddOutput(op, "y: float");
  for (; *attrs; attrs++) TF_OpDefinitionBuilderAddAttr(op, *attrs);
  TF_RegisterOpDefinition(op, status);
}

ON_LOAD {
  TF_Status *status = TF_NewStatus();
  define(SCALE_BY, "x: float", (const char *[]){"offset: float = 0", "factor: float = 2", NULL},
         status);
  TF_RegisterKernelBuilder(SCALE_BY, TF_NewKernelBuilder(SCALE_BY, "CPU", create, compute, free),
                           status);
#ifndef AS_PLUGIN
  define("Constant", "x: float", (const char *[]){NULL}, status);
  define("Demo>Awkward", "scope: float",
         (const char *[]){"class: int", "name: string = '*/ #error /* ?\?/\\n'",
                          "flags: list(bool) = []", "tiny: float = -1e-30",
                          "least: int = -9223372036854775807", NULL},
         status);
#endif
  TF_DeleteStatus(status);
}
