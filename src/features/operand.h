/* Checking the arguments of this layer's calls. `call` and `name` say in an error whose they are.
 */
#ifndef FEATURES_OPERAND_H
#define FEATURES_OPERAND_H

#include "expr/shapes.h"

/* A set of dtypes, and its name in an error. */
typedef struct DTypeSet {
  bool (*has)(TfoDType dtype);
  const char *words;
} DTypeSet;

extern const DTypeSet any_dtype;
extern const DTypeSet real_dtypes; /* integer or floating */
extern const DTypeSet integer_dtypes;
extern const DTypeSet floating_dtypes;
extern const DTypeSet token_dtypes; /* string or integer */

bool operand_check_dtype(TfoScope *s, const char *call, const char *name, TfoDType dtype,
                         DTypeSet allowed);

/* Whether the scope is sound, and x can be used in it. */
bool operand_check_usable(TfoScope *s, const char *call, const char *name, TfoOutput x);

/* The same for a value with one of the dtypes. */
bool operand_check(TfoScope *s, const char *call, const char *name, TfoOutput x, DTypeSet allowed);

/* The same for a value with this dtype, whose static shape does not rule this one out. */
bool operand_check_spec(TfoScope *s, const char *call, const char *name, TfoOutput x, TfoSpec spec);

/* Whether a number lies in [low, high], either of which may be infinite. The number may not. */
bool operand_check_range(TfoScope *s, const char *call, const char *name, double value, double low,
                         double high);

/* These give x, or a failed value. What can be judged only in a run, the result waits for. */

/* `holds` is a bool scalar about the shape of x. The error is the text, and then that shape. */
TfoOutput operand_where(TfoScope *s, TfoOutput x, TfoOutput holds, const char *format, ...)
    PRINTF_LIKE(4);

/* A `high` of TFO_MAX_RANK sets no limit. */
TfoOutput operand_of_rank(TfoScope *s, const char *call, const char *name, TfoOutput x, int low,
                          int high);
TfoOutput operand_of_size(TfoScope *s, const char *call, const char *name, TfoOutput x, int axis,
                          int64_t size);

/* x, after a run has found `holds` true. Otherwise the run fails, and shows the values. */
TfoOutput operand_asserted(TfoScope *s, TfoOutput x, TfoOutput holds, TfoOutputs shown);

#endif
