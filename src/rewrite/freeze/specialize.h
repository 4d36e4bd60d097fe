/* What specializing shares with its handling of tensor lists. */
#ifndef REWRITE_FREEZE_SPECIALIZE_H
#define REWRITE_FREEZE_SPECIALIZE_H

#include "rewrite/freeze/builder.h"

/* Adds a node like `like`, with the shapes of its outputs, and their values if they are cheap. */
TFO_MUST_USE TfoError *specialize_add(Builder *builder, const FlatNode *like,
                                      FlatValue *const *inputs, FlatNode **node);

/* A tensor of int32 or int64, which lasts as long as the graph. */
TFO_MUST_USE TfoError *specialize_integers(Builder *builder, TfoDType dtype, TfoShape shape,
                                           const int64_t *numbers, const TfoTensor **tensor);

/* The value of a scalar, which the error calls `what` of the node. */
TFO_MUST_USE TfoError *specialize_number(Builder *builder, const FlatNode *node, const char *what,
                                         FlatValue *value, int64_t *number);

/* Gives what stands for each output of a node for which flat_resolves_list holds. */
TFO_MUST_USE TfoError *resolve_list(Builder *builder, const FlatNode *node,
                                    FlatValue *const *inputs, FlatValue **results);

#endif
