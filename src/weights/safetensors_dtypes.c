#include <string.h>

#include "weights/safetensors.h"

static const char *const names[] = {
    [TFO_BOOL] = "BOOL",
    [TFO_UINT8] = "U8",
    [TFO_INT8] = "I8",
    [TFO_UINT16] = "U16",
    [TFO_INT16] = "I16",
    [TFO_UINT32] = "U32",
    [TFO_INT32] = "I32",
    [TFO_UINT64] = "U64",
    [TFO_INT64] = "I64",
    [TFO_HALF] = "F16",
    [TFO_BFLOAT16] = "BF16",
    [TFO_FLOAT] = "F32",
    [TFO_DOUBLE] = "F64",
    [TFO_COMPLEX64] = "C64",
    [TFO_FLOAT8_E5M2] = "F8_E5M2",
    [TFO_FLOAT8_E4M3FN] = "F8_E4M3",
};

const char *safetensors_dtype_name(TfoDType dtype) {
  return (size_t)dtype < COUNT_OF(names) ? names[dtype] : NULL;
}

TfoDType safetensors_dtype_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (names[i] && strcmp(names[i], name) == 0) return (TfoDType)i;
  return TFO_NO_DTYPE;
}
