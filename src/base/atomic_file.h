/* Writing a file so that its path names the old one or the whole new one at every moment.
 *
 * The bytes go to a new file beside the old one, which gets its permissions, and is synced and then
 * renamed. A symbolic link stays, and the file that it leads to is replaced. This needs only
 * libc, so that the generator can share it: a call that fails returns false and sets errno. */
#ifndef BASE_ATOMIC_FILE_H
#define BASE_ATOMIC_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* A zeroed one is closed. */
typedef struct AtomicFile {
  FILE *stream; /* to write to; NULL once closed */
  char *path;
  char *beside;  /* in the allocation of `path`; NULL if there is no such file */
  bool is_first; /* it replaced nothing */
} AtomicFile;

/* Where a path leads while its last part is a symbolic link. That need not exist. */
bool link_follow(const char *path, char target[PATH_MAX]);

/* Gives `to` the mode, the access list and, if it may, the owner of `from`, unless that is absent.
 */
bool permissions_copy(const char *from, const char *to);

/* Whether the path names something that must not be replaced, such as a folder or a device. */
bool atomic_file_is_blocked(const char *path);

bool atomic_file_open(AtomicFile *file, const char *path);

/* Puts the file in place, and closes it whether or not that works. */
bool atomic_file_commit(AtomicFile *file);

/* The same for files that belong together: if one fails, the old ones are put back. */
bool atomic_files_commit(AtomicFile *files, size_t count);

/* Closes the file and removes it, unless it is closed already. It leaves errno alone. */
void atomic_file_discard(AtomicFile *file);

/* All of that, for contents that are at hand. */
bool atomic_file_write(const char *path, const void *data, size_t size);

#endif
