/* Einsum as views, sums and one product. */
#include <ctype.h>

#include "base/plain_locale.h"
#include "compile/term/arithmetic.h"
#include "compile/term/constant.h"
#include "compile/term/product.h"

/* A letter for each axis. The axes of an ellipsis get 1, 2 and so on, counted from its end. */
typedef struct Labels {
  char at[TERM_RANK + 1];
} Labels;

typedef struct Operand {
  Term *term;
  Labels labels;
} Operand;

static int labels_count(const Labels *labels) { return (int)strlen(labels->at); }
static bool labels_have(const Labels *labels, char label) { return strchr(labels->at, label); }
static int labels_find(const Labels *labels, char label) {
  return (int)(strchr(labels->at, label) - labels->at);
}

static void labels_add(Terms *terms, Labels *labels, char label) {
  int count = labels_count(labels);
  if (count == TERM_RANK) terms_refuse(terms, "it needs more than 12 axes");
  labels->at[count] = label;
}

static Labels labels_joined(Terms *terms, Labels first, Labels second) {
  for (const char *label = second.at; *label; label++) labels_add(terms, &first, *label);
  return first;
}

/* Those of `all`, in its order, whose presence in `a` and in `b` is as given. */
static Labels labels_where(Labels all, Labels a, bool in_a, Labels b, bool in_b) {
  Labels chosen = {0};
  int count = 0;
  for (const char *label = all.at; *label; label++)
    if (labels_have(&a, *label) == in_a && labels_have(&b, *label) == in_b)
      chosen.at[count++] = *label;
  return chosen;
}

/* How many axes the ellipsis of an operand of that rank stands for. */
static int ellipsis_rank(const char *text, int rank) {
  for (; *text && *text != ',' && *text != '-'; text++) rank -= *text != '.';
  return rank;
}

/* Reads up to a comma, an arrow or the end. */
static Labels labels_read(Terms *terms, const char **text, int ellipsis) {
  Labels labels = {0};
  while (**text && **text != ',' && **text != '-') {
    if (strncmp(*text, "...", 3) == 0) {
      for (int i = ellipsis; i > 0; i--) labels_add(terms, &labels, (char)i);
      *text += 3;
    } else if (isalpha_l((unsigned char)**text, plain_locale())) {
      labels_add(terms, &labels, *(*text)++);
    } else {
      terms_refuse(terms, "its equation has a label that is no letter");
    }
  }
  return labels;
}

/* The operand with its axes in the given order. */
static Operand arranged(Terms *terms, Operand x, Labels order) {
  View view = view_of_all(labels_count(&order));
  Sizes sizes = {.rank = labels_count(&order)};
  if (sizes.rank != x.term->sizes.rank) terms_refuse(terms, "its equation repeats a label");
  for (int axis = 0; axis < sizes.rank; axis++) {
    if (!labels_have(&x.labels, order.at[axis])) terms_refuse(terms, "its equation is not valid");
    view.axis[axis] = labels_find(&x.labels, order.at[axis]);
    sizes.at[axis] = x.term->sizes.at[view.axis[axis]];
  }
  return (Operand){term_view(terms, x.term, &view, sizes), order};
}

/* Sums over the labels that neither the other operand nor the result has. */
static Operand summed(Terms *terms, Operand x, Labels other, Labels result) {
  Operand sum = {0};
  Sizes sizes = {0};
  unsigned axes = 0;
  if (labels_count(&x.labels) != x.term->sizes.rank) terms_refuse(terms, "its ranks do not agree");
  for (int axis = 0; axis < x.term->sizes.rank; axis++) {
    char label = x.labels.at[axis];
    if (labels_find(&x.labels, label) != axis) terms_refuse(terms, "its equation repeats a label");
    if (labels_have(&other, label) || labels_have(&result, label)) {
      sum.labels.at[sizes.rank] = label;
      sizes.at[sizes.rank++] = x.term->sizes.at[axis];
    } else {
      axes |= 1U << axis;
    }
  }
  sum.term = term_reshape(terms, term_reduce(terms, x.term, REDUCE_SUM, axes), sizes);
  return sum;
}

/* As [stack..., rows, columns]. */
static Term *as_matrices(Terms *terms, Operand x, Labels stack, Labels rows, Labels columns) {
  x = arranged(terms, x, labels_joined(terms, labels_joined(terms, stack, rows), columns));
  Sizes all = x.term->sizes, sizes = all;
  sizes.rank = labels_count(&stack);
  int middle = sizes.rank + labels_count(&rows);
  int64_t row_count = sizes_product(all, sizes.rank, middle);
  sizes = sizes_with(terms, sizes, sizes.rank, row_count);
  sizes = sizes_with(terms, sizes, sizes.rank, sizes_product(all, middle, all.rank));
  return term_reshape(terms, x.term, sizes);
}

static Sizes with_sizes_of(Terms *terms, Sizes sizes, Operand x, Labels labels) {
  for (const char *label = labels.at; *label; label++)
    sizes = sizes_with(terms, sizes, sizes.rank, x.term->sizes.at[labels_find(&x.labels, *label)]);
  return sizes;
}

static Operand multiplied(Terms *terms, Operand a, Operand b, Labels result) {
  Labels stack = labels_where(result, a.labels, true, b.labels, true);
  Labels rows = labels_where(result, a.labels, true, b.labels, false);
  Labels columns = labels_where(result, a.labels, false, b.labels, true);
  Labels depth = labels_where(a.labels, b.labels, true, result, false);
  Term *product = term_product(terms, as_matrices(terms, a, stack, rows, depth),
                               as_matrices(terms, b, stack, depth, columns));
  Sizes sizes = product->sizes;
  sizes.rank -= 2;
  sizes = with_sizes_of(terms, with_sizes_of(terms, sizes, a, rows), b, columns);
  return (Operand){term_reshape(terms, product, sizes),
                   labels_joined(terms, labels_joined(terms, stack, rows), columns)};
}

/* Weights go on the right, where they can be packed. Otherwise the operand that has the result's
 * last axis does, so that the product's rows are the result's. */
static bool goes_right(Operand x, Operand other, Labels result) {
  ConstantElements elements;
  bool is_constant = term_elements(x.term, &elements);
  if (is_constant != term_elements(other.term, &elements)) return is_constant;
  int count = labels_count(&result);
  return count > 0 && !labels_have(&other.labels, result.at[count - 1]);
}

Term *term_einsum(Terms *terms, const char *equation, Term *a, Term *b) {
  Operand left = {.term = a}, right = {.term = b};
  int ellipsis = ellipsis_rank(equation, a->sizes.rank);
  left.labels = labels_read(terms, &equation, ellipsis);
  if (b && *equation == ',') {
    int other = ellipsis_rank(++equation, b->sizes.rank);
    right.labels = labels_read(terms, &equation, other);
    if (other > ellipsis) ellipsis = other;
  }
  if (strncmp(equation, "->", 2) != 0) terms_refuse(terms, "its equation is not valid");
  equation += 2;
  Labels result = labels_read(terms, &equation, ellipsis);

  Operand x = summed(terms, left, right.labels, result);
  if (b) {
    Operand y = summed(terms, right, left.labels, result);
    x = goes_right(x, y, result) ? multiplied(terms, y, x, result)
                                 : multiplied(terms, x, y, result);
  }
  return arranged(terms, x, result).term;
}
