#include "expr/shapes.h"

#include <tfops/tensor.h>

KnownInts known_ints(TfoOutput value) {
  KnownInts known = {.count = -1};
  TfoTensor *tensor = value.op ? output_constant(value) : NULL;
  if (tensor && tfo_tensor_count(tensor) <= TFO_MAX_RANK) {
    const void *data = tfo_tensor_data(tensor);
    bool wide = tfo_tensor_dtype(tensor) == TFO_INT64;
    if (wide || tfo_tensor_dtype(tensor) == TFO_INT32) known.count = (int)tfo_tensor_count(tensor);
    for (int i = 0; i < known.count; i++) {
      known.at[i] = wide ? ((const int64_t *)data)[i] : ((const int32_t *)data)[i];
    }
  }
  tfo_tensor_free(tensor);
  return known;
}

int64_t known_dim(TfoOutput x, int64_t axis) {
  TfoShape shape = tfo_output_shape(x);
  if (axis < 0) axis += shape.rank;
  return axis >= 0 && axis < shape.rank ? shape.dims[axis] : -1;
}

bool is_known_empty(TfoOutput x) {
  TfoShape shape = tfo_output_shape(x);
  for (int i = 0; i < shape.rank; i++)
    if (shape.dims[i] == 0) return true;
  return false;
}

bool may_be_empty(TfoOutput x) { return shape_count(tfo_output_shape(x)) <= 0; }

TfoOutput shape_as(TfoScope *s, TfoOutput x, TfoDType dtype) {
  TfoShape shape = tfo_output_shape(x);
  if (shape_count(shape) < 0) return tfo_shape(s, x, .out_type = dtype);
  TfoInts dims = shape.rank ? (TfoInts){shape.dims, (size_t)shape.rank} : TFO_NO_INTS;
  return dtype == TFO_INT64 ? tfo_i64s(s, dims) : as_dtype(s, tfo_i32s(s, dims), dtype);
}

TfoOutput shape_of(TfoScope *s, TfoOutput x) { return shape_as(s, x, TFO_INT32); }

TfoOutput rank_of(TfoScope *s, TfoOutput x) {
  int rank = tfo_output_shape(x).rank;
  return rank < 0 ? tfo_rank(s, x) : tfo_i32(s, rank);
}

TfoOutput dim_of(TfoScope *s, TfoOutput x, int axis) {
  int64_t size = known_dim(x, axis);
  if (size >= 0) return tfo_scalar(s, TFO_INT32, (double)size);
  return tfo_strided_slice(s, tfo_shape(s, x), tfo_i32s(s, TFO_INTS(axis)),
                           tfo_i32s(s, TFO_INTS(axis + 1)), tfo_i32s(s, TFO_INTS(1)),
                           .shrink_axis_mask = 1);
}

TfoOutput element_count(TfoScope *s, TfoOutput x) {
  int64_t count = shape_count(tfo_output_shape(x));
  return count < 0 ? tfo_size(s, x, .out_type = TFO_INT64) : tfo_i64(s, count);
}

TfoOutput from_front(TfoScope *s, TfoOutput axis, TfoOutput rank) {
  return tfo_floor_mod(s, as_dtype(s, axis, TFO_INT32), tfo_maximum(s, rank, tfo_i32(s, 1)));
}

TfoOutput counting(TfoScope *s, TfoOutput count) {
  return tfo_range(s, number(s, count, 0), count, number(s, count, 1));
}

TfoOutput places_of(TfoScope *s, TfoOutput x) {
  return shaped_like(s, counting(s, element_count(s, x)), x);
}

TfoOutput product_of(TfoScope *s, TfoOutput vector) { return tfo_prod(s, vector, tfo_i32(s, 0)); }

TfoOutput end_to_end(TfoScope *s, TfoOutputs parts, TfoOutput axis) {
  return parts.count == 1 ? parts.data[0] : tfo_concat_v2(s, parts, axis);
}

/* An ellipsis would be shorter, but Grappler misreads one that stands for no axes. */
TfoOutput span_between(TfoScope *s, TfoOutput x, int axis, TfoOutput from, TfoOutput to) {
  if (axis == 0) {
    return tfo_strided_slice(s, x, vector_of(s, from), vector_of(s, to), tfo_i32s(s, TFO_INTS(1)));
  }
  TfoOutput rank = rank_of(s, x), place = from_front(s, tfo_i32(s, axis), rank);
  TfoOutput begin = tfo_one_hot(s, place, rank, from, tfo_i32(s, 0));
  TfoOutput end = tfo_one_hot(s, place, rank, to, tfo_i32(s, TO_THE_END));
  return tfo_strided_slice(s, x, begin, end, tfo_ones_like(s, begin));
}

