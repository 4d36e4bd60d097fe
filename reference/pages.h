/* What there is to say of one op or one hand-written name, as `tfops doc --json` prints it. Each
 * call gives a new reference. */
#ifndef REFERENCE_PAGES_H
#define REFERENCE_PAGES_H

#include "reference.h"

json_t *page_of_op(const Reference *reference, const ApiOp *op);

/* `name` is one of reference->declared. */
json_t *page_of_declared(const Reference *reference, const char *name);

/* The rows of an op's optional attrs, with those of .name and .control_inputs in their place. */
json_t *page_field_rows(const ApiOp *op);

#endif
