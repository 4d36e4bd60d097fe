/* Copying a frozen graph for inputs of known shapes. */
#include "rewrite/freeze/specialize.h"

#include <string.h>
#include <tfops/tensor.h>

#include "base/error.h"
#include "engine/process.h"
#include "graph/traits.h"
#include "tensor/shape.h"

/* In elements: what each copy may compute unasked, and when asked. */
enum { FOLD_LIMIT = 1 << 20, COMPUTE_LIMIT = 1 << 26 };

typedef struct Specializer {
  Builder builder;
  size_t visited;
} Specializer;

/* One run through a graph or body. */
typedef struct Frame {
  FlatValue **copies;         /* by the id of the original */
  VECTOR(FlatValue *) values; /* the inputs of the present node, and then its results */
} Frame;

static TfoError *copy_graph(Specializer *specializer, const FlatGraph *graph,
                            FlatValue *const *arguments, FlatValue **results);

static TfoError *compute_node(FoldCache *folds, FlatNode *node) {
  for (int i = 0; i < node->output_count; i++)
    if (shape_count(node->outputs[i].shape) > COMPUTE_LIMIT)
      return error_new(TFO_UNIMPLEMENTED, "%s: a constant of the shape %s is too large to keep",
                       node->name, shape_text(node->outputs[i].shape).text);
  return fold_evaluate(folds, node);
}

TfoError *flat_compute(FlatGraph *specialized, FlatValue *value) {
  if (value->known || !value->is_computable) return NULL;
  VECTOR(FlatNode *) waiting = {0};
  TfoError *error = vector_push(&waiting, value->node) ? NULL : error_no_memory();
  while (!error && waiting.count) {
    FlatNode *node = waiting.data[waiting.count - 1];
    int i = 0;
    while (i < node->input_count && node->inputs[i]->known) i++;
    if (i < node->input_count) {
      if (!vector_push(&waiting, node->inputs[i]->node)) error = error_no_memory();
      continue;
    }
    error = compute_node(&((OwnedGraph *)specialized)->folds, node);
    waiting.count--;
  }
  vector_free(&waiting);
  return error;
}

static bool has_shapes(const FlatNode *node) {
  for (int i = 0; i < node->output_count; i++)
    if (shape_count(node->outputs[i].shape) < 0) return false;
  return true;
}

/* Shapes may follow from values that were too large to compute or to show. */
static TfoError *insist_on_shapes(Builder *builder, FlatNode *node) {
  if (node->outputs->is_computable) return flat_compute(builder->graph, node->outputs);
  for (int i = 0; i < node->input_count; i++)
    if (dtype_is_integer(node->inputs[i]->dtype))
      TRY(flat_compute(builder->graph, node->inputs[i]));
  return fold_infer(builder->folds, node, true);
}

static TfoError *refuse_list(const char *name) {
  return error_new(TFO_UNIMPLEMENTED, "%s: there is no step for this use of a tensor list", name);
}

TfoError *specialize_add(Builder *builder, const FlatNode *like, FlatValue *const *inputs,
                         FlatNode **node) {
  bool is_computable = like->is_pure;
  for (int i = 0; i < like->input_count; i++) {
    if (inputs[i]->list) return refuse_list(like->name);
    is_computable &= inputs[i]->is_computable;
  }
  TRY(builder_add(builder, like, inputs, node));
  for (int i = 0; i < like->output_count; i++) (*node)->outputs[i].is_computable = is_computable;
  TRY(fold(builder->folds, *node, FOLD_LIMIT));
  return has_shapes(*node) ? NULL : insist_on_shapes(builder, *node);
}

TfoError *specialize_integers(Builder *builder, TfoDType dtype, TfoShape shape,
                              const int64_t *numbers, const TfoTensor **tensor) {
  size_t count = (size_t)shape_count(shape);
  int32_t *narrow = arena_alloc(builder->arena, count, sizeof *narrow);
  if (!narrow) return error_no_memory();
  for (size_t i = 0; dtype == TFO_INT32 && i < count; i++)
    if (__builtin_add_overflow(numbers[i], 0, &narrow[i]))
      return error_invalid("a size is too large for an int32");
  TfoTensor *made;
  const void *values = dtype == TFO_INT32 ? (const void *)narrow : numbers;
  TRY(tfo_tensor_new(dtype, shape, values, &made));
  *tensor = made;
  return fold_cache_keep(builder->folds, made);
}

TfoError *specialize_number(Builder *builder, const FlatNode *node, const char *what,
                            FlatValue *value, int64_t *number) {
  TRY(flat_compute(builder->graph, value));
  if (value_is_number(value, number)) return NULL;
  return error_new(TFO_UNIMPLEMENTED, "%s (%s): %s is not known until it runs", node->type,
                   node->name, what);
}

