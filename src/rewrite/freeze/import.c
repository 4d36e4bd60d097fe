/* From op records to nodes, without what only passes values on, and with constants folded. */
#include "rewrite/freeze/import.h"

#include <string.h>
#include <tfops/tensor.h>

#include "graph/op.h"
#include "graph/scope.h"
#include "graph/walk.h"
#include "rewrite/imported_body.h"
#include "tensor/shape.h"

/* What an output has on the side of a Switch that is not taken. The op's own key has it too. */
static FlatValue dead;
enum { WHOLE_OP = -1 };

static const char *name_of(const Import *import, const TfoOp *op) {
  const char *name = tfo_op_name(op);
  static const char prefix[] = "node/"; /* of the records of an imported function */
  bool has_prefix = import->depth && strncmp(name, prefix, strlen(prefix)) == 0;
  return has_prefix ? name + strlen(prefix) : name;
}

static TfoError *refuse_dataflow(Import *import, const TfoOp *op) {
  import->met_dataflow = !import->depth;
  return error_new(TFO_UNIMPLEMENTED, "%s (%s): it uses TensorFlow 1's control flow or references",
                   name_of(import, op), tfo_op_type(op));
}

static bool is_opaque(TfoDType dtype) { return dtype == TFO_RESOURCE || dtype == TFO_VARIANT; }

static bool is_pure(const TfoOp *op) {
  if (op_def(op)->is_stateful || op_def(op)->has_functions || strstr(tfo_op_type(op), "Random") ||
      strncmp(tfo_op_type(op), "Stateless", strlen("Stateless")) == 0 ||
      op_has_trait(op, TRAIT_READS_FILES | TRAIT_MATCHES_FILES))
    return false;
  const TfoOutputs lists[] = {tfo_op_inputs(op), tfo_op_outputs(op)};
  for (size_t list = 0; list < COUNT_OF(lists); list++)
    for (size_t i = 0; i < lists[list].count; i++)
      if (is_opaque(tfo_output_dtype(lists[list].data[i]))) return false;
  return true;
}

static TfoError *portable_attrs(Arena *arena, const TfoOp *op, TfoAttrs *attrs) {
  TRY(op_complete_attrs(op));
  TfoAttrs all = tfo_op_attrs(op);
  TfoAttr *kept = arena_alloc(arena, all.count, sizeof *kept);
  if (!kept) return error_no_memory();
  *attrs = (TfoAttrs){kept, 0};
  for (size_t i = 0; i < all.count; i++)
    if (all.data[i].kind && (all.data[i].name[0] != '_' || attr_is_portable(all.data[i].name)))
      kept[attrs->count++] = all.data[i];
  return NULL;
}

/* An op that the engine refuses stays, to fail when and if it runs. */
static TfoError *try_fold(Import *import, FlatNode *node, FlatValue **results) {
  Builder *builder = import->builder;
  if (!node->is_pure) return NULL;
  TRY(fold_classify(builder->folds, node));
  for (int i = 0; i < node->input_count; i++)
    if (!node->inputs[i]->known) return NULL;
  TfoError *error = fold(builder->folds, node, INT64_MAX);
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  tfo_error_free(error);
  for (int i = 0; i < node->output_count && node->outputs[i].known; i++)
    TRY(builder_constant(builder, node->name, node->outputs[i].known, true, &results[i]));
  return NULL;
}

static TfoError *add_node(Import *import, const TfoOp *op, FlatNode like, FlatValue *const *inputs,
                          FlatNode **node, FlatValue **results) {
  TfoOutputs outputs = tfo_op_outputs(op);
  like.name = name_of(import, op);
  like.output_count = (int)outputs.count;
  TRY(builder_add(import->builder, &like, inputs, node));
  for (size_t i = 0; i < outputs.count; i++) {
    results[i] = &(*node)->outputs[i];
    results[i]->dtype = tfo_output_dtype(outputs.data[i]);
  }
  return try_fold(import, *node, results);
}

