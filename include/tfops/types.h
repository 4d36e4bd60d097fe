/* Handles, dtypes, shapes and lists: the plain values that every other header uses.
 *
 * A list is {data, count} and does not own its items. A list macro's items last to the end of the
 * enclosing block in C (an unbraced `if` body is a block) and to the end of the statement in C++;
 * calls copy what they keep. For a length known at run time write ((TfoInts){array, n}), with the
 * outer parentheses, which keep the comma from the call macros. */
#ifndef TFOPS_TYPES_H
#define TFOPS_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tfops/macros.h>

TFO_BEGIN_

typedef struct TfoScope TfoScope;
typedef struct TfoOp TfoOp;
typedef struct TfoFunction TfoFunction;
typedef struct TfoTensor TfoTensor;

/* Element types, with the engine's names and values. Half and bfloat16 elements are uint16_t bit
 * patterns, float8 elements uint8_t ones, and a 4-bit integer takes a byte. */
typedef enum TfoDType {
  TFO_NO_DTYPE = 0,
  TFO_FLOAT = 1,
  TFO_DOUBLE = 2,
  TFO_INT32 = 3,
  TFO_UINT8 = 4,
  TFO_INT16 = 5,
  TFO_INT8 = 6,
  TFO_STRING = 7,
  TFO_COMPLEX64 = 8,
  TFO_INT64 = 9,
  TFO_BOOL = 10,
  TFO_QINT8 = 11,
  TFO_QUINT8 = 12,
  TFO_QINT32 = 13,
  TFO_BFLOAT16 = 14,
  TFO_QINT16 = 15,
  TFO_QUINT16 = 16,
  TFO_UINT16 = 17,
  TFO_COMPLEX128 = 18,
  TFO_HALF = 19,
  TFO_RESOURCE = 20,
  TFO_VARIANT = 21,
  TFO_UINT32 = 22,
  TFO_UINT64 = 23,
  TFO_FLOAT8_E5M2 = 24,
  TFO_FLOAT8_E4M3FN = 25,
  TFO_INT4 = 29,
  TFO_UINT4 = 30
} TfoDType;

/* "float", "int32" and so on; "invalid" for a value that is no dtype. */
TFO_API const char *tfo_dtype_name(TfoDType dtype);

/* The bytes in one element; 0 for string, resource, variant and what is no dtype. */
TFO_API size_t tfo_dtype_size(TfoDType dtype);

/* Which structs can change. One that begins with `field_count` may gain fields at its end: start it
 * from its _DEFAULTS macro, and a later library gives the fields that your program lacks their
 * defaults. A struct without a count is frozen, and never gains, loses or moves a field. That holds
 * for the structs of this header, for every list, and for the items of lists, which other headers
 * mark as frozen. */

#define TFO_MAX_RANK 254

/* A size of -1 is unknown, and so is a rank of -1. */
typedef struct TfoShape {
  const int64_t *dims;
  int rank;
} TfoShape;

/* What is known of a value before it is computed. */
typedef struct TfoSpec {
  TfoDType dtype;
  TfoShape shape;
} TfoSpec;

/* A string that may hold any bytes. */
typedef struct TfoBytes {
  const void *data;
  size_t size;
} TfoBytes;

/* Frees bytes that came back through an out-parameter, and empties the struct. */
TFO_API void tfo_bytes_free(TfoBytes *bytes);

/* One output of an op. A failed value, which a builder returns after an error, has a NULL op. */
typedef struct TfoOutput {
  TfoOp *op;
  int index;
} TfoOutput;

/* One input of an op; tfo_input_source gives the output that feeds it. */
typedef struct TfoInput {
  TfoOp *op;
  int index;
} TfoInput;

/* clang-format off */
typedef struct TfoOutputs   { const TfoOutput *data;        size_t count; } TfoOutputs;
typedef struct TfoInputs    { const TfoInput *data;         size_t count; } TfoInputs;
typedef struct TfoOps       { TfoOp *const *data;           size_t count; } TfoOps;
typedef struct TfoInts      { const int64_t *data;          size_t count; } TfoInts;
typedef struct TfoFloats    { const float *data;            size_t count; } TfoFloats;
typedef struct TfoBools     { const bool *data;             size_t count; } TfoBools;
typedef struct TfoStrings   { const char *const *data;      size_t count; } TfoStrings;
typedef struct TfoDTypes    { const TfoDType *data;         size_t count; } TfoDTypes;
typedef struct TfoShapes    { const TfoShape *data;         size_t count; } TfoShapes;
typedef struct TfoSpecs     { const TfoSpec *data;          size_t count; } TfoSpecs;
typedef struct TfoTensors   { const TfoTensor *const *data; size_t count; } TfoTensors;
typedef struct TfoFunctions { TfoFunction *const *data;     size_t count; } TfoFunctions;
/* clang-format on */