static TfoError *add_measure(Builder *builder, const FlatNode *like, FlatValue *const *inputs,
                             FlatNode **node) {
  TRY(builder_add(builder, like, inputs, node));
  for (int i = 0; i < like->output_count; i++) {
    if (inputs[i]->list) return refuse_list(like->name);
    TfoShape shape = inputs[i]->shape;
    int64_t rank = shape.rank;
    int64_t scalar = flat_is(like, "Rank") ? rank : shape_count(shape);
    bool is_scalar = flat_is(like, "Rank") || flat_is(like, "Size");
    const TfoTensor *tensor;
    TRY(specialize_integers(builder, like->outputs[i].dtype, (TfoShape){&rank, !is_scalar},
                            is_scalar ? &scalar : shape.dims, &tensor));
    value_set_known(&(*node)->outputs[i], tensor);
  }
  return NULL;
}

static TfoError *add_resource(Builder *builder, const FlatNode *like, FlatNode **node) {
  if (like->output_count != 1 || like->outputs->dtype != TFO_RESOURCE)
    return error_new(TFO_UNIMPLEMENTED,
                     "%s (%s): there are no steps for TensorFlow 1's control flow and references",
                     like->type, like->name);
  TRY(builder_add(builder, like, NULL, node));
  (*node)->outputs->dtype = TFO_RESOURCE;
  (*node)->outputs->shape = TFO_SCALAR;
  return NULL;
}

/* Constants and handles are copied when they are first read. Only what is read needs a shape. */
static TfoError *find_copy(Builder *builder, Frame *frame, const FlatValue *value,
                           FlatValue **copy) {
  FlatValue **slot = &frame->copies[value->id];
  if (!*slot && value->known)
    TRY(builder_constant(builder, value->node->name, value->known, true, slot));
  if (!*slot) {
    FlatNode *node;
    TRY(add_resource(builder, value->node, &node));
    *slot = node->outputs;
  }
  *copy = *slot;
  if ((*copy)->list || shape_count((*copy)->shape) >= 0) return NULL;
  return error_new(TFO_UNIMPLEMENTED, "%s (%s): the shape of its result is not known until it runs",
                   (*copy)->node->type, (*copy)->node->name);
}

static TfoError *unroll(Specializer *specializer, const FlatNode *node, FlatValue **state,
                        FlatValue **results) {
  size_t bytes = node->input_count * sizeof(FlatValue *);
  for (;;) {
    FlatValue *condition;
    int64_t goes_on;
    memcpy((void *)results, (void *)state, bytes);
    TRY(copy_graph(specializer, node->bodies[0], results, &condition));
    TRY(specialize_number(&specializer->builder, node, "the count of passes", condition, &goes_on));
    if (!goes_on) return NULL;
    TRY(copy_graph(specializer, node->bodies[1], results, state));
  }
}

static TfoError *expand(Specializer *specializer, const FlatNode *node, FlatValue **inputs,
                        FlatValue **results) {
  if (node->traits & TRAIT_LOOP) return unroll(specializer, node, inputs, results);
  if (node->traits & TRAIT_CALL) return copy_graph(specializer, node->bodies[0], inputs, results);
  int64_t number;
  TRY(specialize_number(&specializer->builder, node, "the branch to take", inputs[0], &number));
  inputs[0]->chose_branch = true;
  const FlatGraph *branch = node->bodies[branch_taken(node->type, node->body_count, number)];
  return copy_graph(specializer, branch, inputs + 1, results);
}

static TfoError *copy_node(Specializer *specializer, const FlatNode *node, FlatValue **inputs,
                           FlatValue **results) {
  Builder *builder = &specializer->builder;
  if (node->body_count) return expand(specializer, node, inputs, results);
  if (flat_resolves_list(node)) return resolve_list(builder, node, inputs, results);
  if (flat_is(node, "EnsureShape") &&
      shape_is_compatible(inputs[0]->shape, flat_attr(node, "shape").shape)) {
    results[0] = inputs[0];
    return NULL;
  }
  if (flat_is(node, "Assert")) {
    int64_t holds;
    TRY(flat_compute(builder->graph, inputs[0]));
    if (value_is_number(inputs[0], &holds) && holds) return NULL;
  }
  FlatNode *copy;
  if (node->outside)
    TRY(add_resource(builder, node, &copy));
  else if (flat_reads_only_shapes(node))
    TRY(add_measure(builder, node, inputs, &copy));
  else
    TRY(specialize_add(builder, node, inputs, &copy));
  for (int i = 0; i < node->output_count; i++) results[i] = &copy->outputs[i];
  return NULL;
}

