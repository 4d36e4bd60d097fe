/* A small graph with no scope behind it, which freezing rewrites and the compiler reads. */
#ifndef REWRITE_FREEZE_FLAT_H
#define REWRITE_FREEZE_FLAT_H

#include <tfops/attr.h>
#include <tfops/error.h>

/* The most ops that inlining and unrolling may pass through. */
enum { FLAT_MAX_NODES = 250000 };

typedef struct FlatNode FlatNode;
typedef struct FlatGraph FlatGraph;

typedef struct FlatValue {
  FlatNode *node; /* NULL for an input of the graph */
  int index;      /* among the node's outputs, or the graph's inputs */
  size_t id;      /* below the graph's value_count */
  TfoDType dtype;
  TfoShape shape;
  const TfoTensor *known; /* its value, or NULL */
  bool is_lasting;        /* `known` is the frozen graph's, and the same object at every size */
  bool follows_batch;     /* see flat_mark_batch */
  bool chose_branch;      /* so it stays in a specialized graph, though nothing reads it */
  bool is_computable;     /* it is known, or in a specialized graph flat_compute can make it so */
  const TfoTensor *holds; /* for the handle of a variable that nothing writes, its value */
  const struct FlatList *list; /* while a graph is specialized, the items of a tensor list */
} FlatValue;

struct FlatNode {
  const char *name;
  const char *type;
  TfoAttrs attrs;     /* all of its type's, defaults included */
  FlatValue **inputs; /* with lists laid end to end */
  FlatValue *outputs;
  int input_count;
  int output_count;

  /* What a branch, a loop or a call for XLA runs, frozen: a loop's condition and body, a Case's
   * branches, or an If's else and then. None if they cannot be frozen. */
  FlatGraph **bodies;
  int body_count;
  unsigned traits; /* of its type */
  bool is_pure; /* its results follow from its inputs alone, so the engine may compute them early */
  bool reads;   /* state, so it keeps its place among the nodes that write */
  bool writes;  /* or may fail on purpose, so it runs even if nothing needs its results */

  /* If not NULL, the node has no inputs, and stands for this op of the original graph with all that
   * it needs: a variable, a table, or the end of TensorFlow 1's control flow. */
  TfoOp *outside;
  const void *kind; /* the same for nodes of one type and attrs; or NULL */
};

struct FlatGraph {
  FlatNode **nodes; /* each after its inputs' nodes */
  FlatValue **inputs;
  FlatValue **outputs;
  size_t node_count;
  size_t input_count;
  size_t output_count;
  size_t value_count;
};

/* The kind is TFO_ATTR_NONE if the node has no such attr. */
TfoAttr flat_attr(const FlatNode *node, const char *name);

bool flat_is(const FlatNode *node, const char *type);

/* Whether flat_specialize knows a node's results from the shapes of its inputs alone. */
bool flat_reads_only_shapes(const FlatNode *node);

/* Whether flat_specialize does away with a node of tensor lists. Its inputs other than lists and
 * items must then be computable. */
bool flat_resolves_list(const FlatNode *node);

/* Which input of such a node is an item, or the tensor of all items; or -1. */
int flat_list_item(const FlatNode *node);

/* Makes a copy of a frozen graph for inputs of the given, fully known shapes. In the copy, shapes
 * are inferred and checked by the engine, arithmetic on shapes and constants is `known`, branches
 * on known conditions are inlined, loops of known length are unrolled, and tensor lists are Pack
 * and Unpack nodes. A node whose outputs are known stays, with its inputs. An Assert stays unless
 * it is known to hold. The same graph gives the same nodes in the same order at any sizes that take
 * the same branches and passes. The copy borrows from `frozen`. */
TFO_MUST_USE TfoError *flat_specialize(const FlatGraph *frozen, const TfoShape *shapes,
                                       FlatGraph **specialized);

/* The same, and input i is the constant values[i] unless that is NULL. `frozen` may also be some of
 * the nodes of a frozen graph, with the values that they take from the others as its inputs.
 * Either call gives TFO_UNIMPLEMENTED if a condition, an index, or the shape of a value that is
 * read, is not known early. */
TFO_MUST_USE TfoError *flat_specialize_with(const FlatGraph *frozen, const TfoShape *shapes,
                                            const TfoTensor *const *values,
                                            FlatGraph **specialized);

/* A large value that is made of small ones is computable, but not known. This makes it known. */
TFO_MUST_USE TfoError *flat_compute(FlatGraph *specialized, FlatValue *value);

/* Given copies of one graph for several batch sizes, sets `follows_batch` in all of them on each
 * value that is known in some copy, and is not known and equal in all. An error if their nodes
 * differ. */
TFO_MUST_USE TfoError *flat_mark_batch(FlatGraph *const *copies, size_t count);

/* Runs one op on the engine, and gives its first output. */
TFO_MUST_USE TfoError *flat_evaluate(const char *type, TfoAttrs attrs, TfoTensors inputs,
                                     TfoTensor **output);

/* Builds an op by name, with its input lists laid end to end. */
TfoOp *flat_build(TfoScope *scope, const char *type, TfoAttrs attrs, TfoOutputs inputs,
                  TfoOps control_inputs);

void flat_free(FlatGraph *graph);

#endif
