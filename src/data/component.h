/* What is known of a component beyond its dtype and shape: its name, and what it stands for.
 *
 * No op holds this, so a pipeline's graph is the same with names as without. A dataset keeps it for
 * its components, and the root keeps it for values, as their labels. */
#ifndef DATA_COMPONENT_H
#define DATA_COMPONENT_H

#include <tfops/data.h>
#include <tfops/ragged.h>

#include "graph/scope.h"

typedef enum Kind { KIND_DENSE, KIND_SPARSE, KIND_RAGGED, KIND_DATASET } Kind;

/* A component that is not dense is a tensor of items: sparse values in its last dimension of 3, or
 * else variants. Its form describes one item, so steps that stack or split tensors leave it alone.
 */
typedef struct Form {
  Kind kind;
  TfoDType dtype;          /* of a sparse or ragged item's values */
  TfoShape shape;          /* of a sparse item, or of a ragged item's values */
  int depth;               /* of a ragged item */
  const TfoData *elements; /* describes those of a dataset */
} Form;

typedef struct Component {
  const char *name; /* or NULL */
  Form form;
} Component;

/* "dense", "sparse", "ragged" or "a dataset". */
const char *kind_text(Kind kind);

/* How many dimensions of a tensor of this shape lie in front of its items; -1 if unknown. */
int form_lead_rank(Form form, TfoShape shape);

/* What is known of a valid value. It lasts as long as the scope that labelled the value. */
Component component_of(TfoScope *scope, TfoOutput value);

/* Labels a value that has no label yet, for as long as the scope lasts. What `component` points to
 * must last as long. Takes a failed value. */
void component_label(TfoScope *scope, TfoOutput value, Component component);

/* A copy with all that it points to in the scope's memory. */
Component component_copy(TfoScope *scope, Component component);

/* The value under another name, or under none if that is NULL. */
TfoOutput component_renamed(TfoScope *scope, TfoOutput value, const char *name);

/* The whole of a sparse component, with all that is known of its shape. */
TfoSparse component_sparse(TfoScope *scope, TfoOutput value);

#endif
