/* Eager scopes, in which the same builders run at once; tfo_output_value reads a result.
 *
 * A value lives as long as the scope that it was built in. A loop stays flat in memory by building
 * each pass in a sub-scope and freeing it:
 *
 *   TfoScope *pass = tfo_scope_sub(s, "pass");
 *   TfoOutput next = tfo_eager_keep(pass, tfo_add_v2(pass, total, x));
 *   tfo_scope_free(pass);
 *   tfo_eager_release(total);
 *   total = next;
 *
 * Freeing a sub-scope frees its values, functions and derived scopes; ops and functions elsewhere
 * that use them already stay valid. Gradients do not pass through a value that was kept, released
 * or freed. */
#ifndef TFOPS_EAGER_H
#define TFOPS_EAGER_H

#include <tfops/session.h>

TFO_BEGIN_

/* The root of an eager context; NULL options are the defaults. A target or a timeout is refused.
 * Failure is reported as the scope's error. */
TFO_API TfoScope *tfo_eager_new(const TfoSessionOptions *options);

/* Whether ops built in the scope run at once. False in the body of a function. */
TFO_API bool tfo_eager_is_on(const TfoScope *scope);

/* The same value, without a copy, owned by the parent of the sub-scope `pass`. */
TFO_API TfoOutput tfo_eager_keep(TfoScope *pass, TfoOutput value);

/* Frees an eager value, with the other outputs of its op, before its scope ends. A failed value or
 * a value in a graph is left alone. */
TFO_API void tfo_eager_release(TfoOutput value);

TFO_END_

#endif