#define TFO_SHAPE(...) TFO_LIST_(TfoShape, int64_t, __VA_ARGS__)
#define TFO_SCALAR TFO_EMPTY_(TfoShape, int64_t)
#define TFO_UNKNOWN_SHAPE TFO_VALUE_(TfoShape, NULL, -1)

#define TFO_INTS(...) TFO_LIST_(TfoInts, int64_t, __VA_ARGS__)
#define TFO_FLOATS(...) TFO_LIST_(TfoFloats, float, __VA_ARGS__)
#define TFO_BOOLS(...) TFO_LIST_(TfoBools, bool, __VA_ARGS__)
#define TFO_STRINGS(...) TFO_LIST_(TfoStrings, const char *, __VA_ARGS__)
#define TFO_DTYPES(...) TFO_LIST_(TfoDTypes, TfoDType, __VA_ARGS__)
#define TFO_SHAPES(...) TFO_LIST_(TfoShapes, TfoShape, __VA_ARGS__)
#define TFO_SPECS(...) TFO_LIST_(TfoSpecs, TfoSpec, __VA_ARGS__)
#define TFO_TENSORS(...) TFO_LIST_(TfoTensors, const TfoTensor *, __VA_ARGS__)
#define TFO_FUNCTIONS(...) TFO_LIST_(TfoFunctions, TfoFunction *, __VA_ARGS__)

/* Empty lists. As an optional attr, an empty list is a value, where {NULL, 0} means the default. */
#define TFO_NO_OUTPUTS TFO_EMPTY_(TfoOutputs, TfoOutput)
#define TFO_NO_OPS TFO_EMPTY_(TfoOps, TfoOp *)
#define TFO_NO_INTS TFO_EMPTY_(TfoInts, int64_t)
#define TFO_NO_FLOATS TFO_EMPTY_(TfoFloats, float)
#define TFO_NO_BOOLS TFO_EMPTY_(TfoBools, bool)
#define TFO_NO_STRINGS TFO_EMPTY_(TfoStrings, const char *)
#define TFO_NO_DTYPES TFO_EMPTY_(TfoDTypes, TfoDType)
#define TFO_NO_SHAPES TFO_EMPTY_(TfoShapes, TfoShape)
#define TFO_NO_SPECS TFO_EMPTY_(TfoSpecs, TfoSpec)
#define TFO_NO_TENSORS TFO_EMPTY_(TfoTensors, const TfoTensor *)
#define TFO_NO_FUNCTIONS TFO_EMPTY_(TfoFunctions, TfoFunction *)

#ifdef __cplusplus
#define TFO_OUTPUTS(...) TFO_LIST_(TfoOutputs, TfoOutput, __VA_ARGS__)
#define TFO_OPS(...) TFO_LIST_(TfoOps, TfoOp *, __VA_ARGS__)
#else
/* These two hold nested calls, so they count up to a marker: sizeof would spell each call twice,
 * doubling the text at every level. */
#define TFO_OUTPUTS(...) tfo_count_outputs_((const TfoOutput[]){__VA_ARGS__, {NULL, INT32_MIN}})
#define TFO_OPS(...) tfo_count_ops_((TfoOp *const[]){__VA_ARGS__, (TfoOp *)UINTPTR_MAX})

static inline TfoOutputs tfo_count_outputs_(const TfoOutput *items) {
  size_t count = 0;
  while (items[count].op || items[count].index != INT32_MIN) count++;
  return (TfoOutputs){items, count};
}

static inline TfoOps tfo_count_ops_(TfoOp *const *items) {
  size_t count = 0;
  while (items[count] != (TfoOp *)UINTPTR_MAX) count++;
  return (TfoOps){items, count};
}
#endif

TFO_END_

#endif
