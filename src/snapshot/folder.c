#include "snapshot/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "snapshot/manifest.h"

#define WORKSHOP_PREFIX ".tfops-"

enum { OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC, HOLD_ATTEMPTS = 100, DRAFT_DIGITS = 16 };

/* Between the open and the lock, a writer may have replaced the folder and begun to remove it. */
TfoError *folder_hold(const char *path, int *folder) {
  for (int attempt = 0; attempt < HOLD_ATTEMPTS; attempt++) {
    *folder = open(path, OPEN_FOLDER);
    if (*folder < 0) return error_from_errno("cannot open its folder");
    if (flock(*folder, LOCK_SH | LOCK_NB) == 0 && file_is_at(*folder, path)) return NULL;
    close(*folder);
    *folder = -1;
  }
  return error_new(TFO_ABORTED, "cannot lock its folder");
}

/* The sorted names in a folder under `parent`; none if it is not there. */
static TfoError *list_names(Arena *arena, int parent, const char *name, Paths *names) {
  int descriptor = openat(parent, name, OPEN_FOLDER);
  if (descriptor < 0) return errno == ENOENT ? NULL : error_from_errno("cannot list %s", name);
  DIR *folder = fdopendir(descriptor);
  if (!folder) {
    close(descriptor);
    return error_no_memory();
  }
  TfoError *error = NULL;
  for (struct dirent *entry; !error && (errno = 0, entry = readdir(folder));)
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      error = paths_add(arena, names, entry->d_name, strlen(entry->d_name));
  if (!error && errno) error = error_from_errno("cannot list %s", name);
  closedir(folder);
  paths_sort(names);
  return error;
}

bool shard_number(const char *name, size_t *number) {
  if (strspn(name, "0123456789") != 8 || strcmp(name + 8, ".snapshot") != 0) return false;
  *number = strtoul(name, NULL, 10);
  return true;
}

static TfoError *list_files(Arena *arena, int folder, Paths *files) {
  Paths names = {0};
  TRY(list_names(arena, folder, RUN_FOLDER, &names));
  for (size_t i = 0, number; i < names.count; i++) {
    if (!shard_number(names.data[i], &number)) continue;
    const char *path = path_join_in(arena, RUN_FOLDER, names.data[i]);
    if (!path || !vector_push_in(arena, files, path)) return error_no_memory();
  }
  if (faccessat(folder, METADATA_FILE, F_OK, 0) != 0) return NULL;
  return vector_push_in(arena, files, METADATA_FILE) ? NULL : error_no_memory();
}

TfoError *folder_inventory(int folder, const json_t *known, json_t **files) {
  Arena arena = {0};
  Paths paths = {0};
  *files = NULL;
  TfoError *error = list_files(&arena, folder, &paths);
  if (!error) error = inventory_take(folder, paths, known, files);
  arena_free(&arena);
  return error;
}

static bool has_recipe(int root, const char *name, uint64_t recipe, struct stat *info) {
  int folder = openat(root, name, OPEN_FOLDER);
  if (folder < 0) return false;
  json_t *manifest;
  tfo_error_free(manifest_read(folder, &manifest));
  bool has = manifest_number(manifest, "recipe") == recipe && fstat(folder, info) == 0;
  json_decref(manifest);
  close(folder);
  return has;
}

