/* Counting allocations, whichever library makes them. */
#ifndef TESTS_MODEL_ALLOCATIONS_H
#define TESTS_MODEL_ALLOCATIONS_H

/* How many this thread has made so far. */
long allocations(void);

#endif
