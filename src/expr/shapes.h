/* Shapes and axes as values, for gradient rules and layers. Each call gives a constant, or builds
 * nothing, where static shapes allow, and otherwise ops that work the answer out at run time.
 * Shapes, sizes and axes are int32 unless said otherwise. */
#ifndef EXPR_SHAPES_H
#define EXPR_SHAPES_H

#include "expr/arithmetic.h"

/* An int32 or int64 value of at most TFO_MAX_RANK elements, as it is known while building. */
typedef struct KnownInts {
  int count; /* -1 if it is not known */
  int64_t at[TFO_MAX_RANK];
} KnownInts;
KnownInts known_ints(TfoOutput value);

/* The static size of an axis, which may count from the end; -1 if it is not known. */
int64_t known_dim(TfoOutput x, int64_t axis);

/* What the static shape says of whether x has elements. */
bool is_known_empty(TfoOutput x);
bool may_be_empty(TfoOutput x);

TfoOutput shape_of(TfoScope *s, TfoOutput x);
TfoOutput shape_as(TfoScope *s, TfoOutput x, TfoDType dtype);
TfoOutput rank_of(TfoScope *s, TfoOutput x);
TfoOutput dim_of(TfoScope *s, TfoOutput x, int axis);
TfoOutput element_count(TfoScope *s, TfoOutput x); /* int64 */

/* An axis, or several, counted from the front. */
TfoOutput from_front(TfoScope *s, TfoOutput axis, TfoOutput rank);

/* 0, 1, ... count - 1, in the dtype of the count. */
TfoOutput counting(TfoScope *s, TfoOutput count);

/* The int64 place of each element of x in row-major order, in the shape of x. */
TfoOutput places_of(TfoScope *s, TfoOutput x);

/* Vectors: of scalars, of other vectors end to end, and the product of one's elements. */
#define vector_of(s, ...) tfo_pack(s, TFO_OUTPUTS(__VA_ARGS__))
#define joined(s, ...) tfo_concat_v2(s, TFO_OUTPUTS(__VA_ARGS__), tfo_i32(s, 0))
TfoOutput product_of(TfoScope *s, TfoOutput vector);

/* One part or more, end to end along an axis. ConcatV2 itself needs two. */
TfoOutput end_to_end(TfoScope *s, TfoOutputs parts, TfoOutput axis);

/* x[from:to] along one axis, where the bounds are scalars and a negative one counts from the end. A
 * negative axis needs no static rank. */
#define TO_THE_END INT32_MAX
TfoOutput span_between(TfoScope *s, TfoOutput x, int axis, TfoOutput from, TfoOutput to);
TfoOutput span_of(TfoScope *s, TfoOutput x, int axis, int from, int to);

TfoOutput flattened(TfoScope *s, TfoOutput x);
TfoOutput with_axis(TfoScope *s, TfoOutput x, int axis);
TfoOutput shaped_like(TfoScope *s, TfoOutput x, TfoOutput like);

/* x with axes of size one added at its end, up to the rank of `like`. */
TfoOutput aligned_left(TfoScope *s, TfoOutput x, TfoOutput like);

/* Sums `gradient`, which has the shape of x broadcast against `other`, to the shape of x. */
TfoOutput unbroadcast(TfoScope *s, TfoOutput gradient, TfoOutput x, TfoOutput other);

/* The same where the first `front` and the last `back` axes of each take no part. */
TfoOutput unbroadcast_within(TfoScope *s, TfoOutput gradient, TfoOutput x, TfoOutput other,
                             int front, int back);

#endif
