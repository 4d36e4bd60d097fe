/* The pieces of text that the header, the source and `tfops doc` share. */
#ifndef GENERATOR_DESCRIBE_H
#define GENERATOR_DESCRIBE_H

#include "api.h"

/* What the builder returns, ready for a name to follow. */
const char *describe_result(const ApiOp *op);

/* "TfoScope *scope, TfoOutput x, int64_t n": the positional parameters. */
const char *describe_parameters(const ApiOp *op);

/* The same without their types. */
const char *describe_arguments(const ApiOp *op);

/* "N x T", "ref float" and so on. */
const char *describe_arg(const ApiArg *arg);

/* An attr's default, limit and allowed values, such as `default "a"; one of "a", "b"`; or "". */
const char *describe_attr(const ApiAttr *attr);

/* The C expression that an omitted field holds, or NULL if that is zeros. */
const char *describe_initializer(const ApiAttr *attr);

/* Why the op is refused and what to use; NULL unless it is deprecated. */
const char *describe_deprecation(const ApiOp *op);

/* The address of the op's page in TensorFlow's reference; NULL for a custom op. */
const char *describe_link(const ApiOp *op);

#endif
