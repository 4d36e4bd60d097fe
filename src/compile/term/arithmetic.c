#include "compile/term/arithmetic.h"

#include <math.h>

#include "compile/term/view.h"

Term *term_integer(Terms *terms, ElementType type, int64_t number) {
  Term *term = term_new(terms, TERM_FILLED, type, (Sizes){0}, 0);
  term->value = type == ELEMENT_FLOAT ? float_word((float)number) : number;
  return term;
}

Term *term_number(Terms *terms, ElementType type, double number) {
  Term *term = term_new(terms, TERM_FILLED, type, (Sizes){0}, 0);
  term->value = type == ELEMENT_FLOAT ? float_word((float)number) : (int64_t)number;
  term->is_lasting = true;
  return term;
}

bool term_is_float(const Term *term, float *number) {
  if (term->kind != TERM_FILLED || term->type != ELEMENT_FLOAT) return false;
  *number = word_float(term->value);
  return true;
}

Term *term_position(Terms *terms, Sizes sizes, int axis) {
  if (sizes.at[axis] <= 1)
    return term_broadcast(terms, term_number(terms, ELEMENT_INT64, 0), sizes);
  Term *term = term_new(terms, TERM_POSITION, ELEMENT_INT64, sizes, 0);
  term->value = axis;
  return term;
}

static Term *map(Terms *terms, MapOp op, ElementType type, Term **args, int count) {
  Sizes sizes = args[0]->sizes;
  for (int i = 1; i < count; i++) sizes = sizes_broadcast(terms, sizes, args[i]->sizes);
  if (sizes_count(sizes) == 0) return term_new(terms, TERM_FILLED, type, sizes, 0);
  for (int i = 0; i < count; i++) args[i] = term_broadcast(terms, args[i], sizes);
  Term *term = term_new(terms, TERM_MAP, type, sizes, count);
  term->op = op;
  memcpy(term->args, args, count * sizeof *args);
  return term;
}

Term *term_unary(Terms *terms, MapOp op, Term *x) { return map(terms, op, x->type, &x, 1); }

/* What `op` makes of x and a filled term, where there is a simpler way to say it; or NULL. */
static Term *simplified(Terms *terms, MapOp op, Term *x, const Term *filled) {
  if (filled->kind != TERM_FILLED) return NULL;
  if (op == MAP_AND && x->type == ELEMENT_BOOL && filled->value) return x;
  float number;
  if (!term_is_float(filled, &number) || isnan(number)) return NULL;
  if (op == MAP_MULTIPLY && number == 1) return x;
  if (op == MAP_MAXIMUM) return term_activate(terms, x, ACTIVATION_CLAMP, number, INFINITY);
  if (op == MAP_MINIMUM) return term_activate(terms, x, ACTIVATION_CLAMP, -INFINITY, number);
  return NULL;
}

Term *term_binary(Terms *terms, MapOp op, Term *a, Term *b) {
  if (a->type != b->type) terms_refuse(terms, "its inputs have different dtypes");
  Term *simpler = simplified(terms, op, a, b);
  if (!simpler) simpler = simplified(terms, op, b, a);
  if (simpler) return term_broadcast(terms, simpler, sizes_broadcast(terms, a->sizes, b->sizes));
  bool compares = op >= MAP_EQUAL && op <= MAP_LESS_EQUAL;
  return map(terms, op, compares ? ELEMENT_BOOL : a->type, (Term *[]){a, b}, 2);
}

Term *term_select(Terms *terms, Term *condition, Term *yes, Term *no) {
  if (condition->kind != TERM_FILLED)
    return map(terms, MAP_SELECT, yes->type, (Term *[]){condition, yes, no}, 3);
  Sizes sizes = sizes_broadcast(terms, yes->sizes, no->sizes);
  sizes = sizes_broadcast(terms, sizes, condition->sizes);
  return term_broadcast(terms, condition->value ? yes : no, sizes);
}

Term *term_cast(Terms *terms, Term *x, ElementType type) {
  return x->type == type ? x : map(terms, MAP_CAST, type, &x, 1);
}

Term *term_activate(Terms *terms, Term *x, ActivationKind kind, float first, float second) {
  Activation inner = term_activation(x);
  if (kind == ACTIVATION_CLAMP && inner.kind == ACTIVATION_CLAMP) {
    float lower = fmaxf(first, word_float(inner.first));
    float upper = fminf(second, word_float(inner.second));
    if (lower <= upper) {
      x = x->args[0];
      first = lower;
      second = upper;
    }
  }
  Term *args[] = {x, term_float(terms, first), term_float(terms, second)};
  Term *term = map(terms, MAP_ACTIVATE, ELEMENT_FLOAT, args, 3);
  if (term->kind == TERM_MAP) term->value = kind;
  return term;
}

Activation term_activation(const Term *term) {
  if (!term_is_map(term, MAP_ACTIVATE)) return (Activation){0};
  return (Activation){term->value, term->args[1]->value, term->args[2]->value};
}

void terms_require(Terms *terms, Term *condition, StepStatus status) {
  if (term_count(condition) == 0) return;
  Term *check = term_unary(terms, MAP_CHECK, condition);
  check->value = status;
  terms->roots[terms->root_count++] = check;
}

/* Reduces the axes from `from` up to `to`. */
static Term *reduce_run(Terms *terms, Term *x, Reduction reduction, int from, int to) {
  Sizes sizes = x->sizes;
  for (int axis = from; axis < to; axis++) sizes.at[axis] = 1;
  Term *term = term_step(terms, STEP_REDUCE, sizes, x);
  term->type = reduction >= REDUCE_ARG_MAX ? ELEMENT_INT64 : x->type;
  term->step->step.reduce = (ReduceStep){.outer = sizes_product(x->sizes, 0, from),
                                         .middle = sizes_product(x->sizes, from, to),
                                         .inner = sizes_product(x->sizes, to, sizes.rank),
                                         .type = x->type,
                                         .reduction = reduction};
  return term;
}

/* A step reduces neighbouring axes, so there is one for each run of them. The first run goes first,
 * as it leaves the longest rows to add. */
Term *term_reduce(Terms *terms, Term *x, Reduction reduction, unsigned axes) {
  int rank = x->sizes.rank;
  for (int from = 0; from < rank; from++) {
    if (!(axes >> from & 1)) continue;
    int to = from + 1;
    while (to < rank && (axes >> to & 1 || x->sizes.at[to] == 1)) to++;
    if (sizes_product(x->sizes, from, to) != 1 || reduction >= REDUCE_ARG_MAX)
      x = reduce_run(terms, x, reduction, from, to);
    from = to;
  }
  return x;
}
