/* The session or eager context that a kernel runs in, and that its tables belong to. C kernels have
 * no resource manager, so the library keeps its own list. Any thread may call these. */
#ifndef PLUGIN_OWNER_H
#define PLUGIN_OWNER_H

#include "engine/extra_api.h"
#include "system.h"

typedef struct Owner Owner;

/* Finds a kernel's owner, unless `owner` has it already. The kernel holds it until owner_leave. */
bool owner_join(_Atomic(Owner *) *owner, TF_OpKernelContext *context, Fault *fault);
void owner_leave(Owner *owner);

/* The session's setting for threads within an op. */
int owner_threads(const Owner *owner);

/* A reference to the owner's tables, or NULL. */
System *owner_system(Owner *owner);

/* Takes over a reference to new tables, or NULL. */
void owner_replace_system(Owner *owner, System *system, TF_OpKernelContext *context);

#endif