static bool is_later(struct timespec a, struct timespec b) {
  return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

const char *folder_with_recipe(Arena *arena, const char *root, uint64_t recipe) {
  int parent = open(root, OPEN_FOLDER);
  if (parent < 0) return NULL;
  Paths names = {0};
  tfo_error_free(list_names(arena, parent, ".", &names));
  const char *found = NULL;
  struct stat info, latest = {0};
  for (size_t i = 0; i < names.count; i++)
    if (has_recipe(parent, names.data[i], recipe, &info) &&
        (!found || is_later(info.st_mtim, latest.st_mtim))) {
      found = names.data[i];
      latest = info;
    }
  close(parent);
  return found;
}

/* With the temporary names under which they are written. */
static bool is_description(const char *name) {
  static const char *const patterns[] = {METADATA_FILE, METADATA_FILE "-tmp-*", MANIFEST_FILE,
                                         MANIFEST_FILE ".tmp-*"};
  for (size_t i = 0; i < COUNT_OF(patterns); i++)
    if (fnmatch(patterns[i], name, 0) == 0) return true;
  return false;
}

static TfoError *stranger(const char *name) {
  return error_new(TFO_FAILED_PRECONDITION, "%s is no part of a snapshot, so nothing is replaced",
                   name);
}

/* Moves `latest` up to the time at which the file was written. */
static TfoError *check_entry(int folder, const char *path, bool expected, mode_t kind,
                             int64_t *latest) {
  struct stat info;
  if (fstatat(folder, path, &info, AT_SYMLINK_NOFOLLOW) != 0)
    return errno == ENOENT ? NULL : error_from_errno("cannot look at %s", path);
  if (!expected || (info.st_mode & S_IFMT) != kind) return stranger(path);
  if (info.st_mtime > *latest) *latest = info.st_mtime;
  return NULL;
}

static TfoError *check_contents(Arena *arena, int folder, int64_t *latest) {
  Paths names = {0}, shards = {0};
  TRY(list_names(arena, folder, ".", &names));
  for (size_t i = 0; i < names.count; i++) {
    bool is_run = strcmp(names.data[i], RUN_FOLDER) == 0;
    TRY(check_entry(folder, names.data[i], is_run || is_description(names.data[i]),
                    is_run ? S_IFDIR : S_IFREG, latest));
  }
  TRY(list_names(arena, folder, RUN_FOLDER, &shards));
  for (size_t i = 0, number; i < shards.count; i++) {
    const char *path = path_join_in(arena, RUN_FOLDER, shards.data[i]);
    if (!path) return error_no_memory();
    TRY(check_entry(folder, path, shard_number(shards.data[i], &number), S_IFREG, latest));
  }
  return NULL;
}

/* The engine's own writers take no lock, so only a long silence shows that one has gone. */
static TfoError *check_no_writer(int folder, const Request *request, int64_t latest) {
  Metadata metadata = {.is_finished = true};
  TfoError *error = metadata_read(folder, request, &metadata);
  if (error && tfo_error_code(error) != TFO_DATA_LOSS) return error;
  tfo_error_free(error);
  if (metadata.is_finished || metadata.is_ours || time(NULL) - latest > request->expiry_seconds)
    return NULL;
  return error_new(TFO_ABORTED, METADATA_FILE
                   " is unfinished, and its writer was at work within the last "
                   "pending_snapshot_expiry_seconds");
}

TfoError *folder_check_replaceable(const char *path, const Request *request) {
  int folder = open(path, OPEN_FOLDER | O_NOFOLLOW);
  if (folder < 0 && (errno == ENOTDIR || errno == ELOOP)) return stranger("a file or a link");
  if (folder < 0) return errno == ENOENT ? NULL : error_from_errno("cannot open its folder");
  Arena arena = {0};
  int64_t latest = 0;
  TfoError *error = check_contents(&arena, folder, &latest);
  if (!error) error = check_no_writer(folder, request, latest);
  arena_free(&arena);
  close(folder);
  return error;
}

static void remove_if_unread(const char *path) {
  int folder = open(path, OPEN_FOLDER | O_NOFOLLOW);
  if (folder < 0) return;
  if (flock(folder, LOCK_EX | LOCK_NB) == 0) tfo_error_free(path_remove(path));
  close(folder);
}

/* What cannot be removed now costs only space, and the next writer tries again. */
static void sweep(const Workshop *workshop) {
  Arena arena = {0};
  Paths names = {0};
  tfo_error_free(list_names(&arena, workshop->lock, ".", &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.data[i];
    const char *path = path_join_in(&arena, workshop->path, name);
    if (path && strspn(name, "0123456789abcdef") == DRAFT_DIGITS &&
        (!name[DRAFT_DIGITS] || strcmp(name + DRAFT_DIGITS, ".old") == 0))
      remove_if_unread(path);
  }
  arena_free(&arena);
}

/* Leaves the lock -1 if the folder was removed meanwhile. */
static TfoError *lock_workshop(Workshop *workshop) {
  int lock = open(workshop->path, OPEN_FOLDER | O_NOFOLLOW);
  if (lock < 0) return errno == ENOENT ? NULL : error_from_errno("cannot open %s", workshop->path);
  TfoError *error = NULL;
  if (flock(lock, LOCK_EX | LOCK_NB) != 0)
    error = errno == EWOULDBLOCK ? error_new(TFO_ABORTED, "another pass is writing it")
                                 : error_from_errno("cannot lock %s", workshop->path);
  if (!error && file_is_at(lock, workshop->path))
    workshop->lock = lock;
  else
    close(lock);
  return error;
}

TfoError *workshop_open(Arena *arena, const char *root, const char *name, Workshop *workshop) {
  char hidden[NAME_MAX + 1];
  snprintf(hidden, sizeof hidden, WORKSHOP_PREFIX "%s", name);
  *workshop = (Workshop){path_join_in(arena, root, hidden), -1, NULL};
  if (!workshop->path) return error_no_memory();
  for (int attempt = 0; attempt < HOLD_ATTEMPTS && workshop->lock < 0; attempt++) {
    TRY(folder_make(workshop->path));
    TRY(lock_workshop(workshop));
  }
  if (workshop->lock < 0) return error_new(TFO_ABORTED, "cannot lock %s", workshop->path);
  sweep(workshop);
  return NULL;
}

/* An empty one is not locked, since a writer that came just then would find it taken. */
static TfoError *clear_if_abandoned(const char *root, const char *name, void *arena) {
  if (strncmp(name, WORKSHOP_PREFIX, strlen(WORKSHOP_PREFIX)) != 0) return NULL;
  Workshop workshop = {path_join_in(arena, root, name), -1, NULL};
  Paths contents = {0};
  if (workshop.path) tfo_error_free(list_names(arena, AT_FDCWD, workshop.path, &contents));
  if (contents.count) tfo_error_free(lock_workshop(&workshop));
  workshop_close(&workshop);
  return NULL;
}

void workshops_clear(const char *root) {
  Arena arena = {0};
  tfo_error_free(folder_each(root, clear_if_abandoned, &arena));
  arena_free(&arena);
}

TfoError *workshop_draft(Arena *arena, Workshop *workshop, uint64_t id, int *folder) {
  char name[DRAFT_DIGITS + 1];
  snprintf(name, sizeof name, "%016" PRIx64, id);
  workshop->draft = path_join_in(arena, workshop->path, name);
  const char *run = path_join_in(arena, workshop->draft, RUN_FOLDER);
  TRY(run ? folder_make(run) : error_no_memory());
  *folder = open(workshop->draft, OPEN_FOLDER);
  return *folder < 0 ? error_from_errno("cannot open %s", workshop->draft) : NULL;
}

TfoError *workshop_publish(Workshop *workshop, const char *root, const char *path) {
  TRY(path_sync(path_format("%s/" RUN_FOLDER, workshop->draft).text));
  TRY(path_sync(workshop->draft));
  TRY(folder_swap(workshop->draft, path));
  return path_sync(root);
}

/* A child that was forked meanwhile shares the lock, so closing alone would not end it. */
void workshop_close(Workshop *workshop) {
  if (workshop->lock < 0) return;
  sweep(workshop);
  rmdir(workshop->path);
  flock(workshop->lock, LOCK_UN);
  close(workshop->lock);
  workshop->lock = -1;
}
