/* Finding an op's row, judging a node by it, and reading the node's values. */
#include "compile/ops/op.h"

#include <tfops/tensor.h>

#include "tensor/tensor.h"

const OpRow *op_row_find(const char *type) {
  static const OpRow *const tables[] = {elementwise_rows, layout_rows,    block_rows,
                                        index_rows,       reduction_rows, window_rows,
                                        volume_rows,      resize_rows,    cell_rows};
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const OpRow *row = tables[i]; row->type; row++)
      if (row->type[0] == type[0] && strcmp(row->type, type) == 0) return row;
  return NULL;
}

char op_row_letter(const OpRow *row, const FlatNode *node, int input) {
  int length = (int)strlen(row->inputs);
  const char *star = strchr(row->inputs, '*');
  if (!star) return input < length ? row->inputs[input] : '-';
  int repeated = (int)(star - row->inputs) - 1, after = length - repeated - 2;
  if (input < repeated) return row->inputs[input];
  if (input < node->input_count - after) return row->inputs[repeated];
  return row->inputs[length - (node->input_count - input)];
}

bool element_type_of(TfoDType dtype, ElementType *type) {
  static const TfoDType dtypes[] = {
      [ELEMENT_FLOAT] = TFO_FLOAT,   [ELEMENT_INT32] = TFO_INT32, [ELEMENT_INT64] = TFO_INT64,
      [ELEMENT_BOOL] = TFO_BOOL,     [ELEMENT_UINT8] = TFO_UINT8, [ELEMENT_INT8] = TFO_INT8,
      [ELEMENT_UINT16] = TFO_UINT16, [ELEMENT_INT16] = TFO_INT16};
  for (*type = 0; *type < COUNT_OF(dtypes); ++*type)
    if (dtypes[*type] == dtype) return true;
  *type = ELEMENT_FLOAT;
  return false;
}

static const char *dtype_obstacle(TfoDType dtype) {
  ElementType type;
  if (element_type_of(dtype, &type)) return NULL;
  switch (dtype) {
    case TFO_STRING: return "there is no step for strings";
    case TFO_DOUBLE: return "there is no step for doubles";
    case TFO_HALF:
    case TFO_BFLOAT16: return "there is no step for 16-bit floats";
    case TFO_COMPLEX64:
    case TFO_COMPLEX128: return "there is no step for complex numbers";
    default: return "there is no step for its dtype";
  }
}

const char *plan_obstacle(const FlatNode *node) {
  const OpRow *row = op_row_find(node->type);
  if (!row) return "there is no step for this op";
  for (int i = 0; i < node->output_count; i++)
    if (dtype_obstacle(node->outputs[i].dtype)) return dtype_obstacle(node->outputs[i].dtype);
  for (int i = 0; i < node->input_count; i++) {
    if (op_row_letter(row, node, i) != 'x') continue;
    TfoDType dtype = node->inputs[i]->dtype;
    if (dtype_obstacle(dtype)) return dtype_obstacle(dtype);
    if (row->takes == TAKES_FLOATS && dtype != TFO_FLOAT) return "its step takes only floats";
    if (row->takes == TAKES_NUMBERS && dtype == TFO_BOOL) return "its step takes no bools";
  }
  if (flat_is(node, "Pow") && node->outputs->dtype != TFO_FLOAT &&
      (!node->inputs[1]->known || node->inputs[1]->shape.rank != 0))
    return "its step takes integers only to a constant power";
  if (strncmp(node->type, "Matrix", strlen("Matrix")) == 0 && strstr(node->type, "Diag")) {
    const TfoTensor *k = node->inputs[flat_is(node, "MatrixSetDiagV3") ? 2 : 1]->known;
    if (!k || tfo_tensor_count(k) != 1 || tensor_int(k, 0) != 0)
      return "its step takes only the main diagonal";
  }
  return NULL;
}

bool plan_needs_value(const FlatNode *node, int input) {
  const OpRow *row = op_row_find(node->type);
  return row && op_row_letter(row, node, input) == 'v';
}

Sizes lowering_sizes(Terms *terms, const FlatValue *value) {
  TfoShape shape = value->known ? tfo_tensor_shape(value->known) : value->shape;
  if (shape.rank < 0) terms_refuse(terms, "a shape depends on the inputs' values");
  Sizes sizes = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    if (shape.dims[axis] < 0) terms_refuse(terms, "a shape depends on the inputs' values");
    sizes = sizes_with(terms, sizes, axis, shape.dims[axis]);
  }
  return sizes;
}

Sizes op_output_sizes(const Lowering *op, int output) {
  return lowering_sizes(op->terms, &op->node->outputs[output]);
}

ElementType op_output_type(const Lowering *op, int output) {
  ElementType type;
  element_type_of(op->node->outputs[output].dtype, &type);
  return type;
}

TfoInts op_ints(const Lowering *op, int input) {
  const TfoTensor *tensor = op->node->inputs[input]->known;
  size_t count = tfo_tensor_count(tensor);
  int64_t *ints = terms_alloc(op->terms, count, sizeof *ints);
  for (size_t i = 0; i < count; i++) ints[i] = tensor_int(tensor, i);
  return (TfoInts){ints, count};
}

const int64_t *op_exactly(const Lowering *op, TfoInts ints, size_t count) {
  if (ints.count != count) terms_refuse(op->terms, "a list of sizes has the wrong length");
  return ints.data;
}

int64_t op_int(const Lowering *op, int input) { return *op_exactly(op, op_ints(op, input), 1); }

Sizes op_axes(const Lowering *op, int input) {
  TfoInts ints = op_ints(op, input);
  Sizes axes = {0};
  for (size_t i = 0; i < ints.count; i++)
    axes = sizes_with(op->terms, axes, axes.rank, ints.data[i]);
  return axes;
}

bool op_attr_is(const Lowering *op, const char *name, const char *value) {
  TfoAttr attr = op_attr(op, name);
  return attr.kind == TFO_ATTR_STRING && strcmp(attr.string, value) == 0;
}
