/* Asking the engine for the shapes and values of a node's results, and remembering its answers. */
#ifndef REWRITE_FREEZE_FOLD_H
#define REWRITE_FREEZE_FOLD_H

#include "base/map.h"
#include "base/vector.h"
#include "rewrite/freeze/flat.h"

/* Owns the shapes and tensors that it gives. A zeroed one is empty. */
typedef struct FoldCache {
  Arena arena;
  Map kinds;         /* by type */
  Map answers;       /* by the text of a question */
  VECTOR(char) key;  /* the latest question */
  TfoScope *scratch; /* a graph in which shapes are inferred */
  Map placeholders;  /* in that graph, by dtype and shape */
} FoldCache;

/* Frees the scratch graph, which is made again when it is needed. */
void fold_cache_rest(FoldCache *folds);
void fold_cache_free(FoldCache *folds);

/* Takes over a tensor, also on failure. */
TFO_MUST_USE TfoError *fold_cache_keep(FoldCache *folds, TfoTensor *tensor);

/* Sets node->kind, unless it is set. */
TFO_MUST_USE TfoError *fold_classify(FoldCache *folds, FlatNode *node);

/* Sets the dtypes and shapes of a node's outputs as far as they follow from the shapes of its
 * inputs, and from those that are known integers: only short lists, unless `uses_all`. */
TFO_MUST_USE TfoError *fold_infer(FoldCache *folds, FlatNode *node, bool uses_all);

/* Makes known the outputs of a pure node whose inputs are known. */
TFO_MUST_USE TfoError *fold_evaluate(FoldCache *folds, FlatNode *node);

/* Infers, and then evaluates a pure node on known inputs, unless its results have more than `limit`
 * elements, or are large and larger than its inputs. */
TFO_MUST_USE TfoError *fold(FoldCache *folds, FlatNode *node, int64_t limit);

/* Runs an op on the engine, and gives its first `count` outputs, or NULLs. */
TFO_MUST_USE TfoError *evaluate_op(const char *type, TfoAttrs attrs, TfoTensors inputs,
                                   TfoTensor **outputs, size_t count);

#endif
