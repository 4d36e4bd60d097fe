/* Control flow: branches and loops whose bodies are built by callbacks.
 *
 * In a graph each callback runs once, and builds a function (see function.h): it may use outer
 * values, and its side effects happen in the order they were built, whenever a result is computed
 * or the op, tfo_outputs_op(results), is run as a target. Results are checked as they are built.
 *
 * In an eager scope the callbacks run as ordinary C: only the branch that is taken, and a loop's
 * once for each pass. Their values last as long as the scope. */
#ifndef TFOPS_FLOW_H
#define TFOPS_FLOW_H

#include <tfops/function.h>

TFO_BEGIN_

/* The results of `if_true` or `if_false`, as a bool scalar chooses. Each gets `args`, and they must
 * return the same dtypes. */
TFO_API TfoOutputs tfo_flow_cond(TfoScope *scope, TfoOutput condition, TfoOutputs args,
                                 TfoBody if_true, TfoBody if_false, void *user);

typedef struct TfoBodies {
  const TfoBody *data;
  size_t count;
} TfoBodies;

#define TFO_BODIES(...) TFO_LIST_(TfoBodies, TfoBody, __VA_ARGS__)

/* The same for the branch that an int32 scalar picks. An index out of range picks the last. */
TFO_API TfoOutputs tfo_flow_case(TfoScope *scope, TfoOutput index, TfoOutputs args,
                                 TfoBodies branches, void *user);

typedef struct TfoFlowWhileOptions {
  int field_count TFO_INIT_(3);
  TfoShapes shapes TFO_INIT_(); /* what holds of each value in every pass; unset: its first shape */
  int64_t parallel_iterations TFO_INIT_(10); /* passes that may overlap */
} TFO_NAMED_ TfoFlowWhileOptions;

#define TFO_FLOW_WHILE_FIELDS_ (.field_count = 3, .parallel_iterations = 10)
#define TFO_FLOW_WHILE_DEFAULTS TFO_DEFAULTS_(TFO_FLOW_WHILE_FIELDS_)

/* Starting from `initial`, replaces the values with those that `body` returns for as long as
 * `condition` returns a true bool scalar, and gives the last ones. Each value keeps its dtype and
 * shape; a shape that cannot be checked when it is built is checked when it is run. A resource
 * handle cannot change, so use it as an outer value. */
TFO_API TfoOutputs tfo_flow_while_with(TfoScope *scope, TfoOutputs initial, TfoBody condition,
                                       TfoBody body, void *user,
                                       const TfoFlowWhileOptions *options);
#define tfo_flow_while(...) TFO_FLOW_WHILE_(__VA_ARGS__, )
#define TFO_FLOW_WHILE_(scope, initial, condition, body, user, ...)         \
  TFO_CALL_(                                                                \
      tfo_flow_while_with(TFO_HERE_(scope), initial, condition, body, user, \
                          TFO_OPTIONS_(TfoFlowWhileOptions, TFO_FLOW_WHILE_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
