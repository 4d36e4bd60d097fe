#include "graph/attr.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "graph/private.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { MAX_LIST_LENGTH = 1 << 26 };

typedef struct KindRow {
  const char *name;
  size_t size;
  TfoAttrKind item; /* of a list */
} KindRow;

static const KindRow kinds[] = {
    [TFO_ATTR_NONE] = {"none", 0, TFO_ATTR_NONE},
    [TFO_ATTR_INT] = {"int", sizeof(int64_t), TFO_ATTR_NONE},
    [TFO_ATTR_FLOAT] = {"float", sizeof(float), TFO_ATTR_NONE},
    [TFO_ATTR_BOOL] = {"bool", sizeof(bool), TFO_ATTR_NONE},
    [TFO_ATTR_DTYPE] = {"type", sizeof(TfoDType), TFO_ATTR_NONE},
    [TFO_ATTR_STRING] = {"string", sizeof(char *), TFO_ATTR_NONE},
    [TFO_ATTR_BYTES] = {"string", sizeof(TfoBytes), TFO_ATTR_NONE},
    [TFO_ATTR_SHAPE] = {"shape", sizeof(TfoShape), TFO_ATTR_NONE},
    [TFO_ATTR_TENSOR] = {"tensor", sizeof(TfoTensor *), TFO_ATTR_NONE},
    [TFO_ATTR_FUNCTION] = {"func", sizeof(TfoFunction *), TFO_ATTR_NONE},
    [TFO_ATTR_INTS] = {"list(int)", sizeof(TfoInts), TFO_ATTR_INT},
    [TFO_ATTR_FLOATS] = {"list(float)", sizeof(TfoFloats), TFO_ATTR_FLOAT},
    [TFO_ATTR_BOOLS] = {"list(bool)", sizeof(TfoBools), TFO_ATTR_BOOL},
    [TFO_ATTR_DTYPES] = {"list(type)", sizeof(TfoDTypes), TFO_ATTR_DTYPE},
    [TFO_ATTR_STRINGS] = {"list(string)", sizeof(TfoStrings), TFO_ATTR_STRING},
    [TFO_ATTR_SHAPES] = {"list(shape)", sizeof(TfoShapes), TFO_ATTR_SHAPE},
    [TFO_ATTR_TENSORS] = {"list(tensor)", sizeof(TfoTensors), TFO_ATTR_TENSOR},
    [TFO_ATTR_FUNCTIONS] = {"list(func)", sizeof(TfoFunctions), TFO_ATTR_FUNCTION},
};

static const KindRow *row_of(TfoAttrKind kind) {
  return &kinds[(size_t)kind < COUNT_OF(kinds) ? kind : TFO_ATTR_NONE];
}

const char *attr_kind_name(TfoAttrKind kind) { return row_of(kind)->name; }
size_t attr_value_size(TfoAttrKind kind) { return row_of(kind)->size; }
TfoAttrKind attr_item_kind(TfoAttrKind kind) { return row_of(kind)->item; }

TfoAttrKind attr_kind_parse(const char *name) {
  for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
    if (strcmp(kinds[kind].name, name) == 0) return (TfoAttrKind)kind;
  return TFO_ATTR_NONE;
}

/* Every list has the layout of TfoBytes, with a count for its size. */
size_t attr_count(const TfoAttr *attr) { return attr_is_list(attr->kind) ? attr->bytes.size : 0; }

TfoAttr attr_item(const TfoAttr *attr, size_t index) {
  TfoAttr item = {.name = attr->name, .kind = attr_item_kind(attr->kind)};
  size_t size = attr_value_size(item.kind);
  memcpy(&item.bytes, (const char *)attr->bytes.data + index * size, size);
  if (item.kind == TFO_ATTR_STRING && item.string) item.bytes.size = strlen(item.string);
  return item;
}

static TfoError *check_list(const TfoAttr *attr) {
  size_t count = attr_count(attr);
  if (count > MAX_LIST_LENGTH)
    return error_invalid("the list has %zu items, past the limit of %d", count, MAX_LIST_LENGTH);
  if (count && !attr->bytes.data) return error_invalid("the list of %zu items is NULL", count);
  if (attr->kind == TFO_ATTR_INTS || attr->kind == TFO_ATTR_FLOATS) return NULL;
  for (size_t i = 0; i < count; i++) {
    TfoAttr item = attr_item(attr, i);
    TRY(error_prefix(attr_check(&item), "item %zu", i));
  }
  return NULL;
}

