#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_LINKS = 40, SUFFIX_SIZE = 32, MAX_ACL_SIZE = 4096 };

#define ACL_ATTRIBUTE "system.posix_acl_access"

static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash + 1 - path) : 0;
}

static bool fail_with(int cause) {
  errno = cause;
  return false;
}

bool link_follow(const char *path, char target[PATH_MAX]) {
  if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX) return fail_with(ENAMETOOLONG);
  for (int links = 0; links < MAX_LINKS; links++) {
    char next[PATH_MAX];
    ssize_t size = readlink(target, next, sizeof next);
    if (size <= 0) return true;
    size_t kept = *next == '/' ? 0 : folder_length(target);
    if (kept + size >= PATH_MAX) return fail_with(ENAMETOOLONG);
    memcpy(target + kept, next, size);
    target[kept + size] = '\0';
  }
  return fail_with(ELOOP);
}

/* Only root can give a file away, and some file systems have no owners, lists or modes. */
bool permissions_copy(const char *from, const char *to) {
  struct stat info;
  if (stat(from, &info) != 0) return errno == ENOENT;
  if (chown(to, info.st_uid, info.st_gid) != 0 && chown(to, -1, info.st_gid) != 0) errno = 0;
  char acl[MAX_ACL_SIZE];
  ssize_t size = getxattr(from, ACL_ATTRIBUTE, acl, sizeof acl);
  if (size > 0)
    setxattr(to, ACL_ATTRIBUTE, acl, size, 0);
  else
    removexattr(to, ACL_ATTRIBUTE);
  return chmod(to, info.st_mode & ALLPERMS) == 0 || errno == EPERM || errno == ENOTSUP ||
         errno == ENOSYS;
}

bool atomic_file_is_blocked(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && !S_ISREG(info.st_mode);
}

/* A file that replaces another is private until it has that one's permissions. */
static int create_beside(const char *path, char *beside, size_t size) {
  static atomic_uint serial;
  size_t kept = strnlen(path, folder_length(path) + NAME_MAX - SUFFIX_SIZE);
  mode_t mode = access(path, F_OK) == 0 ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  int descriptor;
  do {
    snprintf(beside, size, "%.*s.tmp-%d-%u", (int)kept, path, (int)getpid(), serial++);
    descriptor = open(beside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (descriptor < 0 && errno == EEXIST);
  return descriptor;
}

bool atomic_file_open(AtomicFile *file, const char *path) {
  *file = (AtomicFile){0};
  char target[PATH_MAX];
  if (!link_follow(path, target)) return false;
  size_t size = strlen(target) + SUFFIX_SIZE;
  char *paths = malloc(2 * size);
  if (!paths) return fail_with(ENOMEM);
  snprintf(paths, size, "%s", target);
  int descriptor = create_beside(target, paths + size, size);
  *file = (AtomicFile){.path = paths, .beside = descriptor < 0 ? NULL : paths + size};
  if (descriptor >= 0 && permissions_copy(target, file->beside))
    file->stream = fdopen(descriptor, "wb");
  if (file->stream) return true;
  int cause = errno;
  if (descriptor >= 0) close(descriptor);
  atomic_file_discard(file);
  return fail_with(cause);
}

void atomic_file_discard(AtomicFile *file) {
  int cause = errno;
  if (file->stream) fclose(file->stream);
  if (file->beside) unlink(file->beside);
  free(file->path);
  *file = (AtomicFile){0};
  errno = cause;
}

static bool finish_writing(AtomicFile *file) {
  FILE *stream = file->stream;
  if (fflush(stream) != 0) return false;
  if (ferror(stream)) return fail_with(errno ? errno : EIO);
  if (fsync(fileno(stream)) != 0) return false;
  file->stream = NULL;
  return fclose(stream) == 0;
}

/* With `keeps_old`, the old file is left beside the path, where the file system can do that. */
static bool put_in_place(AtomicFile *file, bool keeps_old) {
  if (keeps_old) {
    if (renameat2(AT_FDCWD, file->beside, AT_FDCWD, file->path, RENAME_EXCHANGE) == 0) return true;
    if (errno != ENOENT && errno != EINVAL) return false;
    file->is_first = access(file->path, F_OK) != 0;
  }
  if (rename(file->beside, file->path) != 0) return false;
  file->beside = NULL;
  return true;
}

static void take_back(AtomicFile *file) {
  int cause = errno;
  if (file->beside) rename(file->beside, file->path);
  if (file->is_first) unlink(file->path);
  file->beside = NULL;
  errno = cause;
}

bool atomic_files_commit(AtomicFile *files, size_t count) {
  size_t finished = 0, placed = 0;
  while (finished < count && finish_writing(&files[finished])) finished++;
  while (finished == count && placed < count && put_in_place(&files[placed], placed + 1 < count))
    placed++;
  for (size_t i = 0; placed < count && i < placed; i++) take_back(&files[i]);
  for (size_t i = 0; i < count; i++) atomic_file_discard(&files[i]);
  return placed == count;
}

bool atomic_file_commit(AtomicFile *file) { return atomic_files_commit(file, 1); }

bool atomic_file_write(const char *path, const void *data, size_t size) {
  AtomicFile file;
  if (!atomic_file_open(&file, path)) return false;
  if (!size || fwrite(data, 1, size, file.stream) == size) return atomic_file_commit(&file);
  atomic_file_discard(&file);
  return false;
}
