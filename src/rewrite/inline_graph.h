/* Putting the bodies of functions in the place of their calls, in a GraphDef that is not yet
 * imported. Unlike the copier, this keeps every name that the graph has.
 *
 * The op OP of the body of the call CALL becomes "CALL/OP", and so does a parameter. CALL itself
 * becomes an op that passes on the results, once the body's side effects have happened. Branches
 * and loops stay as they are. */
#ifndef REWRITE_INLINE_GRAPH_H
#define REWRITE_INLINE_GRAPH_H

#include <tfops/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "graph.pb-c.h"

#define ORIGINAL_CALL "/original_call"

/* Changes the graph, with memory from the arena. The calls that are named in `spared` stay. With
 * `keeps_originals`, each outermost call also stays as "CALL" ORIGINAL_CALL, which nothing reads.
 */
TFO_MUST_USE TfoError *graph_def_inline_calls(Arena *arena, Pb__GraphDef *graph, TfoStrings spared,
                                              bool keeps_originals);

#define INLINED_CALL "call"
#define INLINED_INPUT "input_%zu"

/* Makes the graph one inlined call of a function of its library, on a placeholder for each
 * parameter. The library goes too, as the result is for a scope that has it already. */
TFO_MUST_USE TfoError *graph_def_inline_function(Arena *arena, Pb__GraphDef *graph,
                                                 const char *name);

#endif
