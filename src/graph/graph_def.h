/* What the calls that load a GraphDef share. */
#ifndef GRAPH_GRAPH_DEF_H
#define GRAPH_GRAPH_DEF_H

#include <tensorflow/c/c_api.h>

#include "graph/scope.h"

/* Refuses a scope that has failed, or that is not a graph's. */
TFO_MUST_USE TfoError *graph_scope_check(const TfoScope *scope);

/* tfo_graph_load_bytes, with options to which it adds those of the scope. */
TFO_MUST_USE TfoError *graph_load_with(TfoScope *scope, TfoBytes graph_def,
                                       TF_ImportGraphDefOptions *options);

#endif
