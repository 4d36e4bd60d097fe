/* What a SavedModel holds in place of the embedding ops, so that it is served without them. */
#ifndef EMBEDDING_EXPORT_H
#define EMBEDDING_EXPORT_H

#include <tfops/types.h>

typedef struct EmbeddingExport {
  /* What lookups and reads returned in the root's graph, and the same values from stock ops.
   * Each is output 0 of an op that has no other, so one op can take the other's place. */
  TfoOutputs lookups;
  TfoOutputs replacements;

  /* For each table: its key, the VarHandleOp that the replacements gather from, which is no
   * variable of the root and has no value in any session, and what to fetch to give it one. */
  TfoStrings keys;
  TfoOutputs handles;
  TfoOutputs values;
} EmbeddingExport;

/* Adds the stock ops to the root's graph, once for each lookup. The lists are the root's, and are
 * empty if it has no embedding. False after an error on the scope. */
bool embedding_export(TfoScope *scope, EmbeddingExport *export);

#endif
