/* Guards of tensor lists that no rule can express. */
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "guard/guard.h"

/* The kernel would fill a gap with an empty float, which later ops take for an element. */
static void scatter_into_list(TfoScope *s, Draft *draft) {
  s = scope_for_checks(s);
  TfoOutput zero = tfo_i32(s, 0);
  TfoOutput length = tfo_tensor_list_length(s, draft_input(draft, "input_handle"));
  TfoOutput indices = tfo_reshape(s, draft_input(draft, "indices"), tfo_i32s(s, TFO_INTS(-1)));
  TfoOutput is_new = tfo_greater_equal(s, tfo_unique(s, indices).y, length);
  TfoOutput end = tfo_add_v2(s, length, tfo_sum(s, tfo_cast(s, is_new, TFO_INT32), zero));
  TfoOutput holds = tfo_all(s, tfo_less(s, indices, end), zero);
  TfoOutput advice = tfo_str(s, "the indices leave a gap after the list's end; resize it first");
  draft_after(draft, guard_assert(s, holds, TFO_OUTPUTS(advice, length, indices)));
}

const GuardRow tensor_list_guards[] = {
    {"TensorListScatterIntoExistingList", scatter_into_list},
    {NULL, NULL},
};
