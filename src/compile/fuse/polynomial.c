#include "compile/fuse/polynomial.h"

#include "compile/term/arithmetic.h"

/* Bounds the recursion, and is more than any pattern's formula needs. */
enum { MOST_DEPTH = 7 };

static bool is_arithmetic(const Term *term) {
  return term->kind == TERM_MAP && term->type == ELEMENT_FLOAT &&
         (term->op == MAP_ADD || term->op == MAP_SUBTRACT || term->op == MAP_MULTIPLY ||
          term->op == MAP_DIVIDE || term->op == MAP_NEGATE);
}

bool monomial_divide(Monomial *monomial, const Term *factor) {
  for (int i = 0; i < monomial->count; i++) {
    if (monomial->factors[i] != factor) continue;
    monomial->factors[i] = monomial->factors[--monomial->count];
    return true;
  }
  return false;
}

static bool has_factors(Monomial monomial, Term *const *factors, int count) {
  for (int i = 0; i < count; i++)
    if (!monomial_divide(&monomial, factors[i])) return false;
  return monomial.count == 0;
}

double polynomial_take(Polynomial *polynomial, Term *const *factors, int count) {
  for (int i = 0; i < polynomial->count; i++) {
    if (!has_factors(polynomial->at[i], factors, count)) continue;
    double coefficient = polynomial->at[i].coefficient;
    polynomial->at[i] = polynomial->at[--polynomial->count];
    return coefficient;
  }
  return 0;
}

/* Fails where monomials cancel, since x - x is no zero if x is infinite. */
static bool add(Polynomial *sum, Monomial monomial) {
  monomial.coefficient += polynomial_take(sum, monomial.factors, monomial.count);
  if (sum->count == MOST_MONOMIALS || monomial.coefficient == 0) return false;
  sum->at[sum->count++] = monomial;
  return true;
}

static bool add_product(Polynomial *sum, const Polynomial *a, const Polynomial *b) {
  for (int i = 0; i < a->count; i++) {
    for (int k = 0; k < b->count; k++) {
      Monomial product = a->at[i];
      if (product.count + b->at[k].count > MOST_FACTORS) return false;
      product.coefficient *= b->at[k].coefficient;
      for (int f = 0; f < b->at[k].count; f++)
        product.factors[product.count++] = b->at[k].factors[f];
      if (!add(sum, product)) return false;
    }
  }
  return true;
}

/* Zero has no monomials. */
static Polynomial single(double coefficient, Term *factor) {
  return (Polynomial){coefficient != 0, {{coefficient, factor != NULL, {factor}}}};
}

static bool inverse_of(Term *term, const Atoms *atoms, Polynomial *inverse) {
  float number;
  term = term_unbroadcast(term);
  *inverse = term_is_float(term, &number) ? single(1.0 / number, NULL) : single(1, term);
  return inverse->count && (term->kind == TERM_FILLED || term == atoms->divisor);
}

static bool expand(Term *term, const Atoms *atoms, int depth, Polynomial *result) {
  float number;
  term = term_unbroadcast(term);
  *result = term_is_float(term, &number) ? single(number, NULL) : single(1, term);
  if (term == atoms->divisor) return false;
  if (!is_arithmetic(term) || term == atoms->at[0] || term == atoms->at[1]) return true;

  Polynomial a, b, sign = single(term->op == MAP_ADD ? 1 : -1, NULL);
  if (depth == MOST_DEPTH || !expand(term->args[0], atoms, depth + 1, &a)) return false;
  result->count = 0;
  if (term->op == MAP_NEGATE) return add_product(result, &a, &sign);
  if (term->op == MAP_DIVIDE)
    return inverse_of(term->args[1], atoms, &b) && add_product(result, &a, &b);
  if (!expand(term->args[1], atoms, depth + 1, &b)) return false;
  if (term->op == MAP_MULTIPLY) return a.count && b.count && add_product(result, &a, &b);
  *result = a;
  return add_product(result, &b, &sign);
}

bool polynomial_of(Term *term, const Atoms *atoms, Polynomial *polynomial) {
  return expand(term, atoms, 0, polynomial);
}

static void parts_add(Parts *parts, Term *term) {
  for (int i = 0; i < parts->count; i++)
    if (parts->at[i] == term) return;
  if (parts->count < MOST_PARTS && term->kind != TERM_FILLED) parts->at[parts->count++] = term;
}

Parts parts_of(Term *term) {
  Parts parts = {0};
  if (is_arithmetic(term)) parts_add(&parts, term);
  for (int i = 0; i < parts.count; i++)
    for (int arg = 0; is_arithmetic(parts.at[i]) && arg < parts.at[i]->arg_count; arg++)
      parts_add(&parts, term_unbroadcast(parts.at[i]->args[arg]));
  return parts;
}
