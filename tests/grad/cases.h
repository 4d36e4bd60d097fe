/* The table of gradient cases. cases_test checks each by finite differences, in every form that its
 * flags allow, and tests/interop/gradient_cases_test.py against tf.gradients.
 *
 * A case is a formula such as "Conv2D(x[1,5,5,2], x[3,3,2,1], strides=[1,2,2,1], padding=SAME)":
 *
 *   Op(inputs, attr=value)  an op; Op(...).1 picks an output, and at the top .0.2 picks several
 *   {a, b}                  a list input
 *   x[2,3]                  an input to differentiate by, of that shape, with sizes from 0.1 to 0.9
 *   p[..] g[..] w[..]       the same, but positive; from 1.2 to 3; with sizes from 1 to 9
 *   m[..]                   matrices with a heavy diagonal
 *   z[..] r[..]             always complex; always real
 *   v[[1,2],[2,0]]          an input with these values
 *   $0                      the first input again
 *   3  [[0,1],[1,0]]        a constant: of the dtype that the op fixes, or else int32 or int64
 *   [0.5,2]                 with a point, a constant of the dtype under test
 *
 * A dtype attr is a dtype's name, or `same`, `real`, `complex` or `index` to follow the form. */
#ifndef TESTS_GRAD_CASES_H
#define TESTS_GRAD_CASES_H

#include <tfops/tfops.h>

enum {
  COMPLEX = 1 << 0,     /* also in complex64 and complex128 */
  SECOND = 1 << 1,      /* also the gradient of the gradient */
  FLOAT_ONLY = 1 << 2,  /* the engine has no kernel for double */
  GRAPH_ONLY = 1 << 3,  /* not in an eager scope */
  STATIC_ONLY = 1 << 4, /* not with unknown shapes */
  NO_PYTHON = 1 << 5,   /* Python fails or disagrees, so finite differences decide */
  NO_PYTHON_COMPLEX = 1 << 6,
  NO_PYTHON_SECOND = 1 << 7,
  PYTHON_ONLY = 1 << 8,  /* a convention, not a derivative: ties, straight-through rules, samples */
  ONEDNN = 1 << 9,       /* checked in a process of its own that has oneDNN's kernels on */
  OLD_GRAPH = 1 << 10,   /* a deprecated op, built in a graph of an early version */
  RANKED_ONLY = 1 << 11, /* not with unknown ranks */
  UNFED = 1 << 12,       /* with static shapes nothing is fed, so that Grappler folds the graph */
};

/* Builds what no formula can, and returns the values to differentiate, in memory that outlasts the
 * call. It may replace an input in `args` with what stands for it, such as a variable's handle. */
typedef TfoOutputs (*CaseBuilder)(TfoScope *scope, TfoOutput *args);

/* A case covers the rules of the ops that it names. With a builder, the formula is "OpA+OpB(args)":
 * it names the rules that are covered, and the args go to the builder. */
typedef struct Case {
  const char *formula;
  unsigned flags;
  CaseBuilder build;
} Case;

/* Each table ends with a NULL formula, and this list with NULL. */
extern const Case *const case_tables[];

#endif
