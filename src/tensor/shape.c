#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"

TfoError *shape_check(TfoShape shape) {
  if (shape.rank < -1 || shape.rank > TFO_MAX_RANK)
    return error_invalid("the shape has rank %d, outside the limits of -1 and %d", shape.rank,
                         TFO_MAX_RANK);
  if (shape.rank > 0 && !shape.dims)
    return error_invalid("the shape has rank %d but NULL dims", shape.rank);
  /* The engine multiplies sizes as it goes, so a later zero does not excuse an overflow. */
  int64_t product = 1;
  for (int i = 0; i < shape.rank; i++) {
    if (shape.dims[i] < -1)
      return error_invalid("the shape %s has a negative size", shape_text(shape).text);
    if (shape.dims[i] > 0 && __builtin_mul_overflow(product, shape.dims[i], &product))
      return error_invalid("the shape %s has too many elements", shape_text(shape).text);
  }
  return NULL;
}

int64_t shape_count(TfoShape shape) {
  if (shape.rank < 0) return -1;
  uint64_t count = 1;
  for (int i = 0; i < shape.rank; i++) {
    if (shape.dims[i] < 0) return -1;
    count *= (uint64_t)shape.dims[i];
  }
  return (int64_t)count;
}

bool shape_is_compatible(TfoShape a, TfoShape b) {
  if (a.rank < 0 || b.rank < 0) return true;
  if (a.rank != b.rank) return false;
  for (int i = 0; i < a.rank; i++)
    if (a.dims[i] != b.dims[i] && a.dims[i] >= 0 && b.dims[i] >= 0) return false;
  return true;
}

ShapeText shape_text(TfoShape shape) {
  if (shape.rank < 0) return (ShapeText){"[*]"};
  enum { ROOM_FOR_ONE_MORE = 28 };
  ShapeText result = {"["};
  char *end = result.text + 1;
  int shown = 0;
  for (; shown < shape.rank && end < result.text + sizeof result.text - ROOM_FOR_ONE_MORE;
       shown++) {
    if (shown) *end++ = ',';
    if (shape.dims[shown] == -1)
      *end++ = '?';
    else
      end += snprintf(end, 21, "%" PRId64, shape.dims[shown]);
  }
  snprintf(end, 6, "%s", shown < shape.rank ? ",...]" : "]");
  return result;
}

bool shape_implies(TfoShape known, TfoShape claimed) {
  if (claimed.rank < 0) return true;
  if (known.rank != claimed.rank) return false;
  for (int i = 0; i < claimed.rank; i++)
    if (claimed.dims[i] >= 0 && claimed.dims[i] != known.dims[i]) return false;
  return true;
}

SpecText spec_text(TfoSpec spec) {
  SpecText result;
  snprintf(result.text, sizeof result.text, "%s%s", tfo_dtype_name(spec.dtype),
           shape_text(spec.shape).text);
  return result;
}
