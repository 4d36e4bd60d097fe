/* The threads that the engine starts. */
#ifndef ENGINE_THREADS_H
#define ENGINE_THREADS_H

#include <pthread.h>
#include <stdbool.h>

/* The engine's pthread_create. The thread runs in the "C" locale. */
int threads_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument);

/* Waits until the first threads sleep. A graph alone starts one, which holds locks as it starts. */
void threads_await_idle(void);

/* For the child of a fork, which has none of them. */
void threads_forget(void);

/* Whether this is such a child, and its parent had any. */
bool threads_were_lost(void);

/* The threads for one op where no option sets them: TF_NUM_INTRAOP_THREADS, or 0 for all cores. */
int threads_from_environment(void);

#endif
