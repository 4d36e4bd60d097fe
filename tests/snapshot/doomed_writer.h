/* Writers that are killed, each in a process of its own. Loading the engine would be most of their
 * cost, so they are forks of one process that has loaded it and made no session. */
#ifndef TESTS_SNAPSHOT_DOOMED_WRITER_H
#define TESTS_SNAPSHOT_DOOMED_WRITER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Doom {
  char root[512];
  char compression[8];
  int64_t count, edition;
  int64_t elements, microseconds; /* it dies that long after it has had that many */
} Doom;

/* Comes before this process makes a session. */
void doomed_writers_prepare(void);

/* Waits for the writer, and tells whether it was killed. */
bool doomed_writer_run(const Doom *doom);

#endif
