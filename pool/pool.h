/* Threads that share the parts of a job. They spin for a moment after one, so that the next starts
 * within a microsecond, and then sleep. */
#ifndef POOL_POOL_H
#define POOL_POOL_H

typedef struct Pool Pool;
typedef void (*PoolTask)(void *job, int part);

/* `threads` counts the caller's; 0 is one for each core. The others start when they are first
 * needed. NULL when memory runs out. */
Pool *pool_new(int threads);
void pool_free(Pool *pool);

/* The caller's included. */
int pool_threads(const Pool *pool);

/* Runs each part once. Any thread may call this. One that finds the pool busy works alone, and so
 * does the child of a fork. */
void pool_run(Pool *pool, PoolTask task, void *job, int parts);

#endif
