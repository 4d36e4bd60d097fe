#include "describe.h"
#include "emit.h"

static void emit_builder(FILE *file, const ApiOp *op) {
  const char *name = op->function;
  const char *type = op->c_type;
  bool has_attrs = op->required.count + op->fields.count > 0;
  fprintf(file, "\nstatic const %sAttrs %s_defaults_ = %s_DEFAULTS;\n", type, name, op->macro);
  if (has_attrs) fprintf(file, "static const TfoBuilderAttr %s_attrs_[] = {\n", name);
  for (size_t i = 0; i < op->required.count; i++) {
    const ApiAttr *attr = &op->required.data[i];
    fprintf(file, "  {\"%s\", %s, 0},\n", attr->name, attr->kind->constant);
  }
  for (const ApiAttr *attr = op->fields.data; attr < op->fields.data + op->fields.count; attr++) {
    fprintf(file, "  {\"%s\", %s, offsetof(%sAttrs, %s)},\n", attr->name, attr->kind->constant,
            type, attr->c_name);
  }
  if (has_attrs) fputs("};\n", file);
  fprintf(file, "static TfoBuilder %s_builder_ = {\n  \"%s\", \"", name, op->type);
  for (size_t i = 0; i < op->inputs.count; i++) fputc(op->inputs.data[i].list ? '*' : '.', file);
  fprintf(file, "\", %s%s, &%s_defaults_, %zu, %zu, %zu,\n", has_attrs ? name : "NULL",
          has_attrs ? "_attrs_" : "", name, op->required.count, op->fields.count, op->before_name);
  fprintf(file, "  offsetof(%sAttrs, name), offsetof(%sAttrs, control_inputs), NULL};\n", type,
          type);
}

/* `reader` is "input" or "output". */
static void emit_reads(FILE *file, ApiArgs args, const char *reader, const char *op) {
  for (size_t i = 0; i < args.count; i++) {
    fprintf(file, "%stfo_builder_%s%s(%s, %zu)", i ? ", " : "", reader,
            args.data[i].list ? "s" : "", op, i);
  }
}

static void emit_with(FILE *file, const ApiOp *op) {
  fprintf(file, "%s%s_with(%s, const %sAttrs *attrs) {\n", describe_result(op), op->function,
          describe_parameters(op), op->c_type);
  fprintf(file, "  TfoOp *tfo_op_ = tfo_builder_build(scope, &%s_builder_, ", op->function);
  bool has_args = op->inputs.count + op->required.count > 0;
  fputs(has_args ? "(const void *const[]){" : "NULL", file);
  for (size_t i = 0; i < op->inputs.count; i++) fprintf(file, "&%s, ", op->inputs.data[i].c_name);
  for (size_t i = 0; i < op->required.count; i++) {
    fprintf(file, "&%s, ", op->required.data[i].c_name);
  }
  fprintf(file, "%s, attrs);\n  return ", has_args ? "}" : "");
  if (op->outputs.count == 0) fputs("tfo_op_", file);
  if (op->outputs.count > 1) fprintf(file, "(%sOutputs){tfo_op_, ", op->c_type);
  emit_reads(file, op->outputs, "output", "tfo_op_");
  fputs(op->outputs.count > 1 ? "};\n}\n" : ";\n}\n", file);
}

static void emit_side(FILE *file, ApiArgs args, const char *reader) {
  if (!args.count) return;
  fputs(",\n    {", file);
  emit_reads(file, args, reader, "op");
  fputc('}', file);
}

static void emit_inst(FILE *file, const ApiOp *op) {
  fprintf(file, "%sInst %s_inst(TfoOp *op) {\n", op->c_type, op->function);
  fprintf(file, "  op = tfo_builder_view(op, &%s_builder_);\n", op->function);
  fprintf(file, "  return (%sInst){op", op->c_type);
  emit_side(file, op->inputs, "input");
  emit_side(file, op->outputs, "output");
  fputs("};\n}\n", file);
}

static void emit_print(FILE *file, const ApiOp *op) {
  fprintf(file, "void %s_attrs_print(const %sAttrs *attrs, FILE *file) {\n", op->function,
          op->c_type);
  fprintf(file, "  tfo_builder_print(&%s_builder_, attrs, file);\n}\n", op->function);
}

void emit_source(FILE *file, Api api, const char *origin, const char *header) {
  fputs(EMIT_STAMP, file);
  emit_in_comment(file, origin);
  fprintf(file, ". Do not edit. */\n#include <tfops/builder.h>\n#include %s\n", header);
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    emit_builder(file, op);
    emit_with(file, op);
    emit_inst(file, op);
    emit_print(file, op);
  }
}
