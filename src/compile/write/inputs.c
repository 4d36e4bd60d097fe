#include "compile/write/inputs.h"

#include "graph/op.h"
#include "model/model.h"
#include "tensor/shape.h"

static TfoError *check_complete(const char *key, TfoShape shape) {
  bool is_open = shape.rank < 0;
  for (int i = 1; i < shape.rank; i++) is_open |= shape.dims[i] < 0;
  if (!is_open) return NULL;
  return error_invalid("input '%s' is %s: give its sizes after the first, with --shape %s=SIZES",
                       key, shape_text(shape).text, key);
}

static bool is_switch(TfoOutput input) {
  return op_is(input.op, "PlaceholderWithDefault") && tfo_output_dtype(input) == TFO_BOOL &&
         tfo_output_shape(input).rank <= 0;
}

TfoError *inputs_without_switches(Arena *arena, TfoSignature *signature) {
  TfoPorts all = signature->inputs;
  TfoPort *kept = arena_alloc(arena, all.count, sizeof *kept);
  if (!kept) return error_no_memory();
  signature->inputs = (TfoPorts){kept, 0};
  for (size_t i = 0; i < all.count; i++)
    if (!is_switch(all.data[i].output)) kept[signature->inputs.count++] = all.data[i];
  return NULL;
}

TfoError *inputs_shapes(Arena *arena, const TfoSignature *signature, TfoInputShapes given,
                        TfoShape **shapes) {
  TRY(signature_shapes(arena, signature, given, shapes));
  for (size_t i = 0; i < signature->inputs.count; i++)
    TRY(check_complete(signature->inputs.data[i].key, (*shapes)[i]));
  return NULL;
}