TfoError *import_copy(Import *import, TfoOp *op, FlatValue *const *inputs, FlatNode **node,
                      FlatValue **results) {
  FlatNode like = {.type = tfo_op_type(op),
                   .input_count = (int)tfo_op_inputs(op).count,
                   .traits = op_def(op)->traits,
                   .is_pure = is_pure(op),
                   .reads = op_effect(op) == EFFECT_READS,
                   /* A check counts here, so that it stays though nothing reads it. */
                   .writes = op_effect(op) == EFFECT_WRITES || op_effect(op) == EFFECT_CHECKS};
  TRY(portable_attrs(import->builder->arena, op, &like.attrs));
  return add_node(import, op, like, inputs, node, results);
}

static TfoError *add_outside(Import *import, TfoOp *op, bool writes, FlatValue **results) {
  FlatNode like = {
      .type = tfo_op_type(op), .traits = op_def(op)->traits, .outside = op, .writes = writes};
  FlatNode *node;
  return add_node(import, op, like, NULL, &node, results);
}

/* Small, and the same object each time, so that what is folded from it is shared. */
static TfoError *add_scalar(Import *import, const TfoOp *op, int32_t number, FlatValue **value) {
  Freezer *freezer = import->freezer;
  TfoTensor *tensor = map_get_at(&freezer->variables, freezer, number).pointer;
  if (!tensor) {
    TRY(tfo_tensor_new(TFO_INT32, TFO_SCALAR, &number, &tensor));
    TRY(fold_cache_keep(&freezer->folds, tensor));
    if (!map_put_at(&freezer->variables, freezer, number, (MapValue){.pointer = tensor}))
      return error_no_memory();
  }
  return builder_constant(import->builder, name_of(import, op), tensor, true, value);
}

static TfoError *add_in_place_of(Import *import, const TfoOp *op, const char *type, TfoAttrs attrs,
                                 FlatValue *const *inputs, int count, FlatValue **results) {
  FlatNode like = {.input_count = count};
  TRY(builder_describe(import->builder, type, attrs, &like));
  FlatNode *node;
  return add_node(import, op, like, inputs, &node, results);
}

static TfoError *add_ones(Import *import, TfoOp *op, FlatValue *shape, FlatValue **results) {
  TfoDType dtype = tfo_output_dtype((TfoOutput){op, 0});
  FlatValue *one, *operands[2] = {shape};
  TRY(add_scalar(import, op, 1, &one));
  TRY(add_in_place_of(import, op, "Cast",
                      TFO_ATTRS({"SrcT", TFO_ATTR_DTYPE, .dtype = TFO_INT32},
                                {"DstT", TFO_ATTR_DTYPE, .dtype = dtype}),
                      &one, 1, &operands[1]));
  return add_in_place_of(import, op, "Fill",
                         TFO_ATTRS({"T", TFO_ATTR_DTYPE, .dtype = dtype},
                                   {"index_type", TFO_ATTR_DTYPE, .dtype = shape->dtype}),
                         operands, 2, results);
}

/* Leaves results[0] NULL if the op is no read that can do without the handle. */
static TfoError *import_read(Import *import, const TfoOp *op, FlatValue *const *inputs,
                             FlatValue **results) {
  const TfoTensor *tensor = inputs[0]->holds;
  TfoDType dtype = tfo_tensor_dtype(tensor);
  FlatValue *operands[3];
  const char *name = inputs[0]->node ? inputs[0]->node->name : name_of(import, op);
  TRY(builder_constant(import->builder, name, tensor, true, &operands[0]));
  if (op_is(op, "VariableShape"))
    return add_in_place_of(
        import, op, "Shape",
        TFO_ATTRS({"T", TFO_ATTR_DTYPE, .dtype = dtype}, tfo_op_attr(op, "out_type")), operands, 1,
        results);
  if (tfo_op_attr(op, "dtype").dtype != dtype) return NULL;
  if (op_is(op, "ReadVariableOp")) results[0] = operands[0];
  if (tfo_op_inputs(op).count != 2) return NULL;
  operands[1] = inputs[1];
  TfoAttr batch_dims = tfo_op_attr(op, "batch_dims");
  TfoAttrs attrs =
      TFO_ATTRS({"Tparams", TFO_ATTR_DTYPE, .dtype = dtype}, tfo_op_attr(op, "Tindices"),
                {"Taxis", TFO_ATTR_DTYPE, .dtype = TFO_INT32}, batch_dims);
  if (op_is(op, "ResourceGatherNd"))
    return add_in_place_of(import, op, "GatherNd", attrs, operands, 2, results);
  if (!op_is(op, "ResourceGather") || batch_dims.i < 0 || batch_dims.i > TFO_MAX_RANK) return NULL;
  TRY(add_scalar(import, op, (int32_t)batch_dims.i, &operands[2]));
  return add_in_place_of(import, op, "GatherV2", attrs, operands, 3, results);
}

