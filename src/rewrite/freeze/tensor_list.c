/* Following tensor lists while a graph is specialized, so that only their items are left. Wherever
 * the engine's kernel would refuse something, this gives up, and leaves the error to it. */
#include <tfops/tensor.h>

#include "base/error.h"
#include "rewrite/freeze/specialize.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* The tensor that a list came from. */
typedef struct Source {
  FlatValue *tensor;
  FlatNode *unpack; /* made when an item is first read */
} Source;

/* A list is an earlier one with one item set. */
typedef struct FlatList {
  const struct FlatList *earlier;
  int64_t index;
  FlatValue *item; /* NULL if there is no earlier list */
  int64_t length;
  TfoDType dtype;
  TfoShape element; /* as declared */
  Source *source;   /* or NULL */
} FlatList;

typedef struct ListOp {
  Builder *builder;
  const FlatNode *node;
  FlatValue *const *inputs;
  FlatValue **results;
} ListOp;

static TfoError *give_up(const ListOp *op, const char *why) {
  return error_new(TFO_UNIMPLEMENTED, "%s (%s): %s", op->node->name, op->node->type, why);
}

static TfoError *give_list(const ListOp *op, FlatList list) {
  Builder *builder = op->builder;
  if (list.length < 0 || list.length > FLAT_MAX_NODES)
    return give_up(op, "the list's length is negative or too large");
  FlatValue *value = op->results[0] = arena_alloc(builder->arena, 1, sizeof *value);
  const FlatList *kept = arena_copy(builder->arena, &list, 1, sizeof list);
  if (!value || !kept) return error_no_memory();
  *value = (FlatValue){.dtype = TFO_VARIANT, .list = kept};
  return NULL;
}

/* The scalar -1 stands for an unknown rank. */
static TfoError *read_shape(const ListOp *op, int input, TfoShape *shape) {
  FlatValue *value = op->inputs[input];
  TRY(flat_compute(op->builder->graph, value));
  *shape = TFO_UNKNOWN_SHAPE;
  int64_t number;
  if (value_is_number(value, &number) && number == -1) return NULL;
  if (!value->known || value->shape.rank != 1)
    return give_up(op, "the shape of an item is not known until it runs");
  size_t rank = tfo_tensor_count(value->known);
  int64_t *dims = arena_alloc(op->builder->arena, rank, sizeof *dims);
  if (!dims) return error_no_memory();
  for (size_t i = 0; i < rank; i++) dims[i] = tensor_int(value->known, i);
  *shape = (TfoShape){dims, (int)rank};
  return shape_check(*shape);
}

static TfoError *read_index(const ListOp *op, int64_t *index) {
  TRY(specialize_number(op->builder, op->node, "the index", op->inputs[1], index));
  bool is_inside = *index >= 0 && *index < op->inputs[0]->list->length;
  return is_inside ? NULL : give_up(op, "the index is outside the list");
}

static TfoError *add_integers(const ListOp *op, TfoDType dtype, TfoShape shape,
                              const int64_t *numbers, FlatValue **value) {
  const TfoTensor *tensor;
  TRY(specialize_integers(op->builder, dtype, shape, numbers, &tensor));
  return builder_constant(op->builder, op->node->name, tensor, false, value);
}

static TfoError *add_op(const ListOp *op, FlatNode like, TfoAttrs attrs, FlatValue *const *inputs,
                        FlatNode **node) {
  like.name = op->node->name;
  TRY(builder_describe(op->builder, like.type, attrs, &like));
  return specialize_add(op->builder, &like, inputs, node);
}

/* What an item that was never set reads as. `asked` is the shape that the op declares. */
static TfoError *add_zeros(const ListOp *op, const FlatList *list, TfoShape asked,
                           FlatValue **zeros) {
  TfoShape shape = shape_count(asked) >= 0 ? asked : list->element;
  if (shape_count(shape) < 0 && list->item) shape = list->item->shape;
  if (shape_count(shape) < 0 || !shape_is_compatible(shape, asked) ||
      !shape_is_compatible(shape, list->element))
    return give_up(op, "the shape of an item that was never set is not known");
  FlatValue *inputs[2];
  TRY(add_integers(op, TFO_INT64, TFO_SHAPE(shape.rank), shape.dims, &inputs[0]));
  TfoTensor *zero;
  TRY(tensor_allocate(list->dtype, TFO_SCALAR, &zero));
  TRY(folder_keep(op->builder->folder, zero));
  TRY(builder_constant(op->builder, op->node->name, zero, false, &inputs[1]));
  FlatNode *fill;
  TRY(add_op(op, (FlatNode){.type = "Fill", .input_count = 2, .output_count = 1},
             TFO_ATTRS({"T", TFO_ATTR_DTYPE, .dtype = list->dtype},
                       {"index_type", TFO_ATTR_DTYPE, .dtype = TFO_INT64}),
             inputs, &fill));
  *zeros = fill->outputs;
  return NULL;
}

/* An item that no op has set since the list was made. */
static TfoError *first_item(const ListOp *op, const FlatList *list, int64_t index, TfoShape asked,
                            FlatValue **item) {
  Source *source = list->source;
  if (!source) return add_zeros(op, list, asked, item);
  int64_t count = source->tensor->shape.dims[0];
  if (!source->unpack)
    TRY(add_op(
        op, (FlatNode){.type = "Unpack", .input_count = 1, .output_count = (int)count},
        TFO_ATTRS({"num", TFO_ATTR_INT, .i = count}, {"T", TFO_ATTR_DTYPE, .dtype = list->dtype}),
        &source->tensor, &source->unpack));
  *item = &source->unpack->outputs[index];
  return NULL;
}

