/* Writing a file so that its path names the old one or the whole new one at every moment.
 *
 * The bytes go to a new file beside the path, which is synced and then renamed. This needs only
 * libc, so that the generator can share it: a call that fails returns false and sets errno. */
#ifndef BASE_ATOMIC_FILE_H
#define BASE_ATOMIC_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* A zeroed one is closed. */
typedef struct AtomicFile {
  FILE *stream; /* to write to; NULL once closed */
  const char *path;
  char *beside;
} AtomicFile;

/* Whether the path names something that must not be replaced, such as a folder or a device. */
bool atomic_file_is_blocked(const char *path);

/* Borrows `path`. */
bool atomic_file_open(AtomicFile *file, const char *path);

/* Puts the file in place, and closes it whether or not that works. */
bool atomic_file_commit(AtomicFile *file);

/* Closes the file and removes it, unless it is closed already. It leaves errno alone. */
void atomic_file_discard(AtomicFile *file);

/* All of that, for contents that are at hand. */
bool atomic_file_write(const char *path, const void *data, size_t size);

#endif
