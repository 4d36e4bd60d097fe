/* The shapes of a signature's inputs, with the sizes that a caller adds. */
#include <string.h>
#include <tfops/op.h>

#include "model/model.h"
#include "tensor/shape.h"

static TfoError *check_given(const TfoSignature *signature, TfoInputShapes given) {
  TRY(list_check(given, "shapes"));
  for (size_t i = 0; i < given.count; i++) {
    const TfoInputShape *item = &given.data[i];
    const TfoPort *port;
    TRY(signature_input(signature, item->key, &port));
    TRY(error_prefix(shape_check(item->shape), "the shape of input '%s'", item->key));
    if (shape_count(item->shape) <= 0 || item->shape.rank == TFO_MAX_RANK)
      return error_invalid("the shape of input '%s' is %s, but each size must be at least 1",
                           item->key, shape_text(item->shape).text);
    for (size_t earlier = 0; earlier < i; earlier++)
      if (strcmp(given.data[earlier].key, item->key) == 0)
        return error_invalid("the shape of input '%s' is given twice", item->key);
  }
  return NULL;
}

static TfoError *complete(Arena *arena, const char *key, TfoShape rest, TfoShape *shape) {
  TfoShape declared = *shape;
  bool is_whole = rest.rank == declared.rank && (declared.rank == 0 || declared.dims[0] >= 0);
  int64_t *dims = arena_alloc(arena, rest.rank + 1, sizeof *dims);
  if (!dims) return error_no_memory();
  dims[0] = declared.rank > 0 ? declared.dims[0] : -1;
  for (int i = 0; i < rest.rank; i++) dims[i + !is_whole] = rest.dims[i];
  *shape = (TfoShape){dims, rest.rank + !is_whole};
  if (shape_is_compatible(*shape, declared)) return NULL;
  if (declared.rank > 0 && shape->rank != declared.rank)
    return error_invalid(
        "input '%s' is %s, so its shape takes the %d sizes after the first, not %s", key,
        shape_text(declared).text, declared.rank - 1, shape_text(rest).text);
  return error_invalid("input '%s' is %s, which %s contradicts", key, shape_text(declared).text,
                       shape_text(*shape).text);
}

TfoError *signature_shapes(Arena *arena, const TfoSignature *signature, TfoInputShapes given,
                           TfoShape **shapes) {
  TRY(check_given(signature, given));
  *shapes = arena_alloc(arena, signature->inputs.count, sizeof **shapes);
  if (!*shapes) return error_no_memory();
  for (size_t i = 0; i < signature->inputs.count; i++) {
    const TfoPort *port = &signature->inputs.data[i];
    TfoShape *shape = &(*shapes)[i];
    *shape = tfo_output_shape(port->output);
    for (size_t at = 0; at < given.count; at++)
      if (strcmp(given.data[at].key, port->key) == 0)
        TRY(complete(arena, port->key, given.data[at].shape, shape));
  }
  return NULL;
}
