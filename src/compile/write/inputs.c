#include "compile/write/inputs.h"

#include "model/model.h"
#include "tensor/shape.h"

static TfoError *check_complete(const char *key, TfoShape shape) {
  bool is_open = shape.rank < 0;
  for (int i = 1; i < shape.rank; i++) is_open |= shape.dims[i] < 0;
  if (!is_open) return NULL;
  return error_invalid("input '%s' is %s: give its sizes after the first, with --shape %s=SIZES",
                       key, shape_text(shape).text, key);
}

TfoError *inputs_shapes(Arena *arena, const TfoSignature *signature, TfoInputShapes given,
                        TfoShape **shapes) {
  TRY(signature_shapes(arena, signature, given, shapes));
  for (size_t i = 0; i < signature->inputs.count; i++)
    TRY(check_complete(signature->inputs.data[i].key, (*shapes)[i]));
  return NULL;
}
