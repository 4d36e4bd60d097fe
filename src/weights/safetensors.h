/* A safetensors file is the size of its header, as 8 little-endian bytes, the header, and the data.
 * The header is JSON: {"key": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, ...}.
 * The tensors cover the data without a gap, each in row-major order. */
#ifndef WEIGHTS_SAFETENSORS_H
#define WEIGHTS_SAFETENSORS_H

#include <jansson.h>

#include "weights/file.h"

#define METADATA_KEY "__metadata__"

/* NULL, or TFO_NO_DTYPE, for a dtype that only one side has. */
const char *safetensors_dtype_name(TfoDType dtype);
TfoDType safetensors_dtype_named(const char *name);

#endif
