/* Callbacks that several tests use. */
#ifndef TESTS_FLOW_BODIES_H
#define TESTS_FLOW_BODIES_H

#include "support/support.h"

/* Defines a callback that returns the listed values. It sees `s`, `a`, its arguments, and `outer`,
 * its user pointer as an array of values. */
#define BODY(name, ...)                                               \
  static inline void name(TfoScope *s, TfoOutputs args, void *user) { \
    const TfoOutput *a = args.data;                                   \
    const TfoOutput *outer = user;                                    \
    (void)a;                                                          \
    (void)outer;                                                      \
    tfo_function_return(s, TFO_OUTPUTS(__VA_ARGS__));                 \
  }

static inline TfoOutput next_index(TfoScope *s, TfoOutput i) {
  return tfo_add_v2(s, i, tfo_i32(s, 1));
}

BODY(below_three, tfo_less(s, a[0], tfo_i32(s, 3)))

/* The last value of a loop of three passes, whose first value is the index. */
#define THREE_PASSES(s, body, user, ...) \
  last_of(tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), __VA_ARGS__), below_three, body, user))

static inline TfoOutput last_of(TfoOutputs list) { return tfo_at(list, list.count - 1); }

static inline TfoOutput gradient_of(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

static inline TfoOutput call_with(TfoScope *s, TfoBody body, TfoOutput x, void *user) {
  TfoSpecs specs = TFO_SPECS({tfo_output_dtype(x), tfo_output_shape(x)});
  return tfo_at(tfo_function_call(s, tfo_function(s, "f", specs, body, user), TFO_OUTPUTS(x)), 0);
}

/* A value that the engine cannot know while building, and whose shape it does not know. */
static inline TfoOutput hidden(TfoScope *s, TfoOutput x) {
  return tfo_placeholder_with_default(s, x, TFO_UNKNOWN_SHAPE);
}

/* A session with its variables set, or NULL for an eager scope; and a value from either. */
static inline TfoSession *open_session(TfoScope *s) {
  TfoSession *session = NULL;
  assert_scope_ok(s);
  if (tfo_eager_is_on(s)) return NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  return session;
}

static inline TfoTensor *fetch(TfoSession *session, TfoOutput output) {
  TfoTensor *value = NULL;
  assert_ok(session
                ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, &value)
                : tfo_output_value(output, &value));
  return value;
}

#endif
