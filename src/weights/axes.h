/* The `axes` of a rule, such as "in (3[1] head size) -> in head size".
 *
 *   axes   = side "->" side
 *   side   = { factor | "(" factor { factor } ")" }
 *   factor = name | [ name "=" ] size [ "[" parts "]" ]
 *   parts  = number ":" number | number { "," number } */
#ifndef WEIGHTS_AXES_H
#define WEIGHTS_AXES_H

#include <tfops/error.h>
#include <tfops/types.h>

enum { AXES_MAX_FACTORS = 16, AXES_MAX_LISTED = 16 };

typedef enum AxesSide { SIDE_STORED, SIDE_VARIABLE, SIDE_COUNT } AxesSide;

/* An axis is the product of its factors. */
typedef struct AxesFactor {
  TfoBytes name; /* in the rule's text; empty for a bare number */
  int axis;
  int twin;      /* the factor of that name on the other side, or -1 */
  int64_t size;  /* -1 if it comes from the variable */
  int64_t taken; /* how many of its parts are meant; -1 likewise */
  int64_t first; /* they follow each other from this one, unless they are listed */
  bool is_listed;
  int64_t listed[AXES_MAX_LISTED];
} AxesFactor;

typedef struct AxesFactors {
  AxesFactor items[AXES_MAX_FACTORS];
  int count;
  int rank;
} AxesFactors;

typedef struct Axes {
  AxesFactors sides[SIDE_COUNT];
} Axes;

TFO_MUST_USE TfoError *axes_parse(const char *text, Axes *axes);

#endif
