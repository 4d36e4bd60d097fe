/* A small graph with no scope behind it, which freezing rewrites and the compiler reads. */
#ifndef REWRITE_FREEZE_FLAT_H
#define REWRITE_FREEZE_FLAT_H

#include <tfops/attr.h>
#include <tfops/error.h>

typedef struct FlatNode FlatNode;

typedef struct FlatValue {
  FlatNode *node; /* NULL for an input of the graph */
  int index;      /* among the node's outputs, or the graph's inputs */
  size_t id;      /* below the graph's value_count */
  TfoDType dtype;
  TfoShape shape;
  const TfoTensor *known; /* its value, or NULL */
  bool is_lasting;        /* `known` is the frozen graph's, and the same object at every size */
  bool follows_batch;     /* see flat_mark_batch */
} FlatValue;

struct FlatNode {
  const char *name;
  const char *type;
  TfoAttrs attrs;     /* all of its type's, defaults included */
  FlatValue **inputs; /* with lists laid end to end */
  FlatValue *outputs;
  int input_count;
  int output_count;
};

typedef struct FlatGraph {
  FlatNode **nodes; /* each after its inputs' nodes */
  FlatValue **inputs;
  FlatValue **outputs;
  size_t node_count;
  size_t input_count;
  size_t output_count;
  size_t value_count;
} FlatGraph;

/* The kind is TFO_ATTR_NONE if the node has no such attr. */
TfoAttr flat_attr(const FlatNode *node, const char *name);

/* Makes a copy of a frozen graph for inputs of the given, fully known shapes. In the copy, shapes
 * are inferred and checked by the engine, arithmetic on shapes and constants is `known`, branches
 * on known conditions are inlined, loops of known length are unrolled, and tensor lists are Pack
 * and Unpack nodes. A node whose outputs are known stays, with its inputs. An Assert stays unless
 * it is known to hold. The same graph gives the same nodes in the same order at any sizes that take
 * the same branches and passes. The copy borrows from `frozen`. */
TFO_MUST_USE TfoError *flat_specialize(const FlatGraph *frozen, const TfoShape *shapes,
                                       FlatGraph **specialized);

/* Given copies of one graph for several batch sizes, sets `follows_batch` in all of them on each
 * value that is known in some copy, and is not known and equal in all. An error if their nodes
 * differ. */
TFO_MUST_USE TfoError *flat_mark_batch(FlatGraph *const *copies, size_t count);

/* Runs one op on the engine, and gives its first output. */
TFO_MUST_USE TfoError *flat_evaluate(const char *type, TfoAttrs attrs, TfoTensors inputs,
                                     TfoTensor **output);

void flat_free(FlatGraph *graph);

#endif
