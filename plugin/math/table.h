/* A table of rows, with its optimizer and that optimizer's slots. */
#ifndef MATH_TABLE_H
#define MATH_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "math/fault.h"

#define TABLE_MAX_ROWS INT32_MAX
#define TABLE_MAX_BYTES (INT64_C(1) << 40)
enum { TABLE_MAX_PLANES = 4 };

/* With the slots of each, in the order of the Load and Retrieve ops. */
typedef enum Rule {
  RULE_SGD,
  RULE_MOMENTUM,         /* momenta */
  RULE_ADAGRAD,          /* accumulators */
  RULE_ADAGRAD_MOMENTUM, /* accumulators, momenta */
  RULE_PROXIMAL_ADAGRAD, /* accumulators */
  RULE_ADADELTA,         /* accumulators, updates */
  RULE_RMSPROP,          /* mean squares, momenta */
  RULE_CENTERED_RMSPROP, /* mean squares, momenta, means */
  RULE_ADAM,             /* momenta, velocities */
  RULE_FTRL,             /* accumulators, linears */
  RULE_COUNT
} Rule;

typedef struct Limits {
  bool set;
  float lower;
  float upper;
} Limits;

typedef struct Optimizer {
  Rule rule;
  float momentum;
  float beta1;
  float beta2;
  float rho;
  float epsilon;
  float power; /* to which AdagradMomentum and FTRL raise the accumulator */
  float l1;
  float l2;
  float beta; /* FTRL's */
  float decay;
  bool decay_times_rate;
  bool linear_times_rate;
  bool nesterov;
  bool sum_inside_sqrt;
  Limits gradient_limits;
  Limits weight_limits;
} Optimizer;

static inline bool is_plain_sgd(const Optimizer *o) {
  return o->rule == RULE_SGD && o->decay == 0 && !o->gradient_limits.set && !o->weight_limits.set;
}

typedef struct Table {
  size_t rows;
  size_t width;
  Optimizer optimizer;
  float *planes[TABLE_MAX_PLANES]; /* the weights, then each slot, all [rows, width] */
} Table;

int rule_plane_count(Rule rule);

/* Gives a table its planes, unfilled. Free it whether or not this succeeds. */
bool table_allocate(Table *table, Fault *fault);
void table_free(Table *table);

#endif
