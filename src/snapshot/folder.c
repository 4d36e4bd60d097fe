#include "snapshot/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "snapshot/manifest.h"
#include "snapshot/metadata.h"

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

TfoError *folder_names(Arena *arena, int parent, const char *name, Paths *names) {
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
  TRY(folder_names(arena, folder, RUN_FOLDER, &names));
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
  tfo_error_free(folder_names(arena, parent, ".", &names));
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
  TRY(folder_names(arena, folder, ".", &names));
  for (size_t i = 0; i < names.count; i++) {
    bool is_run = strcmp(names.data[i], RUN_FOLDER) == 0;
    TRY(check_entry(folder, names.data[i], is_run || is_description(names.data[i]),
                    is_run ? S_IFDIR : S_IFREG, latest));
  }
  TRY(folder_names(arena, folder, RUN_FOLDER, &shards));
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
