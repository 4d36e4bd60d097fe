/* Ops that are given a prepared input, since the kernel would go wrong on a sound one. */
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/function.h"
#include "graph/op.h"
#include "guard/guard.h"

static TfoScope *scope_for_repairs(TfoScope *s) { return scope_placed_as(scope_for_checks(s), s); }

/* The kernel would lengthen the list with empty floats, which later ops take for elements. */
static void scatter_into_list(TfoScope *s, Draft *draft) {
  s = scope_for_repairs(s);
  TfoOutput list = draft_input(draft, "input_handle"), indices = draft_input(draft, "indices");
  TfoOutput last = tfo_max(s, tfo_reshape(s, indices, tfo_i32s(s, TFO_INTS(-1))), tfo_i32(s, 0));
  TfoOutput length =
      tfo_maximum(s, tfo_tensor_list_length(s, list), tfo_add_v2(s, last, tfo_i32(s, 1)));
  draft_replace_input(draft, 0, tfo_tensor_list_resize(s, list, length));
}

/* The kernel writes into its input, so a constant would differ in the next run, and a fed tensor
 * would change under its owner. */
static void write_in_place(TfoScope *s, Draft *draft) {
  TfoOutput x = draft_input(draft, "x");
  const TfoOp *source = guard_source(x).op;
  if (op_is(source, "Const") || (op_is(source, "Placeholder") && !op_function(source)))
    draft_replace_input(draft, 0, tfo_deep_copy(scope_for_repairs(s), x));
}

const GuardRow repair_guards[] = {
    {"InplaceAdd", write_in_place},
    {"InplaceSub", write_in_place},
    {"InplaceUpdate", write_in_place},
    {"TensorListScatterIntoExistingList", scatter_into_list},
    {NULL, NULL},
};
