/* The list of terms: adding to it, pruning it and rewriting it. */
#include "compile/term/term.h"

int64_t sizes_product(Sizes sizes, int from, int to) {
  int64_t product = 1;
  for (int axis = from; axis < to; axis++) product *= sizes.at[axis];
  return product;
}

bool sizes_equal(Sizes a, Sizes b) {
  return a.rank == b.rank && memcmp(a.at, b.at, a.rank * sizeof a.at[0]) == 0;
}

Sizes sizes_with(Terms *terms, Sizes sizes, int axis, int64_t size) {
  if (sizes.rank == TERM_RANK) terms_refuse(terms, "it needs more than 12 axes");
  for (int i = sizes.rank++; i > axis; i--) sizes.at[i] = sizes.at[i - 1];
  sizes.at[axis] = size;
  return sizes;
}

Sizes sizes_without(Sizes sizes, int axis) {
  sizes.rank--;
  for (int i = axis; i < sizes.rank; i++) sizes.at[i] = sizes.at[i + 1];
  return sizes;
}

int terms_axis(Terms *terms, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) terms_refuse(terms, "an axis is out of range");
  return (int)(axis < 0 ? axis + rank : axis);
}

void terms_refuse(Terms *terms, const char *reason) {
  terms->refusal = reason;
  longjmp(*terms->escape, 1);
}

void terms_check(Terms *terms, TfoError *error) {
  if (!error) return;
  terms->error = error;
  terms_refuse(terms, NULL);
}

void *terms_need(Terms *terms, void *memory) {
  if (memory) return memory;
  terms->error = error_no_memory();
  terms_refuse(terms, NULL);
}

void *terms_alloc(Terms *terms, size_t count, size_t size) {
  return terms_need(terms, arena_alloc(&terms->arena, count, size));
}

static void append(Terms *terms, Term *term) {
  term->next = NULL;
  if (terms->last)
    terms->last->next = term;
  else
    terms->first = term;
  terms->last = term;
}

/* Leaves room to count a tensor's bytes, and those of all buffers together, in an int64_t. */
static bool is_too_large(Sizes sizes) {
  int64_t count = 1;
  for (int axis = 0; axis < sizes.rank; axis++) {
    if (sizes.at[axis] < 0) return true;
    if (sizes.at[axis] && __builtin_mul_overflow(count, sizes.at[axis], &count)) return true;
  }
  return count > (int64_t)1 << 48;
}

Term *term_new(Terms *terms, TermKind kind, ElementType type, Sizes sizes, int arg_count) {
  if (is_too_large(sizes)) terms_refuse(terms, "a size is negative or too large");
  Term *term = terms_alloc(terms, 1, sizeof *term);
  *term = (Term){.kind = kind, .type = type, .sizes = sizes, .node = terms->node, .uses = 1};
  term->args = terms_alloc(terms, arg_count, sizeof *term->args);
  term->arg_count = arg_count;
  append(terms, term);
  return term;
}

Term *term_step(Terms *terms, StepKind kind, Sizes sizes, Term *input) {
  TermStep *step = terms_alloc(terms, 1, sizeof *step);
  Term *term = term_new(terms, TERM_STEP, ELEMENT_FLOAT, sizes, STEP_OPERANDS);
  term->step = step;
  term->step->step.kind = kind;
  term->args[AT_INPUT] = input;
  return term;
}

Term *term_step_copy(Terms *terms, const Term *term) {
  Term *copy = term_step(terms, term->step->step.kind, term->sizes, NULL);
  copy->type = term->type;
  copy->node = term->node;
  *copy->step = *term->step;
  memcpy(copy->args, term->args, STEP_OPERANDS * sizeof *copy->args);
  return copy;
}

void terms_prune(Terms *terms) {
  size_t count = 0;
  for (Term *term = terms->first; term; term = term->next) count++;
  Term **list = terms_alloc(terms, count, sizeof *list);
  count = 0;
  for (Term *term = terms->first; term; term = term->next) {
    term->uses = 0;
    list[count++] = term;
  }

  for (size_t i = 0; i < terms->root_count; i++) terms->roots[i]->uses++;
  for (size_t i = count; i-- > 0;)
    for (int arg = 0; list[i]->uses && arg < list[i]->arg_count; arg++)
      if (list[i]->args[arg]) list[i]->args[arg]->uses++;

  terms->first = terms->last = NULL;
  terms->list = list;
  terms->count = 0;
  for (size_t i = 0; i < count; i++) {
    if (!list[i]->uses) continue;
    append(terms, list[i]);
    list[i]->position = terms->count;
    list[terms->count++] = list[i];
  }
}

static Term *current(Term *term) { return term && term->replacement ? term->replacement : term; }

void terms_rewrite(Terms *terms, TermRule rule, void *user) {
  terms->first = terms->last = NULL;
  for (size_t i = 0; i < terms->count; i++) {
    Term *term = terms->list[i];
    for (int arg = 0; arg < term->arg_count; arg++) term->args[arg] = current(term->args[arg]);
    append(terms, term);
    terms->node = term->node;
    Term *replacement = rule(terms, term, user);
    if (!replacement || replacement == term) continue;
    replacement->uses += term->uses - 1;
    term->replacement = replacement;
  }
  for (size_t i = 0; i < terms->root_count; i++) terms->roots[i] = current(terms->roots[i]);
  terms_prune(terms);
}
