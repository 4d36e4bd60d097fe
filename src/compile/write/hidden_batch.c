#include "compile/write/hidden_batch.h"

#include <tfops/tensor.h>

#include "base/error.h"
#include "compile/plan.h"
#include "compile/write/quadratic.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static bool is_integer(const FlatValue *value) {
  return value->dtype == TFO_INT32 || value->dtype == TFO_INT64;
}

bool copies_know_integers(const FlatValue *const *values, size_t count) {
  for (size_t copy = 0; copy < count; copy++)
    if (!values[copy]->known || shape_count(values[copy]->shape) != shape_count(values[0]->shape))
      return false;
  return is_integer(values[0]);
}

static bool compares(const FlatNode *node) {
  return flat_is(node, "Equal") || flat_is(node, "NotEqual") || flat_is(node, "Less") ||
         flat_is(node, "LessEqual") || flat_is(node, "Greater") || flat_is(node, "GreaterEqual");
}

static bool only_picks(const FlatNode *node) {
  return flat_is(node, "StridedSlice") || flat_is(node, "Slice") || flat_is(node, "GatherV2") ||
         flat_is(node, "Unpack") || flat_is(node, "Split") || flat_is(node, "SplitV");
}

/* A gap between the sides that only grows or only shrinks, and that does not jump across 0, gives
 * the copies' answer at every size between them. */
static bool is_settled_comparison(const BatchCopies *copies, size_t at) {
  const FlatValue *sides[2][MOST_COPIES];
  for (int side = 0; side < 2; side++) {
    sides[side][0] = copies->graphs[0]->nodes[at]->inputs[side];
    for (size_t copy = 1; copy < copies->count; copy++)
      sides[side][copy] = copies->graphs[copy]->nodes[at]->inputs[side];
    if (!copies_know_integers(sides[side], copies->count)) return false;
  }
  size_t left = tfo_tensor_count(sides[0][0]->known), right = tfo_tensor_count(sides[1][0]->known);
  for (size_t i = 0; left && right && (i < left || i < right); i++) {
    int64_t gaps[MOST_COPIES] = {0};
    bool is_below = false, is_above = false;
    for (size_t copy = 0; copy < copies->count; copy++) {
      gaps[copy] = (int64_t)((uint64_t)tensor_int(sides[0][copy]->known, i % left) -
                             (uint64_t)tensor_int(sides[1][copy]->known, i % right));
      is_below |= gaps[copy] < 0;
      is_above |= gaps[copy] > 0;
    }
    Quadratic gap;
    if ((is_below && is_above) || !quadratic_fit(copies->batches, gaps, copies->count, &gap) ||
        (double)gap.by_degree[1] * (double)gap.by_degree[2] < 0)
      return false;
  }
  return true;
}

/* Whether a node's result looks constant, though it is computed from the batch size. Arithmetic on
 * integers is trusted, since each of its results is held to a polynomial. */
static bool hides_batch(const BatchCopies *copies, size_t at, const FlatValue *output) {
  const FlatNode *node = output->node;
  if (output->follows_batch) return false;
  bool hides = false;
  for (int i = 0; i < node->input_count; i++) {
    const FlatValue *input = node->inputs[i];
    bool is_picked = i == flat_is(node, "Split") && only_picks(node) && input->dtype != TFO_BOOL;
    hides |= input->follows_batch && !is_picked && !(is_integer(input) && is_integer(output));
  }
  return hides && !(compares(node) && is_settled_comparison(copies, at));
}

static TfoError *refuse(const FlatNode *origin) {
  return error_invalid("%s: it tests the batch size", origin->name);
}

TfoError *hidden_batch_mark(Arena *arena, const BatchCopies *copies) {
  const FlatGraph *graph = copies->graphs[0];
  /* By value: the node where the batch size went out of sight. */
  const FlatNode **origins = arena_alloc(arena, graph->value_count, sizeof(FlatNode *));
  if (!origins) return error_no_memory();
  for (size_t at = 0; at < graph->node_count; at++) {
    const FlatNode *node = graph->nodes[at], *inherited = NULL;
    if (flat_reads_only_shapes(node)) continue;
    for (int i = 0; i < node->input_count; i++) {
      const FlatNode *origin = origins[node->inputs[i]->id];
      if (origin && plan_needs_value(node, i)) return refuse(origin);
      if (origin) inherited = origin;
    }
    for (int i = 0; i < node->output_count; i++) {
      const FlatValue *output = &node->outputs[i];
      if (!output->known || (!inherited && !hides_batch(copies, at, output))) continue;
      origins[output->id] = inherited ? inherited : node;
      if (is_integer(output) || output->chose_branch) return refuse(origins[output->id]);
      for (size_t copy = 0; copy < copies->count; copy++)
        copies->graphs[copy]->nodes[at]->outputs[i].follows_batch = true;
    }
  }
  return NULL;
}