/* Variables and tables stay the session's own. */
static TfoError *import_source(Import *import, TfoOp *op, FlatValue **results) {
  const TfoTensor *tensor = map_get_at(&import->freezer->variables, op, 0).pointer;
  bool is_ref = tfo_output_is_ref((TfoOutput){op, 0});
  if (is_ref && tensor)
    return builder_constant(import->builder, tfo_op_name(op), tensor, true, results);
  if (is_ref && !import->outside.count) return refuse_dataflow(import, op);
  if (import->depth)
    return error_new(TFO_UNIMPLEMENTED, "%s (%s): a function makes a resource of its own",
                     name_of(import, op), tfo_op_type(op));
  TRY(add_outside(import, op, false, results));
  results[0]->holds = tensor;
  return NULL;
}

static TfoError *import_switch(Import *import, const TfoOp *op, FlatValue *const *inputs,
                               FlatValue **results) {
  int64_t side;
  if (!value_is_number(inputs[1], &side)) return refuse_dataflow(import, op);
  results[side != 0] = inputs[0];
  results[side == 0] = &dead;
  return NULL;
}

static TfoError *import_merge(Import *import, const TfoOp *op, FlatValue *const *inputs,
                              FlatValue **results) {
  results[0] = results[1] = &dead;
  for (size_t i = 0; i < tfo_op_inputs(op).count; i++) {
    if (inputs[i] == &dead) continue;
    if (results[0] != &dead) return refuse_dataflow(import, op);
    results[0] = inputs[i];
    TRY(add_scalar(import, op, (int32_t)i, &results[1]));
  }
  return NULL;
}

bool freeze_passes_on(const char *type) {
  static const char *const types[] = {
      "Identity",        "IdentityN", "NoOp",        "ControlTrigger", "PlaceholderWithDefault",
      "PreventGradient", "Snapshot",  "StopGradient"};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (strcmp(type, types[i]) == 0) return true;
  return false;
}

static bool is_source(TfoOp *op) {
  TfoOutput first = {op, 0};
  return !tfo_op_inputs(op).count && !op_def(op)->has_functions &&
         (tfo_output_is_ref(first) || tfo_output_dtype(first) == TFO_RESOURCE);
}

static TfoError *import_op(Import *import, TfoOp *op, FlatValue *const *inputs,
                           FlatValue **results) {
  size_t input_count = tfo_op_inputs(op).count;
  if (op_is(op, "Const")) {
    TRY(op_complete_attrs(op));
    return builder_constant(import->builder, name_of(import, op), tfo_op_attr(op, "value").tensor,
                            true, results);
  }
  if (is_source(op)) return import_source(import, op, results);
  if (map_get_at(&import->outside, op, 0).index)
    return add_outside(import, op, import->outside_writes, results);
  if (op_has_trait(op, TRAIT_PLACEHOLDER))
    return error_new(TFO_UNIMPLEMENTED, "it needs '%s', which is no input", tfo_op_name(op));
  if (op_has_trait(op, TRAIT_SWITCH)) return import_switch(import, op, inputs, results);
  if (op_is(op, "Merge")) return import_merge(import, op, inputs, results);
  if (op_has_trait(op, TRAIT_DATAFLOW) || op_def(op)->has_refs) return refuse_dataflow(import, op);
  if (freeze_passes_on(tfo_op_type(op))) {
    for (size_t i = 0; i < input_count; i++) results[i] = inputs[i];
    return NULL;
  }
  if (op_has_trait(op, TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP))
    return import_call(import, op, inputs, results);
  int64_t holds;
  if (op_is(op, "Assert") && value_is_number(inputs[0], &holds) && holds) return NULL;
  if (input_count && inputs[0]->holds && op_has_trait(op, TRAIT_ONLY_READS)) {
    results[0] = NULL;
    TRY(import_read(import, op, inputs, results));
    if (results[0]) return NULL;
  }
  FlatValue *mask_shape = dropout_keeps_all(tfo_op_type(op), inputs);
  if (mask_shape) return add_ones(import, op, mask_shape, results);
  FlatNode *node;
  return import_copy(import, op, inputs, &node, results);
}

