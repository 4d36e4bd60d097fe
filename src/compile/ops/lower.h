/* From a specialised graph to terms. */
#ifndef COMPILE_OPS_LOWER_H
#define COMPILE_OPS_LOWER_H

#include "compile/term/term.h"

/* Sets the roots, and prunes. An op without a step becomes a missing term, which matters only if it
 * is still there. */
void terms_from_graph(Terms *terms, const FlatGraph *graph);

/* TFO_UNIMPLEMENTED, naming the ops of the missing terms; or NULL if there are none. */
TFO_MUST_USE TfoError *terms_obstacles(const Terms *terms);

#endif