static TfoError *read_item(const ListOp *op, int64_t index, int shape_input, FlatValue **item) {
  const FlatList *list = op->inputs[0]->list;
  for (const FlatList *at = list; at->item; at = at->earlier)
    if (at->index == index) {
      *item = at->item;
      return NULL;
    }
  TfoShape asked;
  TRY(read_shape(op, shape_input, &asked));
  return first_item(op, list, index, asked, item);
}

static TfoError *write_item(const ListOp *op, int64_t index, FlatValue *item) {
  FlatList list = *op->inputs[0]->list;
  if (item->list || !shape_is_compatible(item->shape, list.element))
    return give_up(op, "the item does not fit the list");
  list.earlier = op->inputs[0]->list;
  list.index = index;
  list.item = item;
  list.length += index == list.length;
  return give_list(op, list);
}

static TfoError *from_tensor(const ListOp *op) {
  TfoShape shape = op->inputs[0]->shape;
  FlatList list = {.dtype = op->inputs[0]->dtype};
  TRY(read_shape(op, 1, &list.element));
  if (shape.rank < 1 ||
      !shape_is_compatible((TfoShape){shape.dims + 1, shape.rank - 1}, list.element))
    return give_up(op, "the tensor does not fit the list");
  list.length = shape.dims[0];
  list.source = arena_copy(op->builder->arena, &(Source){op->inputs[0], NULL}, 1, sizeof(Source));
  return list.source ? give_list(op, list) : error_no_memory();
}

static TfoError *reserve(const ListOp *op) {
  FlatList list = {.dtype = flat_attr(op->node, "element_dtype").dtype};
  TRY(read_shape(op, 0, &list.element));
  TRY(specialize_number(op->builder, op->node, "the length", op->inputs[1], &list.length));
  return give_list(op, list);
}

static TfoError *get_item(const ListOp *op) {
  int64_t index;
  TRY(read_index(op, &index));
  return read_item(op, index, 2, op->results);
}

static TfoError *set_item(const ListOp *op) {
  int64_t index;
  TRY(read_index(op, &index));
  return write_item(op, index, op->inputs[2]);
}

static TfoError *length(const ListOp *op) {
  return add_integers(op, TFO_INT32, TFO_SCALAR, &op->inputs[0]->list->length, op->results);
}

static TfoError *stack(const ListOp *op) {
  const FlatList *list = op->inputs[0]->list;
  int64_t declared = flat_attr(op->node, "num_elements").i;
  if (!list->length || (declared != -1 && declared != list->length))
    return give_up(op, "the list is empty, or not of the declared length");
  TfoShape asked;
  TRY(read_shape(op, 1, &asked));
  FlatValue **items = arena_alloc(op->builder->arena, list->length, sizeof(FlatValue *));
  if (!items) return error_no_memory();
  for (const FlatList *at = list; at->item; at = at->earlier)
    if (!items[at->index]) items[at->index] = at->item;
  for (int64_t i = 0; i < list->length; i++)
    if (!items[i]) TRY(first_item(op, list, i, asked, &items[i]));
  if (!shape_is_compatible(items[0]->shape, asked))
    return give_up(op, "the items are not of the declared shape");
  FlatNode *pack;
  TRY(add_op(op, (FlatNode){.type = "Pack", .input_count = (int)list->length, .output_count = 1},
             TFO_ATTRS({"N", TFO_ATTR_INT, .i = list->length},
                       {"T", TFO_ATTR_DTYPE, .dtype = list->dtype}),
             items, &pack));
  op->results[0] = pack->outputs;
  return NULL;
}

typedef struct ListRule {
  const char *type;
  TfoError *(*resolve)(const ListOp *op);
  bool takes_list; /* as its first input */
  int item;
} ListRule;

static const ListRule *find_rule(const FlatNode *node) {
  static const ListRule rules[] = {
      {"TensorListFromTensor", from_tensor, false, 0}, {"TensorListReserve", reserve, false, -1},
      {"TensorListGetItem", get_item, true, -1},       {"TensorListSetItem", set_item, true, 2},
      {"TensorListLength", length, true, -1},          {"TensorListStack", stack, true, -1},
  };
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    if (flat_is(node, rules[i].type)) return &rules[i];
  return NULL;
}

bool flat_resolves_list(const FlatNode *node) { return find_rule(node) != NULL; }

int flat_list_item(const FlatNode *node) { return find_rule(node)->item; }

TfoError *resolve_list(Builder *builder, const FlatNode *node, FlatValue *const *inputs,
                       FlatValue **results) {
  const ListRule *rule = find_rule(node);
  ListOp op = {builder, node, inputs, results};
  if (!rule->takes_list) return rule->resolve(&op);
  if (!inputs[0]->list) return give_up(&op, "the list is not known until it runs");
  TfoAttr dtype = flat_attr(node, "element_dtype");
  if (dtype.kind && dtype.dtype != inputs[0]->list->dtype)
    return give_up(&op, "the list has another dtype");
  return rule->resolve(&op);
}
