#include "rewrite/freeze/fold.h"

#include <string.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "graph/attr.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/freeze/builder.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* In elements. A shape is short, and a small tensor is worth computing however it is made. */
enum { SHORT = 64, SMALL = 1 << 14 };

typedef struct Kind {
  struct Kind *next;
  TfoAttrs attrs;
} Kind;

/* For each output. */
typedef struct Answer {
  TfoSpec spec;
  const TfoTensor *tensor;
} Answer;

typedef enum Question { ASK_SHAPES, ASK_SHAPES_WITH_ALL, ASK_VALUES } Question;

void fold_cache_rest(FoldCache *folds) {
  tfo_scope_free(folds->scratch);
  folds->scratch = NULL;
  map_free(&folds->placeholders);
}

void fold_cache_free(FoldCache *folds) {
  fold_cache_rest(folds);
  map_free(&folds->kinds);
  map_free(&folds->answers);
  vector_free(&folds->key);
  arena_free(&folds->arena);
}

TfoError *fold_cache_keep(FoldCache *folds, TfoTensor *tensor) {
  return arena_defer(&folds->arena, tensor_release, tensor) ? NULL : error_no_memory();
}

static bool attrs_are_equal(TfoAttrs a, TfoAttrs b) {
  for (size_t i = 0; a.count == b.count && i < a.count; i++)
    if (!attr_equal(&a.data[i], &b.data[i])) return false;
  return a.count == b.count;
}

/* The list of attrs is copied, since the cache may outlive the node. */
TfoError *fold_classify(FoldCache *folds, FlatNode *node) {
  if (node->kind) return NULL;
  Kind *first = map_get(&folds->kinds, node->type);
  Kind *kind = first;
  while (kind && !attrs_are_equal(kind->attrs, node->attrs)) kind = kind->next;
  if (!kind) {
    kind = arena_alloc(&folds->arena, 1, sizeof *kind);
    TfoAttr *attrs = arena_copy(&folds->arena, node->attrs.data, node->attrs.count, sizeof *attrs);
    if (!kind || !attrs || !map_put(&folds->kinds, node->type, kind)) return error_no_memory();
    *kind = (Kind){first, {attrs, node->attrs.count}};
  }
  node->kind = kind;
  return NULL;
}

/* Two letters a byte, which makes any bytes the text of a key. */
static bool key_add(FoldCache *folds, const void *bytes, size_t size) {
  if (!vector_reserve(&folds->key, 2 * size + 1)) return false;
  for (size_t i = 0; i < size; i++) {
    unsigned byte = ((const unsigned char *)bytes)[i];
    folds->key.data[folds->key.count++] = (char)('a' + (byte >> 4));
    folds->key.data[folds->key.count++] = (char)('a' + (byte & 15));
  }
  folds->key.data[folds->key.count] = '\0';
  return true;
}

static bool key_add_spec(FoldCache *folds, const FlatValue *value) {
  const uint8_t head[] = {(uint8_t)value->dtype, (uint8_t)value->shape.rank};
  size_t rank = value->shape.rank > 0 ? value->shape.rank : 0;
  return key_add(folds, head, sizeof head) &&
         key_add(folds, value->shape.dims, rank * sizeof(int64_t));
}

static bool is_short(const FlatValue *value) {
  return tfo_tensor_data(value->known) && tfo_tensor_count(value->known) <= SHORT;
}

static bool is_shown(const FlatValue *value, Question question) {
  if (!value->known || question == ASK_VALUES) return value->known != NULL;
  return dtype_is_integer(value->dtype) && (question == ASK_SHAPES_WITH_ALL || is_short(value));
}

static bool key_add_input(FoldCache *folds, const FlatValue *value, Question question) {
  bool shows = is_shown(value, question);
  if (!key_add_spec(folds, value) || !key_add(folds, &shows, sizeof shows)) return false;
  if (!shows) return true;
  if (!is_short(value)) return key_add(folds, (const void *)&value->known, sizeof(TfoTensor *));
  return key_add(folds, tfo_tensor_data(value->known),
                 tfo_tensor_count(value->known) * tfo_dtype_size(value->dtype));
}

static TfoOutput placeholder_for(FoldCache *folds, const FlatValue *value) {
  TfoScope *scope = folds->scratch;
  folds->key.count = 0;
  if (!key_add_spec(folds, value)) scope_check(scope, error_no_memory());
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  TfoOutput found = {map_get(&folds->placeholders, folds->key.data), 0};
  if (found.op) return found;
  found = tfo_placeholder(scope, value->dtype, .shape = value->shape);
  const char *key = scope_copy(scope, folds->key.data, folds->key.count + 1, 1);
  if (key && !map_put(&folds->placeholders, key, found.op)) scope_check(scope, error_no_memory());
  return found;
}

