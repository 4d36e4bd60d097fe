/* The gradients that a graph's library gives in the place of the usual rules. There are two kinds.
 * A function may have another as its gradient. And Python marks single nodes with the name of a
 * gradient, which is a function of the library only if it was saved. */
#ifndef GRAPH_CUSTOM_GRADIENT_H
#define GRAPH_CUSTOM_GRADIENT_H

#include "graph/scope.h"

#define GRADIENT_MARK "_gradient_op_type"

/* Whether the scope's root has either kind. */
bool scope_has_custom_gradients(const TfoScope *scope);

/* A function's own gradient, or NULL. `function` may be NULL. */
TfoFunction *function_gradient(const TfoFunction *function);

/* Whether a node of an imported function has this mark, or for NULL, any. */
bool function_has_mark(const TfoFunction *function, const char *mark);

/* The function that was saved for a mark in `holder`, or NULL. */
TfoFunction *marked_gradient(const TfoFunction *holder, const char *mark);

/* Python also marks each call, with a name that stands for the usual rule. */
bool mark_is_custom(TfoBytes mark);

/* A node's mark, if that is a custom one; otherwise {NULL, 0}. */
TfoBytes node_mark(const Pb__NodeDef *node);

/* An import reads what its GraphDef has, and notes that once the engine has taken the graph. */
typedef struct CustomGradient CustomGradient;
TFO_MUST_USE TfoError *custom_gradients_read(Arena *arena, const Pb__GraphDef *graph,
                                             CustomGradient **list);
TFO_MUST_USE TfoError *custom_gradients_note(TfoScope *scope, const CustomGradient *list);

#endif
