/* Attr values to and from the engine's AttrValue message. */
#include <string.h>

#include "base/error.h"
#include "base/message.h"
#include "call.pb-c.h"
#include "engine/status.h"
#include "graph/attr.h"
#include "graph/function.h"
#include "graph/private.h"
#include "graph/scope.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static TfoAttrKind kind_of_list(const Pb__AttrValue__List *list) {
  if (list->n_s) return TFO_ATTR_STRINGS;
  if (list->n_f) return TFO_ATTR_FLOATS;
  if (list->n_b) return TFO_ATTR_BOOLS;
  if (list->n_type) return TFO_ATTR_DTYPES;
  if (list->n_shape) return TFO_ATTR_SHAPES;
  if (list->n_tensor) return TFO_ATTR_TENSORS;
  return list->n_func ? TFO_ATTR_FUNCTIONS : TFO_ATTR_INTS;
}

static TfoAttrKind kind_of(const Pb__AttrValue *message) {
  if (message->list) return kind_of_list(message->list);
  if (message->has_s) return TFO_ATTR_STRING;
  if (message->has_i) return TFO_ATTR_INT;
  if (message->has_f) return TFO_ATTR_FLOAT;
  if (message->has_b) return TFO_ATTR_BOOL;
  if (message->has_type) return TFO_ATTR_DTYPE;
  if (message->shape) return TFO_ATTR_SHAPE;
  if (message->has_tensor) return TFO_ATTR_TENSOR;
  return message->func ? TFO_ATTR_FUNCTION : TFO_ATTR_NONE;
}

static TfoError *decode_shape(Arena *arena, const Pb__Shape *message, TfoShape *shape) {
  *shape = TFO_UNKNOWN_SHAPE;
  if (!message || message->unknown_rank) return NULL;
  int64_t *dims = arena_alloc(arena, message->n_dim, sizeof *dims);
  if (!dims) return error_no_memory();
  for (size_t i = 0; i < message->n_dim; i++) dims[i] = message->dim[i]->size;
  *shape = (TfoShape){dims, (int)message->n_dim};
  return NULL;
}

static TfoError *decode_tensor(Arena *arena, ProtobufCBinaryData message, const TfoTensor **value) {
  TF_Tensor *engine = TF_AllocateTensor(TF_FLOAT, (int64_t[]){0}, 1, 0);
  TF_Status *status = status_clear();
  TF_TensorFromProto(&(TF_Buffer){message.data, message.len, NULL}, engine, status);
  TfoError *error = status_error(status);
  if (error) {
    TF_DeleteTensor(engine);
    return error;
  }
  TfoTensor *tensor = NULL;
  TRY(tensor_adopt(engine, &tensor));
  *value = tensor;
  return arena_defer(arena, tensor_release, tensor) ? NULL : error_no_memory();
}

static size_t list_length(const Pb__AttrValue__List *list, TfoAttrKind item) {
  const size_t lengths[] = {
      [TFO_ATTR_INT] = list->n_i,         [TFO_ATTR_FLOAT] = list->n_f,
      [TFO_ATTR_BOOL] = list->n_b,        [TFO_ATTR_DTYPE] = list->n_type,
      [TFO_ATTR_STRING] = list->n_s,      [TFO_ATTR_SHAPE] = list->n_shape,
      [TFO_ATTR_TENSOR] = list->n_tensor, [TFO_ATTR_FUNCTION] = list->n_func,
  };
  return lengths[item];
}

static Pb__AttrValue list_item(const Pb__AttrValue__List *list, TfoAttrKind item, size_t i) {
  switch (item) {
    case TFO_ATTR_INT: return (Pb__AttrValue){.i = list->i[i]};
    case TFO_ATTR_FLOAT: return (Pb__AttrValue){.f = list->f[i]};
    case TFO_ATTR_BOOL: return (Pb__AttrValue){.b = list->b[i]};
    case TFO_ATTR_DTYPE: return (Pb__AttrValue){.type = list->type[i]};
    case TFO_ATTR_STRING: return (Pb__AttrValue){.s = list->s[i]};
    case TFO_ATTR_SHAPE: return (Pb__AttrValue){.shape = list->shape[i]};
    case TFO_ATTR_TENSOR: return (Pb__AttrValue){.tensor = list->tensor[i]};
    default: return (Pb__AttrValue){.func = list->func[i]};
  }
}

static TfoError *decode_list(Arena *arena, const TfoScope *scope, const Pb__AttrValue__List *list,
                             TfoAttr *attr) {
  TfoAttrKind kind = attr_item_kind(attr->kind);
  size_t count = list ? list_length(list, kind) : 0, size = attr_value_size(kind);
  char *items = arena_alloc(arena, count, size);
  if (!items) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    Pb__AttrValue message = list_item(list, kind, i);
    TfoAttr item = {0};
    TRY(attr_decode(arena, scope, &message, kind, &item));
    memcpy(items + i * size, &item.bytes, size);
  }
  attr->bytes = (TfoBytes){items, count};
  return NULL;
}

TfoError *attr_decode(Arena *arena, const TfoScope *scope, const Pb__AttrValue *message,
                      TfoAttrKind kind, TfoAttr *attr) {
  *attr = (TfoAttr){.name = attr->name, .kind = kind ? kind : kind_of(message)};
  switch (attr->kind) {
    case TFO_ATTR_NONE: return NULL;
    case TFO_ATTR_INT: attr->i = message->i; return NULL;
    case TFO_ATTR_FLOAT: attr->f = message->f; return NULL;
    case TFO_ATTR_BOOL: attr->b = message->b; return NULL;
    case TFO_ATTR_DTYPE: attr->dtype = (TfoDType)message->type; return NULL;
    case TFO_ATTR_STRING:
    case TFO_ATTR_BYTES:
      attr->bytes = (TfoBytes){message->s.data, message->s.len};
      return attr_own(arena, attr);
    case TFO_ATTR_SHAPE: return decode_shape(arena, message->shape, &attr->shape);
    case TFO_ATTR_TENSOR: return decode_tensor(arena, message->tensor, &attr->tensor);
    case TFO_ATTR_FUNCTION:
      if (scope && message->func && message->func->name)
        attr->function = scope_find_function(scope, message->func->name);
      return NULL;
    default: return decode_list(arena, scope, message->list, attr);
  }
}

