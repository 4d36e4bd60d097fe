/* Which nodes of a frozen graph a plan can cover, at sizes that are not known yet. */
#ifndef MODEL_FROZEN_JUDGE_H
#define MODEL_FROZEN_JUDGE_H

#include "base/arena.h"
#include "rewrite/freeze/flat.h"

/* A value is early if it follows from constants and shapes, so that it is known before a plan is
 * made. Sets that in `is_early`, by value id, and in `obstacles`, for each node, why it must stay
 * on the engine, or NULL. A node is not faulted here for needing a value that is not early. */
TFO_MUST_USE TfoError *judge_graph(Arena *arena, const FlatGraph *graph, bool *is_early,
                                   const char **obstacles);

/* Whether a node is a constant or the handle of one, which any plan or graph can have. */
bool node_is_free(const FlatNode *node);

/* Whether specializing leaves nothing of a node to lower. */
bool node_dissolves(const FlatNode *node, const bool *is_early);

#endif
