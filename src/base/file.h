/* Whole files and folders. Errors name the path. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <tfops/error.h>
#include <tfops/types.h>

/* The largest protobuf message. */
#define MESSAGE_LIMIT ((size_t)INT32_MAX)

/* Reads a regular file of at most `limit` bytes. The data has a NUL after its end, and is freed
 * with tfo_bytes_free. */
TFO_MUST_USE TfoError *file_read(const char *path, size_t limit, TfoBytes *contents);

/* Replaces a file in one step, as atomic_file.h does. */
TFO_MUST_USE TfoError *file_replace(const char *path, TfoBytes contents);

/* Makes a folder and any missing parents. */
TFO_MUST_USE TfoError *folder_make(const char *path);

/* Puts the folder `draft` at `path` in one step, and leaves what was there at `draft`. On a file
 * system that cannot swap folders it goes to "<draft>.old", and `path` is absent for a moment. */
TFO_MUST_USE TfoError *folder_swap(const char *draft, const char *path);

/* Flushes a file, or the entries of a folder, to the disk. */
TFO_MUST_USE TfoError *path_sync(const char *path);

/* Removes a file, or a folder with all in it, without following links. Absence is no error. */
TFO_MUST_USE TfoError *path_remove(const char *path);

#endif