TfoOutput span_of(TfoScope *s, TfoOutput x, int axis, int from, int to) {
  return span_between(s, x, axis, tfo_i32(s, from), tfo_i32(s, to));
}

TfoOutput flattened(TfoScope *s, TfoOutput x) {
  return tfo_output_shape(x).rank == 1 ? x : tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1)));
}

TfoOutput with_axis(TfoScope *s, TfoOutput x, int axis) {
  return tfo_expand_dims(s, x, tfo_i32(s, axis));
}

TfoOutput shaped_like(TfoScope *s, TfoOutput x, TfoOutput like) {
  TfoShape shape = tfo_output_shape(like);
  int unknown = 0;
  bool empty = false;
  for (int i = 0; i < shape.rank; i++) {
    unknown += shape.dims[i] < 0;
    empty |= shape.dims[i] == 0;
  }
  /* Reshape can work out one size, such as that of a batch. */
  if (unknown != 1 || empty) return tfo_reshape(s, x, shape_as(s, like, TFO_INT64));
  return tfo_reshape(s, x, tfo_i64s(s, (TfoInts){shape.dims, (size_t)shape.rank}));
}

TfoOutput aligned_left(TfoScope *s, TfoOutput x, TfoOutput like) {
  int rank = tfo_output_shape(x).rank, wanted = tfo_output_shape(like).rank;
  if (rank >= 0 && wanted >= 0) {
    for (; rank < wanted; rank++) x = with_axis(s, x, -1);
    return x;
  }
  TfoOutput missing = vector_of(s, minus(s, rank_of(s, like), rank_of(s, x)));
  return tfo_reshape(s, x, joined(s, shape_of(s, x), tfo_fill(s, missing, tfo_i32(s, 1))));
}

/* The axes of the result along which x is repeated; a count of -1 if only a run can tell. */
static KnownInts repeated_axes(TfoShape x, TfoShape other, int front, int back) {
  KnownInts axes = {.count = -1};
  if (other.rank == front + back) axes.count = 0;
  if (x.rank < 0 || other.rank < 0) return axes;
  axes.count = 0;
  int rank = x.rank > other.rank ? x.rank : other.rank;
  for (int axis = front; axis < rank - back; axis++) {
    int own = axis - (rank - x.rank), others = axis - (rank - other.rank);
    int64_t other_size = others < front ? 1 : other.dims[others];
    if (own < front || (x.dims[own] == 1 && other_size != 1)) {
      axes.at[axes.count++] = axis;
    } else if (x.dims[own] < 0 && other_size != 1) {
      axes.count = -1;
      break;
    }
  }
  return axes;
}

TfoOutput unbroadcast_within(TfoScope *s, TfoOutput gradient, TfoOutput x, TfoOutput other,
                             int front, int back) {
  if (output_equal(x, other)) return gradient;
  TfoShape own = tfo_output_shape(x), others = tfo_output_shape(other);
  KnownInts axes = repeated_axes(own, others, front, back);
  if (axes.count == 0) return gradient;
  if (axes.count > 0) {
    int added = others.rank > own.rank ? others.rank - own.rank : 0;
    TfoOutput sum =
        sum_over(s, gradient, tfo_i32s(s, (TfoInts){axes.at, (size_t)axes.count}), added == 0);
    return added == 0 || added == axes.count ? sum : shaped_like(s, sum, x);
  }
  TfoOutput shape = shape_of(s, x), part = shape, other_part = shape_of(s, other);
  if (front || back) {
    part = span_of(s, part, 0, front, back ? -back : TO_THE_END);
    other_part = span_of(s, other_part, 0, front, back ? -back : TO_THE_END);
  }
  TfoOutput repeated = tfo_broadcast_gradient_args(s, part, other_part).r0;
  if (front) repeated = shifted(s, front, repeated);
  return tfo_reshape(s, sum_over(s, gradient, repeated, false), shape);
}

TfoOutput unbroadcast(TfoScope *s, TfoOutput gradient, TfoOutput x, TfoOutput other) {
  return unbroadcast_within(s, gradient, x, other, 0, 0);
}
