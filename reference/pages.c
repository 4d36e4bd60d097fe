#include "pages.h"

#include "generator/describe.h"
#include "generator/manifest.h"
#include "generator/tool.h"
#include "words.h"

static json_t *row(const char *name, const char *c_type, const char *facts) {
  int length = (int)strlen(c_type) - ends_with(c_type, " ");
  return json_pack("{ss ss# ss}", "name", name, "c_type", c_type, length, "about", facts);
}

static json_t *arg_rows(ApiArgs args) {
  json_t *rows = json_array();
  for (const ApiArg *arg = args.data; arg < args.data + args.count; arg++) {
    json_array_append_new(
        rows, row(arg->c_name, arg->list ? "TfoOutputs" : "TfoOutput", describe_arg(arg)));
  }
  return rows;
}

static json_t *attr_rows(ApiAttrs attrs) {
  json_t *rows = json_array();
  for (const ApiAttr *attr = attrs.data; attr < attrs.data + attrs.count; attr++) {
    json_t *item = row(attr->c_name, attr->kind->c_type, describe_attr(attr));
    json_t *facts = json_pack("{ss sb sO* sO* sO*}", "type", attr->kind->type, "inferred",
                              attr->inferred, "default", attr->default_value, "allowed",
                              attr->allowed, "minimum", attr->minimum);
    json_object_update_new(item, facts);
    json_array_append_new(rows, item);
  }
  return rows;
}

json_t *page_field_rows(const ApiOp *op) {
  json_t *rows = attr_rows(op->fields);
  json_array_insert_new(rows, op->before_name, row("control_inputs", "TfoOps", ""));
  json_array_insert_new(rows, op->before_name, row("name", "const char *", ""));
  return rows;
}

static json_t *python_rows(const Reference *reference, const char *c_name) {
  json_t *rows = json_array();
  for (size_t i = 0; i < json_array_size(reference->python); i++) {
    json_t *item = json_array_get(reference->python, i);
    if (!strcmp(entry_text(item, "c_name"), c_name)) json_array_append(rows, item);
  }
  return rows;
}

json_t *page_of_op(const Reference *reference, const ApiOp *op) {
  const char *call =
      tool_text("%s%s(%s, ...)", describe_result(op), op->function, describe_parameters(op));
  return json_pack("{ss ss ss so so so so sb ss* ss* ss* ss* so}", "op", op->type, "function",
                   op->function, "call", call, "inputs", arg_rows(op->inputs), "required_attrs",
                   attr_rows(op->required), "optional_attrs", attr_rows(op->fields), "outputs",
                   arg_rows(op->outputs), "stateful", op->stateful, "deprecated",
                   describe_deprecation(op), "link", describe_link(op), "since", op->since,
                   "summary", entry_text(reference->summaries, op->type), "python",
                   python_rows(reference, op->function));
}

/* The sections of the option structs that a declaration takes. */
static json_t *option_sections(const Reference *reference, const char *declaration) {
  json_t *sections = json_array();
  const char *name;
  json_t *entry;
  json_object_foreach(reference->declared, name, entry) {
    if (ends_with(name, "Options") && strstr(declaration, tool_text("const %s *", name)))
      json_array_append(sections, json_object_get(entry, "section"));
  }
  return sections;
}

static const char *header_about(const Reference *reference, const char *name) {
  for (size_t i = 0; i < json_array_size(reference->headers); i++) {
    const json_t *header = json_array_get(reference->headers, i);
    if (!strcmp(entry_text(header, "name"), name)) return entry_text(header, "about");
  }
  return "";
}

json_t *page_of_declared(const Reference *reference, const char *name) {
  const json_t *entry = json_object_get(reference->declared, name);
  json_t *section = json_object_get(entry, "section");
  const char *header = entry_text(entry, "header");
  json_t *page =
      json_pack("{ss ss ss ss so so}", "name", name, "kind", entry_text(entry, "kind"), "header",
                header, "header_comment", header_about(reference, header), "options",
                option_sections(reference, entry_text(section, "declaration")), "python",
                python_rows(reference, name));
  json_object_update(page, section);
  return page;
}
