#include "api.h"

#include <ctype.h>
#include <float.h>
#include <string.h>

#include "manifest.h"
#include "names.h"
#include "tool.h"

static bool is_hex(const json_t *value) {
  return json_object_size(value) == 1 && entry_text(value, "hex");
}

static bool is_float(const json_t *value) {
  const char *text = json_string_value(value);
  if (text) return !strcmp(text, "inf") || !strcmp(text, "-inf");
  const double past_largest = FLT_MAX * (1 + 1e-8);
  return json_is_number(value) && json_number_value(value) < past_largest &&
         json_number_value(value) > -past_largest;
}

static bool is_list_of(const json_t *value, Item item);

static bool is_item(const json_t *value, Item item) {
  switch (item) {
    case ITEM_INT: return json_is_integer(value);
    case ITEM_FLOAT: return is_float(value);
    case ITEM_BOOL: return json_is_boolean(value);
    case ITEM_DTYPE: return json_is_string(value) && dtype_from_name(json_string_value(value));
    case ITEM_STRING: return json_is_string(value) || is_hex(value);
    case ITEM_SHAPE: return json_is_null(value) || is_list_of(value, ITEM_INT);
    case ITEM_TENSOR: return is_hex(value);
    case ITEM_FUNCTION: return json_is_string(value);
  }
  return false;
}

static bool is_list_of(const json_t *value, Item item) {
  for (size_t i = 0; i < json_array_size(value); i++) {
    if (!is_item(json_array_get(value, i), item)) return false;
  }
  return json_is_array(value);
}

static const char *checked_name(const ApiOp *op, const char *name) {
  if (!name_is_valid(name)) tool_fail("%s: '%s' cannot be a name in C", op->type, name);
  return name;
}

static ApiArgs read_args(const ApiOp *op, json_t *list, const char *reserved) {
  ApiArgs args = {tool_allocate(json_array_size(list), sizeof(ApiArg)), json_array_size(list)};
  for (size_t i = 0; i < args.count; i++) {
    ApiArg *arg = &args.data[i];
    int ref = 0;
    json_error_t error;
    if (json_unpack_ex(json_array_get(list, i), &error, JSON_STRICT, "{ss s?s s?s s?s s?s s?b}",
                       "name", &arg->name, "type", &arg->dtype, "type_attr", &arg->type_attr,
                       "number_attr", &arg->number_attr, "type_list_attr", &arg->type_list_attr,
                       "ref", &ref)) {
      tool_fail("%s: an input or output: %s", op->type, error.text);
    }
    if (!!arg->dtype + !!arg->type_attr + !!arg->type_list_attr != 1) {
      tool_fail("%s: '%s' needs one of type, type_attr and type_list_attr", op->type, arg->name);
    }
    if (arg->dtype && !dtype_from_name(arg->dtype)) {
      tool_fail("%s: '%s' has the unknown dtype '%s'", op->type, arg->name, arg->dtype);
    }
    arg->c_name = name_member(checked_name(op, arg->name), reserved);
    arg->list = arg->number_attr || arg->type_list_attr;
    arg->ref = ref;
  }
  return args;
}

static bool same(const char *a, const char *b) { return a && b && !strcmp(a, b); }

static bool follows_from(ApiArgs args, const char *attr) {
  for (const ApiArg *arg = args.data; arg < args.data + args.count; arg++) {
    if (same(arg->type_attr, attr) || same(arg->number_attr, attr) ||
        same(arg->type_list_attr, attr)) {
      return true;
    }
  }
  return false;
}

static ApiAttr read_attr(const ApiOp *op, json_t *entry) {
  ApiAttr attr = {0};
  const char *type = NULL;
  int binary = 0;
  int added = 0;
  json_error_t error;
  if (json_unpack_ex(entry, &error, JSON_STRICT, "{ss ss s?o s?o s?o s?b s?b}", "name", &attr.name,
                     "type", &type, "default", &attr.default_value, "allowed", &attr.allowed,
                     "minimum", &attr.minimum, "binary", &binary, "added", &added)) {
    tool_fail("%s: an attr: %s", op->type, error.text);
  }
  attr.kind = kind_find(type, binary);
  if (!attr.kind) {
    tool_fail("%s: attr '%s' has the unknown type '%s%s'", op->type, attr.name,
              binary ? "binary " : "", type);
  }
  Item item = attr.kind->item;
  if ((attr.default_value && !(attr.kind->list ? is_list_of : is_item)(attr.default_value, item)) ||
      (attr.allowed && !is_list_of(attr.allowed, item)) ||
      (attr.minimum && !json_is_integer(attr.minimum))) {
    tool_fail("%s: attr '%s' has a value that is no %s: %s", op->type, attr.name, type,
              manifest_spell(entry));
  }
  attr.inferred = follows_from(op->inputs, checked_name(op, attr.name));
  attr.added = added;
  return attr;
}

static const ApiAttr *find_attr(const ApiOp *op, const char *name) {
  const ApiAttrs lists[] = {op->required, op->fields};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (const ApiAttr *attr = lists[i].data; attr < lists[i].data + lists[i].count; attr++) {
      if (same(attr->name, name)) return attr;
    }
  }
  return NULL;
}

