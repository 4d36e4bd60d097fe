/* Gradients of lists, maps and other containers. The gradient of a list is a list of the same
 * length, and that of a map is a map. An element that was never set counts as zeros. */
#include "grad/reverse_pass.h"
#include "grad/rules/common.h"

static TfoDType element_dtype(const Backward *b) {
  return tfo_op_attr(b->op, "element_dtype").dtype;
}

static TfoOutput element_shape(TfoScope *s, TfoOutput list) {
  return tfo_tensor_list_element_shape(s, list, TFO_INT32);
}

/* A gradient for input 0 with no element set. */
static TfoOutput blank_list(TfoScope *s, const Backward *b) {
  TfoOutput shape = element_shape(s, b->x[0]);
  return tfo_tensor_list_reserve(s, shape, tfo_tensor_list_length(s, b->x[0]), element_dtype(b));
}

/* For an op that may have made the list longer. */
static TfoOutput cut_to_input(TfoScope *s, const Backward *b, TfoOutput list) {
  return tfo_tensor_list_resize(s, list, tfo_tensor_list_length(s, b->x[0]));
}

static void push_back_grad(TfoScope *s, const Backward *b) {
  TfoTensorListPopBackOutputs popped = tfo_tensor_list_pop_back(
      s, backward_dy(b, 0), value_shape(s, b->x[1], TFO_INT32), element_dtype(b));
  b->dx[0] = popped.output_handle;
  b->dx[1] = popped.tensor;
}

static void pop_back_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_tensor_list_push_back(s, backward_dy(b, 0), backward_dy(b, 1));
}

static void get_item_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_tensor_list_set_item(s, blank_list(s, b), b->x[1], backward_dy(b, 0));
}

static void set_item_grad(TfoScope *s, const Backward *b) {
  TfoOutput dy = backward_dy(b, 0);
  TfoDType dtype = element_dtype(b);
  b->dx[2] = tfo_tensor_list_get_item(s, dy, b->x[1], value_shape(s, b->x[2], TFO_INT32), dtype);
  if (!b->wanted[0]) return;
  b->dx[0] = tfo_tensor_list_set_item(s, dy, b->x[1], value_zeros(s, b->x[2], dtype));
  if (tfo_op_attr(b->op, "resize_if_index_out_of_bounds").b)
    b->dx[0] = cut_to_input(s, b, b->dx[0]);
}

static void resize_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = cut_to_input(s, b, backward_dy(b, 0));
}

static void stack_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_tensor_list_from_tensor(s, backward_dy(b, 0), element_shape(s, b->x[0]));
}

static void from_tensor_grad(TfoScope *s, const Backward *b) {
  b->dx[0] =
      tfo_tensor_list_stack(s, backward_dy(b, 0), value_row_shape(s, b->x[0]), element_dtype(b));
}

static void concat_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_tensor_list_split(s, backward_dy(b, 0), element_shape(s, b->x[0]), b->y[1]);
}

static void split_grad(TfoScope *s, const Backward *b) {
  TfoOutput shape = joined(s, tfo_i32s(s, TFO_INTS(-1)), value_row_shape(s, b->x[0]));
  b->dx[0] =
      tfo_tensor_list_concat_v2(s, backward_dy(b, 0), shape, b->x[2], element_dtype(b)).tensor;
}

/* An element that is gathered twice gets the sum. */
static void gather_grad(TfoScope *s, const Backward *b) {
  TfoUniqueOutputs unique = tfo_unique(s, b->x[1]);
  TfoOutput sums = sum_by_segment(s, backward_dy(b, 0), unique.idx, tfo_size(s, unique.y));
  b->dx[0] = tfo_tensor_list_scatter_into_existing_list(scope_unguarded(s), blank_list(s, b), sums,
                                                        unique.y);
}

/* Of the rows that are scattered to one place, the last stays. */
static TfoOutput scattered_rows_grad(TfoScope *s, const Backward *b, TfoOutput rows,
                                     TfoOutput indices) {
  TfoUniqueOutputs unique = tfo_unique(s, indices);
  TfoOutput count = tfo_size(s, indices);
  TfoOutput positions = counting(s, count);
  TfoOutput last = tfo_unsorted_segment_max(s, positions, unique.idx, tfo_size(s, unique.y));
  TfoOutput kept = tfo_tensor_list_gather(s, backward_dy(b, 0), unique.y, value_row_shape(s, rows),
                                          element_dtype(b));
  return tfo_unsorted_segment_sum(s, kept, last, count);
}

static void scatter_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = scattered_rows_grad(s, b, b->x[0], b->x[1]);
}

