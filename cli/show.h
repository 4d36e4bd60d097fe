/* The parts of `tfops show`. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "model.h"

enum { DOT = AFTER_MODEL_OPTIONS, OPS, FUNCTIONS, PLAN, SHAPE, BATCH };

/* `version` is -1 unless the listing is of one in a folder of versions. */
TFO_MUST_USE TfoError *show_model(const TfoListing *listing, int64_t version, bool with_functions,
                                  bool json);

/* `suggests` adds the likely inputs and outputs. */
TFO_MUST_USE TfoError *show_graph(TfoScope *scope, bool suggests, bool json);
TFO_MUST_USE TfoError *show_checkpoint(const char *prefix, bool json);
TFO_MUST_USE TfoError *show_weights(const char *path, bool json);
TFO_MUST_USE TfoError *show_plan(const Invocation *invocation);

/* Writes the graph, and the functions that it reaches, in Graphviz's language. */
TFO_MUST_USE TfoError *show_dot(TfoScope *scope, FILE *file);

#endif
