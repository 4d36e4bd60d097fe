#include "model/foreign_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/map.h"
#include "model/listing.h"

#define DIGITS "[0-9][0-9][0-9][0-9][0-9]"

static const char *const own_files[] = {MODEL_FILE,
                                        TEXT_MODEL_FILE,
                                        "fingerprint.pb",
                                        "keras_metadata.pb",
                                        "debug/saved_model_debug_info.pb",
                                        VARIABLES_PREFIX ".index",
                                        VARIABLES_PREFIX ".data-" DIGITS "-of-" DIGITS};
static const char *const own_folders[] = {VARIABLES_FOLDER, ASSETS_FOLDER, "assets.extra", "debug"};

static bool is_among(const char *name, const char *const *patterns, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], name, 0) == 0) return true;
  return false;
}

static TfoError *check_top_entry(const char *folder, const char *name, void *user) {
  (void)user;
  bool is_model = path_has(folder, MODEL_FILE) || path_has(folder, TEXT_MODEL_FILE);
  if (is_model && (is_among(name, own_files, COUNT_OF(own_files)) ||
                   is_among(name, own_folders, COUNT_OF(own_folders))))
    return NULL;
  return error_new(TFO_ALREADY_EXISTS,
                   "%s is not replaced, as it holds '%s', which is no part of a model", folder,
                   name);
}

TfoError *foreign_files_check(const char *path) {
  struct stat info;
  if (stat(path, &info) != 0) return errno == ENOENT ? NULL : error_from_errno("%s", path);
  if (!S_ISDIR(info.st_mode))
    return error_new(TFO_ALREADY_EXISTS, "%s is a file, and a model is a folder", path);
  return folder_each(path, check_top_entry, NULL);
}

typedef struct Keeper {
  const char *old;
  const char *fresh;
  dev_t device;
  Map assets; /* the old model's, and the folders that they are in, by their paths in it */
  Arena arena;
} Keeper;

/* An entry of the old folder. */
typedef struct Entry {
  const char *name; /* from the top of the model */
  const char *old;
  const char *fresh;
  struct stat info;
} Entry;

static TfoError *note_asset(Keeper *keeper, const char *name) {
  for (char *path = path_join_in(&keeper->arena, ASSETS_FOLDER, name); path;) {
    if (!map_put(&keeper->assets, path, path)) break;
    const char *slash = strrchr(path, '/');
    if (!slash) return NULL;
    path = arena_text(&keeper->arena, path, slash - path);
  }
  return error_no_memory();
}

/* Nothing shows which assets are a damaged model's own, so they all stay. */
static TfoError *note_assets(Keeper *keeper) {
  if (!path_has(keeper->old, ASSETS_FOLDER)) return NULL;
  TfoListing *listing;
  TfoError *error = tfo_listing_read(keeper->old, &listing);
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  tfo_error_free(error);
  error = NULL;
  const TfoListedGraph *graph;
  for (size_t i = 0; (graph = tfo_listing_graph(listing, i)); i++)
    for (size_t j = 0; !error && j < graph->assets.count; j++)
      error = note_asset(keeper, graph->assets.data[j]);
  tfo_listing_free(listing);
  return error;
}

static bool is_own(const Keeper *keeper, const Entry *entry) {
  if (!S_ISDIR(entry->info.st_mode) && !S_ISREG(entry->info.st_mode)) return false;
  if (map_get(&keeper->assets, entry->name)) return true;
  return S_ISDIR(entry->info.st_mode) ? is_among(entry->name, own_folders, COUNT_OF(own_folders))
                                      : is_among(entry->name, own_files, COUNT_OF(own_files));
}

static TfoError *in_the_way(const Entry *entry) {
  return error_new(TFO_ALREADY_EXISTS, "it holds '%s', which %s, and the new model needs that name",
                   entry->name,
                   S_ISLNK(entry->info.st_mode) ? "is a symbolic link" : "is no part of the model");
}

static TfoError *compare_files(const Entry *entry) {
  TfoBytes old = {0}, fresh = {0};
  TfoError *error = file_read(entry->old, SIZE_MAX / 2, &old);
  if (!error) error = file_read(entry->fresh, SIZE_MAX / 2, &fresh);
  if (!error && (old.size != fresh.size || memcmp(old.data, fresh.data, old.size) != 0))
    error = in_the_way(entry);
  tfo_bytes_free(&old);
  tfo_bytes_free(&fresh);
  return error;
}