static TfoError *ask_shapes(FoldCache *folds, const FlatNode *node, Question question,
                            Answer *answers) {
  if (!folds->scratch) folds->scratch = tfo_scope_new();
  TfoScope *scope = folds->scratch;
  TfoOutput *inputs = scope_alloc(scope, node->input_count, sizeof *inputs);
  for (int i = 0; inputs && i < node->input_count; i++)
    inputs[i] = is_shown(node->inputs[i], question)
                    ? constant_from_tensor(scope, node->inputs[i]->known)
                    : placeholder_for(folds, node->inputs[i]);
  TfoOp *op = flat_build(scope_unguarded(scope), node->type, node->attrs,
                         (TfoOutputs){inputs, node->input_count}, TFO_NO_OPS);
  for (int i = 0; op && i < node->output_count; i++) {
    TfoShape shape = tfo_output_shape((TfoOutput){op, i});
    shape.dims =
        arena_copy(&folds->arena, shape.dims, shape.rank > 0 ? shape.rank : 0, sizeof(int64_t));
    scope_check(scope, shape.dims ? shape_check(shape) : error_no_memory());
    answers[i].spec = (TfoSpec){tfo_output_dtype((TfoOutput){op, i}), shape};
  }
  TfoError *error = scope_status(scope);
  if (error) fold_cache_rest(folds);
  return error;
}

static TfoError *ask_values(FoldCache *folds, const FlatNode *node, Answer *answers) {
  TfoTensor **tensors = calloc(node->input_count + node->output_count + 1, sizeof(TfoTensor *));
  if (!tensors) return error_no_memory();
  const TfoTensor **inputs = (const TfoTensor **)tensors + node->output_count;
  for (int i = 0; i < node->input_count; i++) inputs[i] = node->inputs[i]->known;
  TfoError *error = evaluate_op(node->type, node->attrs, (TfoTensors){inputs, node->input_count},
                                tensors, node->output_count);
  for (int i = 0; i < node->output_count; i++) {
    answers[i].tensor = tensors[i];
    if (error)
      tfo_tensor_free(tensors[i]);
    else
      error = fold_cache_keep(folds, tensors[i]);
  }
  free((void *)tensors);
  return error;
}

static TfoError *ask(FoldCache *folds, FlatNode *node, Question question) {
  TRY(fold_classify(folds, node));
  folds->key.count = 0;
  bool is_whole = key_add(folds, &(uint8_t){question}, 1) &&
                  key_add(folds, (const void *)&node->kind, sizeof node->kind);
  for (int i = 0; is_whole && i < node->input_count; i++)
    is_whole = key_add_input(folds, node->inputs[i], question);
  if (!is_whole) return error_no_memory();
  Answer *answers = map_get(&folds->answers, folds->key.data);
  if (!answers) {
    const char *key = arena_text(&folds->arena, folds->key.data, folds->key.count);
    answers = arena_alloc(&folds->arena, node->output_count, sizeof *answers);
    if (!key || !answers) return error_no_memory();
    TRY(error_prefix(question == ASK_VALUES ? ask_values(folds, node, answers)
                                            : ask_shapes(folds, node, question, answers),
                     "%s", node->name));
    if (!map_put(&folds->answers, key, answers)) return error_no_memory();
  }
  for (int i = 0; i < node->output_count; i++) {
    node->outputs[i].dtype = answers[i].spec.dtype;
    node->outputs[i].shape = answers[i].spec.shape;
    if (answers[i].tensor) value_set_known(&node->outputs[i], answers[i].tensor);
  }
  return NULL;
}

TfoError *fold_infer(FoldCache *folds, FlatNode *node, bool uses_all) {
  return ask(folds, node, uses_all ? ASK_SHAPES_WITH_ALL : ASK_SHAPES);
}

TfoError *fold_evaluate(FoldCache *folds, FlatNode *node) { return ask(folds, node, ASK_VALUES); }

/* Arithmetic on shapes and counters is most of what is folded, and is too small to measure first.
 */
static bool stays_small(const FlatNode *node) {
  static const char *const types[] = {"AddV2", "Cast",         "ConcatV2", "GatherV2",
                                      "Less",  "LogicalAnd",   "Mul",      "Pack",
                                      "Prod",  "StridedSlice", "Sub"};
  for (int i = 0; i < node->input_count; i++)
    if (!is_short(node->inputs[i]) || !tfo_tensor_count(node->inputs[i]->known)) return false;
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (flat_is(node, types[i])) return true;
  return false;
}

TfoError *fold(FoldCache *folds, FlatNode *node, int64_t limit) {
  bool can_run = node->is_pure;
  int64_t room = 0;
  for (int i = 0; i < node->input_count; i++) {
    can_run &= node->inputs[i]->known != NULL;
    room += (int64_t)tfo_tensor_count(node->inputs[i]->known);
  }
  if (can_run && stays_small(node)) return fold_evaluate(folds, node);
  TRY(fold_infer(folds, node, false));
  if (room > limit) room = limit;
  if (room < SMALL) room = SMALL;
  for (int i = 0; can_run && i < node->output_count; i++) {
    int64_t count = shape_count(node->outputs[i].shape);
    if (count > 0) room -= count;
    can_run = room >= 0;
  }
  return can_run ? fold_evaluate(folds, node) : NULL;
}
