#include "compile/term/product.h"

#include "compile/term/arithmetic.h"
#include "compile/term/constant.h"

Term *term_dense(Terms *terms, Term *x, Term *weights) {
  int64_t depth = weights->sizes.at[0], columns = weights->sizes.at[1];
  if (sizes_last(x->sizes) != depth) terms_refuse(terms, "its sizes do not agree");
  Sizes sizes = x->sizes;
  sizes.at[sizes.rank - 1] = columns;
  int64_t rows = sizes_product(sizes, 0, sizes.rank - 1);

  ConstantElements elements;
  if (!term_elements(weights, &elements)) {
    Term *product = term_product(terms, term_reshape(terms, x, SIZES(rows, depth)), weights);
    return term_reshape(terms, product, sizes);
  }
  Term *term = term_step(terms, STEP_DENSE, sizes, x);
  term->args[AT_WEIGHTS] = weights;
  term->step->step.dense = (DenseStep){.rows = rows, .depth = depth, .columns = columns};
  return term;
}

static Sizes stack_of(const Term *matrices) {
  Sizes stack = matrices->sizes;
  stack.rank -= 2;
  return stack;
}

static Sizes stacked(Terms *terms, Sizes stack, int64_t rows, int64_t columns) {
  return sizes_with(terms, sizes_with(terms, stack, stack.rank, rows), stack.rank + 1, columns);
}

Term *term_product(Terms *terms, Term *a, Term *b) {
  if (a->sizes.rank < 2 || b->sizes.rank < 2) terms_refuse(terms, "an input is no matrix");
  int64_t rows = a->sizes.at[a->sizes.rank - 2], depth = sizes_last(a->sizes);
  int64_t columns = sizes_last(b->sizes);
  if (b->sizes.at[b->sizes.rank - 2] != depth) terms_refuse(terms, "its sizes do not agree");
  Sizes stack = sizes_broadcast(terms, stack_of(a), stack_of(b));
  Sizes sizes = stacked(terms, stack, rows, columns);
  if (depth == 0) return term_broadcast(terms, term_float(terms, 0), sizes);

  ConstantElements elements;
  if (sizes_count(stack_of(b)) == 1 && term_elements(b, &elements))
    return term_reshape(terms, term_dense(terms, a, term_reshape(terms, b, SIZES(depth, columns))),
                        sizes);

  a = term_broadcast(terms, a, stacked(terms, stack, rows, depth));
  b = term_broadcast(terms, b, stacked(terms, stack, depth, columns));
  if (stack.rank > STACK_RANK) stack = SIZES(sizes_count(stack));
  a = term_reshape(terms, a, stacked(terms, stack, rows, depth));
  b = term_reshape(terms, b, stacked(terms, stack, depth, columns));
  Term *term = term_step(terms, STEP_PRODUCT, stacked(terms, stack, rows, columns), a);
  term->args[AT_RIGHT] = b;
  term->step->step.product = (ProductStep){.rows = rows, .depth = depth, .columns = columns};
  return term_reshape(terms, term, sizes);
}
