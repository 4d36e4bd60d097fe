/* The labels of values, and what can be told of a value that has none. */
#include "data/component.h"

#include <stdlib.h>

#include "data/private.h"
#include "expr/shapes.h"
#include "graph/function.h"

static const char labels_key[] = "data.labels";

/* An eager function's scope may outlast the root's memory, so the table is freed by its last user.
 */
typedef struct Labels {
  Map by_value;
  size_t holds;
} Labels;

typedef struct Label {
  Labels *table;
  TfoOutput value;
  uint64_t id; /* of the op, whose address a later eager op may take */
  Component component;
} Label;

const char *kind_text(Kind kind) {
  static const char *const texts[] = {"dense", "sparse", "ragged", "a dataset"};
  return texts[kind];
}

int form_lead_rank(Form form, TfoShape shape) {
  return form.kind == KIND_SPARSE && shape.rank > 0 ? shape.rank - 1 : shape.rank;
}

static void drop_table(Labels *table) {
  if (!table || --table->holds) return;
  map_free(&table->by_value);
  free(table);
}

static void release_table(void *slot) { drop_table(*(Labels **)slot); }

static Labels *table_of(TfoScope *scope) {
  Labels **slot = scope_extension(scope, labels_key, sizeof *slot, release_table);
  if (slot && !*slot && (*slot = calloc(1, sizeof **slot))) (*slot)->holds = 1;
  if (slot && !*slot) tfo_scope_fail(scope, error_no_memory());
  return slot ? *slot : NULL;
}

static const Label *label_of(const TfoScope *scope, TfoOutput value) {
  Labels **slot = scope_find_extension(scope, labels_key);
  if (!slot || !*slot) return NULL;
  const Label *label = map_get_at(&(*slot)->by_value, value.op, value.index).pointer;
  return label && label->id == op_id(value.op) ? label : NULL;
}

static void remove_label(void *object) {
  const Label *label = object;
  Map *map = &label->table->by_value;
  if (map_get_at(map, label->value.op, label->value.index).pointer == label)
    map_put_at(map, label->value.op, label->value.index, (MapValue){0});
  drop_table(label->table);
}

void component_label(TfoScope *scope, TfoOutput value, Component component) {
  if (!scope_ok(scope) || !value.op || label_of(scope, value)) return;
  Labels *table = table_of(scope);
  Label *label = scope_alloc(scope, 1, sizeof *label);
  if (!label) return;
  *label = (Label){table, value, op_id(value.op), component};
  table->holds++;
  if (!scope_defer(scope, remove_label, label)) return;
  /* With room for one more, taking the label off again cannot fail. */
  if (!map_reserve(&table->by_value, 2)) tfo_scope_fail(scope, error_no_memory());
  if (scope_ok(scope)) map_put_at(&table->by_value, value.op, value.index, (MapValue){label, 0});
}

/* What is known now of the shape that a vector of sizes holds. */
static TfoShape shape_in(TfoScope *scope, TfoOutput sizes) {
  if (op_is(sizes.op, "Shape") && op_input_count(sizes.op))
    return tfo_output_shape(op_input(sizes.op, 0));
  int64_t rank = known_dim(sizes, 0);
  int64_t *dims = rank >= 0 && rank <= TFO_MAX_RANK ? scope_alloc(scope, rank, sizeof *dims) : NULL;
  if (!dims) return TFO_UNKNOWN_SHAPE;
  KnownInts known = known_ints(sizes);
  for (int i = 0; i < rank; i++) dims[i] = known.count == rank ? known.at[i] : -1;
  return (TfoShape){dims, (int)rank};
}

static Form sparse_form(TfoScope *scope, const TfoOp *serializer) {
  TfoShape shape = shape_in(scope, op_input(serializer, 2));
  if (op_is(serializer, "SerializeManySparse") && shape.rank > 0)
    shape = (TfoShape){shape.dims + 1, shape.rank - 1};
  return (Form){KIND_SPARSE, .dtype = tfo_output_dtype(op_input(serializer, 1)), .shape = shape};
}

/* The result that a call, or the first branch of a conditional, gives for the value, or a loop's
 * first value; or failed. */
