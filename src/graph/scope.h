/* What the layers above this one need of a scope. Each call takes a NULL scope as a failed one. */
#ifndef GRAPH_SCOPE_H
#define GRAPH_SCOPE_H

#include <tfops/scope.h>

#include "base/error.h"
#include "graph/op_def.h"
#include "graph/output_list.h"

bool scope_ok(const TfoScope *scope);

/* Each of these takes a scope that is not NULL. Two scopes have one root if they have one
 * scope_root. */
TfoScope *scope_root(const TfoScope *scope);
static inline bool scope_shares_root(const TfoScope *a, const TfoScope *b) {
  return scope_root(a) == scope_root(b);
}

/* Whether the two build in the same graph, body or eager root. */
bool scope_shares_graph(const TfoScope *a, const TfoScope *b);

/* Whether ops become nodes, as they do in a function's body under an eager root too. */
bool scope_builds_nodes(const TfoScope *scope);
bool scope_root_is_eager(const TfoScope *scope);

/* The function whose body the scope builds, or NULL. */
TfoFunction *scope_function(const TfoScope *scope);

/* A function of a graph's library, or NULL. */
TfoFunction *scope_find_function(const TfoScope *scope, const char *name);

/* The op with this full name in the scope's graph or body, or NULL. */
TfoOp *scope_find_op(const TfoScope *scope, const char *name);

/* The id that the root's next op will have. */
uint64_t scope_next_id(const TfoScope *scope);

/* The sub-scopes' names as given, never numbered: "" or "a/b/". */
const char *scope_path(const TfoScope *scope);

/* What tfo_scope_with_reuse and tfo_scope_with_seed have set. Without a seed, `seed` gets 0 and the
 * result is false. */
bool scope_reuses(const TfoScope *scope);
bool scope_seed(const TfoScope *scope, int64_t *seed);

/* "" for none. */
const char *scope_device(const TfoScope *scope);
TfoOps scope_control_inputs(const TfoScope *scope);

/* Record an error unless there is one. Both return false. */
bool scope_fail(TfoScope *scope, TfoCode code, const char *format, ...) PRINTF_LIKE(3);
#define scope_invalid(scope, ...) scope_fail(scope, TFO_INVALID_ARGUMENT, __VA_ARGS__)

/* Records `error`, if there is one, and tells whether the scope is still sound. */
bool scope_check(TfoScope *scope, TfoError *error);

/* A copy of the scope's error, for a call that returns errors; an error too for a NULL scope. */
TFO_MUST_USE TfoError *scope_status(const TfoScope *scope);

/* Memory that lasts as long as the scope's values. NULL, with an error on the scope, when memory
 * runs out; NULL too if the scope has failed. */
void *scope_alloc(TfoScope *scope, size_t count, size_t size);
void *scope_copy(TfoScope *scope, const void *items, size_t count, size_t size);
char *scope_format(TfoScope *scope, const char *format, ...) PRINTF_LIKE(2);

/* Calls release(object) when the scope's memory is freed, or at once if it returns false. */
bool scope_defer(TfoScope *scope, void (*release)(void *), void *object);

/* `first` followed by `second`, in the scope's memory. */
TfoOutputs scope_join(TfoScope *scope, TfoOutputs first, TfoOutputs second);

/* A layer's state for the whole root: `size` zeroed bytes, made on first use and found again by
 * `key`, a string literal. release(state), which may be NULL, runs when the root is freed. */
void *scope_extension(TfoScope *scope, const char *key, size_t size, void (*release)(void *));

/* The same state if it has been made, or NULL. */
void *scope_find_extension(const TfoScope *scope, const char *key);

/* A scope that gives every op an attr whose name starts with "_", such as _XlaMustCompile. */
TfoScope *scope_with_attr(TfoScope *scope, TfoAttr attr);

/* A scope of the root, with no prefix or control inputs, that places ops as `scope` does. */
TfoScope *scope_placed_like(TfoScope *scope);

/* A scope whose ops are named "<the op's name>/...". */
TfoScope *scope_under_op(TfoScope *scope, const TfoOp *op);

/* A scope whose ops skip their guards, for code that has made the same checks itself. */
TfoScope *scope_unguarded(TfoScope *scope);

/* Where a guard builds its ops: unguarded, under a prefix of their own, and on the CPU of the task
 * that the scope names, if it names a device. */
TfoScope *scope_for_checks(TfoScope *scope);

/* A scope like the first that places ops as `other`, of the same graph, does. */
TfoScope *scope_placed_as(TfoScope *scope, const TfoScope *other);

/* Checks that a value is sound and can be used in the scope; `what` names it in the error. */
bool scope_check_output(TfoScope *scope, TfoOutput output, const char *what);

/* The same for each item of a list, and for the list itself. */
bool scope_check_outputs(TfoScope *scope, TfoOutputs outputs, const char *what);

/* Why an output cannot be used in the scope, to follow its name in a message; or NULL. */
const char *output_fault(const TfoScope *scope, TfoOutput output);

/* `scope`, or if that is on an accelerator, a scope on the CPU of the same task. */
TfoScope *scope_on_host(TfoScope *scope);

/* An eager root for tfops's own work. It opens no GPU, so it claims no memory there and cannot
 * disagree with a session about which are visible. */
TfoScope *eager_new_on_host(void);

/* Makes tfo_scope_free leave a root alone, so that a user can be lent it. Its maker frees it with
 * scope_free_lent. Both take NULL. */
void scope_lend(TfoScope *root);
void scope_free_lent(TfoScope *root);

#endif
