#include "grad/control/pass_bound.h"

#include "expr/shapes.h"
#include "rewrite/imported_body.h"

enum { MAX_CLAUSES = 16 };

typedef struct Search {
  TfoScope *scope;
  const ScratchBody *body;
  TfoOutputs parameters; /* of the condition */
} Search;

static bool is_one(TfoOutput value) {
  KnownInts known = known_ints(flow_source(value));
  return known.count == 1 && known.at[0] == 1;
}

/* The first value of a parameter to which each pass adds 1, or a failed value. */
static TfoOutput counter_start(const Search *search, TfoOutput value) {
  size_t i = outputs_find(search->parameters, flow_source(value));
  if (i >= search->body->inputs.count) return FAILED_OUTPUT;
  const TfoOp *sum = flow_source(search->body->results[i]).op;
  for (int side = 0; (op_is(sum, "AddV2") || op_is(sum, "Add")) && side < 2; side++)
    if (output_equal(flow_source(op_input(sum, side)), search->body->parameters[i]) &&
        is_one(op_input(sum, !side)))
      return search->body->inputs.data[i];
  return FAILED_OUTPUT;
}

/* A value that is the same in each pass, as it is outside the loop, or a failed value. */
static TfoOutput steady_limit(const Search *search, TfoOutput value) {
  size_t i = outputs_find(search->parameters, flow_source(value));
  if (i < search->body->inputs.count)
    return search->body->varies[i] ? FAILED_OUTPUT : search->body->inputs.data[i];
  KnownInts known = known_ints(value);
  return known.count == 1 ? tfo_i64(search->scope, known.at[0]) : FAILED_OUTPUT;
}

static TfoOutput bound_of_comparison(const Search *search, const TfoOp *op) {
  TfoScope *s = search->scope;
  bool is_reversed = op_is(op, "Greater") || op_is(op, "GreaterEqual");
  bool includes_limit = op_is(op, "LessEqual") || op_is(op, "GreaterEqual");
  if (!is_reversed && !includes_limit && !op_is(op, "Less")) return FAILED_OUTPUT;
  TfoOutput start = counter_start(search, op_input(op, is_reversed));
  TfoOutput limit = start.op ? steady_limit(search, op_input(op, !is_reversed)) : FAILED_OUTPUT;
  if (!limit.op || tfo_output_shape(start).rank != 0 || tfo_output_shape(limit).rank != 0)
    return FAILED_OUTPUT;

  /* In double, which no pair of integers overflows. XLA takes no list of size 0. */
  TfoOutput passes = minus(s, tfo_cast(s, limit, TFO_DOUBLE), tfo_cast(s, start, TFO_DOUBLE));
  passes = tfo_maximum(s, shifted(s, includes_limit, passes), tfo_f64(s, 1));
  return tfo_cast(s, tfo_minimum(s, passes, tfo_f64(s, INT32_MAX)), TFO_INT32);
}

TfoOutput pass_bound(TfoScope *scope, const ScratchBody *body) {
  TfoFunction *given = tfo_op_attr(body->op, "cond").function;
  const TfoFunction *condition = given ? function_records(scope, given) : NULL;
  if (!condition || function_results(condition).count != 1) return tfo_i32(scope, -1);
  Search search = {scope, body, function_parameters(condition)};
  TfoOutput clauses[MAX_CLAUSES] = {function_results(condition).data[0]};
  for (size_t i = 0, count = 1; i < count; i++) {
    const TfoOp *op = flow_source(clauses[i]).op;
    TfoOutput bound = bound_of_comparison(&search, op);
    if (bound.op) return bound;
    for (int side = 0; op_is(op, "LogicalAnd") && side < 2 && count < MAX_CLAUSES; side++)
      clauses[count++] = op_input(op, side);
  }
  return tfo_i32(scope, -1);
}
