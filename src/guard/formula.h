/* Formulas over an op's inputs and attrs. estimate.c works out what is known of one while the op is
 * built, and formula_ops.c builds the stock ops that work out the rest when it runs. */
#ifndef GUARD_FORMULA_H
#define GUARD_FORMULA_H

#include <tfops/op.h>

#include "graph/scope.h"

typedef enum FormulaKind {
  /* Vectors. */
  FORMULA_SHAPE,  /* of an input, or of the variable whose handle it is */
  FORMULA_VALUES, /* of an input or attr, flattened */
  FORMULA_SPAN,   /* a[from:to], as far as it goes; a negative bound counts from the end */
  FORMULA_STEPS,  /* from each item of a to the next */

  /* Numbers. */
  FORMULA_NUMBER,
  FORMULA_ITEMS,    /* how many a list input or attr has */
  FORMULA_DECLARED, /* attr `text` of the op that made a handle */
  FORMULA_LENGTH,
  FORMULA_SUM,
  FORMULA_PRODUCT,
  FORMULA_LEAST, /* of no items, infinity */
  FORMULA_MOST,
  FORMULA_PLUS,
  FORMULA_TIMES,
  FORMULA_OVER, /* rounded down */

  /* Conditions. */
  FORMULA_STARTS,   /* a string attr starts with `text` */
  FORMULA_CONSTANT, /* an input is a constant in a graph, which shape functions read */
  FORMULA_ONEDNN,   /* oneDNN's kernel would run the op, even if its result is empty */
  FORMULA_EQUAL,
  FORMULA_SAME,    /* two vectors */
  FORMULA_ORDERED, /* a is at most b */
  FORMULA_EITHER,
  FORMULA_BOTH,
  FORMULA_NOT,

  FORMULA_CHOICE /* a if c holds, or else b; c must follow from attrs alone */
} FormulaKind;

typedef struct Formula {
  FormulaKind kind;
  const struct Formula *a, *b, *c;
  const char *name; /* of an input or attr */
  const char *text;
  double number;
  int from, to;
} Formula;

/* The op that formulas are about. */
typedef struct Subject {
  const OpDef *def;
  const TfoOutputs *inputs; /* by position in `def`; NULL if nothing is known of them */
  const TfoAttr *attrs;     /* likewise; kind NONE where the default holds */
  size_t item;              /* a list input stands for this item of it */
  TfoScope *scope;          /* NULL for an op that exists already */
  Arena *arena;
  bool evaluates; /* looks for constants through the graph, which is slow */
  bool is_open;   /* some rule can be judged only when the op runs */
  bool is_starved;
} Subject;

/* The position of an input, or -1. */
int subject_input_position(const OpDef *def, const char *name);
TfoOutputs subject_inputs(const Subject *subject, const char *name);

/* A failed value if the name is an attr's, or if the input is not known. */
TfoOutput subject_input(const Subject *subject, const char *name);
TfoAttr subject_attr(const Subject *subject, const char *name);

/* Where a number lies. A condition is 0 or 1. */
typedef struct Bounds {
  double low, high;
} Bounds;

typedef struct Estimate {
  int64_t count;       /* of a vector's items; 1 for a number; -1 if it is not known */
  const Bounds *items; /* NULL if `all` is what is known of each */
  Bounds all;
} Estimate;

Estimate formula_estimate(Subject *subject, const Formula *formula);

static inline Bounds estimate_at(Estimate estimate, int64_t index) {
  return estimate.items ? estimate.items[index] : estimate.all;
}

static inline bool bounds_are_exact(Bounds bounds) { return bounds.low == bounds.high; }

typedef struct FormulaBuilder {
  Subject *subject;
  TfoScope *scope;                /* from scope_for_checks */
  TfoOps after;                   /* what the op itself waits for, as reads of its variables must */
  TfoOutput shapes[DEF_MAX_ARGS]; /* those that have been built, by position */
} FormulaBuilder;

/* A bool for a condition, and otherwise doubles, in which no product wraps round. */
TfoOutput formula_build(FormulaBuilder *builder, const Formula *formula);

#endif
