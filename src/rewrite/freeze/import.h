/* What the files of freezing share. */
#ifndef REWRITE_FREEZE_IMPORT_H
#define REWRITE_FREEZE_IMPORT_H

#include "rewrite/freeze/builder.h"
#include "rewrite/freeze/freeze.h"

struct Freezer {
  TfoScope *scope;
  FoldCache folds;
  Map variables; /* see variables_find_constant */
};

/* One attempt to freeze a graph. */
typedef struct Import {
  Freezer *freezer;
  Builder *builder; /* of the graph, or of the body that is being frozen */
  size_t visited;
  int depth; /* of calls and bodies */

  /* TensorFlow 1's control flow and references work only in their own graph. An attempt that meets
   * them sets this, and the next leaves them outside with all that they need. */
  bool met_dataflow;
  Map outside; /* by op */
  bool outside_writes;
} Import;

/* Adds the ops that `results` and `last_write` need, where `bound` gives a FlatValue for some
 * outputs. `last_write` may be NULL. */
TFO_MUST_USE TfoError *import_ops(Import *import, Map *bound, TfoOp *last_write, TfoOutputs results,
                                  FlatValue **values);

/* Adds a node that copies an op, folded if it can be, and gives what stands for its outputs. */
TFO_MUST_USE TfoError *import_copy(Import *import, TfoOp *op, FlatValue *const *inputs,
                                   FlatNode **node, FlatValue **results);

/* The same for a call, a branch or a loop, which is inlined or gets bodies if it can be. */
TFO_MUST_USE TfoError *import_call(Import *import, TfoOp *op, FlatValue *const *inputs,
                                   FlatValue **results);

/* If an op of that type on those inputs is a dropout's mask that is all ones, gives its shape. */
FlatValue *dropout_keeps_all(const char *type, FlatValue *const *inputs);

#endif
