/* What the tests of this folder share. */
#ifndef TESTS_FEATURES_CHECKS_H
#define TESTS_FEATURES_CHECKS_H

#include "support/support.h"

/* x, of which a graph knows nothing but the dtype. */
static inline TfoOutput hidden(TfoScope *s, TfoOutput x) {
  return tfo_eager_is_on(s) ? x : tfo_placeholder_with_default(s, x, TFO_UNKNOWN_SHAPE);
}

/* A call in the scope `s` that gives a failed value, and one that gives NULL. */
#define assert_refused(call, text) assert_not_made((call).op, text)
#define assert_not_made(call, text)                    \
  do {                                                 \
    assert_null(call);                                 \
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, text); \
  } while (0)

/* A value that a graph builds, and cannot compute. */
#define assert_run_fails(s, y, text) \
  assert_fails(try_evaluate(s, y, &(TfoTensor *){NULL}), TFO_INVALID_ARGUMENT, text)

#endif
