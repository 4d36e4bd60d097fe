#include "describe.h"

#include <string.h>

#include "manifest.h"
#include "names.h"
#include "tool.h"

const char *describe_result(const ApiOp *op) {
  if (op->outputs.count == 0) return "TfoOp *";
  if (op->outputs.count > 1) return tool_text("%sOutputs ", op->c_type);
  return op->outputs.data[0].list ? "TfoOutputs " : "TfoOutput ";
}

static const char *positionals(const ApiOp *op, bool typed) {
  const char *text = typed ? "TfoScope *scope" : "scope";
  for (const ApiArg *arg = op->inputs.data; arg < op->inputs.data + op->inputs.count; arg++) {
    const char *type = arg->list ? "TfoOutputs " : "TfoOutput ";
    text = tool_text("%s, %s%s", text, typed ? type : "", arg->c_name);
  }
  for (size_t i = 0; i < op->required.count; i++) {
    const ApiAttr *attr = &op->required.data[i];
    text = tool_text("%s, %s%s", text, typed ? attr->kind->c_type : "", attr->c_name);
  }
  return text;
}

const char *describe_parameters(const ApiOp *op) { return positionals(op, true); }

const char *describe_arguments(const ApiOp *op) { return positionals(op, false); }

const char *describe_arg(const ApiArg *arg) {
  const char *ref = arg->ref ? "ref " : "";
  if (arg->type_list_attr) return tool_text("%sone for each of %s", ref, arg->type_list_attr);
  const char *type = arg->dtype ? arg->dtype : arg->type_attr;
  return arg->list ? tool_text("%s x %s%s", arg->number_attr, ref, type)
                   : tool_text("%s%s", ref, type);
}

static const char *describe_item(const json_t *value, Item item) {
  if (json_is_null(value)) return "unknown";
  if (item == ITEM_TENSOR) return "a built-in tensor";
  return json_is_string(value) && item != ITEM_STRING ? json_string_value(value)
                                                      : manifest_spell(value);
}

static const char *describe_items(const json_t *list, Item item) {
  const char *text = "";
  for (size_t i = 0; i < json_array_size(list); i++) {
    text = tool_text("%s%s%s", text, i ? ", " : "", describe_item(json_array_get(list, i), item));
  }
  return text;
}

const char *describe_attr(const ApiAttr *attr) {
  const Kind *kind = attr->kind;
  const char *text = "";
  if (attr->inferred) {
    text = "; inferred";
  } else if (attr->default_value && kind->list) {
    text = tool_text("; default [%s]", describe_items(attr->default_value, kind->item));
  } else if (attr->default_value) {
    text = tool_text("; default %s", describe_item(attr->default_value, kind->item));
  }
  if (attr->minimum && (!kind->list || json_integer_value(attr->minimum) > 0)) {
    text = tool_text("%s; %sat least %s", text, kind->list ? "length " : "",
                     manifest_spell(attr->minimum));
  }
  if (attr->allowed) {
    text = tool_text("%s; %sone of %s", text, kind->list ? "each " : "",
                     describe_items(attr->allowed, kind->item));
  }
  return *text ? text + 2 : text;
}

static const char *float_literal(const json_t *value) {
  const char *text = json_string_value(value);
  if (text) return *text == '-' ? "-TFO_INFINITY_" : "TFO_INFINITY_";
  text = manifest_spell(value);
  return tool_text("%s%sf", text, strpbrk(text, ".e") ? "" : ".0");
}

const char *describe_initializer(const ApiAttr *attr) {
  const json_t *value = attr->default_value;
  if (attr->inferred || !kind_is_scalar(attr->kind)) return NULL;
  const char *text = manifest_spell(value);
  if (!strcmp(text, "0") || !strcmp(text, "0.0") || !strcmp(text, "false")) return NULL;
  if (attr->kind->item == ITEM_FLOAT) return float_literal(value);
  if (json_is_string(value)) return tool_text("TFO_%s", name_upper(json_string_value(value)));
  return strcmp(text, "-9223372036854775808") ? text : "INT64_MIN";
}

const char *describe_deprecation(const ApiOp *op) {
  if (!op->deprecated) return NULL;
  return tool_text("TensorFlow refuses %s from GraphDef version %d on%s%s", op->type,
                   op->deprecated, op->successor ? "; use " : "",
                   op->successor ? op->successor : "");
}

const char *describe_link(const ApiOp *op) {
  if (op->custom) return NULL;
  return tool_text("https://www.tensorflow.org/api_docs/python/tf/raw_ops/%s", op->type);
}
