/* Threads that share the parts of a job. */
#ifndef MATH_POOL_H
#define MATH_POOL_H

#include <stddef.h>

typedef struct Pool Pool;
typedef void (*PoolTask)(void *job, size_t part);

/* `threads` counts the caller's; 0 is one for each core. The others start when they are first
 * needed. NULL when memory runs out. */
Pool *pool_new(int threads);
void pool_free(Pool *pool);

/* How many parts to cut a job into that touches this many floats. */
size_t pool_parts(const Pool *pool, size_t floats);

/* Runs each part once. Any thread may call this; one that finds the pool busy works alone. */
void pool_run(Pool *pool, PoolTask task, void *job, size_t parts);

#endif
