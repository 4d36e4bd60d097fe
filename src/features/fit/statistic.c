#include "features/fit/statistic.h"

#include <float.h>
#include <math.h>

#include "train/train.h"

bool statistic_check_name(TfoScope *s, const char *call, const char *name, const char *part) {
  if (!name || !*name)
    return scope_invalid(s, "%s: it needs a name, which starts its keys in checkpoints", call);
  return state_check_key(s, state_key(s, scope_format(s, "%s/%s", name, part)));
}

TfoOutput statistic_new(TfoScope *s, const char *name, const char *part, TfoShape shape,
                        const float *values) {
  TfoScope *home = home_scope(s);
  name = scope_format(s, "%s/%s", name, part);
  if (values)
    return tfo_var_from(s, name, tfo_constant(home, TFO_FLOAT, shape, values), .trainable = false);
  const char *key = state_key(s, name);
  TfoOutput handle = tfo_var_handle_op(home, TFO_FLOAT, shape, .shared_name = key);
  return variable_adopt(home, handle, key, false) ? handle : FAILED_OUTPUT;
}

TfoError *statistic_check_number(double value) {
  return fabs(value) > FLT_MAX ? error_invalid("the data holds %g, which is no finite float", value)
                               : NULL;
}
