/* Making a flat graph node by node, as freezing and specializing both do. */
#ifndef REWRITE_FREEZE_BUILDER_H
#define REWRITE_FREEZE_BUILDER_H

#include "base/map.h"
#include "base/vector.h"
#include "rewrite/freeze/flat.h"
#include "rewrite/freeze/fold.h"

/* What flat_free frees. */
typedef struct OwnedGraph {
  FlatGraph graph;
  Arena arena;     /* of its nodes and bodies */
  FoldCache folds; /* of a specialized graph; a frozen one uses its freezer's */
} OwnedGraph;

/* Start from {graph, arena, folds}, and end with builder_end. */
typedef struct Builder {
  FlatGraph *graph;
  Arena *arena;
  FoldCache *folds;
  VECTOR(FlatNode *) nodes;
  Map constants; /* by tensor */
} Builder;

/* Gives the graph room for its inputs and outputs. The inputs have no dtype or shape yet. */
TFO_MUST_USE TfoError *builder_begin(Builder *builder, size_t input_count, size_t output_count);

/* Adds a node like `like` on copies of the list `inputs`. Its outputs have no dtype yet. */
TFO_MUST_USE TfoError *builder_add(Builder *builder, const FlatNode *like, FlatValue *const *inputs,
                                   FlatNode **node);

/* Describes a pure node of any type, for builder_add. Attrs that are left out get their defaults.
 */
TFO_MUST_USE TfoError *builder_describe(Builder *builder, const char *type, TfoAttrs attrs,
                                        FlatNode *like);

/* The output of the one Const node for a tensor, which must outlive the graph. */
TFO_MUST_USE TfoError *builder_constant(Builder *builder, const char *name, const TfoTensor *tensor,
                                        bool is_lasting, FlatValue **value);

/* Gives the graph the nodes that write, and those that they and its outputs need. */
TFO_MUST_USE TfoError *builder_finish(Builder *builder);
void builder_end(Builder *builder);

void value_set_known(FlatValue *value, const TfoTensor *tensor);

/* Whether a value is a known bool or integer scalar, and which. */
bool value_is_number(const FlatValue *value, int64_t *number);

/* The body that a branch takes when its first input is that number. */
int branch_taken(const char *type, int body_count, int64_t number);

#endif