static void read_attrs(ApiOp *op, json_t *list) {
  op->required.data = tool_allocate(json_array_size(list), sizeof(ApiAttr));
  op->fields.data = tool_allocate(json_array_size(list), sizeof(ApiAttr));
  for (size_t i = 0; i < json_array_size(list); i++) {
    ApiAttr attr = read_attr(op, json_array_get(list, i));
    if (find_attr(op, attr.name)) tool_fail("%s: two attrs are called '%s'", op->type, attr.name);
    if (!attr.inferred && !attr.default_value) {
      attr.c_name = name_member(attr.name, "scope attrs");
      op->required.data[op->required.count++] = attr;
      continue;
    }
    if (!attr.added && op->before_name++ < op->fields.count) {
      tool_fail("%s: attr '%s' follows one that was added later", op->type, attr.name);
    }
    attr.c_name = name_member(attr.name, "field_count name control_inputs");
    op->fields.data[op->fields.count++] = attr;
  }
}

static void check_attrs_of(const ApiOp *op, ApiArgs args) {
  for (const ApiArg *arg = args.data; arg < args.data + args.count; arg++) {
    const char *const uses[][2] = {
        {arg->type_attr, "type"}, {arg->number_attr, "int"}, {arg->type_list_attr, "list(type)"}};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
      const ApiAttr *attr = find_attr(op, uses[i][0]);
      if (uses[i][0] && !(attr && same(attr->kind->type, uses[i][1]))) {
        tool_fail("%s: '%s' needs the %s attr '%s'", op->type, arg->name, uses[i][1], uses[i][0]);
      }
    }
  }
}

ApiOp api_op(json_t *entry, const char *prefix) {
  ApiOp op = {.type = entry_text(entry, "op")};
  const char *c_name = NULL;
  const char *c_type = name_camel(op.type);
  json_t *inputs = NULL, *outputs = NULL, *attrs = NULL;
  int stateful = 0;
  int custom = 0;
  json_error_t error;
  if (json_unpack_ex(entry, &error, JSON_STRICT, "{ss ss s?s so so so s?b s?i s?s s?s s?b}", "op",
                     &op.type, "c_name", &c_name, "c_type", &c_type, "inputs", &inputs, "outputs",
                     &outputs, "attrs", &attrs, "stateful", &stateful, "deprecated", &op.deprecated,
                     "successor", &op.successor, "since", &op.since, "custom", &custom)) {
    tool_fail("%s: %s", op.type, error.text);
  }
  if (!json_is_array(inputs) || !json_is_array(outputs) || !json_is_array(attrs)) {
    tool_fail("%s: inputs, outputs and attrs must be arrays", op.type);
  }
  checked_name(&op, name_camel(op.type));
  if (op.successor) checked_name(&op, name_camel(op.successor));
  if (op.since && op.since[strspn(op.since, "0123456789.")])
    tool_fail("%s: '%s' is no version", op.type, op.since);
  op.function = tool_text("%s_%s", prefix, checked_name(&op, c_name));
  op.c_type = tool_text("%c%s%s", toupper(prefix[0]), prefix + 1, checked_name(&op, c_type));
  op.macro = name_upper(op.function);
  op.stateful = stateful;
  op.custom = custom;
  op.inputs = read_args(&op, inputs, "scope attrs");
  op.outputs = read_args(&op, outputs, "op");
  read_attrs(&op, attrs);
  check_attrs_of(&op, op.inputs);
  check_attrs_of(&op, op.outputs);
  return op;
}

Api api_of(json_t *manifest, const char *prefix) {
  Api api = {tool_allocate(json_object_size(manifest), sizeof(ApiOp)), json_object_size(manifest)};
  const char **types = manifest_types(manifest);
  for (size_t i = 0; i < api.count; i++) {
    api.ops[i] = api_op(json_object_get(manifest, types[i]), prefix);
  }
  return api;
}

const char *api_take_names(const ApiOp *op, json_t *taken) {
  const char *const names[] = {
      op->function,
      tool_text("%s_with", op->function),
      tool_text("%s_inst", op->function),
      tool_text("%s_attrs_print", op->function),
      tool_text("%sAttrs", op->c_type),
      tool_text("%sInst", op->c_type),
      tool_text("%s_DEFAULTS", op->macro),
      tool_text("%s_FIELDS_", op->macro),
      tool_text("%s_CALL_", op->macro),
      tool_text("%sOutputs", op->c_type),
  };
  size_t count = COUNT_OF(names) - (op->outputs.count < 2);
  for (size_t i = 0; i < count; i++) {
    const char *owner = entry_text(taken, names[i]);
    if (owner) return tool_text("%s: the name %s is taken by %s", op->type, names[i], owner);
  }
  for (size_t i = 0; i < count; i++) json_object_set_new(taken, names[i], json_string(op->type));
  return NULL;
}

void api_take_all_names(Api api, json_t *taken) {
  for (size_t i = 0; i < api.count; i++) {
    const char *clash = api_take_names(&api.ops[i], taken);
    if (clash) tool_fail("%s", clash);
  }
}
