/* Reading, comparing and freeing flat graphs. */
#include "rewrite/freeze/flat.h"

#include <string.h>
#include <tfops/tensor.h>

#include "base/error.h"
#include "rewrite/freeze/builder.h"

TfoAttr flat_attr(const FlatNode *node, const char *name) {
  for (size_t i = 0; i < node->attrs.count; i++)
    if (strcmp(node->attrs.data[i].name, name) == 0) return node->attrs.data[i];
  return (TfoAttr){.name = name};
}

bool flat_is(const FlatNode *node, const char *type) { return strcmp(node->type, type) == 0; }

bool flat_reads_only_shapes(const FlatNode *node) {
  return flat_is(node, "Shape") || flat_is(node, "ShapeN") || flat_is(node, "Size") ||
         flat_is(node, "Rank");
}

static bool tensors_are_equal(const TfoTensor *a, const TfoTensor *b) {
  if (a == b) return true;
  if (!a || !b || tfo_tensor_dtype(a) != tfo_tensor_dtype(b)) return false;
  TfoShape first = tfo_tensor_shape(a);
  TfoShape second = tfo_tensor_shape(b);
  if (first.rank != second.rank) return false;
  if (memcmp(first.dims, second.dims, first.rank * sizeof(int64_t)) != 0) return false;
  size_t bytes = tfo_tensor_count(a) * tfo_dtype_size(tfo_tensor_dtype(a));
  if (tfo_tensor_data(a)) return memcmp(tfo_tensor_data(a), tfo_tensor_data(b), bytes) == 0;
  for (size_t i = 0; i < tfo_tensor_count(a); i++) {
    TfoBytes left = tfo_tensor_string(a, i);
    TfoBytes right = tfo_tensor_string(b, i);
    if (!left.data || left.size != right.size || memcmp(left.data, right.data, left.size) != 0)
      return false;
  }
  return true;
}

static bool nodes_are_alike(const FlatNode *a, const FlatNode *b) {
  if (!flat_is(a, b->type) || a->input_count != b->input_count ||
      a->output_count != b->output_count || (a->output_count && a->outputs->id != b->outputs->id))
    return false;
  for (int i = 0; i < a->input_count; i++)
    if (a->inputs[i]->id != b->inputs[i]->id) return false;
  return true;
}

static TfoError *check_alike(const FlatGraph *a, const FlatGraph *b) {
  size_t same = 0;
  while (same < a->node_count && same < b->node_count &&
         nodes_are_alike(a->nodes[same], b->nodes[same]))
    same++;
  bool is_alike = same == a->node_count && same == b->node_count;
  for (size_t i = 0; is_alike && i < a->output_count; i++)
    is_alike = a->outputs[i]->id == b->outputs[i]->id;
  if (is_alike) return NULL;
  const FlatGraph *longer = a->node_count > b->node_count ? a : b;
  return error_new(TFO_UNIMPLEMENTED,
                   "which ops run depends on the size of the batch, from '%s' on: a branch, a loop "
                   "or an assert reads that size",
                   same < longer->node_count ? longer->nodes[same]->name : "the outputs");
}

TfoError *flat_mark_batch(FlatGraph *const *copies, size_t count) {
  for (size_t copy = 1; copy < count; copy++) TRY(check_alike(copies[0], copies[copy]));
  for (size_t at = 0; count && at < copies[0]->node_count; at++)
    for (int i = 0; i < copies[0]->nodes[at]->output_count; i++) {
      const TfoTensor *first = copies[0]->nodes[at]->outputs[i].known;
      bool follows = false;
      for (size_t copy = 1; copy < count; copy++)
        follows |= !tensors_are_equal(first, copies[copy]->nodes[at]->outputs[i].known);
      for (size_t copy = 0; copy < count; copy++)
        copies[copy]->nodes[at]->outputs[i].follows_batch = follows;
    }
  return NULL;
}

void flat_free(FlatGraph *graph) {
  OwnedGraph *owned = (OwnedGraph *)graph;
  if (!owned) return;
  fold_cache_free(&owned->folds);
  arena_free(&owned->arena);
  free(owned);
}