typedef struct Pass {
  Import *import;
  Map *bound;
  VECTOR(FlatValue *) values; /* the inputs of the present op, and then its results */
} Pass;

static FlatValue *find(const Pass *pass, const TfoOp *op, int index) {
  return map_get_at(pass->bound, op, index).pointer;
}

/* Nothing waits for an op whose result is given. */
static TfoOp *needed_edge(TfoOp *op, int edge, void *user) {
  const Pass *pass = user;
  if (map_get_at(&pass->import->outside, op, 0).index) return NULL;
  TfoOutputs inputs = tfo_op_inputs(op);
  if ((size_t)edge < inputs.count)
    return find(pass, inputs.data[edge].op, inputs.data[edge].index) ? NULL : inputs.data[edge].op;
  TfoOp *control = tfo_op_control_inputs(op).data[edge - inputs.count];
  return tfo_op_outputs(control).count == 1 && find(pass, control, 0) ? NULL : control;
}

/* Gathers an op's inputs, and tells whether it lies on a side that is not taken. */
static TfoError *gather(Pass *pass, TfoOp *op, bool *is_dead) {
  *is_dead = false;
  if (map_get_at(&pass->import->outside, op, 0).index) return NULL;
  TfoOutputs inputs = tfo_op_inputs(op);
  for (size_t i = 0; i < inputs.count; i++) {
    pass->values.data[i] = find(pass, inputs.data[i].op, inputs.data[i].index);
    if (!pass->values.data[i]) return refuse_dataflow(pass->import, op);
    *is_dead |= pass->values.data[i] == &dead;
  }
  TfoOps controls = tfo_op_control_inputs(op);
  for (size_t i = 0; i < controls.count; i++)
    *is_dead |= find(pass, controls.data[i], WHOLE_OP) == &dead;
  *is_dead &= !op_is(op, "Merge");
  return NULL;
}

static TfoError *visit(Pass *pass, TfoOp *op) {
  size_t input_count = tfo_op_inputs(op).count;
  size_t output_count = tfo_op_outputs(op).count;
  if (!vector_reserve(&pass->values, input_count + output_count + 1) ||
      !map_reserve(pass->bound, output_count + 1))
    return error_no_memory();
  FlatValue **results = pass->values.data + input_count;
  bool is_dead;
  TRY(gather(pass, op, &is_dead));
  if (!is_dead) TRY(import_op(pass->import, op, pass->values.data, results));
  if (op_is(op, "Merge")) is_dead = results[0] == &dead;
  if (is_dead) map_put_at(pass->bound, op, WHOLE_OP, (MapValue){.pointer = &dead});
  for (int i = 0; i < (int)output_count; i++)
    if (!find(pass, op, i))
      map_put_at(pass->bound, op, i, (MapValue){.pointer = is_dead ? &dead : results[i]});
  return NULL;
}

TfoError *import_ops(Import *import, Map *bound, TfoOp *last_write, TfoOutputs results,
                     FlatValue **values) {
  Pass pass = {.import = import, .bound = bound};
  Walk walk = {.edge = needed_edge, .user = &pass};
  TfoError *error = walk_from(&walk, last_write);
  for (size_t i = 0; !error && i < results.count; i++)
    if (!find(&pass, results.data[i].op, results.data[i].index))
      error = walk_from(&walk, results.data[i].op);
  if (!error) error = scope_status(import->freezer->scope);
  import->visited += walk.ops.count + 1;
  if (!error && import->visited > FLAT_MAX_NODES)
    error = error_new(TFO_UNIMPLEMENTED, "its calls expand to more than %d ops", FLAT_MAX_NODES);
  for (size_t i = 0; !error && i < walk.ops.count; i++) error = visit(&pass, walk.ops.data[i]);
  for (size_t i = 0; !error && i < results.count; i++) {
    values[i] = find(&pass, results.data[i].op, results.data[i].index);
    if (values[i] == &dead)
      error = error_new(TFO_UNIMPLEMENTED, "'%s' is on a side of a Switch that is never taken",
                        tfo_op_name(results.data[i].op));
  }
  walk_free(&walk);
  vector_free(&pass.values);
  return error;
}