static Pb__Shape *encode_shape(Arena *arena, TfoShape shape) {
  size_t rank = shape.rank < 0 ? 0 : (size_t)shape.rank;
  Pb__Shape *message = arena_alloc(arena, 1, sizeof *message);
  Pb__Shape__Dim *dims = arena_alloc(arena, rank, sizeof *dims);
  Pb__Shape__Dim **pointers = arena_alloc(arena, rank, sizeof *pointers);
  if (!message || !dims || !pointers) return NULL;
  pb__shape__init(message);
  message->has_unknown_rank = message->unknown_rank = shape.rank < 0;
  message->n_dim = rank;
  message->dim = pointers;
  for (size_t i = 0; i < rank; i++) {
    pb__shape__dim__init(pointers[i] = &dims[i]);
    dims[i].has_size = true;
    dims[i].size = shape.dims[i];
  }
  return message;
}

static Pb__FunctionName *encode_function(Arena *arena, const TfoFunction *function) {
  Pb__FunctionName *message = arena_alloc(arena, 1, sizeof *message);
  if (!message) return NULL;
  pb__function_name__init(message);
  message->name = (char *)tfo_function_name(function);
  return message;
}

/* False when memory runs out. */
static bool encode_single(Arena *arena, const TfoAttr *attr, Pb__AttrValue *message) {
  switch (attr->kind) {
    case TFO_ATTR_INT: message->i = attr->i; return (message->has_i = true);
    case TFO_ATTR_FLOAT: message->f = attr->f; return (message->has_f = true);
    case TFO_ATTR_BOOL: message->b = attr->b; return (message->has_b = true);
    case TFO_ATTR_DTYPE: message->type = attr->dtype; return (message->has_type = true);
    case TFO_ATTR_SHAPE: return (message->shape = encode_shape(arena, attr->shape));
    case TFO_ATTR_FUNCTION: return (message->func = encode_function(arena, attr->function));
    default:
      message->s = (ProtobufCBinaryData){attr->bytes.size, (uint8_t *)attr->bytes.data};
      return (message->has_s = true);
  }
}

static bool encode_list(Arena *arena, const TfoAttr *attr, Pb__AttrValue__List *list) {
  size_t count = attr_count(attr);
  void *items = arena_alloc(arena, count, sizeof(ProtobufCBinaryData)); /* the widest item */
  if (!items) return false;
  list->i = items, list->f = items, list->b = items, list->type = items;
  list->s = items, list->shape = items, list->func = items;
  for (size_t i = 0; i < count; i++) {
    TfoAttr item = attr_item(attr, i);
    Pb__AttrValue one = PB__ATTR_VALUE__INIT;
    if (!encode_single(arena, &item, &one)) return false;
    switch (item.kind) {
      case TFO_ATTR_INT: list->i[list->n_i++] = one.i; break;
      case TFO_ATTR_FLOAT: list->f[list->n_f++] = one.f; break;
      case TFO_ATTR_BOOL: list->b[list->n_b++] = one.b; break;
      case TFO_ATTR_DTYPE: list->type[list->n_type++] = one.type; break;
      case TFO_ATTR_SHAPE: list->shape[list->n_shape++] = one.shape; break;
      case TFO_ATTR_FUNCTION: list->func[list->n_func++] = one.func; break;
      default: list->s[list->n_s++] = one.s;
    }
  }
  return true;
}

static bool is_single_threaded(const TfoFunction *function) {
  for (size_t i = 0; i < function->marks.count; i++)
    if (strcmp(function->marks.data[i], MARK_SINGLE_THREADED) == 0) return true;
  return false;
}

/* The engine takes a function's executor from the op that calls it. */
static TfoError *encode_single_threaded(Arena *arena, const TfoFunction *function,
                                        TfoBytes *message) {
  static char executor[] = "SINGLE_THREADED_EXECUTOR";
  Pb__AttrValue name = PB__ATTR_VALUE__INIT;
  name.has_s = true;
  name.s = (ProtobufCBinaryData){strlen(executor), (uint8_t *)executor};
  Pb__AttrEntry entry = PB__ATTR_ENTRY__INIT, *entries = &entry;
  entry.key = "_executor";
  entry.value = &name;
  Pb__CallValue__Function called = PB__CALL_VALUE__FUNCTION__INIT;
  called.name = (char *)function->name;
  called.n_attr = 1;
  called.attr = &entries;
  Pb__CallValue value = PB__CALL_VALUE__INIT;
  value.func = &called;
  return message_pack_in(arena, &value.base, message);
}

TfoError *attr_encode(Arena *arena, const TfoAttr *attr, TfoBytes *message) {
  if (attr->kind == TFO_ATTR_FUNCTION && is_single_threaded(attr->function))
    return encode_single_threaded(arena, attr->function, message);
  Pb__AttrValue value = PB__ATTR_VALUE__INIT;
  Pb__AttrValue__List list = PB__ATTR_VALUE__LIST__INIT;
  if (attr_is_list(attr->kind)) value.list = &list;
  if (!(value.list ? encode_list(arena, attr, &list) : encode_single(arena, attr, &value)))
    return error_no_memory();
  return message_pack_in(arena, &value.base, message);
}
