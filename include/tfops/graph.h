/* Graphs as GraphDef messages, with their functions.
 *
 * Loading adds the ops to the scope's graph, under its prefix and on its device; a name that is
 * taken is an error. A failed load adds no op, and leaves no error on the scope. Each call reports
 * the scope's error, if it has one. A GraphDef holds less than 2 GiB. */
#ifndef TFOPS_GRAPH_H
#define TFOPS_GRAPH_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

/* These take a GraphDef or a .meta file's MetaGraphDef, binary or text. */
TFO_API TFO_MUST_USE TfoError *tfo_graph_load(TfoScope *scope, const char *path);
TFO_API TFO_MUST_USE TfoError *tfo_graph_load_bytes(TfoScope *scope, TfoBytes graph_def);

/* A guess at how a graph is meant to be run. Its likely outputs are the values that nothing reads,
 * leaving out what only trains, saves, initializes or summarizes. Its likely inputs are the
 * placeholders that those need. The lists belong to the scope, and are in the graph's order. */
TFO_API TfoOutputs tfo_graph_likely_inputs(TfoScope *scope);
TFO_API TfoOutputs tfo_graph_likely_outputs(TfoScope *scope);

/* Replaces the file whole, or leaves it as it was. */
TFO_API TFO_MUST_USE TfoError *tfo_graph_save(const TfoScope *scope, const char *path);

/* Free the result with tfo_bytes_free. */
TFO_API TFO_MUST_USE TfoError *tfo_graph_save_bytes(const TfoScope *scope, TfoBytes *graph_def);

TFO_END_

#endif
