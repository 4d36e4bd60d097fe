/* The variables that normalizers and buckets keep what was fitted in. */
#ifndef FEATURES_FIT_STATISTIC_H
#define FEATURES_FIT_STATISTIC_H

#include "features/operand.h"

/* Whether the variable "<name>/<part>" can be made. Ask before any long work. */
bool statistic_check_name(TfoScope *s, const char *call, const char *name, const char *part);

/* The handle of that variable, which is float and not trainable. If `values` is NULL it has no
 * value until a restore, so that no run can take it for fitted. */
TfoOutput statistic_new(TfoScope *s, const char *name, const char *part, TfoShape shape,
                        const float *values);

/* An error for a number that no statistic can take in. NaN passes. */
TFO_MUST_USE TfoError *statistic_check_number(double value);

#endif