static TfoError *check_redundant(const Entry *entry);

static TfoError *check_inner_redundant(const char *folder, const char *name, void *user) {
  Entry entry = *(const Entry *)user;
  Arena arena = {0};
  entry.old = path_join_in(&arena, entry.old, name);
  entry.fresh = path_join_in(&arena, folder, name);
  TfoError *error = entry.old && entry.fresh ? check_redundant(&entry) : error_no_memory();
  arena_free(&arena);
  return error;
}

/* Checks that the old entry, read through links, has all that the new model has under its name. */
static TfoError *check_redundant(const Entry *entry) {
  struct stat old, fresh;
  if (stat(entry->old, &old) != 0 || stat(entry->fresh, &fresh) != 0) return in_the_way(entry);
  if (S_ISDIR(old.st_mode) && S_ISDIR(fresh.st_mode))
    return folder_each(entry->fresh, check_inner_redundant, (void *)entry);
  bool may_be_alike =
      S_ISREG(old.st_mode) && S_ISREG(fresh.st_mode) && old.st_size == fresh.st_size;
  return may_be_alike ? compare_files(entry) : in_the_way(entry);
}

/* A second name costs nothing, and is the same file to whoever has it open. */
static TfoError *duplicate(const Entry *entry) {
  if (linkat(AT_FDCWD, entry->old, AT_FDCWD, entry->fresh, 0) == 0) return NULL;
  if (S_ISREG(entry->info.st_mode)) {
    TRY(path_copy(entry->old, entry->fresh));
    if (permissions_copy(entry->old, entry->fresh)) return NULL;
  } else if (S_ISLNK(entry->info.st_mode)) {
    Path text = {0};
    if (readlink(entry->old, text.text, sizeof text.text - 1) > 0 &&
        symlink(text.text, entry->fresh) == 0)
      return NULL;
  }
  return error_from_errno("cannot keep '%s'", entry->name);
}

static TfoError *keep_file(const Entry *entry) {
  struct stat fresh;
  if (lstat(entry->fresh, &fresh) != 0) {
    TRY(folder_make(path_parent(entry->fresh).text));
    return duplicate(entry);
  }
  /* The new model has no links, so one that is there has been kept already. */
  if (fresh.st_ino == entry->info.st_ino || S_ISLNK(fresh.st_mode)) return NULL;
  TRY(check_redundant(entry));
  if (!S_ISLNK(entry->info.st_mode)) return NULL;
  TRY(path_remove(entry->fresh));
  return duplicate(entry);
}

static TfoError *keep_entry(const char *folder, const char *name, void *user);

static TfoError *keep_folder(Keeper *keeper, const Entry *entry) {
  if (entry->info.st_dev != keeper->device)
    return error_new(TFO_ALREADY_EXISTS, "another file system is mounted at '%s'", entry->name);
  if (!is_own(keeper, entry)) TRY(folder_make(entry->fresh));
  TRY(folder_each(entry->old, keep_entry, keeper));
  return access(entry->fresh, F_OK) == 0 ? path_sync(entry->fresh) : NULL;
}

static TfoError *keep_entry(const char *folder, const char *name, void *user) {
  Keeper *keeper = user;
  Entry entry = {.old = path_join_in(&keeper->arena, folder, name)};
  if (!entry.old) return error_no_memory();
  entry.name = entry.old + strlen(keeper->old) + 1;
  entry.fresh = path_join_in(&keeper->arena, keeper->fresh, entry.name);
  if (!entry.fresh) return error_no_memory();
  if (lstat(entry.old, &entry.info) != 0)
    return errno == ENOENT ? NULL : error_from_errno("cannot look at '%s'", entry.name);
  if (S_ISDIR(entry.info.st_mode)) return keep_folder(keeper, &entry);
  return is_own(keeper, &entry) ? NULL : keep_file(&entry);
}

TfoError *foreign_files_keep(const char *old, const char *fresh) {
  struct stat info;
  if (stat(old, &info) != 0) return errno == ENOENT ? NULL : error_from_errno("%s", old);
  Keeper keeper = {.old = old, .fresh = fresh, .device = info.st_dev};
  TfoError *error = note_assets(&keeper);
  if (!error) error = folder_each(old, keep_entry, &keeper);
  if (!error) error = path_sync(fresh);
  map_free(&keeper.assets);
  arena_free(&keeper.arena);
  return error;
}
