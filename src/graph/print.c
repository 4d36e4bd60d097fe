/* Attrs and ops as text. */
#include <inttypes.h>

#include "graph/attr.h"
#include "graph/private.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

void attr_write(const TfoAttr *attr, FILE *file) {
  switch (attr->kind) {
    case TFO_ATTR_NONE: fputs("none", file); break;
    case TFO_ATTR_INT: fprintf(file, "%" PRId64, attr->i); break;
    case TFO_ATTR_FLOAT: text_write_real(attr->f, true, file); break;
    case TFO_ATTR_BOOL: fputs(attr->b ? "true" : "false", file); break;
    case TFO_ATTR_DTYPE: fputs(tfo_dtype_name(attr->dtype), file); break;
    case TFO_ATTR_STRING:
    case TFO_ATTR_BYTES: text_write_quoted(attr->bytes, file); break;
    case TFO_ATTR_SHAPE: fputs(shape_text(attr->shape).text, file); break;
    case TFO_ATTR_TENSOR: tensor_write(attr->tensor, file); break;
    case TFO_ATTR_FUNCTION: fputs(attr->function ? attr->function->name : "NULL", file); break;
    default:
      fputc('[', file);
      for (size_t i = 0; i < attr_count(attr); i++) {
        TfoAttr item = attr_item(attr, i);
        if (i) fputs(", ", file);
        attr_write(&item, file);
      }
      fputc(']', file);
  }
}

static void write_inputs(const TfoOp *op, FILE *file) {
  fputc('(', file);
  for (int i = 0; i < op->input_count; i++) {
    fprintf(file, "%s%s", i ? ", " : "", tfo_op_name(op->inputs[i].op));
    if (op->inputs[i].index) fprintf(file, ":%d", op->inputs[i].index);
  }
  for (int i = 0; i < op->control_count; i++)
    fprintf(file, "%s^%s", i || op->input_count ? ", " : "", tfo_op_name(op->control_inputs[i]));
  fputc(')', file);
}

static void write_attrs(const TfoOp *op, FILE *file) {
  TfoAttrs attrs = tfo_op_attrs(op);
  bool any = false;
  for (size_t i = 0; i < attrs.count; i++) {
    int position = def_attr_position(op->def, attrs.data[i].name);
    if (position != NO_ATTR && attr_equal(&attrs.data[i], &op->def->attrs[position].fallback))
      continue;
    fprintf(file, "%s%s=", any ? ", " : " {", attrs.data[i].name);
    attr_write(&attrs.data[i], file);
    any = true;
  }
  if (any) fputc('}', file);
}

void tfo_op_print(const TfoOp *op, FILE *file) {
  if (!file) return;
  if (!op) {
    fputs("NULL\n", file);
    return;
  }
  if (op->node) fprintf(file, "%s = ", tfo_op_name(op));
  fputs(op->def->type, file);
  write_inputs(op, file);
  write_attrs(op, file);
  if (op->node && *tfo_op_device(op)) fprintf(file, " on %s", tfo_op_device(op));
  for (int i = 0; i < op->output_count; i++) {
    TfoOutput output = op->outputs[i];
    fprintf(file, "%s%s%s%s", i ? ", " : " -> ", tfo_output_is_ref(output) ? "ref " : "",
            tfo_dtype_name(tfo_output_dtype(output)), shape_text(tfo_output_shape(output)).text);
  }
  fputc('\n', file);
}
