/* Rules: what an op's kernel or shape function takes for granted, written as a table.
 *
 * A rule is judged when the op is built. If the answer depends on what is fed, the op waits for an
 * Assert. A rule must hold for every call that the engine runs rightly. */
#ifndef GUARD_RULE_H
#define GUARD_RULE_H

#include "guard/formula.h"

/* A broken rule reads "<what `shown` is>, but <demand>". If it shows a list input, it holds for
 * each item. An op that lacks an input or attr that the rule names does not get the rule. */
typedef struct Rule {
  const Formula *shown;
  const Formula *holds;
  const char *demand;
  bool adds_no_op; /* what is left open when the op is built, the kernel checks itself */
} Rule;

typedef struct RuleRow {
  const char *types; /* shell patterns, with the extended forms, joined by a bar */
  const Rule *rules; /* ends with zeros */
} RuleRow;

/* Each ends with zeros. An op gets the rules of all rows that it matches, in order. */
extern const RuleRow *const guard_rule_tables[];
extern const RuleRow array_rule_rows[], dataset_rule_rows[], network_rule_rows[],
    sparse_rule_rows[], state_rule_rows[];

bool rule_fits(const Rule *rule, const OpDef *def);

/* An error for the first rule that the op is sure to break. Adds no op. */
TFO_MUST_USE TfoError *guard_known(Subject *subject);

/* clang-format off */
#define ROW(types, ...) {"@(" types ")", (const Rule[]){__VA_ARGS__, {0}}}
#define RULE(shown, holds, demand) {shown, holds, demand, false}
#define EARLY_RULE(shown, holds, demand) {shown, holds, demand, true}

/* Formulas. x is the name of an input or attr, v a vector, and a and b are formulas. */
#define FORMULA(kind, ...) (&(const Formula){FORMULA_##kind, __VA_ARGS__})
#define N(n)              FORMULA(NUMBER, .number = (n))
#define SHAPE(x)          FORMULA(SHAPE, .name = #x)
#define VALUES(x)         FORMULA(VALUES, .name = #x)
#define ITEMS(x)          FORMULA(ITEMS, .name = #x)
#define DECLARED(x, attr) FORMULA(DECLARED, .name = #x, .text = #attr)
#define STARTS(x, start)  FORMULA(STARTS, .name = #x, .text = (start))
#define IS_CONSTANT(x)    FORMULA(CONSTANT, .name = #x)
#define REACHES_ONEDNN    FORMULA(ONEDNN, .name = NULL)
#define SPAN(v, i, j)     FORMULA(SPAN, .a = (v), .from = (i), .to = (j))
#define STEPS(v)          FORMULA(STEPS, .a = (v))
#define LENGTH(v)         FORMULA(LENGTH, .a = (v))
#define SUM(v)            FORMULA(SUM, .a = (v))
#define PRODUCT(v)        FORMULA(PRODUCT, .a = (v))
#define LEAST(v)          FORMULA(LEAST, .a = (v))
#define MOST(v)           FORMULA(MOST, .a = (v))
#define NOT(c)            FORMULA(NOT, .a = (c))
#define PAIR(kind, l, r)  FORMULA(kind, .a = (l), .b = (r))
#define PLUS(a, b)        PAIR(PLUS, a, b)
#define TIMES(a, b)       PAIR(TIMES, a, b)
#define OVER(a, b)        PAIR(OVER, a, b)
#define EQUAL(a, b)       PAIR(EQUAL, a, b)
#define SAME(a, b)        PAIR(SAME, a, b)
#define ORDERED(a, b)     PAIR(ORDERED, a, b)
#define EITHER(a, b)      PAIR(EITHER, a, b)
#define BOTH(a, b)        PAIR(BOTH, a, b)
#define CHOICE(i, t, e)   FORMULA(CHOICE, .a = (t), .b = (e), .c = (i))

#define FROM(v, i)   SPAN(v, i, INT32_MAX)
#define AT(v, i)     SUM(SPAN(v, i, (i) == -1 ? INT32_MAX : (i) + 1)) /* 0 past the end */
#define RANK(x)      LENGTH(SHAPE(x))
#define SIZE(x, i)   AT(SHAPE(x), i)
#define COUNT(x)     PRODUCT(SHAPE(x))
#define VALUE(x)     SUM(VALUES(x))
#define MINUS(a, b)  PLUS(a, TIMES(N(-1), b))
#define BELOW(a, b)  NOT(ORDERED(b, a))
#define IS_EMPTY(x)  EQUAL(COUNT(x), N(0))
#define IS_SET(x)    NOT(EQUAL(VALUE(x), N(0)))

/* The common rules. */
#define HAS_RANK(x, n)       RULE(SHAPE(x), EQUAL(RANK(x), N(n)), "must have rank " #n)
#define HAS_RANK_FROM(x, n)  RULE(SHAPE(x), ORDERED(N(n), RANK(x)), "must have rank " #n " or more")
#define HAS_ONE_VALUE(x)     RULE(SHAPE(x), EQUAL(COUNT(x), N(1)), "must hold one value")
#define IS_NOT_EMPTY(x)      RULE(SHAPE(x), ORDERED(N(1), COUNT(x)), "must not be empty")
#define HAS_SHAPE_OF(x, y)   RULE(SHAPE(x), SAME(SHAPE(x), SHAPE(y)), "must have the shape of '" #y "'")
#define HAS_SIZE(x, i, size, words) \
  RULE(SHAPE(x), EQUAL(SIZE(x, i), size), "must have " words " along axis " #i)
#define HAS_SIZE_OF(x, i, y, j) HAS_SIZE(x, i, SIZE(y, j), "the size of axis " #j " of '" #y "'")
#define HOLDS_SIZES(x, n) \
  RULE(SHAPE(x), BOTH(EQUAL(RANK(x), N(1)), EQUAL(COUNT(x), N(n))), "must hold " #n " sizes"), \
  IS_A_SHAPE(x)
#define IS_A_SHAPE(x) \
  IS_AT_LEAST(x, 0), \
  EARLY_RULE(VALUES(x), BELOW(PRODUCT(VALUES(x)), N(0x1p63)), "must not make too many elements")
#define IS_AT_LEAST(x, n)    RULE(LEAST(VALUES(x)), ORDERED(N(n), LEAST(VALUES(x))), "the least is " #n)
#define IS_AT_MOST(x, n)     RULE(MOST(VALUES(x)), ORDERED(MOST(VALUES(x)), N(n)), "the most is " #n)
#define IS_BELOW(x, a, words) RULE(MOST(VALUES(x)), BELOW(MOST(VALUES(x)), a), "must stay below " words)
#define IS_SORTED(x)         RULE(VALUES(x), ORDERED(N(0), LEAST(STEPS(VALUES(x)))), "must never fall")
#define HAS_ITEMS(x, n)      RULE(ITEMS(x), EQUAL(ITEMS(x), N(n)), "must have " #n)
#define HAS_ITEMS_OF(x, y)   RULE(ITEMS(x), EQUAL(ITEMS(x), ITEMS(y)), "must have as many as '" #y "'")
#define IS_DECLARED(x, attr, dtype) \
  EARLY_RULE(DECLARED(x, attr), EQUAL(DECLARED(x, attr), VALUE(dtype)), "must agree with attr '" #dtype "'")
/* clang-format on */

#endif
