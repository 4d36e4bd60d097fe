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
  int64_t limit; /* of the length, for pushing; 0 if there is none */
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
  return error_new(TFO_UNIMPLEMENTED, "%s (%s): %s", op->node->type, op->node->name, why);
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

static TfoError *check_index(const ListOp *op, int64_t index, int64_t length) {
  return index >= 0 && index < length ? NULL : give_up(op, "the index is outside the list");
}

static TfoError *read_number(const ListOp *op, int input, const char *what, int64_t *number) {
  return specialize_number(op->builder, op->node, what, op->inputs[input], number);
}

static TfoError *read_indices(const ListOp *op, int input, const TfoTensor **indices) {
  FlatValue *value = op->inputs[input];
  TRY(flat_compute(op->builder->graph, value));
  *indices = value->known;
  bool is_list = value->known && value->shape.rank == 1 && value->shape.dims[0] > 0;
  return is_list ? NULL : give_up(op, "the indices are empty, or not known until it runs");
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
  TRY(fold_cache_keep(op->builder->folds, zero));
  TRY(builder_constant(op->builder, op->node->name, zero, false, &inputs[1]));
  FlatNode *fill;
  TRY(add_op(op, (FlatNode){.type = "Fill", .input_count = 2, .output_count = 1},
             TFO_ATTRS({"T", TFO_ATTR_DTYPE, .dtype = list->dtype},
                       {"index_type", TFO_ATTR_DTYPE, .dtype = TFO_INT64}),
             inputs, &fill));
  *zeros = fill->outputs;
  return NULL;
}

static TfoError *row_of(const ListOp *op, Source *source, int64_t index, FlatValue **row) {
  int64_t count = source->tensor->shape.dims[0];
  if (!source->unpack)
    TRY(add_op(op, (FlatNode){.type = "Unpack", .input_count = 1, .output_count = (int)count},
               TFO_ATTRS({"num", TFO_ATTR_INT, .i = count},
                         {"T", TFO_ATTR_DTYPE, .dtype = source->tensor->dtype}),
               &source->tensor, &source->unpack));
  *row = &source->unpack->outputs[index];
  return NULL;
}

static bool has_row(const FlatList *list, int64_t index) {
  return list->source && index < list->source->tensor->shape.dims[0];
}

/* An item that no op has set since the list was made. */
static TfoError *first_item(const ListOp *op, const FlatList *list, int64_t index, TfoShape asked,
                            FlatValue **item) {
  return has_row(list, index) ? row_of(op, list->source, index, item)
                              : add_zeros(op, list, asked, item);
}

/* The items that ops have set, by index, with NULL for the others. NULL when memory runs out. */
static FlatValue **set_items(const ListOp *op, const FlatList *list) {
  FlatValue **items = arena_alloc(op->builder->arena, list->length, sizeof(FlatValue *));
  for (const FlatList *at = list; items && at->item; at = at->earlier)
    if (!items[at->index]) items[at->index] = at->item;
  return items;
}

/* The list grows to hold the index. */
static TfoError *write_item(const ListOp *op, const FlatList *earlier, int64_t index,
                            FlatValue *item) {
  FlatList list = *earlier;
  if (item->list || !shape_is_compatible(item->shape, list.element))
    return give_up(op, "the item does not fit the list");
  list.earlier = earlier;
  list.index = index;
  list.item = item;
  if (index >= list.length) list.length = index + 1;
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
  TRY(read_number(op, 1, "the length", &list.length));
  return give_list(op, list);
}

static TfoError *empty(const ListOp *op) {
  FlatList list = {.dtype = flat_attr(op->node, "element_dtype").dtype};
  TRY(read_shape(op, 0, &list.element));
  TRY(read_number(op, 1, "the greatest length", &list.limit));
  if (list.limit < 1 && list.limit != -1) return give_up(op, "the list can hold nothing");
  if (list.limit == -1) list.limit = 0;
  return give_list(op, list);
}

static TfoError *resize(const ListOp *op) {
  FlatList list = *op->inputs[0]->list;
  TRY(read_number(op, 1, "the length", &list.length));
  if (list.length < op->inputs[0]->list->length) return give_up(op, "the list shrinks");
  return give_list(op, list);
}

static TfoError *get_item(const ListOp *op) {
  const FlatList *list = op->inputs[0]->list;
  int64_t index;
  TRY(read_number(op, 1, "the index", &index));
  TRY(check_index(op, index, list->length));
  for (const FlatList *at = list; at->item; at = at->earlier)
    if (at->index == index) {
      op->results[0] = at->item;
      return NULL;
    }
  TfoShape asked;
  TRY(read_shape(op, 2, &asked));
  return first_item(op, list, index, asked, op->results);
}

static TfoError *set_item(const ListOp *op) {
  const FlatList *list = op->inputs[0]->list;
  bool grows = flat_attr(op->node, "resize_if_index_out_of_bounds").b;
  int64_t index;
  TRY(read_number(op, 1, "the index", &index));
  TRY(check_index(op, index, grows ? FLAT_MAX_NODES : list->length));
  return write_item(op, list, index, op->inputs[2]);
}

static TfoError *push_back(const ListOp *op) {
  const FlatList *list = op->inputs[0]->list;
  if (list->limit && list->length >= list->limit) return give_up(op, "the list is full");
  return write_item(op, list, list->length, op->inputs[1]);
}

