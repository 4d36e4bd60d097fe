/* How each type of op becomes terms: a row in one of the tables below. */
#ifndef COMPILE_OPS_OP_H
#define COMPILE_OPS_OP_H

#include "compile/term/arithmetic.h"
#include "compile/term/view.h"

/* One node while it is lowered. */
typedef struct Lowering {
  Terms *terms;
  const FlatNode *node;
  int variant; /* from its row */
  Term **x; /* a term for each input, or NULL for one that its row reads as a value or not at all */
  Term **y; /* for the outputs after the first; one that is left NULL has no step */
} Lowering;

/* The dtypes that a row's first output or input may have. */
typedef enum Takes { TAKES_ANY, TAKES_FLOATS, TAKES_NUMBERS } Takes;

typedef struct OpRow {
  const char *type;

  /* A letter for each input: x for a term, v for a value that must be known, and - for one of which
   * only the shape counts. A * after a letter repeats it as often as the node needs. */
  const char *inputs;
  Takes takes;
  Term *(*lower)(const Lowering *op); /* gives the first output */
  int variant;
} OpRow;

/* Each ends in a row without a type. */
extern const OpRow elementwise_rows[], layout_rows[], block_rows[], index_rows[], reduction_rows[],
    window_rows[], volume_rows[], resize_rows[], cell_rows[];

const OpRow *op_row_find(const char *type);

/* The row's letter for an input. */
char op_row_letter(const OpRow *row, const FlatNode *node, int input);

/* False for a dtype that no step has. */
bool element_type_of(TfoDType dtype, ElementType *type);

/* These refuse what is not known, or not of the form that they give. */
Sizes lowering_sizes(Terms *terms, const FlatValue *value);
Sizes op_output_sizes(const Lowering *op, int output);
ElementType op_output_type(const Lowering *op, int output);
TfoInts op_ints(const Lowering *op, int input);
int64_t op_int(const Lowering *op, int input);
Sizes op_axes(const Lowering *op, int input); /* at most TERM_RANK integers */

/* The int64s or int32s of an attr or input that has exactly `count`. */
const int64_t *op_exactly(const Lowering *op, TfoInts ints, size_t count);

static inline TfoAttr op_attr(const Lowering *op, const char *name) {
  return flat_attr(op->node, name);
}

/* Whether the node has a string attr of that name and value. */
bool op_attr_is(const Lowering *op, const char *name, const char *value);

#endif
