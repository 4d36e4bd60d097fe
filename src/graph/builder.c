/* What generated builders call. */
#include <stdlib.h>
#include <string.h>
#include <tfops/builder.h>

#include "base/options.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "graph/private.h"
#include "tensor/tensor.h"

/* The count, the name and the control inputs. */
enum { COMMON_FIELDS = 3 };

/* How a builder's attrs map to those of the engine that is loaded. */
typedef struct Binding {
  const OpDef *def;
  int positions[];
} Binding;

static TfoError *check_inputs(const TfoBuilder *builder, const OpDef *def) {
  bool same = strlen(builder->inputs) == (size_t)def->input_count;
  for (int i = 0; same && i < def->input_count; i++)
    same = (builder->inputs[i] == '*') == arg_is_list(&def->inputs[i]);
  return same ? NULL
              : error_new(TFO_FAILED_PRECONDITION,
                          "%s: the engine's op has other inputs than its builder", def->type);
}

static TfoError *bind(TfoBuilder *builder, const Binding **result) {
  if ((*result = __atomic_load_n(&builder->cache, __ATOMIC_ACQUIRE))) return NULL;
  const OpDef *def = NULL;
  TRY(def_find(builder->type, &def));
  TRY(check_inputs(builder, def));
  int count = builder->required_count + builder->optional_count;
  Binding *binding = malloc(sizeof *binding + count * sizeof(int));
  if (!binding) return error_no_memory();
  binding->def = def;
  for (int i = 0; i < count; i++)
    binding->positions[i] = def_attr_position(def, builder->attrs[i].name);
  const void *other = NULL;
  if (__atomic_compare_exchange_n(&builder->cache, &other, binding, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE))
    other = binding;
  else
    free(binding);
  *result = other;
  return NULL;
}

/* How many attrs the caller's struct has: it may come from an older header. */
static TfoError *count_attrs(const TfoBuilder *builder, const void *attrs, int *count) {
  *count = *(const int *)attrs - (*(const int *)attrs >= COMMON_FIELDS ? COMMON_FIELDS : 0);
  if (*(const int *)attrs >= builder->before_name + COMMON_FIELDS &&
      *count <= builder->optional_count)
    return NULL;
  return options_count_error("struct of attrs", *(const int *)attrs,
                             builder->optional_count + COMMON_FIELDS);
}

static TfoAttr read_value(const TfoBuilderAttr *field, const void *value) {
  TfoAttr attr = {.name = field->name, .kind = (TfoAttrKind)field->kind};
  memcpy(&attr.bytes, value, attr_value_size(attr.kind));
  return attr;
}

static bool is_set(const TfoBuilder *builder, const TfoBuilderAttr *field, const void *attrs) {
  const void *value = (const char *)attrs + field->offset;
  const void *fallback = (const char *)builder->defaults + field->offset;
  switch (field->kind) {
    case TFO_ATTR_INT: return *(const int64_t *)value != *(const int64_t *)fallback;
    case TFO_ATTR_BOOL: return *(const bool *)value != *(const bool *)fallback;
    case TFO_ATTR_FLOAT: return memcmp(value, fallback, sizeof(uint32_t)) != 0;
    case TFO_ATTR_DTYPE:
      return *(const TfoDType *)value && *(const TfoDType *)value != *(const TfoDType *)fallback;
    default: break;
  }
  TfoAttr attr = read_value(field, value);
  return attr.bytes.data || (attr.kind == TFO_ATTR_SHAPE ? attr.shape.rank != 0 : attr.bytes.size);
}

static bool pass_attr(Draft *draft, int position, const TfoBuilderAttr *field, const void *value) {
  if (position == NO_ATTR)
    return draft_fail(draft, TFO_UNIMPLEMENTED, "TensorFlow %s has no attr '%s' for this op",
                      TF_Version(), field->name);
  draft->attrs[position] = read_value(field, value);
  return true;
}

static bool pass_struct(Draft *draft, const TfoBuilder *builder, const Binding *binding,
                        const void *attrs) {
  int count = 0;
  if (!draft_check(draft, count_attrs(builder, attrs, &count))) return false;
  draft->name = *(const char *const *)((const char *)attrs + builder->name_offset);
  draft->control_inputs = *(const TfoOps *)((const char *)attrs + builder->control_offset);
  for (int i = builder->required_count; i < builder->required_count + count; i++) {
    const TfoBuilderAttr *field = &builder->attrs[i];
    if (is_set(builder, field, attrs) &&
        !pass_attr(draft, binding->positions[i], field, (const char *)attrs + field->offset))
      return false;
  }
  return true;
}

