#include "kinds.h"

#include <string.h>

#include "tool.h"

static const Kind kinds[] = {
    {"int", "int64_t ", "TFO_ATTR_INT", ITEM_INT, false, false},
    {"float", "float ", "TFO_ATTR_FLOAT", ITEM_FLOAT, false, false},
    {"bool", "bool ", "TFO_ATTR_BOOL", ITEM_BOOL, false, false},
    {"type", "TfoDType ", "TFO_ATTR_DTYPE", ITEM_DTYPE, false, false},
    {"string", "const char *", "TFO_ATTR_STRING", ITEM_STRING, false, false},
    {"string", "TfoBytes ", "TFO_ATTR_BYTES", ITEM_STRING, false, true},
    {"shape", "TfoShape ", "TFO_ATTR_SHAPE", ITEM_SHAPE, false, false},
    {"tensor", "const TfoTensor *", "TFO_ATTR_TENSOR", ITEM_TENSOR, false, false},
    {"func", "TfoFunction *", "TFO_ATTR_FUNCTION", ITEM_FUNCTION, false, false},
    {"list(int)", "TfoInts ", "TFO_ATTR_INTS", ITEM_INT, true, false},
    {"list(float)", "TfoFloats ", "TFO_ATTR_FLOATS", ITEM_FLOAT, true, false},
    {"list(bool)", "TfoBools ", "TFO_ATTR_BOOLS", ITEM_BOOL, true, false},
    {"list(type)", "TfoDTypes ", "TFO_ATTR_DTYPES", ITEM_DTYPE, true, false},
    {"list(string)", "TfoStrings ", "TFO_ATTR_STRINGS", ITEM_STRING, true, false},
    {"list(shape)", "TfoShapes ", "TFO_ATTR_SHAPES", ITEM_SHAPE, true, false},
    {"list(tensor)", "TfoTensors ", "TFO_ATTR_TENSORS", ITEM_TENSOR, true, false},
    {"list(func)", "TfoFunctions ", "TFO_ATTR_FUNCTIONS", ITEM_FUNCTION, true, false},
};

/* By number. In upper case after TFO_, each is its TfoDType constant. */
static const char *const dtypes[] = {
    NULL,       "float",     "double",  "int32",       "uint8",         "int16",       "int8",
    "string",   "complex64", "int64",   "bool",        "qint8",         "quint8",      "qint32",
    "bfloat16", "qint16",    "quint16", "uint16",      "complex128",    "half",        "resource",
    "variant",  "uint32",    "uint64",  "float8_e5m2", "float8_e4m3fn", [29] = "int4", "uint4",
};

const Kind *kind_find(const char *type, bool binary) {
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    if (!strcmp(kinds[i].type, type) && kinds[i].binary == binary) return &kinds[i];
  }
  return NULL;
}

bool kind_is_scalar(const Kind *kind) { return !kind->list && kind->item <= ITEM_DTYPE; }

const char *dtype_to_name(int number) {
  return number >= 0 && (size_t)number < COUNT_OF(dtypes) ? dtypes[number] : NULL;
}

int dtype_from_name(const char *name) {
  for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
    if (dtypes[i] && !strcmp(dtypes[i], name)) return (int)i;
  }
  return 0;
}
