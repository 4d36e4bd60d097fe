#include "base/error.h"
#include "tensor/shape.h"

typedef enum Family { OTHER, FLOATING, COMPLEX, INTEGER } Family;

typedef struct DTypeRow {
  const char *name;
  size_t size;
  Family family;
  TfoDType stored_as; /* the dtype of the C type that holds an element, or half of one */
} DTypeRow;

static const DTypeRow rows[] = {
    [TFO_FLOAT] = {"float", 4, FLOATING, TFO_FLOAT},
    [TFO_DOUBLE] = {"double", 8, FLOATING, TFO_DOUBLE},
    [TFO_HALF] = {"half", 2, FLOATING, TFO_UINT16},
    [TFO_BFLOAT16] = {"bfloat16", 2, FLOATING, TFO_UINT16},
    [TFO_COMPLEX64] = {"complex64", 8, COMPLEX, TFO_FLOAT},
    [TFO_COMPLEX128] = {"complex128", 16, COMPLEX, TFO_DOUBLE},
    [TFO_INT8] = {"int8", 1, INTEGER, TFO_INT8},
    [TFO_INT16] = {"int16", 2, INTEGER, TFO_INT16},
    [TFO_INT32] = {"int32", 4, INTEGER, TFO_INT32},
    [TFO_INT64] = {"int64", 8, INTEGER, TFO_INT64},
    [TFO_UINT8] = {"uint8", 1, INTEGER, TFO_UINT8},
    [TFO_UINT16] = {"uint16", 2, INTEGER, TFO_UINT16},
    [TFO_UINT32] = {"uint32", 4, INTEGER, TFO_UINT32},
    [TFO_UINT64] = {"uint64", 8, INTEGER, TFO_UINT64},
    [TFO_BOOL] = {"bool", 1, OTHER, TFO_UINT8},
    [TFO_QINT8] = {"qint8", 1, OTHER, TFO_INT8},
    [TFO_QINT16] = {"qint16", 2, OTHER, TFO_INT16},
    [TFO_QINT32] = {"qint32", 4, OTHER, TFO_INT32},
    [TFO_QUINT8] = {"quint8", 1, OTHER, TFO_UINT8},
    [TFO_QUINT16] = {"quint16", 2, OTHER, TFO_UINT16},
    [TFO_FLOAT8_E5M2] = {"float8_e5m2", 1, OTHER, TFO_UINT8},
    [TFO_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1, OTHER, TFO_UINT8},
    [TFO_INT4] = {"int4", 1, OTHER, TFO_INT8},
    [TFO_UINT4] = {"uint4", 1, OTHER, TFO_UINT8},
    [TFO_STRING] = {"string", 0, OTHER, TFO_STRING},
    [TFO_RESOURCE] = {"resource", 0, OTHER, TFO_NO_DTYPE},
    [TFO_VARIANT] = {"variant", 0, OTHER, TFO_NO_DTYPE},
};

static const DTypeRow *row_of(TfoDType dtype) {
  return &rows[(size_t)dtype < COUNT_OF(rows) ? dtype : TFO_NO_DTYPE];
}

bool dtype_is_valid(TfoDType dtype) { return row_of(dtype)->name != NULL; }
bool dtype_is_floating(TfoDType dtype) { return row_of(dtype)->family == FLOATING; }
bool dtype_is_complex(TfoDType dtype) { return row_of(dtype)->family == COMPLEX; }
bool dtype_is_integer(TfoDType dtype) { return row_of(dtype)->family == INTEGER; }

bool dtype_is_stored_as(TfoDType dtype, TfoDType given) {
  return given == dtype || given == row_of(dtype)->stored_as;
}

const char *tfo_dtype_name(TfoDType dtype) {
  return dtype_is_valid(dtype) ? row_of(dtype)->name : "invalid";
}

size_t tfo_dtype_size(TfoDType dtype) { return row_of(dtype)->size; }