static void scatter_into_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[1]) b->dx[1] = scattered_rows_grad(s, b, b->x[1], b->x[2]);
  if (!b->wanted[0]) return;
  TfoOutput zeros = value_zeros(s, b->x[1], element_dtype(b));
  b->dx[0] = cut_to_input(
      s, b, tfo_tensor_list_scatter_into_existing_list(s, backward_dy(b, 0), zeros, b->x[2]));
}

static void optional_from_value_grad(TfoScope *s, const Backward *b) {
  TfoShape *shapes = scope_alloc(s, b->input_count, sizeof(TfoShape));
  if (!shapes) return;
  for (size_t i = 0; i < b->input_count; i++) shapes[i] = tfo_output_shape(b->x[i]);
  TfoOutputs parts =
      tfo_optional_get_value(s, backward_dy(b, 0), tfo_op_attr(b->op, "Toutput_types").dtypes,
                             ((TfoShapes){shapes, b->input_count}));
  for (size_t i = 0; i < parts.count; i++) b->dx[i] = parts.data[i];
}

static void optional_get_value_grad(TfoScope *s, const Backward *b) {
  TfoOutput *parts = scope_alloc(s, b->output_count, sizeof(TfoOutput));
  if (!parts) return;
  for (size_t i = 0; i < b->output_count; i++) parts[i] = backward_dy(b, i);
  b->dx[0] = tfo_optional_from_value(s, ((TfoOutputs){parts, b->output_count}));
}

static TfoOutput map_of_one(TfoScope *s, TfoOutput key, TfoOutput value) {
  return tfo_tensor_map_insert(s, tfo_empty_tensor_map(s), key, value);
}

static void map_lookup_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = map_of_one(s, b->x[1], backward_dy(b, 0));
}

static void map_insert_grad(TfoScope *s, const Backward *b) {
  TfoOutput key = b->x[1], zeros = map_of_one(s, key, tfo_zeros_like(s, b->x[2]));
  TfoOutput with_key = tfo_add_n(s, TFO_OUTPUTS(backward_dy(b, 0), zeros));
  TfoDType dtype = tfo_output_dtype(b->x[2]);
  b->dx[0] = tfo_tensor_map_erase(s, with_key, key, dtype);
  b->dx[2] = tfo_tensor_map_lookup(s, with_key, key, dtype);
}

static void map_erase_grad(TfoScope *s, const Backward *b) {
  (void)s;
  b->dx[0] = backward_dy(b, 0);
}

static void from_components_grad(TfoScope *s, const Backward *b) {
  TfoOutput dy = backward_dy(b, 0);
  TfoOp *op = tfo_op_build(
      s, "CompositeTensorVariantToComponents", TFO_OUTPUT_LISTS({&dy, 1}),
      .attrs = TFO_ATTRS(tfo_op_attr(b->op, "metadata"), tfo_op_attr(b->op, "Tcomponents")));
  for (size_t i = 0; i < b->input_count; i++) b->dx[i] = (TfoOutput){op, (int)i};
}

/* Components that have no gradient, such as indices, stay as they are. */
static void to_components_grad(TfoScope *s, const Backward *b) {
  TfoOutput *parts = scope_copy(s, b->y, b->output_count, sizeof(TfoOutput));
  if (!parts) return;
  for (size_t i = 0; i < b->output_count; i++)
    if (dtype_carries_gradient(tfo_output_dtype(parts[i]))) parts[i] = backward_dy(b, i);
  TfoOp *op = tfo_op_build(s, "CompositeTensorVariantFromComponents",
                           TFO_OUTPUT_LISTS({parts, b->output_count}),
                           .attrs = TFO_ATTRS(tfo_op_attr(b->op, "metadata")));
  b->dx[0] = (TfoOutput){op, 0};
}

const RuleRow list_rules[] = {
    {"CompositeTensorVariantFromComponents", from_components_grad},
    {"CompositeTensorVariantToComponents", to_components_grad},
    {"OptionalFromValue", optional_from_value_grad},
    {"OptionalGetValue", optional_get_value_grad},
    {"TensorListConcat", concat_grad},
    {"TensorListConcatV2", concat_grad},
    {"TensorListFromTensor", from_tensor_grad},
    {"TensorListGather", gather_grad},
    {"TensorListGetItem", get_item_grad},
    {"TensorListPopBack", pop_back_grad},
    {"TensorListPushBack", push_back_grad},
    {"TensorListResize", resize_grad},
    {"TensorListScatter", scatter_grad},
    {"TensorListScatterIntoExistingList", scatter_into_grad},
    {"TensorListScatterV2", scatter_grad},
    {"TensorListSetItem", set_item_grad},
    {"TensorListSplit", split_grad},
    {"TensorListStack", stack_grad},
    {"TensorMapErase", map_erase_grad},
    {"TensorMapInsert", map_insert_grad},
    {"TensorMapLookup", map_lookup_grad},
    {NULL, NULL},
};
