/* A disk that fails on request. This stands in for libc's calls that write, sync, rename, link and
 * close, in tfops and in the engine alike. A write that fails stores a seeded part of its bytes,
 * and a sync or a close that fails loses half of the file. Syncs are otherwise left out. */
#ifndef TESTS_BASE_FAULTY_DISK_H
#define TESTS_BASE_FAULTY_DISK_H

#include <stdbool.h>
#include <stdint.h>

/* Lets `calls` such calls pass, and fails the next; with `lasts`, all later ones too. */
void disk_fail_after(int calls, bool lasts, uint64_t seed);

/* Ends the faults. Gives the name of the first call that failed, or NULL if none did. */
const char *disk_mend(void);

#endif
