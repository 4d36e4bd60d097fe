/* Whole files and folders. Errors name the path. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdio.h>
#include <tfops/error.h>
#include <tfops/types.h>

/* The largest protobuf message. */
#define MESSAGE_LIMIT ((size_t)INT32_MAX)

/* Opens a regular file for reading. `file` is -1 after an error. */
TFO_MUST_USE TfoError *file_open_regular(const char *path, int *file, size_t *size);

/* Reads a regular file of at most `limit` bytes. The data has a NUL after its end, and is freed
 * with tfo_bytes_free. */
TFO_MUST_USE TfoError *file_read(const char *path, size_t limit, TfoBytes *contents);

/* The same for a file that has just been opened. */
TFO_MUST_USE TfoError *file_read_open(int file, const char *path, size_t limit, TfoBytes *contents);

/* Whether the path still names the open file or folder. */
bool file_is_at(int file, const char *path);

/* Replaces a file in one step, as atomic_file.h does. */
TFO_MUST_USE TfoError *file_replace(const char *path, TfoBytes contents);

/* The same with what `fill` writes. If that gives an error, the old file stays. */
typedef TfoError *(*FileFiller)(FILE *stream, void *user);
TFO_MUST_USE TfoError *file_replace_by(const char *path, FileFiller fill, void *user);

/* Makes a folder and any missing parents. */
TFO_MUST_USE TfoError *folder_make(const char *path);

/* Calls `visit` with each name in a folder, until one gives an error. */
typedef TfoError *(*FolderVisitor)(const char *folder, const char *name, void *user);
TFO_MUST_USE TfoError *folder_each(const char *folder, FolderVisitor visit, void *user);

/* Waits for the other writers in a folder. `exclusive` is false on a file system that has no such
 * locks. Unlocking -1 does nothing. */
TFO_MUST_USE TfoError *folder_lock(const char *folder, int *lock, bool *exclusive);
void folder_unlock(int lock);

/* Puts the folder `draft` at `path` in one step, and leaves what was there at `draft`. On a file
 * system that cannot swap folders it goes to "<draft>.old", and `path` is absent for a moment.
 * The draft, and each entry in it, gets the permissions of the one that it replaces. */
TFO_MUST_USE TfoError *folder_swap(const char *draft, const char *path);

/* Copies a file, or a folder with all in it, through links. */
TFO_MUST_USE TfoError *path_copy(const char *from, const char *to);

/* Flushes a file, or the entries of a folder, to the disk. */
TFO_MUST_USE TfoError *path_sync(const char *path);

/* Removes a file, or a folder with all in it, without following links. Absence is no error. */
TFO_MUST_USE TfoError *path_remove(const char *path);

#endif
