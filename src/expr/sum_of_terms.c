#include "expr/sum_of_terms.h"

#include <string.h>

#include "expr/arithmetic.h"

static bool is_on_a_task(TfoOutput x) {
  return x.op && !op_is_eager(x.op) && strstr(tfo_op_device(x.op), "/task:");
}

/* AddN starts with whichever term it may overwrite. For one that is being sent or received, that is
 * a matter of timing. */
TfoOutput sum_of_terms(TfoScope *s, TfoOutputs terms) {
  for (size_t i = 0; terms.count > 2 && i < terms.count; i++)
    if (dtype_is_floating(tfo_output_dtype(terms.data[i])) && is_on_a_task(terms.data[i]))
      return tfo_sum(s, tfo_pack(s, terms), tfo_i32(s, 0));
  return tfo_add_n(s, terms);
}
