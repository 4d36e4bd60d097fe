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

/* What an import reads in the place of one of its own values, which is named "x" or "x:1". With the
 * name "^x", what waited for the op x waits for the op of `output` instead. */
typedef struct TfoMapping {
  const char *name;
  TfoOutput output;
} TfoMapping; /* frozen */

typedef struct TfoMappings {
  const TfoMapping *data;
  size_t count;
} TfoMappings;

#define TFO_MAPPINGS(...) TFO_LIST_(TfoMappings, TfoMapping, __VA_ARGS__)
#define TFO_NO_MAPPINGS TFO_EMPTY_(TfoMappings, TfoMapping)

/* Loads a graph onto values of the scope's. A name that it lacks is an error, and so is a value
 * whose dtype or shape does not fit. `results` gets what each of `outputs` names, as by
 * tfo_scope_find, or what that is mapped to; after an error, failed values.
 *
 *   tfo_graph_import(tfo_scope_sub(s, "net"), bytes, TFO_MAPPINGS({"x", x}), TFO_STRINGS("y"), &y);
 */
TFO_API TFO_MUST_USE TfoError *tfo_graph_import(TfoScope *scope, TfoBytes graph_def,
                                                TfoMappings inputs, TfoStrings outputs,
                                                TfoOutput *results);

/* A function (function.h) with copies of the ops that compute `outputs` from `inputs`. It captures
 * the variables, tables and other placeholders that those need. NULL after an error. */
TFO_API TfoFunction *tfo_function_from(TfoScope *scope, const char *name, TfoOutputs inputs,
                                       TfoOutputs outputs);

/* The functions that were defined in the scope's graph or loaded into it, sorted by name. The list
 * belongs to the scope. */
TFO_API TfoFunctions tfo_graph_functions(TfoScope *scope);

/* The ops of a function, only to be read. */
typedef struct TfoFunctionBody {
  const TfoScope *scope; /* for tfo_scope_next_op; NULL after an error */
  TfoOutputs parameters; /* placeholders, and then one for each capture */
  TfoOutputs results;
} TfoFunctionBody; /* frozen */

/* The body of one of those, which belongs to the scope. In a function that was loaded, each op's
 * name follows "node/", and the shapes of the parameters are unknown. This counts as building. */
TFO_API TfoFunctionBody tfo_graph_function_body(TfoScope *scope, TfoFunction *function);

/* Replaces the file whole, or leaves it as it was. */
TFO_API TFO_MUST_USE TfoError *tfo_graph_save(const TfoScope *scope, const char *path);

/* Free the result with tfo_bytes_free. */
TFO_API TFO_MUST_USE TfoError *tfo_graph_save_bytes(const TfoScope *scope, TfoBytes *graph_def);

TFO_END_

#endif
