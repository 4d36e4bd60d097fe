#include "snapshot/workshop.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "snapshot/manifest.h"

#define WORKSHOP_PREFIX ".tfops-"

enum { DRAFT_DIGITS = 16 };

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
  tfo_error_free(folder_names(&arena, workshop->lock, ".", &names));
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
  if (workshop.path) tfo_error_free(folder_names(arena, AT_FDCWD, workshop.path, &contents));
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

void workshop_close(Workshop *workshop) {
  if (workshop->lock < 0) return;
  sweep(workshop);
  rmdir(workshop->path);
  folder_unlock(workshop->lock);
  workshop->lock = -1;
}
