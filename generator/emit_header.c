#include <ctype.h>
#include <string.h>

#include "describe.h"
#include "emit.h"
#include "manifest.h"
#include "tool.h"

static const char introduction[] =
    ". Do not edit.\n"
    " *\n"
    " * Each op has:\n"
    " *   <op>(scope, inputs..., required attrs..., .attr = value, ...)\n"
    " *       builds it. An error is recorded on the scope, and gives a failed value.\n"
    " *   <op>_with(scope, inputs..., required attrs..., attrs)\n"
    " *       does the same with a struct that <OP>_DEFAULTS initialised, or NULL.\n"
    " *   <op>_inst(op)\n"
    " *       names the inputs and outputs of an op of that type. Any other op gives a NULL .op\n"
    " *       and an error on its scope.\n"
    " *   <op>_attrs_print(attrs, file)\n"
    " *       writes the fields that are set.\n"
    " * Builders copy their arguments, and what they return belongs to the scope. */\n";

void emit_in_comment(FILE *file, const char *text) {
  for (; *text; text++) {
    fputc(isprint((unsigned char)*text) ? *text : '.', file);
    if (!strncmp(text, "*/", 2) || !strncmp(text, "/*", 2) || !strncmp(text, "??", 2)) {
      fputc('\\', file);
    }
  }
}

static void comment_line(FILE *file, const char *role, const char *name, const char *facts) {
  if (!*facts) return;
  fprintf(file, "\n *   %s %s: ", role, name);
  emit_in_comment(file, facts);
}

static void emit_comment(FILE *file, const ApiOp *op) {
  fprintf(file, "\n/* %s%s", op->type, op->stateful ? " (stateful)" : "");
  if (op->since) fprintf(file, " (since TensorFlow %s)", op->since);
  if (describe_link(op)) fprintf(file, ": %s", describe_link(op));
  for (size_t i = 0; i < op->inputs.count; i++) {
    comment_line(file, "input", op->inputs.data[i].c_name, describe_arg(&op->inputs.data[i]));
  }
  for (size_t i = 0; i < op->required.count; i++) {
    comment_line(file, "attr", op->required.data[i].c_name, describe_attr(&op->required.data[i]));
  }
  for (size_t i = 0; i < op->fields.count; i++) {
    comment_line(file, "field", op->fields.data[i].c_name, describe_attr(&op->fields.data[i]));
  }
  for (size_t i = 0; i < op->outputs.count; i++) {
    comment_line(file, "output", op->outputs.data[i].c_name, describe_arg(&op->outputs.data[i]));
  }
  fputs(" */\n", file);
}

static void emit_fields(FILE *file, const ApiAttr *attr, const ApiAttr *end) {
  for (; attr < end; attr++) {
    const char *value = describe_initializer(attr);
    fprintf(file, "  %s%s ", attr->kind->c_type, attr->c_name);
    if (value) {
      fprintf(file, "TFO_INIT_(%s);\n", value);
    } else {
      fputs("TFO_ZERO_;\n", file);
    }
  }
}

/* The list ends on the struct's last field, so that a stray positional value is diagnosed. */
static void emit_defaults(FILE *file, const ApiOp *op, size_t field_count) {
  fprintf(file, "#define %s_FIELDS_ (.field_count = %zu", op->macro, field_count);
  for (size_t i = 0; i < op->fields.count; i++) {
    const ApiAttr *attr = &op->fields.data[i];
    const char *value = describe_initializer(attr);
    if (!value && attr->added && i + 1 == op->fields.count) {
      value = kind_is_scalar(attr->kind) || strchr(attr->kind->c_type, '*') ? "0" : "{0}";
    }
    if (value) fprintf(file, ", .%s = %s", attr->c_name, value);
  }
  fputs(op->before_name == op->fields.count ? ", .control_inputs = {0})\n" : ")\n", file);
  fprintf(file, "#define %s_DEFAULTS TFO_DEFAULTS_(%s_FIELDS_)\n", op->macro, op->macro);
}

static void emit_attrs(FILE *file, const ApiOp *op) {
  const ApiAttr *fields = op->fields.data;
  size_t field_count = op->fields.count + 3;
  fprintf(file, "typedef struct %sAttrs {\n  int field_count TFO_INIT_(%zu);\n", op->c_type,
          field_count);
  emit_fields(file, fields, fields + op->before_name);
  fputs("  const char *name TFO_ZERO_;\n  TfoOps control_inputs TFO_ZERO_;\n", file);
  emit_fields(file, fields + op->before_name, fields + op->fields.count);
  fprintf(file, "} TFO_NAMED_ %sAttrs;\n", op->c_type);
  emit_defaults(file, op, field_count);
}

