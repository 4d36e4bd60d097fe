/* Layer norm and RMS norm along the last axis. The gain and the offset stay a product and a sum,
 * which the epilogue then takes. */
#include "compile/fuse/fuse.h"
#include "compile/fuse/polynomial.h"
#include "compile/term/constant.h"

typedef struct Norm {
  Term *x;
  Term *mean;      /* NULL unless x is centered */
  Term *deviation; /* or its inverse */
  float epsilon;
} Norm;

/* What a term is the mean of along the last axis, which it keeps; or NULL. */
static Term *averaged(const Term *term) {
  if (!term_is_step(term, STEP_REDUCE) || term->step->step.reduce.reduction != REDUCE_MEAN)
    return NULL;
  Term *x = term->args[AT_INPUT];
  bool is_along_rows = sizes_last(term->sizes) == 1 && term->step->step.reduce.inner == 1 &&
                       term->step->step.reduce.middle == sizes_last(x->sizes);
  return is_along_rows ? x : NULL;
}

/* Reads the root of mean(d * d) + epsilon, where d may be x - mean(x). */
static bool is_deviation(Term *term, Norm *norm) {
  if (!term_is_map(term, MAP_RSQRT) && !term_is_map(term, MAP_SQRT)) return false;
  const Term *sum = term->args[0];
  if (!term_is_map(sum, MAP_ADD)) return false;
  int side = term_is_float(sum->args[0], &norm->epsilon);
  if (!side && !term_is_float(sum->args[1], &norm->epsilon)) return false;
  const Term *square = averaged(sum->args[side]);
  if (!square || !term_is_map(square, MAP_MULTIPLY) || square->args[0] != square->args[1])
    return false;

  Term *d = square->args[0];
  Term *mean = term_is_map(d, MAP_SUBTRACT) ? term_unbroadcast(d->args[1]) : NULL;
  norm->mean = mean && averaged(mean) == d->args[0] ? mean : NULL;
  norm->x = norm->mean ? d->args[0] : d;
  norm->deviation = term;
  return true;
}

static bool is_of_constants(const Monomial *monomial) {
  ConstantElements elements;
  for (int i = 0; i < monomial->count; i++)
    if (!term_elements(monomial->factors[i], &elements)) return false;
  return true;
}

/* Takes the monomials (x - mean) / deviation * gain, and gives the gain. */
static bool take_normalized(Polynomial *sum, const Norm *norm, Monomial *gain) {
  for (int i = 0; i < sum->count; i++) {
    Monomial whole = sum->at[i];
    *gain = whole;
    if (!monomial_divide(gain, norm->x) || !monomial_divide(gain, norm->deviation)) continue;
    polynomial_take(sum, whole.factors, whole.count);
    if (!norm->mean) return true;
    monomial_divide(&whole, norm->x);
    whole.factors[whole.count++] = norm->mean;
    return polynomial_take(sum, whole.factors, whole.count) == -gain->coefficient;
  }
  return false;
}

/* The coefficient may come of the inputs' sizes, so it does not count as lasting. */
static Term *times(Terms *terms, Term *x, const Monomial *monomial) {
  Term *coefficient = term_float(terms, monomial->coefficient);
  coefficient->is_lasting = false;
  x = x ? term_multiply(terms, x, coefficient) : coefficient;
  for (int i = 0; i < monomial->count; i++) x = term_multiply(terms, x, monomial->factors[i]);
  return x;
}

static Term *as_norm(Terms *terms, Term *term, const Norm *norm) {
  Atoms atoms = {{norm->x, norm->mean},
                 term_is_map(norm->deviation, MAP_SQRT) ? norm->deviation : NULL};
  Polynomial sum;
  Monomial gain;
  if (!sizes_equal(term->sizes, norm->x->sizes) || !polynomial_of(term, &atoms, &sum) ||
      !take_normalized(&sum, norm, &gain) || !is_of_constants(&gain) || sum.count > 1 ||
      (sum.count == 1 && !is_of_constants(&sum.at[0])))
    return NULL;

  Term *step = term_step(terms, STEP_NORM, term->sizes, norm->x);
  int64_t columns = sizes_last(term->sizes);
  step->step->step.norm = (NormStep){term_count(term) / columns, columns, norm->mean != NULL,
                                     float_word(norm->epsilon)};
  Term *scaled = times(terms, step, &gain);
  return sum.count ? term_add(terms, scaled, times(terms, NULL, &sum.at[0])) : scaled;
}

Term *fuse_norm(Terms *terms, Term *term, void *user) {
  (void)user;
  Parts parts = parts_of(term);
  for (int i = 1; i < parts.count; i++) {
    Norm norm;
    Term *fused = is_deviation(parts.at[i], &norm) ? as_norm(terms, term, &norm) : NULL;
    if (fused) return fused;
  }
  return NULL;
}
