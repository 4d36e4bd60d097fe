/* Failed values, and lists, vectors and maps of values. */
#ifndef GRAPH_OUTPUT_LIST_H
#define GRAPH_OUTPUT_LIST_H

#include <tfops/scope.h>

#include "base/map.h"
#include "base/vector.h"

#define FAILED_OUTPUT ((TfoOutput){NULL, 0})

/* The index of a failed value whose cause is on no scope. */
enum { OF_EMPTY_LIST = -1 };

/* An empty list that builders refuse. Its first items can be read, and are failed values. */
TfoOutputs failed_outputs(void);
bool outputs_failed(TfoOutputs list);

/* Why a list cannot be read, whatever its items are, to follow its name in a message; or NULL. */
const char *outputs_fault(TfoOutputs list);

/* The position of a value in a list, or list.count. */
size_t outputs_find(TfoOutputs list, TfoOutput output);

/* Whether some value in a list is an output of the op. */
bool outputs_come_from(TfoOutputs list, const TfoOp *op);

/* In the scope's memory. Pushing a failed value does nothing, and gives false. */
typedef VECTOR(TfoOutput) OutputVector;
bool output_vector_push(TfoScope *scope, OutputVector *vector, TfoOutput output);

/* The list is sound even if it is empty, and lasts until the vector grows. */
TfoOutputs outputs_of(OutputVector vector);

/* A map from values to values. An absent key gives a failed value, and a failed key or value is not
 * put. The scope gets the error when memory runs out. */
TfoOutput output_map_get(const Map *map, TfoOutput key);
bool output_map_put(TfoScope *scope, Map *map, TfoOutput key, TfoOutput value);

/* A Map as a set of values, with their positions in some list. Of repeats, the first counts. */
TFO_MUST_USE TfoError *positions_add(Map *positions, TfoOutput value, size_t position);
TFO_MUST_USE TfoError *positions_add_all(Map *positions, TfoOutputs list);

/* -1 for a value that is absent. */
int positions_find(const Map *positions, TfoOutput value);
bool positions_come_from(const Map *positions, const TfoOp *op);

#endif