static void emit_members(FILE *file, ApiArgs args, const char *type) {
  for (const ApiArg *arg = args.data; arg < args.data + args.count; arg++) {
    if (arg == args.data || arg[-1].list != arg->list) {
      fprintf(file, " %s%s", type, arg->list ? "s" : "");
    }
    bool goes_on = arg + 1 < args.data + args.count && arg[1].list == arg->list;
    fprintf(file, " %s%c", arg->c_name, goes_on ? ',' : ';');
  }
}

static void emit_side(FILE *file, ApiArgs args, const char *type, const char *side) {
  if (!args.count) return;
  fputs("  struct {", file);
  emit_members(file, args, type);
  fprintf(file, " } %s;\n", side);
}

static void emit_views(FILE *file, const ApiOp *op) {
  if (op->outputs.count > 1) {
    fprintf(file, "typedef struct %sOutputs {\n  TfoOp *op;\n ", op->c_type);
    emit_members(file, op->outputs, "TfoOutput");
    fprintf(file, "\n} %sOutputs;\n", op->c_type);
  }
  fprintf(file, "typedef struct %sInst {\n  TfoOp *op;\n", op->c_type);
  emit_side(file, op->inputs, "TfoInput", "in");
  emit_side(file, op->outputs, "TfoOutput", "out");
  fprintf(file, "} %sInst;\n", op->c_type);
}

static void emit_calls(FILE *file, const ApiOp *op) {
  const char *function = op->function;
  const char *arguments = describe_arguments(op);
  if (op->deprecated) fprintf(file, "TFO_DEPRECATED_(\"%s\")\n", describe_deprecation(op));
  fprintf(file, "%s%s_with(%s, const %sAttrs *attrs);\n", describe_result(op), function,
          describe_parameters(op), op->c_type);
  fprintf(file, "#define %s(...) %s_CALL_(__VA_ARGS__, )\n", function, op->macro);
  fprintf(
      file,
      "#define %s_CALL_(%s, ...) \\\n"
      "  TFO_CALL_(%s_with(TFO_HERE_(scope)%s, TFO_OPTIONS_(%sAttrs, %s_FIELDS_, __VA_ARGS__)))\n",
      op->macro, arguments, function, arguments + strlen("scope"), op->c_type, op->macro);
  fprintf(file, "%sInst %s_inst(TfoOp *);\n", op->c_type, function);
  fprintf(file, "void %s_attrs_print(const %sAttrs *, FILE *);\n", function, op->c_type);
}

static void note_capitals(json_t *names, ApiAttrs attrs) {
  for (const ApiAttr *attr = attrs.data; attr < attrs.data + attrs.count; attr++) {
    if (!strpbrk(attr->c_name, "abcdefghijklmnopqrstuvwxyz")) {
      json_object_set_new(names, attr->c_name, json_true());
    }
  }
}

void emit_header(FILE *file, Api api, const char *origin, const char *guard) {
  json_t *capitals = tool_keep(json_object());
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    note_capitals(capitals, op->required);
    note_capitals(capitals, op->fields);
  }
  const char **names = manifest_types(capitals);

  fputs(EMIT_STAMP, file);
  emit_in_comment(file, origin);
  fprintf(file, "%s#ifndef %s\n#define %s\n\n", introduction, guard, guard);
  fputs("#include <stdio.h>\n#include <tfops/types.h>\n\n", file);
  fputs("/* A program may have macros with the names of these attrs. */\n", file);
  for (size_t i = 0; i < json_object_size(capitals); i++) {
    fprintf(file, "#pragma push_macro(\"%s\")\n#undef %s\n", names[i], names[i]);
  }
  fputs("\nTFO_BEGIN_\nTFO_BEGIN_API_\n", file);
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    emit_comment(file, op);
    emit_attrs(file, op);
    emit_views(file, op);
    emit_calls(file, op);
  }
  fputs("\nTFO_END_API_\nTFO_END_\n\n", file);
  for (size_t i = 0; i < json_object_size(capitals); i++) {
    fprintf(file, "#pragma pop_macro(\"%s\")\n", names[i]);
  }
  fputs("\n#endif\n", file);
}
