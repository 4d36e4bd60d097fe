/* What sessions need to know of a scope's graph as a whole. */
#ifndef GRAPH_OP_LIST_H
#define GRAPH_OP_LIST_H

#include <tfops/scope.h>

typedef enum GraphFlag {
  GRAPH_HAS_REFS = 1 << 0, /* some op uses reference types, whose memory changes in place */
  GRAPH_NEEDS_SOFT_PLACEMENT = 1 << 1, /* some op may ask for a device that is not there */
  GRAPH_MAY_NEED_SPLIT = 1 << 2,       /* see exec/split.h */
  GRAPH_HAS_FRAMES = 1 << 3,           /* some op enters a loop of TensorFlow 1's kind */
  GRAPH_HAS_SWITCHES = 1 << 8          /* some op may leave an output without a value */
} GraphFlag;

/* The flags that any op so far has raised. Any thread may call this. */
unsigned graph_flags(const TfoScope *scope);

/* A hook, for a constructor to set: the flags that a new stateful op raises. */
void graph_flags_register(unsigned (*hook)(const TfoOp *op));

size_t graph_op_count(const TfoScope *scope);

#endif
