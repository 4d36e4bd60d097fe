#include "base/atomic_file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SUFFIX_SIZE = 32 };

bool atomic_file_is_blocked(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && !S_ISREG(info.st_mode);
}

bool atomic_file_open(AtomicFile *file, const char *path) {
  static atomic_uint serial;
  size_t size = strlen(path) + SUFFIX_SIZE;
  *file = (AtomicFile){.path = path, .beside = malloc(size)};
  if (!file->beside) {
    errno = ENOMEM;
    return false;
  }
  do {
    snprintf(file->beside, size, "%s.tmp-%d-%u", path, (int)getpid(), serial++);
    file->stream = fopen(file->beside, "wbxe");
  } while (!file->stream && errno == EEXIST);
  if (file->stream) return true;
  int cause = errno;
  free(file->beside);
  *file = (AtomicFile){0};
  errno = cause;
  return false;
}

static void close_file(AtomicFile *file, bool is_in_place) {
  int cause = errno;
  if (file->stream) fclose(file->stream);
  if (file->beside && !is_in_place) unlink(file->beside);
  free(file->beside);
  *file = (AtomicFile){0};
  errno = cause;
}

bool atomic_file_commit(AtomicFile *file) {
  bool done = fflush(file->stream) == 0 && fsync(fileno(file->stream)) == 0;
  if (done) {
    done = fclose(file->stream) == 0 && rename(file->beside, file->path) == 0;
    file->stream = NULL;
  }
  close_file(file, done);
  return done;
}

void atomic_file_discard(AtomicFile *file) { close_file(file, false); }

bool atomic_file_write(const char *path, const void *data, size_t size) {
  AtomicFile file;
  if (!atomic_file_open(&file, path)) return false;
  if (!size || fwrite(data, 1, size, file.stream) == size) return atomic_file_commit(&file);
  atomic_file_discard(&file);
  return false;
}
