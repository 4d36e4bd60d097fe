/* An unrolled recurrent layer multiplies each time step of its input by the same weights. One
 * product of all time steps reads those weights once. */
#include "compile/fuse/fuse.h"
#include "compile/term/constant.h"
#include "compile/term/product.h"
#include "compile/term/store.h"

/* The products of some rows of one term by one matrix. */
typedef struct Sequence {
  int64_t members;
  int64_t rows;  /* of all of them */
  Term *product; /* of the whole term, once it is made */
} Sequence;

typedef struct SequenceKey {
  size_t source; /* its position */
  int64_t columns;
  ConstantElements weights;
} SequenceKey;

/* The view of whole rows that a dense step reads, or NULL. */
static Term *rows_read(const Term *term) {
  if (!term_is_step(term, STEP_DENSE)) return NULL;
  Term *rows = term_unreshaped(term->args[AT_INPUT]);
  if (rows->kind != TERM_VIEW || rows->sizes.rank == 0 || term_repeats(rows)) return NULL;
  const Term *source = rows->args[0];
  int last = rows->sizes.rank - 1;
  int64_t depth = term->step->step.dense.depth;
  bool is_whole = source->sizes.rank > 0 && rows->view->axis[last] == source->sizes.rank - 1 &&
                  rows->view->step[last] == 1 && rows->sizes.at[last] == depth &&
                  sizes_last(source->sizes) == depth;
  return is_whole ? rows : NULL;
}

/* Gives the sequence of each term, by its position; most are NULL. */
void *sequences_find(Terms *terms) {
  Sequence **sequences = terms_alloc(terms, terms->count, sizeof *sequences);
  for (size_t i = 0; i < terms->count; i++) {
    Term *term = terms->list[i], *rows = rows_read(term);
    if (!rows) continue;
    SequenceKey key = {.source = rows->args[0]->position,
                       .columns = term->step->step.dense.columns};
    term_elements(term->args[AT_WEIGHTS], &key.weights);
    bool is_new;
    sequences[i] = terms_need(terms, weight_store_block(terms->own, (TfoBytes){&key, sizeof key},
                                                        sizeof(Sequence), &is_new));
    if (is_new) *sequences[i] = (Sequence){0};
    sequences[i]->members++;
    sequences[i]->rows += term->step->step.dense.rows;
  }
  return sequences;
}

Term *fuse_sequence(Terms *terms, Term *term, void *sequences) {
  Sequence *sequence = ((Sequence **)sequences)[term->position];
  Term *rows = sequence && sequence->members > 1 ? rows_read(term) : NULL;
  if (!rows) return NULL;
  Term *source = rows->args[0];
  if (2 * sequence->rows < term_count(source) / sizes_last(source->sizes)) return NULL;

  if (!sequence->product) sequence->product = term_dense(terms, source, term->args[AT_WEIGHTS]);
  Sizes sizes = rows->sizes;
  sizes.at[sizes.rank - 1] = term->step->step.dense.columns;
  return term_reshape(terms, term_view(terms, sequence->product, rows->view, sizes), term->sizes);
}