/* The indices follow the tensor among the inputs, and are below `end`. */
static TfoError *scatter_rows(const ListOp *op, const FlatList *list, int tensor, int64_t end) {
  Source source = {op->inputs[tensor], NULL};
  const TfoTensor *indices;
  TRY(read_indices(op, tensor + 1, &indices));
  int64_t count = (int64_t)tfo_tensor_count(indices);
  TfoShape shape = source.tensor->shape;
  if (shape.rank < 1 || shape.dims[0] != count || count > FLAT_MAX_NODES)
    return give_up(op, "the tensor does not fit the indices");
  for (int64_t i = 0; i < count; i++) {
    FlatValue *row;
    TRY(check_index(op, tensor_int(indices, i), end));
    TRY(row_of(op, &source, i, &row));
    TRY(write_item(op, list, tensor_int(indices, i), row));
    list = op->results[0]->list;
  }
  return NULL;
}

static TfoError *scatter_into(const ListOp *op) {
  return scatter_rows(op, op->inputs[0]->list, 1, FLAT_MAX_NODES);
}

static TfoError *scatter(const ListOp *op) {
  FlatList list = {.dtype = op->inputs[0]->dtype};
  int64_t declared;
  TRY(read_shape(op, 2, &list.element));
  TRY(read_number(op, 3, "the length", &declared));
  list.length = declared == -1 ? 0 : declared;
  TRY(give_list(op, list));
  return scatter_rows(op, op->results[0]->list, 0, declared == -1 ? FLAT_MAX_NODES : declared);
}

static TfoError *length(const ListOp *op) {
  return add_integers(op, TFO_INT32, TFO_SCALAR, &op->inputs[0]->list->length, op->results);
}

/* Stacks the items at `indices`, or all if that is NULL. The last input is their shape. */
static TfoError *stack_items(const ListOp *op, const TfoTensor *indices) {
  const FlatList *list = op->inputs[0]->list;
  int64_t count = indices ? (int64_t)tfo_tensor_count(indices) : list->length;
  if (count > FLAT_MAX_NODES) return give_up(op, "there are too many indices");
  TfoShape asked;
  TRY(read_shape(op, op->node->input_count - 1, &asked));
  FlatValue **all = set_items(op, list);
  FlatValue **items = arena_alloc(op->builder->arena, count, sizeof(FlatValue *));
  if (!all || !items) return error_no_memory();
  for (int64_t i = 0; i < count; i++) {
    int64_t index = indices ? tensor_int(indices, i) : i;
    TRY(check_index(op, index, list->length));
    if (!all[index]) TRY(first_item(op, list, index, asked, &all[index]));
    items[i] = all[index];
  }
  if (!shape_is_compatible(items[0]->shape, asked))
    return give_up(op, "the items are not of the declared shape");
  FlatNode *pack;
  TRY(add_op(
      op, (FlatNode){.type = "Pack", .input_count = (int)count, .output_count = 1},
      TFO_ATTRS({"N", TFO_ATTR_INT, .i = count}, {"T", TFO_ATTR_DTYPE, .dtype = list->dtype}),
      items, &pack));
  op->results[0] = pack->outputs;
  return NULL;
}

static TfoError *stack(const ListOp *op) {
  const FlatList *list = op->inputs[0]->list;
  int64_t declared = flat_attr(op->node, "num_elements").i;
  if (!list->length || (declared != -1 && declared != list->length))
    return give_up(op, "the list is empty, or not of the declared length");
  return stack_items(op, NULL);
}

static TfoError *gather(const ListOp *op) {
  const TfoTensor *indices;
  TRY(read_indices(op, 1, &indices));
  return stack_items(op, indices);
}

/* Its second result is the first size of each item. */
static TfoError *concat(const ListOp *op) {
  const FlatList *list = op->inputs[0]->list;
  int64_t count = list->length;
  if (!count) return give_up(op, "the list is empty");
  TfoShape asked;
  TRY(read_shape(op, 1, &asked));
  FlatValue **all = set_items(op, list);
  FlatValue **parts = arena_alloc(op->builder->arena, count + 1, sizeof(FlatValue *));
  int64_t *lengths = arena_alloc(op->builder->arena, count, sizeof *lengths);
  if (!all || !parts || !lengths) return error_no_memory();
  for (int64_t i = 0; i < count; i++) {
    parts[i] = all[i];
    if (!parts[i] && has_row(list, i)) TRY(row_of(op, list->source, i, &parts[i]));
    if (!parts[i] || parts[i]->shape.rank < 1 || !shape_is_compatible(parts[i]->shape, asked))
      return give_up(op, "an item was never set, or is not of the declared shape");
    lengths[i] = parts[i]->shape.dims[0];
  }
  TRY(add_integers(op, TFO_INT64, TFO_SHAPE(count), lengths, &op->results[1]));
  op->results[0] = parts[0];
  if (count == 1) return NULL;
  TRY(add_integers(op, TFO_INT32, TFO_SCALAR, &(int64_t){0}, &parts[count]));
  FlatNode *joined;
  TRY(add_op(
      op, (FlatNode){.type = "ConcatV2", .input_count = (int)count + 1, .output_count = 1},
      TFO_ATTRS({"N", TFO_ATTR_INT, .i = count}, {"T", TFO_ATTR_DTYPE, .dtype = list->dtype}),
      parts, &joined));
  op->results[0] = joined->outputs;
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
      {"TensorListFromTensor", from_tensor, false, 0},
      {"TensorListReserve", reserve, false, -1},
      {"TensorListGetItem", get_item, true, -1},
      {"TensorListSetItem", set_item, true, 2},
      {"TensorListLength", length, true, -1},
      {"TensorListStack", stack, true, -1},
      {"EmptyTensorList", empty, false, -1},
      {"TensorListResize", resize, true, -1},
      {"TensorListPushBack", push_back, true, 1},
      {"TensorListScatterV2", scatter, false, 0},
      {"TensorListScatterIntoExistingList", scatter_into, true, 1},
      {"TensorListGather", gather, true, -1},
      {"TensorListConcatV2", concat, true, -1},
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
