/* A model is written in a hidden folder beside its target, and the two then trade places. */
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "model/folder.h"

static bool is_part_of_model(const char *name) {
  static const char *const parts[] = {MODEL_FILE,          TEXT_MODEL_FILE, VARIABLES_FOLDER,
                                      ASSETS_FOLDER,       "assets.extra",  "fingerprint.pb",
                                      "keras_metadata.pb", "debug"};
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    if (strcmp(name, parts[i]) == 0) return true;
  return false;
}

/* Whatever is in the folder will be deleted, so all of it must be a model's. */
static TfoError *check_replaceable(const char *path) {
  DIR *folder = opendir(path);
  if (!folder && errno == ENOTDIR)
    return error_new(TFO_ALREADY_EXISTS, "%s is a file, and a model is a folder", path);
  if (!folder) return errno == ENOENT ? NULL : error_from_errno("%s", path);
  bool is_model = path_has(path, MODEL_FILE) || path_has(path, TEXT_MODEL_FILE);
  TfoError *error = NULL;
  for (const struct dirent *entry; !error && (entry = readdir(folder));) {
    const char *name = entry->d_name;
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !(is_model && is_part_of_model(name)))
      error = error_new(TFO_ALREADY_EXISTS,
                        "%s is not replaced, as it holds '%s', which is no part of a model", path,
                        name);
  }
  closedir(folder);
  return error;
}

/* The absolute path of the target, through a link if it is one, and its parent, which is made. */
static TfoError *resolve_target(const char *path, Path *parent, Path *target) {
  if (!path || !*path) return error_invalid("the model's path is NULL or empty");
  if (strstr(path, "://")) return error_invalid("%s: a model's path must be local", path);
  if (strlen(path) >= sizeof target->text)
    return error_invalid("%.200s: the path is too long", path);
  if (realpath(path, target->text)) {
    Path copy = *target;
    *parent = path_format("%s", dirname(copy.text));
    return NULL;
  }
  Path copy = path_format("%s", path);
  size_t size = strlen(copy.text);
  while (size > 1 && copy.text[size - 1] == '/') copy.text[--size] = '\0';
  Path name = copy;
  const char *above = dirname(copy.text);
  TRY(folder_make(above));
  if (!realpath(above, parent->text)) return error_from_errno("%s", above);
  return path_join(parent->text, basename(name.text), target);
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  TfoError *error = path_sync(path);
  int cause = errno;
  tfo_error_free(error);
  errno = cause;
  return error != NULL;
}

static TfoError *fill_stage(const char *stage, Path *fresh, PathUser fill, void *user) {
  enum { OPEN_FOLDERS = 8 };
  Path variables;
  TRY(path_join(stage, "new", fresh));
  TRY(path_join(fresh->text, VARIABLES_FOLDER, &variables));
  TRY(folder_make(variables.text));
  TRY(fill(fresh->text, user));
  if (nftw(fresh->text, sync_entry, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH) != 0)
    return error_from_errno("cannot write %s", fresh->text);
  return NULL;
}

TfoError *folder_publish(const char *path, PathUser fill, void *user) {
  Path parent, target, stage, fresh;
  TRY(resolve_target(path, &parent, &target));
  TRY(check_replaceable(target.text));
  TRY(path_join(parent.text, ".tfops-XXXXXX", &stage));
  if (!mkdtemp(stage.text)) return error_from_errno("cannot write in %s", parent.text);
  TfoError *error = fill_stage(stage.text, &fresh, fill, user);
  if (!error) error = folder_swap(fresh.text, target.text);
  if (error && path_has(stage.text, "new.old"))
    return error_prefix(error, "the old model is now in %s/new.old", stage.text);
  if (!error) error = path_sync(parent.text);
  tfo_error_free(path_remove(stage.text));
  return error;
}
