#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/path.h"

void tfo_bytes_free(TfoBytes *bytes) {
  if (!bytes) return;
  free((void *)bytes->data);
  *bytes = (TfoBytes){NULL, 0};
}

static TfoError *path_check(const char *path) {
  if (!path || !*path) return error_invalid("the path is %s", path ? "empty" : "NULL");
  if (strlen(path) >= PATH_MAX) return error_invalid("the path %.60s... is too long", path);
  return NULL;
}

static TfoError *regular_size(int file, const char *path, size_t *size) {
  struct stat info;
  if (fstat(file, &info) != 0) return error_from_errno("cannot read %s", path);
  if (!S_ISREG(info.st_mode))
    return error_new(TFO_FAILED_PRECONDITION, "%s is %s", path,
                     S_ISDIR(info.st_mode) ? "a folder, not a file" : "not a regular file");
  *size = (size_t)info.st_size;
  return NULL;
}

TfoError *file_open_regular(const char *path, int *file, size_t *size) {
  *file = -1;
  TRY(path_check(path));
  /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
  int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (opened < 0) return error_from_errno("cannot open %s", path);
  TfoError *error = regular_size(opened, path, size);
  if (error)
    close(opened);
  else
    *file = opened;
  return error;
}

TfoError *file_read_open(int file, const char *path, size_t limit, TfoBytes *contents) {
  *contents = (TfoBytes){NULL, 0};
  size_t size = 0;
  TRY(regular_size(file, path, &size));
  if (size > limit)
    return error_invalid("%s has %zu bytes, past the limit of %zu", path, size, limit);
  char *data = malloc(size + 1);
  if (!data) return error_no_memory();
  size_t done = 0;
  while (done < size) {
    ssize_t step = TEMP_FAILURE_RETRY(read(file, data + done, size - done));
    if (step == 0) break;
    if (step < 0) {
      TfoError *error = error_from_errno("cannot read %s", path);
      free(data);
      return error;
    }
    done += (size_t)step;
  }
  data[done] = '\0';
  *contents = (TfoBytes){data, done};
  return NULL;
}

TfoError *file_read(const char *path, size_t limit, TfoBytes *contents) {
  *contents = (TfoBytes){NULL, 0};
  int file;
  TRY(file_open_regular(path, &file, &(size_t){0}));
  TfoError *error = file_read_open(file, path, limit, contents);
  close(file);
  return error;
}

