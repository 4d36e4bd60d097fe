/* Scopes: where ops are built.
 *
 * A root scope holds a graph, or in eager mode a context in which each op runs as it is built. It
 * owns every scope derived from it, and their ops, functions and returned lists. A derived scope
 * adds a setting for the ops that are built through it.
 *
 * The first error in building is kept on the root, and from then on every builder returns a failed
 * value, so a whole graph needs one check. A call that derives a scope returns NULL if it fails,
 * and every call takes a NULL scope as a failed one.
 *
 * One thread at a time builds in a root and its scopes. Any thread may read ops that are built. */
#ifndef TFOPS_SCOPE_H
#define TFOPS_SCOPE_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

/* The root of a new graph. */
TFO_API TfoScope *tfo_scope_new(void);

/* Frees a root, after its sessions, or an eager sub-scope (see eager.h). Any other scope belongs to
 * its root, and is left alone. */
TFO_API void tfo_scope_free(TfoScope *scope);

/* The first error, which stays the scope's, or NULL. */
TFO_API const TfoError *tfo_scope_error(const TfoScope *scope);

/* Takes the error off the scope, so that building can go on. The caller frees it. */
TFO_API TFO_MUST_USE TfoError *tfo_scope_take_error(TfoScope *scope);

/* Records an error of the caller's own, such as one in a callback, unless there is one already.
 * The scope takes the error over. NULL does nothing. */
TFO_API void tfo_scope_fail(TfoScope *scope, TfoError *error);

/* Ops are named "name/...". A name that is taken becomes name_1, name_2 and so on. */
TFO_API TfoScope *tfo_scope_sub(TfoScope *scope, const char *name);

/* Ops without a .name are called name, name_1 and so on, and not after their type. */
TFO_API TfoScope *tfo_scope_with_op_name(TfoScope *scope, const char *name);

/* Ops are placed on a device, such as "/cpu:0" or "/job:ps/task:0". "" leaves it to the engine. */
TFO_API TfoScope *tfo_scope_with_device(TfoScope *scope, const char *device);

/* Ops run after `ops`, as well as after those that the scope already waits for. */
TFO_API TfoScope *tfo_scope_with_control_inputs(TfoScope *scope, TfoOps ops);

/* Ops wait for nothing that the scope waited for. */
TFO_API TfoScope *tfo_scope_without_control_inputs(TfoScope *scope);

/* Ops are placed on the same device as `op`. */
TFO_API TfoScope *tfo_scope_with_colocation(TfoScope *scope, TfoOp *op);

/* Ops use the kernel that was registered under a label. "" is the usual kernel. */
TFO_API TfoScope *tfo_scope_with_kernel_label(TfoScope *scope, const char *label);

/* Ops are marked as members of one XLA cluster. "" is none. */
TFO_API TfoScope *tfo_scope_with_xla_cluster(TfoScope *scope, const char *cluster);

/* The next three are for models. Function bodies keep them, as sub-scopes do.
 *
 * Layers train or not: dropout drops, and batch norm uses the batch's statistics. A root is not
 * training. */
TFO_API TfoScope *tfo_scope_with_training(TfoScope *scope, bool training);
TFO_API bool tfo_scope_is_training(const TfoScope *scope);

/* A variable that exists is used again, if its dtype and shape agree. Any other is made. */
TFO_API TfoScope *tfo_scope_with_reuse(TfoScope *scope);

/* Initial weights, dropout, tfo_random_seed and shuffles without a .seed follow from `seed`. */
TFO_API TfoScope *tfo_scope_with_seed(TfoScope *scope, int64_t seed);

/* Reserves a name for .name that is free in this scope: `base`, or base_1 and so on. The text lasts
 * as long as the scope. */
TFO_API const char *tfo_scope_unique_name(TfoScope *scope, const char *base);

/* Finds "y" or "y:1", first under the scope's prefix and then as a full name. .op is set for an op
 * without outputs too. A name that is not there is an error on the scope. */
TFO_API TfoOutput tfo_scope_find(TfoScope *scope, const char *name);

/* Walks all ops of the scope's graph or function body in the order they were added, or those of an
 * eager scope. Pass NULL for the first; NULL comes after the last. */
TFO_API TfoOp *tfo_scope_next_op(const TfoScope *scope, const TfoOp *previous);

TFO_END_

#endif
