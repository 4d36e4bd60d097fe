#include "compile/term/view.h"

View view_of_all(int rank) {
  View view = {0};
  for (int axis = 0; axis < rank; axis++) {
    view.axis[axis] = axis;
    view.step[axis] = 1;
  }
  return view;
}

static Term *refilled(Terms *terms, const Term *x, Sizes sizes) {
  Term *term = term_new(terms, TERM_FILLED, x->type, sizes, 0);
  term->value = x->kind == TERM_FILLED ? x->value : 0;
  term->is_lasting = x->is_lasting;
  return term;
}

static bool stays_inside(const View *view, Sizes sizes, Sizes source) {
  for (int from = 0; from < source.rank; from++) {
    int64_t lowest = view->start[from], highest = view->start[from];
    for (int axis = 0; axis < sizes.rank; axis++) {
      if (view->axis[axis] != from) continue;
      int64_t span;
      if (__builtin_mul_overflow(view->step[axis], sizes.at[axis] - 1, &span)) return false;
      if (span <= -source.at[from] || span >= source.at[from]) return false;
      *(span < 0 ? &lowest : &highest) += span;
    }
    if (lowest < 0 || highest >= source.at[from]) return false;
  }
  return true;
}

/* Whether the view shows all elements once and in their order, whatever axes of size 1 it adds. */
static bool only_reshapes(const View *view, Sizes sizes, Sizes source) {
  if (sizes_count(sizes) != sizes_count(source)) return false;
  int64_t previous = REPEATED;
  for (int axis = 0; axis < sizes.rank; axis++) {
    if (sizes.at[axis] == 1) continue;
    if (view->axis[axis] <= previous || view->step[axis] != 1) return false;
    previous = view->axis[axis];
  }
  return true;
}

/* One view that does what `inner` and then `outer` do. */
static View compose(const View *outer, int rank, const Term *inner) {
  View view = {0};
  memcpy(view.start, inner->view->start, sizeof view.start);
  for (int middle = 0; middle < inner->sizes.rank; middle++) {
    int64_t from = inner->view->axis[middle];
    if (from != REPEATED) view.start[from] += outer->start[middle] * inner->view->step[middle];
  }
  for (int axis = 0; axis < rank; axis++) {
    int64_t middle = outer->axis[axis];
    view.axis[axis] = middle == REPEATED ? REPEATED : inner->view->axis[middle];
    if (view.axis[axis] != REPEATED)
      view.step[axis] = outer->step[axis] * inner->view->step[middle];
  }
  return view;
}

Term *term_view(Terms *terms, Term *x, const View *view, Sizes sizes) {
  if (sizes_count(sizes) == 0) return refilled(terms, x, sizes);
  if (!stays_inside(view, sizes, x->sizes)) terms_refuse(terms, "it reaches outside its input");
  if (x->kind == TERM_FILLED) return refilled(terms, x, sizes);

  View *own = terms_alloc(terms, 1, sizeof *own);
  *own = *view;
  for (int axis = 0; axis < sizes.rank; axis++)
    if (sizes.at[axis] == 1) own->step[axis] = 1;
  if (x->kind == TERM_VIEW) {
    *own = compose(own, sizes.rank, x);
    x = x->args[0];
  }
  if (only_reshapes(own, sizes, x->sizes)) return term_reshape(terms, x, sizes);

  Term *term = term_new(terms, TERM_VIEW, x->type, sizes, 1);
  term->args[0] = x;
  term->view = own;
  return term;
}

Term *term_reshape(Terms *terms, Term *x, Sizes sizes) {
  if (sizes_count(sizes) != term_count(x)) terms_refuse(terms, "its sizes do not agree");
  if (sizes_equal(sizes, x->sizes)) return x;
  x = term_unreshaped(x);
  if (sizes_equal(sizes, x->sizes)) return x;
  if (x->kind == TERM_FILLED) return refilled(terms, x, sizes);
  if (x->kind == TERM_CONSTANT) {
    Term *constant = term_new(terms, TERM_CONSTANT, x->type, sizes, 0);
    constant->data = x->data;
    constant->is_lasting = x->is_lasting;
    return constant;
  }
  Term *term = term_new(terms, TERM_RESHAPE, x->type, sizes, 1);
  term->args[0] = x;
  return term;
}

Term *term_transpose(Terms *terms, Term *x, Sizes order) {
  if (order.rank != x->sizes.rank) terms_refuse(terms, "its permutation has the wrong length");
  View view = view_of_all(order.rank);
  Sizes sizes = x->sizes;
  unsigned seen = 0;
  for (int axis = 0; axis < order.rank; axis++) {
    int64_t from = order.at[axis];
    if (from < 0 || from >= order.rank || seen >> from & 1)
      terms_refuse(terms, "its axes are no permutation");
    seen |= 1U << from;
    view.axis[axis] = from;
    sizes.at[axis] = x->sizes.at[from];
  }
  return term_view(terms, x, &view, sizes);
}

Term *term_move_axis(Terms *terms, Term *x, int from, int to) {
  Sizes order = x->sizes;
  for (int axis = 0; axis < order.rank; axis++) order.at[axis] = axis;
  return term_transpose(terms, x, sizes_with(terms, sizes_without(order, from), to, from));
}

