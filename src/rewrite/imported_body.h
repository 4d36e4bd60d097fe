/* Op records for the body of an imported function, from its FunctionDef. */
#ifndef REWRITE_IMPORTED_BODY_H
#define REWRITE_IMPORTED_BODY_H

#include <tfops/types.h>

/* A function with op records: this one, or if it was imported one that is made from its
 * FunctionDef, and is only for reading and copying. NULL after an error. */
TfoFunction *function_records(TfoScope *scope, TfoFunction *function);

/* The same for copies that gradients may pass through. Its marked ops have what their saved
 * gradients need: see saved_gradient.h. */
TfoFunction *function_records_to_copy(TfoScope *scope, TfoFunction *function);

/* The value in function_records that Python calls "op:1", or "parameter:0". A name that is not
 * there gives a failed value. */
TfoOutput imported_value(TfoScope *scope, TfoFunction *function, const char *name);

/* The WalkBody that enters every function by its records. Its `user` is the scope. */
TfoFunction *walk_records(TfoFunction *function, void *scope);

/* Whether an attr that starts with "_" still holds for a rebuilt op. */
bool attr_is_portable(const char *name);

#endif
