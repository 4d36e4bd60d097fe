/* Terms: a frozen graph in a dozen primitives, on fixed shapes. The many spellings of one layer
 * look alike here, so this is where patterns are matched.
 *
 * A call that makes a term never returns a failure. It jumps to `Terms.escape` instead, when memory
 * runs out or its arguments have no step. All memory belongs to the Terms, so a jump leaks none. */
#ifndef COMPILE_TERM_TERM_H
#define COMPILE_TERM_TERM_H

#include <setjmp.h>
#include <tfops/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "compile/plan.h"

enum { TERM_RANK = 12 };

typedef struct Sizes {
  int rank;
  int64_t at[TERM_RANK];
} Sizes;

#define SIZES(...) \
  ((Sizes){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* The product of the sizes from one axis up to another, which is left out. */
int64_t sizes_product(Sizes sizes, int from, int to);
static inline int64_t sizes_count(Sizes sizes) { return sizes_product(sizes, 0, sizes.rank); }
static inline int64_t sizes_last(Sizes sizes) { return sizes.rank ? sizes.at[sizes.rank - 1] : 1; }
bool sizes_equal(Sizes a, Sizes b);

enum { REPEATED = -1 };

/* Which elements of its source a term shows: transposes, slices, reversals and broadcasts alike.
 * The first is at `start`. One place further along the term's axis i is `step[i]` places further
 * along the source's axis `axis[i]`, or the same element if that is REPEATED. */
typedef struct View {
  int64_t start[TERM_RANK];
  int64_t axis[TERM_RANK];
  int64_t step[TERM_RANK];
} View;

typedef enum TermKind {
  TERM_INPUT,    /* number `value` */
  TERM_CONSTANT, /* `data` */
  TERM_FILLED,   /* `value` everywhere: an integer, or a float's bits */
  TERM_POSITION, /* the index along axis `value` */
  TERM_RESHAPE,
  TERM_VIEW,
  TERM_MAP,     /* `op`, with the immediate `value`, on arguments of the term's own shape */
  TERM_CONCAT,  /* along axis `value` */
  TERM_PAD,     /* its argument at view->start, and the filled second argument round it */
  TERM_STEP,    /* `step`, with its arguments at the step's AT_ positions */
  TERM_INDICES, /* the second output of a top-k */
  TERM_MISSING  /* an op that has no step */
} TermKind;

/* A step's sizes. Its strides, and the packing of its weights, are left to the emitter. */
typedef struct TermStep {
  Step step;
  struct Term *scales[STEP_OPERANDS]; /* constant factors for the columns of weights, or NULLs */
} TermStep;

typedef struct Term {
  TermKind kind;
  ElementType type;
  Sizes sizes;
  struct Term **args; /* a step's may be NULL */
  int arg_count;
  MapOp op;
  int64_t value;
  const void *data;
  const View *view;
  TermStep *step;
  bool is_lasting;      /* of a constant or filled term: it does not depend on the inputs' sizes */
  const FlatNode *node; /* that it was made for */
  const char *obstacle; /* of a missing term; NULL if it only reads one */

  size_t position; /* in Terms.list, as of terms_prune */
  int uses;        /* likewise, and kept up roughly by terms_rewrite */
  struct Term *replacement;
  struct Term *next;
} Term;

typedef struct Terms {
  Arena arena;
  Term *first; /* each after its arguments */
  Term *last;
  Term **list; /* the same, as of terms_prune */
  size_t count;
  Term **roots; /* the outputs, then the checks */
  size_t root_count;
  size_t output_count;
  WeightStore *lasting; /* for what every plan of the graph can share */
  WeightStore *own;     /* for the rest of this plan's constants */
  WeightStore *passing; /* for such constants until a step reads them, packed or as they are */
  const FlatNode *node; /* that new terms are made for */
  jmp_buf *escape;
  const char *refusal; /* after a jump: why there is no step, or NULL if `error` is set */
  TfoError *error;
} Terms;

_Noreturn void terms_refuse(Terms *terms, const char *reason);

/* Jumps if there is an error. */
void terms_check(Terms *terms, TfoError *error);

/* Gives its argument, or jumps if that is NULL. */
void *terms_need(Terms *terms, void *memory);
void *terms_alloc(Terms *terms, size_t count, size_t size);

/* Drops the terms that no root needs, and sets `list`, and each term's position and uses. */
void terms_prune(Terms *terms);

/* Offers each term to a rule, arguments first, and then prunes. A rule gives a term of the same
 * type and shape to take its place, or NULL. It may change the term, or one that only it uses. */
typedef Term *(*TermRule)(Terms *terms, Term *term, void *user);
void terms_rewrite(Terms *terms, TermRule rule, void *user);

/* A term whose arguments are NULLs, for the caller to set. */
Term *term_new(Terms *terms, TermKind kind, ElementType type, Sizes sizes, int arg_count);
Term *term_step(Terms *terms, StepKind kind, Sizes sizes, Term *input);

/* A copy of a step's term, after all that has been made so far. */
Term *term_step_copy(Terms *terms, const Term *term);

static inline bool term_is_step(const Term *term, StepKind kind) {
  return term && term->kind == TERM_STEP && term->step->step.kind == kind;
}

static inline bool term_is_map(const Term *term, MapOp op) {
  return term->kind == TERM_MAP && term->op == op;
}

static inline int64_t term_count(const Term *term) { return sizes_count(term->sizes); }

Sizes sizes_with(Terms *terms, Sizes sizes, int axis, int64_t size); /* an axis more */
Sizes sizes_without(Sizes sizes, int axis);

/* Counts a negative axis from the end, and refuses one that is out of range. */
int terms_axis(Terms *terms, int64_t axis, int rank);

#endif