Term *term_slice(Terms *terms, Term *x, int axis, int64_t start, int64_t count, int64_t step) {
  View view = view_of_all(x->sizes.rank);
  Sizes sizes = x->sizes;
  view.start[axis] = start;
  view.step[axis] = step;
  sizes.at[axis] = count;
  return term_view(terms, x, &view, sizes);
}

Term *term_item(Terms *terms, Term *x, int axis, int64_t position) {
  View view = view_of_all(x->sizes.rank - 1);
  view.start[axis] = position;
  for (int later = axis; later < x->sizes.rank - 1; later++) view.axis[later]++;
  return term_view(terms, x, &view, sizes_without(x->sizes, axis));
}

Sizes sizes_broadcast(Terms *terms, Sizes a, Sizes b) {
  Sizes longer = a.rank > b.rank ? a : b, shorter = a.rank > b.rank ? b : a;
  for (int axis = 0; axis < shorter.rank; axis++) {
    int64_t *size = &longer.at[longer.rank - shorter.rank + axis];
    if (*size == 1) *size = shorter.at[axis];
    if (shorter.at[axis] != 1 && shorter.at[axis] != *size)
      terms_refuse(terms, "its inputs do not broadcast");
  }
  return longer;
}

Term *term_broadcast(Terms *terms, Term *x, Sizes sizes) {
  if (sizes_equal(x->sizes, sizes)) return x;
  if (!sizes_equal(sizes_broadcast(terms, x->sizes, sizes), sizes))
    terms_refuse(terms, "its inputs do not broadcast");
  View view = {0};
  for (int axis = 0; axis < sizes.rank; axis++) {
    int from = axis - (sizes.rank - x->sizes.rank);
    bool moves = from >= 0 && x->sizes.at[from] == sizes.at[axis];
    view.axis[axis] = moves ? from : REPEATED;
    view.step[axis] = moves;
  }
  return term_view(terms, x, &view, sizes);
}

Term *term_unbroadcast(Term *term) {
  if (term->kind != TERM_VIEW) return term;
  Sizes source = term->args[0]->sizes;
  int added = term->sizes.rank - source.rank;
  if (added < 0) return term;
  for (int from = 0; from < source.rank; from++) {
    int axis = from + added;
    bool is_whole = term->view->axis[axis] == from && term->view->step[axis] == 1 &&
                    term->sizes.at[axis] == source.at[from];
    if (source.at[from] != 1 && !is_whole) return term;
  }
  return term->args[0];
}

bool term_repeats(const Term *term) {
  for (int axis = 0; term->kind == TERM_VIEW && axis < term->sizes.rank; axis++)
    if (term->view->axis[axis] == REPEATED && term->sizes.at[axis] > 1) return true;
  return false;
}

bool term_transposes(const Term *term) {
  if (term->kind != TERM_VIEW || term->sizes.rank != term->args[0]->sizes.rank) return false;
  unsigned seen = 0;
  for (int axis = 0; axis < term->sizes.rank; axis++) {
    int64_t from = term->view->axis[axis];
    if (from == REPEATED || seen >> from & 1 || term->view->step[axis] != 1 ||
        term->sizes.at[axis] != term->args[0]->sizes.at[from])
      return false;
    seen |= 1U << from;
  }
  return true;
}

Term *term_concat(Terms *terms, Term *const *parts, int count, int axis) {
  Sizes sizes = parts[0]->sizes;
  sizes.at[axis] = 0;
  int kept = 0;
  for (int i = 0; i < count; i++) {
    if (parts[i]->sizes.rank != sizes.rank ||
        !sizes_equal(sizes_without(parts[i]->sizes, axis), sizes_without(sizes, axis)))
      terms_refuse(terms, "its sizes do not agree");
    sizes.at[axis] += parts[i]->sizes.at[axis];
    kept += term_count(parts[i]) > 0;
  }
  if (kept == 0) return refilled(terms, parts[0], sizes);

  Term *term = term_new(terms, TERM_CONCAT, parts[0]->type, sizes, kept);
  term->value = axis;
  kept = 0;
  for (int i = 0; i < count; i++)
    if (term_count(parts[i]) > 0) term->args[kept++] = parts[i];
  return kept == 1 ? term->args[0] : term;
}

Term *term_pad(Terms *terms, Term *x, const int64_t *before, const int64_t *after, Term *filling) {
  Sizes sizes = x->sizes;
  View *view = terms_alloc(terms, 1, sizeof *view);
  *view = view_of_all(sizes.rank);
  for (int axis = 0; axis < sizes.rank; axis++) {
    if (before[axis] < 0 || after[axis] < 0 || before[axis] > INT32_MAX || after[axis] > INT32_MAX)
      terms_refuse(terms, "its padding is negative or too large");
    view->start[axis] = before[axis];
    sizes.at[axis] += before[axis] + after[axis];
  }
  if (sizes_equal(sizes, x->sizes)) return x;
  if (term_count(x) == 0) return refilled(terms, filling, sizes);

  Term *term = term_new(terms, TERM_PAD, x->type, sizes, 2);
  term->args[0] = x;
  term->args[1] = filling;
  term->view = view;
  return term;
}