bool file_is_at(int file, const char *path) {
  struct stat held, named;
  return fstat(file, &held) == 0 && stat(path, &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

TfoError *file_replace_by(const char *path, FileFiller fill, void *user) {
  TRY(path_check(path));
  if (atomic_file_is_blocked(path))
    return error_new(TFO_FAILED_PRECONDITION, "cannot write %s: it is not a regular file", path);
  AtomicFile file;
  if (!atomic_file_open(&file, path)) return error_from_errno("cannot write %s", path);
  TfoError *error = error_prefix(fill(file.stream, user), "cannot write %s", path);
  if (!error && !atomic_file_commit(&file)) error = error_from_errno("cannot write %s", path);
  atomic_file_discard(&file);
  return error;
}

/* A failure stays on the stream, and the commit reports it. */
static TfoError *fill_with_bytes(FILE *stream, void *user) {
  const TfoBytes *contents = user;
  if (contents->size) fwrite(contents->data, 1, contents->size, stream);
  return NULL;
}

TfoError *file_replace(const char *path, TfoBytes contents) {
  return file_replace_by(path, fill_with_bytes, &contents);
}

TfoError *folder_make(const char *path) {
  TRY(path_check(path));
  char part[PATH_MAX];
  size_t length = strlen(path);
  for (size_t end = 1; end <= length; end++) {
    if (end < length && path[end] != '/') continue;
    memcpy(part, path, end);
    part[end] = '\0';
    if (mkdir(part, 0777) == 0) continue;
    int cause = errno;
    struct stat info;
    if (stat(part, &info) == 0 && S_ISDIR(info.st_mode)) continue;
    errno = cause == EEXIST ? ENOTDIR : cause;
    return error_from_errno("cannot make the folder %s", part);
  }
  return NULL;
}

TfoError *folder_each(const char *folder, FolderVisitor visit, void *user) {
  DIR *entries = opendir(folder);
  if (!entries) return error_from_errno("cannot list %s", folder);
  TfoError *error = NULL;
  while (!error) {
    errno = 0;
    const struct dirent *entry = readdir(entries);
    if (!entry) {
      if (errno && errno != ENOENT) error = error_from_errno("cannot list %s", folder);
      break;
    }
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      error = visit(folder, entry->d_name, user);
  }
  closedir(entries);
  return error;
}

TfoError *folder_lock(const char *folder, int *lock, bool *exclusive) {
  *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (*lock < 0) return error_from_errno("cannot open the folder '%s'", folder);
  *exclusive = TEMP_FAILURE_RETRY(flock(*lock, LOCK_EX)) == 0;
  return NULL;
}

/* A child that was forked meanwhile shares the lock, so closing alone would not end it. */
void folder_unlock(int lock) {
  if (lock < 0) return;
  flock(lock, LOCK_UN);
  close(lock);
}

/* A call to make on each entry of one folder, and on its namesake in another. */
typedef struct Pairing {
  TfoError *(*call)(const char *path, const char *namesake);
  const char *other;
} Pairing;

static TfoError *visit_pair(const char *folder, const char *name, void *user) {
  const Pairing *pairing = user;
  Arena arena = {0};
  const char *path = path_join_in(&arena, folder, name);
  const char *namesake = path_join_in(&arena, pairing->other, name);
  TfoError *error = path && namesake ? pairing->call(path, namesake) : error_no_memory();
  arena_free(&arena);
  return error;
}

static TfoError *inherit_permissions(const char *draft, const char *old) {
  struct stat now, before;
  if (lstat(draft, &now) != 0 || lstat(old, &before) != 0 || now.st_ino == before.st_ino ||
      (now.st_mode & S_IFMT) != (before.st_mode & S_IFMT) || S_ISLNK(now.st_mode))
    return NULL;
  if (S_ISDIR(now.st_mode))
    TRY(folder_each(draft, visit_pair, &(Pairing){inherit_permissions, old}));
  return permissions_copy(old, draft) ? NULL
                                      : error_from_errno("cannot keep the permissions of %s", old);
}

static int swap_in_two_steps(const char *draft, const char *path) {
  char old[PATH_MAX + sizeof ".old"];
  snprintf(old, sizeof old, "%s.old", draft);
  if (rename(path, old) != 0) return errno == ENOENT ? rename(draft, path) : -1;
  if (rename(draft, path) == 0) return 0;
  int cause = errno;
  rename(old, path);
  errno = cause;
  return -1;
}

TfoError *folder_swap(const char *draft, const char *path) {
  TRY(inherit_permissions(draft, path));
  int failed = renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE);
  if (failed && (errno == ENOENT || errno == EINVAL)) failed = swap_in_two_steps(draft, path);
  return failed ? error_from_errno("cannot move it into place at %s", path) : NULL;
}

typedef struct Source {
  const char *path;
  int file;
} Source;

/* A write that fails stays on the stream, as in fill_with_bytes. */
static TfoError *fill_from_file(FILE *stream, void *user) {
  const Source *source = user;
  char block[1 << 16];
  for (;;) {
    ssize_t got = TEMP_FAILURE_RETRY(read(source->file, block, sizeof block));
    if (got < 0) return error_from_errno("cannot read %s", source->path);
    if (!got || fwrite(block, 1, (size_t)got, stream) != (size_t)got) return NULL;
  }
}

/* A cycle of links ends when the system refuses the path. */
TfoError *path_copy(const char *from, const char *to) {
  struct stat info;
  if (stat(from, &info) != 0) return error_from_errno("%s", from);
  if (S_ISDIR(info.st_mode)) {
    TRY(folder_make(to));
    return folder_each(from, visit_pair, &(Pairing){path_copy, to});
  }
  Source source = {from, -1};
  TRY(file_open_regular(from, &source.file, &(size_t){0}));
  TfoError *error = file_replace_by(to, fill_from_file, &source);
  close(source.file);
  return error;
}

/* Some file systems have no such call for folders. */
TfoError *path_sync(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  bool synced = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
  TfoError *error = synced ? NULL : error_from_errno("cannot sync %s", path);
  if (file >= 0) close(file);
  return error;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path) != 0 && errno != ENOENT ? -1 : 0;
}

TfoError *path_remove(const char *path) {
  TRY(path_check(path));
  if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
    return error_from_errno("cannot remove %s", path);
  return NULL;
}
