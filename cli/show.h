/* The parts of `tfops show`. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "cli.h"

TFO_MUST_USE TfoError *show_model(const TfoListing *listing, bool json);
TFO_MUST_USE TfoError *show_graph(const TfoScope *scope, bool json);
TFO_MUST_USE TfoError *show_checkpoint(const char *prefix, bool json);

/* The options as they were typed; NULL if one was not given. */
typedef struct PlanRequest {
  const char *path;
  TfoStrings tags;
  const char *signature;
  TfoStrings shapes;
  const char *batch;
} PlanRequest;

TFO_MUST_USE TfoError *show_plan(const PlanRequest *request, bool json);

/* Writes the graph in Graphviz's language. */
TFO_MUST_USE TfoError *show_dot(const TfoScope *scope, FILE *file);

#endif