static TfoError *copy_nodes(Specializer *specializer, const FlatGraph *graph, Frame *frame) {
  for (size_t at = 0; at < graph->node_count; at++) {
    const FlatNode *node = graph->nodes[at];
    if (node->output_count && (node->outputs->known || node->outputs->holds)) continue;
    if (!vector_reserve(&frame->values, node->input_count + node->output_count + 1))
      return error_no_memory();
    FlatValue **inputs = frame->values.data;
    FlatValue **results = inputs + node->input_count;
    for (int i = 0; i < node->input_count; i++)
      TRY(find_copy(&specializer->builder, frame, node->inputs[i], &inputs[i]));
    TRY(copy_node(specializer, node, inputs, results));
    for (int i = 0; i < node->output_count; i++) frame->copies[node->outputs[i].id] = results[i];
  }
  return NULL;
}

/* It recurses only as deep as bodies are nested, which freezing has bounded. */
static TfoError *copy_graph(Specializer *specializer, const FlatGraph *graph,
                            FlatValue *const *arguments, FlatValue **results) {
  specializer->visited += graph->node_count + 1;
  if (specializer->visited > FLAT_MAX_NODES)
    return error_new(TFO_UNIMPLEMENTED, "its loops unroll to more than %d ops", FLAT_MAX_NODES);
  Frame frame = {.copies = calloc(graph->value_count + 1, sizeof(FlatValue *))};
  if (!frame.copies) return error_no_memory();
  for (size_t i = 0; i < graph->input_count; i++) frame.copies[graph->inputs[i]->id] = arguments[i];
  TfoError *error = copy_nodes(specializer, graph, &frame);
  for (size_t i = 0; !error && i < graph->output_count; i++)
    error = find_copy(&specializer->builder, &frame, graph->outputs[i], &results[i]);
  vector_free(&frame.values);
  free((void *)frame.copies);
  return error;
}

static TfoError *bind_input(Builder *builder, const FlatValue *original, TfoShape shape,
                            FlatValue *input) {
  TRY(shape_check(shape));
  if (shape_count(shape) < 0 || !shape_is_compatible(shape, original->shape))
    return error_invalid("input %d cannot have the shape %s", input->index, shape_text(shape).text);
  input->dtype = original->dtype;
  input->shape.dims = arena_copy(builder->arena, shape.dims, shape.rank, sizeof(int64_t));
  input->shape.rank = shape.rank;
  return input->shape.dims ? NULL : error_no_memory();
}

static TfoError *specialize(Specializer *specializer, const FlatGraph *frozen,
                            const TfoShape *shapes, const TfoTensor *const *values) {
  Builder *builder = &specializer->builder;
  FlatGraph *graph = builder->graph;
  TRY(builder_begin(builder, frozen->input_count, frozen->output_count));
  FlatValue **arguments =
      arena_copy(builder->arena, (void *)graph->inputs, graph->input_count, sizeof(FlatValue *));
  if (!arguments) return error_no_memory();
  for (size_t i = 0; i < graph->input_count; i++) {
    TRY(bind_input(builder, frozen->inputs[i], shapes[i], graph->inputs[i]));
    if (values && values[i])
      TRY(builder_constant(builder, "input", values[i], false, &arguments[i]));
  }
  TRY(copy_graph(specializer, frozen, arguments, graph->outputs));
  for (size_t i = 0; i < graph->output_count; i++)
    if (graph->outputs[i]->list) return refuse_list("an output");
  return builder_finish(builder);
}

TfoError *flat_specialize_with(const FlatGraph *frozen, const TfoShape *shapes,
                               const TfoTensor *const *values, FlatGraph **specialized) {
  *specialized = NULL;
  TRY(process_claim_engine());
  OwnedGraph *owned = calloc(1, sizeof *owned);
  if (!owned) return error_no_memory();
  Specializer specializer = {
      .builder = {.graph = &owned->graph, .arena = &owned->arena, .folds = &owned->folds}};
  TfoError *error = specialize(&specializer, frozen, shapes, values);
  builder_end(&specializer.builder);
  fold_cache_rest(&owned->folds);
  if (error)
    flat_free(&owned->graph);
  else
    *specialized = &owned->graph;
  return error;
}

TfoError *flat_specialize(const FlatGraph *frozen, const TfoShape *shapes,
                          FlatGraph **specialized) {
  return flat_specialize_with(frozen, shapes, NULL, specialized);
}
