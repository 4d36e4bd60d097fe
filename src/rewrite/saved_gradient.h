/* The gradient functions that Python saves for tf.custom_gradient.
 *
 * Python passes the results and arguments of such a function through an IdentityN, and marks that.
 * The gradient function takes a gradient for each of its outputs, and then what it captured:
 * objects of the model, and tensors of the forward pass. To keep hold of those tensors through any
 * copying, the op's record gets them as further inputs. */
#ifndef REWRITE_SAVED_GRADIENT_H
#define REWRITE_SAVED_GRADIENT_H

#include "graph/scope.h"

/* Such a record has one of these attrs: the function's name, or why it cannot be used. */
#define SAVED_GRADIENT_ATTR "_tfops_gradient"
#define SAVED_GRADIENT_FAULT "_tfops_gradient_fault"

typedef struct GradientCapture {
  TfoOutput value;      /* in the root's graph; or a failed value, and then: */
  const char *function; /* which holds the tensor */
  const char *tensor;   /* such as "Exp:0", or "x:0" for a parameter */
} GradientCapture;

/* Where the function's results have the gradient of an input. */
typedef struct GradientPlace {
  int result;   /* -1 for none */
  bool is_rows; /* the next result has their indices */
} GradientPlace;

typedef struct SavedGradient {
  const GradientCapture *captures;
  size_t capture_count;
  const GradientPlace *places;
  size_t place_count;
} SavedGradient;

/* A hook, which the model layer sets. It fills `saved` from the arena. */
typedef TfoError *(*GradientDescriber)(TfoScope *scope, Arena *arena, const TfoFunction *gradient,
                                       SavedGradient *saved);
void saved_gradients_register(GradientDescriber hook);

TFO_MUST_USE TfoError *saved_gradient_describe(TfoScope *scope, Arena *arena,
                                               const TfoFunction *gradient, SavedGradient *saved);

/* Replaces a marked node of `holder` with one in the arena that has the further inputs. `attr` gets
 * the attr for its record, unless no gradient was saved. */
TFO_MUST_USE TfoError *saved_gradient_attach(TfoScope *scope, Arena *arena, TfoFunction *holder,
                                             const Pb__NodeDef **node, TfoAttr *attr);

#endif
