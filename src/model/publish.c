/* A model is written in a hidden folder beside its target, and the two then trade places. */
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "model/folder.h"
#include "model/foreign_files.h"

enum { LOCK_ATTEMPTS = 1000 };

static void drop_last_slashes(Path *path) {
  size_t size = strlen(path->text);
  while (size > 1 && path->text[size - 1] == '/') path->text[--size] = '\0';
}

/* The absolute path of the target, through a link if it is one. Its parent is made. */
static TfoError *resolve_target(const char *path, Path *target) {
  if (!path || !*path) return error_invalid("the model's path is NULL or empty");
  if (strstr(path, "://")) return error_invalid("%s: a model's path must be local", path);
  if (strlen(path) >= sizeof target->text)
    return error_invalid("%.200s: the path is too long", path);
  if (realpath(path, target->text)) return NULL;
  Path given = path_format("%s", path), followed, parent;
  drop_last_slashes(&given);
  if (!link_follow(given.text, followed.text)) return error_from_errno("%s", path);
  drop_last_slashes(&followed);
  Path above = path_parent(followed.text);
  TRY(folder_make(above.text));
  if (!realpath(above.text, parent.text)) return error_from_errno("%s", above.text);
  return path_join(parent.text, basename(followed.text), target);
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  TfoError *error = path_sync(path);
  int cause = errno;
  tfo_error_free(error);
  errno = cause;
  return error != NULL;
}

typedef struct Publication {
  Path target;
  Path stage;
  Path fresh;      /* in the stage */
  Path displaced;  /* where in the stage the old model is, or "" */
  int target_lock; /* -1 if there is no old model */
  int fresh_lock;
} Publication;

static TfoError *fill_stage(Publication *job, PathUser fill, void *user) {
  enum { OPEN_FOLDERS = 8 };
  Path variables;
  TRY(path_join(job->stage.text, "new", &job->fresh));
  TRY(path_join(job->fresh.text, VARIABLES_FOLDER, &variables));
  TRY(folder_make(variables.text));
  TRY(fill(job->fresh.text, user));
  if (nftw(job->fresh.text, sync_entry, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH) != 0)
    return error_from_errno("cannot write %s", job->fresh.text);
  return NULL;
}

/* Another writer waits for whichever of the two folders it finds at the target. */
static TfoError *lock_folders(Publication *job) {
  bool exclusive;
  TRY(folder_lock(job->fresh.text, &job->fresh_lock, &exclusive));
  for (int attempt = 0; access(job->target.text, F_OK) == 0; attempt++) {
    if (attempt == LOCK_ATTEMPTS)
      return error_new(TFO_ABORTED, "%s is replaced faster than it can be locked",
                       job->target.text);
    TRY(folder_lock(job->target.text, &job->target_lock, &exclusive));
    if (file_is_at(job->target_lock, job->target.text)) break;
    folder_unlock(job->target_lock);
    job->target_lock = -1;
  }
  return NULL;
}

static TfoError *swap(Publication *job) {
  const char *target = job->target.text, *fresh = job->fresh.text;
  TRY(lock_folders(job));
  TRY(foreign_files_check(target));
  TRY(error_prefix(foreign_files_keep(target, fresh), "%s is not replaced", target));
  TfoError *error = folder_swap(fresh, target);
  if (path_has(job->stage.text, "new.old"))
    job->displaced = path_format("%s.old", fresh);
  else if (!error && path_has(job->stage.text, "new"))
    job->displaced = job->fresh;
  TRY(error);
  TRY(path_sync(path_parent(target).text));
  /* Someone may have put a file in the old folder at the last moment. */
  return *job->displaced.text ? foreign_files_keep(job->displaced.text, target) : NULL;
}

TfoError *folder_publish(const char *path, PathUser fill, void *user) {
  Publication job = {.target_lock = -1, .fresh_lock = -1};
  TRY(resolve_target(path, &job.target));
  TRY(foreign_files_check(job.target.text));
  Path parent = path_parent(job.target.text);
  TRY(path_join(parent.text, ".tfops-XXXXXX", &job.stage));
  if (!mkdtemp(job.stage.text)) return error_from_errno("cannot write in %s", parent.text);
  TfoError *error = fill_stage(&job, fill, user);
  if (!error) error = swap(&job);
  folder_unlock(job.target_lock);
  folder_unlock(job.fresh_lock);
  if (error && *job.displaced.text)
    return error_prefix(error, "the old model is now in %s", job.displaced.text);
  tfo_error_free(path_remove(job.stage.text));
  return error;
}
