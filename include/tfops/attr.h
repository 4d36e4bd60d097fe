/* Attr values of any kind, for reading ops and for building them by name. */
#ifndef TFOPS_ATTR_H
#define TFOPS_ATTR_H

#include <tfops/types.h>

TFO_BEGIN_

/* Each kind names the member of TfoAttr that holds the value. */
typedef enum TfoAttrKind {
  TFO_ATTR_NONE,
  TFO_ATTR_INT,      /* i */
  TFO_ATTR_FLOAT,    /* f */
  TFO_ATTR_BOOL,     /* b */
  TFO_ATTR_DTYPE,    /* dtype */
  TFO_ATTR_STRING,   /* string */
  TFO_ATTR_BYTES,    /* bytes: a string attr that may hold NULs */
  TFO_ATTR_SHAPE,    /* shape */
  TFO_ATTR_TENSOR,   /* tensor */
  TFO_ATTR_FUNCTION, /* function */
  TFO_ATTR_INTS,     /* ints */
  TFO_ATTR_FLOATS,   /* floats */
  TFO_ATTR_BOOLS,    /* bools */
  TFO_ATTR_DTYPES,   /* dtypes */
  TFO_ATTR_STRINGS,  /* strings */
  TFO_ATTR_SHAPES,   /* shapes */
  TFO_ATTR_TENSORS,  /* tensors */
  TFO_ATTR_FUNCTIONS /* functions */
} TfoAttrKind;

/* Written as {"axis", TFO_ATTR_INT, .i = 1}. A string attr that is read from an op has both `bytes`
 * and a NUL-terminated `string`; its kind is TFO_ATTR_BYTES if it holds a NUL. */
typedef struct TfoAttr {
  const char *name;
  TfoAttrKind kind;
  union {
    TfoBytes bytes;
    int64_t i;
    float f;
    bool b;
    TfoDType dtype;
    const char *string;
    TfoShape shape;
    const TfoTensor *tensor;
    TfoFunction *function;
    TfoInts ints;
    TfoFloats floats;
    TfoBools bools;
    TfoDTypes dtypes;
    TfoStrings strings;
    TfoShapes shapes;
    TfoTensors tensors;
    TfoFunctions functions;
  };
} TfoAttr; /* frozen */

typedef struct TfoAttrs {
  const TfoAttr *data;
  size_t count;
} TfoAttrs;

#define TFO_ATTRS(...) TFO_LIST_(TfoAttrs, TfoAttr, __VA_ARGS__)
#define TFO_NO_ATTRS TFO_EMPTY_(TfoAttrs, TfoAttr)

TFO_END_

#endif