TfoError *attr_check(TfoAttr *attr) {
  switch (attr->kind) {
    case TFO_ATTR_INT:
    case TFO_ATTR_FLOAT:
    case TFO_ATTR_BOOL: return NULL;
    case TFO_ATTR_DTYPE:
      return dtype_is_valid(attr->dtype) ? NULL : error_invalid("%d is not a dtype", attr->dtype);
    case TFO_ATTR_STRING:
      if (!attr->string) return error_invalid("the string is NULL");
      attr->bytes.size = strlen(attr->string);
      return NULL;
    case TFO_ATTR_BYTES:
      if (attr->bytes.size > MESSAGE_LIMIT) return error_invalid("the bytes are past 2 GiB");
      return attr->bytes.size && !attr->bytes.data ? error_invalid("the bytes are NULL") : NULL;
    case TFO_ATTR_SHAPE: return shape_check(attr->shape);
    case TFO_ATTR_TENSOR: return attr->tensor ? NULL : error_invalid("the tensor is NULL");
    case TFO_ATTR_FUNCTION:
      return attr->function && attr->function->engine
                 ? NULL
                 : error_invalid("the function is %s", attr->function ? "unfinished" : "NULL");
    default:
      if (attr_item_kind(attr->kind)) return check_list(attr);
      return error_invalid("%d is not a kind of attr", (int)attr->kind);
  }
}

static TfoError *own_list(Arena *arena, TfoAttr *attr) {
  size_t size = attr_value_size(attr_item_kind(attr->kind));
  char *items = arena_alloc(arena, attr_count(attr), size);
  if (!items) return error_no_memory();
  for (size_t i = 0; i < attr_count(attr); i++) {
    TfoAttr item = attr_item(attr, i);
    TRY(attr_own(arena, &item));
    memcpy(items + i * size, &item.bytes, size);
  }
  attr->bytes.data = items;
  return NULL;
}

TfoError *attr_own(Arena *arena, TfoAttr *attr) {
  switch (attr->kind) {
    case TFO_ATTR_STRING:
    case TFO_ATTR_BYTES:
      attr->string = arena_text(arena, attr->bytes.data, attr->bytes.size);
      if (!attr->string) return error_no_memory();
      attr->kind = strlen(attr->string) == attr->bytes.size ? TFO_ATTR_STRING : TFO_ATTR_BYTES;
      return NULL;
    case TFO_ATTR_SHAPE:
      if (attr->shape.rank < 0) return NULL;
      attr->shape.dims = arena_copy(arena, attr->shape.dims, attr->shape.rank, sizeof(int64_t));
      return attr->shape.dims ? NULL : error_no_memory();
    case TFO_ATTR_TENSOR: {
      TfoTensor *copy = NULL;
      TRY(tfo_tensor_copy(attr->tensor, &copy));
      attr->tensor = copy;
      return arena_defer(arena, tensor_release, copy) ? NULL : error_no_memory();
    }
    default: return attr_is_list(attr->kind) ? own_list(arena, attr) : NULL;
  }
}

static bool same_bytes(const void *a, const void *b, size_t size) {
  return !size || memcmp(a, b, size) == 0;
}

bool attr_equal(const TfoAttr *a, const TfoAttr *b) {
  if (a->kind != b->kind) return false;
  switch (a->kind) {
    case TFO_ATTR_STRING:
    case TFO_ATTR_BYTES:
      return a->bytes.size == b->bytes.size && same_bytes(a->string, b->string, a->bytes.size);
    case TFO_ATTR_SHAPE:
      return a->shape.rank == b->shape.rank &&
             (a->shape.rank < 0 ||
              same_bytes(a->shape.dims, b->shape.dims, a->shape.rank * sizeof(int64_t)));
    default: break;
  }
  if (!attr_is_list(a->kind)) return same_bytes(&a->bytes, &b->bytes, attr_value_size(a->kind));
  if (attr_count(a) != attr_count(b)) return false;
  for (size_t i = 0; i < attr_count(a); i++) {
    TfoAttr left = attr_item(a, i), right = attr_item(b, i);
    if (!attr_equal(&left, &right)) return false;
  }
  return true;
}
