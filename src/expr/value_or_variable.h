/* Shapes and zeros for a value, or for the variable behind it if it is a handle. */
#ifndef EXPR_VALUE_OR_VARIABLE_H
#define EXPR_VALUE_OR_VARIABLE_H

#include <tfops/types.h>

/* A value's dtype and static shape, or for a handle those of the variable, with TFO_NO_DTYPE if
 * that is not known. */
TfoSpec value_spec(TfoScope *scope, TfoOutput value);

/* Each of these takes a handle for its variable, and uses the value only if it has to. */
TfoOutput value_shape(TfoScope *scope, TfoOutput value, TfoDType index_dtype);
TfoOutput value_zeros(TfoScope *scope, TfoOutput value, TfoDType dtype);

/* The shape of a row: all but the first size, as an int32 vector. */
TfoOutput value_row_shape(TfoScope *scope, TfoOutput value);

#endif