static TfoOutput result_behind(TfoOutput value) {
  const TfoOp *op = value.op;
  if ((op_is(op, "While") || op_is(op, "StatelessWhile")) && value.index < op_input_count(op))
    return op_input(op, value.index);
  const char *attr = op_is(op, "If") || op_is(op, "StatelessIf")       ? "then_branch"
                     : op_is(op, "Case") || op_is(op, "StatelessCase") ? "branches"
                     : op_is(op, "PartitionedCall") || op_is(op, "StatefulPartitionedCall") ? "f"
                                                                                            : NULL;
  if (!attr || op_is_eager(op)) return FAILED_OUTPUT;
  TfoAttr found = tfo_op_attr(op, attr);
  TfoFunctions functions = attr_functions(&found);
  if (!functions.count || !functions.data[0]) return FAILED_OUTPUT;
  TfoOutputs results = function_results(functions.data[0]);
  return (size_t)value.index < results.count ? results.data[value.index] : FAILED_OUTPUT;
}

/* What holds for the other branches or rounds too. */
static Component of_any_branch(Component first) {
  Form form = first.form;
  if (form.kind != KIND_SPARSE && form.kind != KIND_RAGGED) return (Component){0};
  form.shape = form.kind == KIND_RAGGED && form.shape.rank == 1 ? form.shape : TFO_UNKNOWN_SHAPE;
  return (Component){.form = form};
}

Component component_of(TfoScope *scope, TfoOutput value) {
  bool branched = false;
  Component found = {0};
  while (scope && output_is_valid(value)) {
    const Label *label = label_of(scope, value);
    if (label) {
      found = label->component;
      break;
    }
    const TfoOp *op = value.op;
    if ((op_is(op, "SerializeSparse") || op_is(op, "SerializeManySparse")) && op_input_count(op)) {
      found.form = sparse_form(scope, op);
      break;
    }
    TfoOutput origin = function_origin(value);
    if (!output_equal(origin, value)) {
      value = origin;
    } else if ((op_is(op, "Identity") || op_is(op, "IdentityN")) && op_input_count(op)) {
      value = op_input(op, value.index);
    } else {
      value = result_behind(value);
      branched = true;
    }
  }
  return branched ? of_any_branch(found) : found;
}

Component component_copy(TfoScope *scope, Component component) {
  Form *form = &component.form;
  if (component.name) component.name = scope_format(scope, "%s", component.name);
  if (form->shape.rank > 0)
    form->shape.dims = scope_copy(scope, form->shape.dims, form->shape.rank, sizeof(int64_t));
  if (form->elements) form->elements = data_like(scope, form->elements, form->elements->shapes);
  return component;
}

TfoOutput component_renamed(TfoScope *scope, TfoOutput value, const char *name) {
  Component component = {name, component_of(scope, value).form};
  TfoOutput renamed = tfo_identity(scope, value);
  component_label(scope, renamed, component_copy(scope, component));
  return scope_ok(scope) ? renamed : FAILED_OUTPUT;
}

/* The sizes with a constant for each that is known, from which later ops get static shapes. */
static TfoOutput with_known_sizes(TfoScope *s, TfoOutput sizes, TfoShape known) {
  TfoOutputs computed = tfo_unpack(s, sizes, known.rank);
  TfoOutput *parts = scope_copy(s, computed.data, computed.count, sizeof *parts);
  if (!parts) return FAILED_OUTPUT;
  for (int i = 0; i < known.rank; i++)
    if (known.dims[i] >= 0) parts[i] = tfo_i64(s, known.dims[i]);
  return tfo_pack(s, ((TfoOutputs){parts, computed.count}));
}

TfoSparse component_sparse(TfoScope *s, TfoOutput value) {
  Form form = component_of(s, value).form;
  TfoSparse sparse = tfo_sparse_deserialize(s, value, form.dtype);
  TfoShape whole = tfo_output_shape(value);
  int lead = form_lead_rank(form, whole), rank = lead + form.shape.rank;
  if (!scope_ok(s) || lead < 0 || form.shape.rank < 0 || rank > TFO_MAX_RANK) return sparse;
  int64_t dims[TFO_MAX_RANK];
  bool knows_sizes = false;
  for (int i = 0; i < rank; i++) {
    dims[i] = i < lead ? whole.dims[i] : form.shape.dims[i - lead];
    knows_sizes |= dims[i] >= 0;
  }
  output_refine_shape(s, sparse.indices, TFO_SHAPE(-1, rank));
  output_refine_shape(s, sparse.shape, TFO_SHAPE(rank));
  if (knows_sizes) sparse.shape = with_known_sizes(s, sparse.shape, (TfoShape){dims, rank});
  return scope_ok(s) ? sparse : (TfoSparse){0};
}
