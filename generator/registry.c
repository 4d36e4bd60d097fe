#include "registry.h"

#include <graph.pb-c.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kinds.h"
#include "names.h"
#include "tool.h"

/* The registry does not say which string attrs carry a serialized message; their names do. */
static const char *const binary_attrs[] = {
    "backend_config",
    "cardinality_options",
    "config",
    "config_proto",
    "cross_trainer_cache_options",
    "descriptor_source",
    "dimension_numbers",
    "element_spec",
    "embedding_config",
    "embedding_partitions",
    "hbm_buffers_config",
    "input_specs",
    "manual_sharding",
    "metadata",
    "module",
    "output_specs",
    "precision_config",
    "serialized_options",
    "sharding",
    "topology",
    "tpu_compile_options_proto",
    "tpu_embedding_config",
    "tpu_topology",
    "tuple_mask",
};

static bool is_binary(const Pb__OpDef__Attr *attr) {
  for (size_t i = 0; i < COUNT_OF(binary_attrs); i++) {
    if (!strcmp(attr->name, binary_attrs[i])) return !strcmp(attr->type, "string");
  }
  return false;
}

static json_t *hex_value(ProtobufCBinaryData bytes) {
  char *hex = tool_allocate(2 * bytes.len + 1, 1);
  for (size_t i = 0; i < bytes.len; i++) snprintf(hex + 2 * i, 3, "%02x", bytes.data[i]);
  return json_pack("{ss}", "hex", hex);
}

static json_t *string_value(ProtobufCBinaryData bytes) {
  if (!bytes.len) return json_string("");
  json_t *text =
      memchr(bytes.data, 0, bytes.len) ? NULL : json_stringn((char *)bytes.data, bytes.len);
  return text ? text : hex_value(bytes);
}

/* The shortest decimal that reads back as the same float. */
static json_t *float_value(float value) {
  if (!isfinite(value)) return json_string(tool_text("%f", value));
  for (int digits = 1;; digits++) {
    const char *text = tool_text("%.*g", digits, value);
    if (strtof(text, NULL) == value) return json_real(strtod(text, NULL));
  }
}

/* An unknown dtype gets a name that the check of the entry then refuses. */
static json_t *dtype_value(int dtype) {
  return json_string(dtype_to_name(dtype) ? dtype_to_name(dtype) : tool_text("dtype %d", dtype));
}

static json_t *shape_value(const Pb__Shape *shape) {
  if (shape->unknown_rank) return json_null();
  json_t *dims = json_array();
  for (size_t i = 0; i < shape->n_dim; i++) {
    json_array_append_new(dims, json_integer(shape->dim[i]->size));
  }
  return dims;
}

static json_t *function_value(const Pb__FunctionName *function) {
  return json_string(function->name ? function->name : "");
}

static json_t *list_value(const Pb__AttrValue__List *list) {
  json_t *items = json_array();
#define APPEND(field, convert) \
  for (size_t i = 0; i < list->n_##field; i++) json_array_append_new(items, convert(list->field[i]))
  APPEND(s, string_value);
  APPEND(i, json_integer);
  APPEND(f, float_value);
  APPEND(b, json_boolean);
  APPEND(type, dtype_value);
  APPEND(shape, shape_value);
  APPEND(tensor, hex_value);
  APPEND(func, function_value);
#undef APPEND
  return items;
}

static json_t *attr_value(const Pb__AttrValue *value) {
  if (!value) return NULL;
  if (value->has_s) return string_value(value->s);
  if (value->has_i) return json_integer(value->i);
  if (value->has_f) return float_value(value->f);
  if (value->has_b) return json_boolean(value->b);
  if (value->has_type) return dtype_value(value->type);
  if (value->shape) return shape_value(value->shape);
  if (value->has_tensor) return hex_value(value->tensor);
  if (value->func) return function_value(value->func);
  return value->list ? list_value(value->list) : json_array();
}

static json_t *flag(bool set) { return set ? json_true() : NULL; }

static json_t *args_entry(Pb__OpDef__Arg *const *args, size_t count) {
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) {
    const Pb__OpDef__Arg *arg = args[i];
    json_array_append_new(
        list, json_pack("{ss so* ss* ss* ss* so*}", "name", arg->name, "type",
                        arg->type ? dtype_value(arg->type) : NULL, "type_attr", arg->type_attr,
                        "number_attr", arg->number_attr, "type_list_attr", arg->type_list_attr,
                        "ref", flag(arg->is_ref)));
  }
  return list;
}

static json_t *attrs_entry(const Pb__OpDef *op) {
  json_t *list = json_array();
  for (size_t i = 0; i < op->n_attr; i++) {
    const Pb__OpDef__Attr *attr = op->attr[i];
    json_array_append_new(list, json_pack("{ss ss so* so* so* so*}", "name", attr->name, "type",
                                          attr->type, "default", attr_value(attr->default_value),
                                          "allowed", attr_value(attr->allowed_values), "minimum",
                                          attr->bounded ? json_integer(attr->minimum) : NULL,
                                          "binary", flag(is_binary(attr))));
  }
  return list;
}

/* The first other op that the engine's explanation names and that is still in use, or NULL. */
static const char *successor_of(const Pb__OpDef *op, const Pb__OpList *list) {
  if (!op->deprecation || !op->deprecation->explanation) return NULL;
  char *rest = tool_text("%s", op->deprecation->explanation);
  for (const char *word; (word = strsep(&rest, " .,"));) {
    for (size_t i = 0; i < list->n_op; i++) {
      if (!list->op[i]->deprecation && !strcmp(list->op[i]->name, word)) return word;
    }
  }
  return NULL;
}

json_t *registry_read(const void *op_list, size_t size) {
  Pb__OpList *list = pb__op_list__unpack(NULL, size, op_list);
  if (!list) tool_fail("the list of ops is no OpList");
  json_t *manifest = tool_keep(json_object());
  for (size_t i = 0; i < list->n_op; i++) {
    const Pb__OpDef *op = list->op[i];
    if (op->name[0] == '_') continue;
    json_t *entry =
        json_pack("{ss ss so so so so* so* ss*}", "op", op->name, "c_name", name_snake(op->name),
                  "inputs", args_entry(op->input_arg, op->n_input_arg), "outputs",
                  args_entry(op->output_arg, op->n_output_arg), "attrs", attrs_entry(op),
                  "stateful", flag(op->is_stateful), "deprecated",
                  op->deprecation ? json_integer(op->deprecation->version) : NULL, "successor",
                  successor_of(op, list));
    if (json_object_set_new(manifest, op->name, entry)) tool_fail("an op's name is not UTF-8");
  }
  pb__op_list__free_unpacked(list, NULL);
  return manifest;
}
