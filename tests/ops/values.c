#include "values.h"

#include <stdlib.h>
#include <string.h>

#include "graph/scope.h"

static void identity(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(body, args);
}

static void free_tensor(void *tensor) { tfo_tensor_free(tensor); }

static TfoTensor *tensor_of(TfoScope *scope, int32_t value) {
  TfoTensor *tensor = NULL;
  scope_check(scope, tfo_tensor_new(TFO_INT32, TFO_SCALAR, &value, &tensor));
  scope_defer(scope, free_tensor, tensor);
  return tensor;
}

static TfoShape shape_of(TfoScope *scope, const json_t *json) {
  if (json_is_null(json)) return TFO_UNKNOWN_SHAPE;
  int64_t *dims = scope_alloc(scope, json_array_size(json), sizeof *dims);
  for (size_t i = 0; i < json_array_size(json); i++) {
    dims[i] = json_integer_value(json_array_get(json, i));
  }
  return (TfoShape){dims, (int)json_array_size(json)};
}

static float float_of(const json_t *json) {
  return json_is_string(json) ? strtof(json_string_value(json), NULL)
                              : (float)json_number_value(json);
}

static TfoAttr item_of(TfoScope *scope, Item item, const json_t *json) {
  const char *text = json_string_value(json);
  switch (item) {
    case ITEM_INT: return (TfoAttr){.i = json_integer_value(json)};
    case ITEM_FLOAT: return (TfoAttr){.f = float_of(json)};
    case ITEM_BOOL: return (TfoAttr){.b = json_is_true(json)};
    case ITEM_DTYPE: return (TfoAttr){.dtype = (TfoDType)dtype_from_name(text)};
    case ITEM_STRING: return (TfoAttr){.bytes = {text, json_string_length(json)}};
    case ITEM_SHAPE: return (TfoAttr){.shape = shape_of(scope, json)};
    case ITEM_TENSOR:
      return (TfoAttr){.tensor = tensor_of(scope, (int32_t)json_integer_value(json))};
    case ITEM_FUNCTION: break;
  }
  TfoSpecs parameters = TFO_SPECS({TFO_FLOAT, TFO_UNKNOWN_SHAPE}, {TFO_INT32, TFO_UNKNOWN_SHAPE});
  return (TfoAttr){.function = tfo_function(scope, text, parameters, identity, NULL)};
}

TfoAttr value_from_json(TfoScope *scope, const Kind *kind, const json_t *json) {
  static const size_t sizes[] = {
      [ITEM_INT] = sizeof(int64_t),   [ITEM_FLOAT] = sizeof(float),
      [ITEM_BOOL] = sizeof(bool),     [ITEM_DTYPE] = sizeof(TfoDType),
      [ITEM_STRING] = sizeof(char *), [ITEM_SHAPE] = sizeof(TfoShape),
      [ITEM_TENSOR] = sizeof(void *), [ITEM_FUNCTION] = sizeof(void *),
  };
  if (!json) return (TfoAttr){0};
  if (!kind->list) return item_of(scope, kind->item, json);
  size_t size = sizes[kind->item];
  char *items = scope_alloc(scope, json_array_size(json), size);
  for (size_t i = 0; i < json_array_size(json); i++) {
    TfoAttr item = item_of(scope, kind->item, json_array_get(json, i));
    memcpy(items + i * size, &item.bytes, size);
  }
  /* Every list is a pointer and a count. */
  return (TfoAttr){.bytes = {items, json_array_size(json)}};
}