TfoOp *tfo_builder_build(TfoScope *scope, TfoBuilder *builder, const void *const *args,
                         const void *attrs) {
  if (!scope_ok(scope) || !builder) return NULL;
  const Binding *binding = NULL;
  TfoError *error = bind(builder, &binding);
  if (error) {
    tfo_scope_fail(scope, error);
    return NULL;
  }
  Draft draft;
  draft_begin(&draft, scope, binding->def);
  for (int i = 0; i < binding->def->input_count; i++, args++)
    draft.inputs[i] =
        builder->inputs[i] == '*' ? *(const TfoOutputs *)*args : (TfoOutputs){*args, 1};
  if (attrs && !pass_struct(&draft, builder, binding, attrs)) return NULL;
  for (int i = 0; i < builder->required_count; i++)
    if (!pass_attr(&draft, binding->positions[i], &builder->attrs[i], args[i])) return NULL;
  return draft_finish(&draft);
}

TfoOp *tfo_builder_view(TfoOp *op, const TfoBuilder *builder) {
  if (!op || !builder) return NULL;
  if (strcmp(op->def->type, builder->type) == 0) return op;
  scope_invalid(&op->graph->root->scope, "%s: the op is a %s, and cannot be viewed as a %s",
                op->name, op->def->type, builder->type);
  return NULL;
}

static bool has_input(const TfoOp *op, int position) {
  return op && position >= 0 && position < op->def->input_count;
}

static bool has_output(const TfoOp *op, int position) {
  return op && position >= 0 && position < op->def->output_count;
}

TfoInput tfo_builder_input(TfoOp *op, int position) {
  if (!has_input(op, position)) return (TfoInput){NULL, 0};
  return (TfoInput){op, op->starts ? op->starts[position] : position};
}

TfoInputs tfo_builder_inputs(TfoOp *op, int position) {
  if (!has_input(op, position) || !op->starts) return (TfoInputs){NULL, 0};
  return (TfoInputs){op->ports + op->starts[position], op_input_list(op, position).count};
}

TfoOutput tfo_builder_output(TfoOp *op, int position) {
  return has_output(op, position) ? op_output_list(op, position).data[0] : FAILED_OUTPUT;
}

TfoOutputs tfo_builder_outputs(TfoOp *op, int position) {
  return has_output(op, position) ? op_output_list(op, position) : failed_outputs();
}

static void write_field(TfoAttr attr, const char **separator, FILE *file) {
  fprintf(file, "%s%s=", *separator, attr.name);
  *separator = ", ";
  TfoError *error = attr_check(&attr);
  if (error)
    fprintf(file, "<%s>", tfo_error_message(error));
  else
    attr_write(&attr, file);
  tfo_error_free(error);
}

static void write_fields(const TfoBuilder *builder, const void *attrs, int count, FILE *file) {
  const char *separator = "";
  for (int i = builder->required_count; i < builder->required_count + count; i++) {
    const TfoBuilderAttr *field = &builder->attrs[i];
    if (is_set(builder, field, attrs))
      write_field(read_value(field, (const char *)attrs + field->offset), &separator, file);
  }
  const char *name = *(const char *const *)((const char *)attrs + builder->name_offset);
  if (name) write_field((TfoAttr){"name", TFO_ATTR_STRING, .string = name}, &separator, file);
  TfoOps controls = *(const TfoOps *)((const char *)attrs + builder->control_offset);
  if (!controls.data || !controls.count) return;
  fprintf(file, "%scontrol_inputs=[", separator);
  for (size_t i = 0; i < controls.count; i++)
    fprintf(file, "%s%s", i ? ", " : "", controls.data[i] ? controls.data[i]->name : "NULL");
  fputc(']', file);
}

void tfo_builder_print(const TfoBuilder *builder, const void *attrs, FILE *file) {
  if (!builder || !file) return;
  fprintf(file, "%s {", builder->type);
  int count = 0;
  TfoError *error = attrs ? count_attrs(builder, attrs, &count) : NULL;
  if (error)
    fprintf(file, "<%s>", tfo_error_message(error));
  else if (attrs)
    write_fields(builder, attrs, count, file);
  tfo_error_free(error);
  fputs("}\n", file);
}
