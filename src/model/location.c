#include "model/location.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/checkpoint.h>
#include <tfops/model.h>
#include <unistd.h>

#include "base/file.h"
#include "model/folder.h"
#include "model/refusal.h"
#include "train/checkpoint_index.h"

/* What a folder holds, in one look at each of its entries. */
typedef struct Contents {
  Path graphs[2]; /* the first two files that may hold one, in the order of their names */
  Path metas[2];
  Path version; /* the highest that holds a model */
  int64_t number;
  bool has_versions; /* false within a version */
} Contents;

Stamp stamp_of(const char *path) {
  struct stat info;
  if (stat(path, &info) != 0) return (Stamp){0};
  return (Stamp){info.st_ino, info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec};
}

bool location_is_current(const Location *location) {
  return *location->file.text && stamp_equal(stamp_of(location->file.text), location->stamp);
}

static bool exists(const char *path, const char *ending) {
  return access(path_format("%s%s", path, ending).text, F_OK) == 0;
}

static bool is_folder(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static const char *name_in(const char *path) {
  return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The file itself may be a link, whose target has another name and other neighbours. */
static TfoError *make_absolute(Path *path) {
  Path folder, name = path_format("%s", name_in(path->text));
  if (!realpath(path_parent(path->text).text, folder.text))
    return error_from_errno("%s", path->text);
  return path_join(strcmp(folder.text, "/") == 0 ? "" : folder.text, name.text, path);
}

/* The old format is one file, or several that the prefix names by a pattern. */
bool checkpoint_exists(const char *prefix) {
  if (exists(prefix, ".index") || (exists(prefix, "") && !is_folder(prefix))) return true;
  const char *pattern = strstr(prefix,
                               "-?????"
                               "-of-");
  return pattern &&
         exists(path_format("%.*s-00000", (int)(pattern - prefix), prefix).text, pattern + 6);
}

/* Leaves any path alone that is not of one of a checkpoint's files. */
static Path without_checkpoint_ending(const char *path) {
  const char *dot = strrchr(path, '.');
  bool has_ending = dot && (strcmp(dot, ".index") == 0 || fnmatch(".data-*-of-*", dot, 0) == 0);
  return path_format("%.*s", (int)(has_ending ? (size_t)(dot - path) : strlen(path)), path);
}

/* The record often has a path of the machine that trained, and a copy of the folder is meant to be
 * read on its own, so the folder itself comes first. */
static TfoError *recorded_checkpoint(const char *folder, Path *prefix) {
  *prefix = (Path){0};
  if (!path_has(folder, "checkpoint") || is_folder(path_format("%s/checkpoint", folder).text))
    return NULL;
  TRY(file_refuse_stand_in(path_format("%s/checkpoint", folder).text));
  char *latest;
  TRY(tfo_checkpoint_latest(folder, &latest, NULL));
  if (!latest) return NULL;
  const char *name = name_in(latest);
  *prefix = path_format("%s/%s", folder, strrchr(name, '\\') ? strrchr(name, '\\') + 1 : name);
  if (!checkpoint_exists(prefix->text) && checkpoint_exists(latest))
    *prefix = path_format("%s", latest);
  free(latest);
  return NULL;
}

static TfoError *check_path(const char *path, const char *what) {
  if (!path || !*path) return error_invalid("the %s's path is NULL or empty", what);
  if (strlen(path) >= PATH_MAX - NAME_MAX)
    return error_invalid("the path %.60s... is too long", path);
  return NULL;
}

TfoError *checkpoint_locate(const char *path, Path *prefix) {
  TRY(check_path(path, "checkpoint"));
  *prefix = without_checkpoint_ending(path);
  if (is_folder(path) && !exists(path, ".index")) {
    TRY(recorded_checkpoint(path, prefix));
    if (path_has(path, "variables.index")) TRY(path_join(path, "variables", prefix));
    if (path_has(path, VARIABLES_PREFIX ".index")) TRY(path_join(path, VARIABLES_PREFIX, prefix));
  }
  if (!*prefix->text || !checkpoint_exists(prefix->text))
    return error_new(TFO_NOT_FOUND, "there is no checkpoint '%s'", path);
  return make_absolute(prefix);
}

/* Whether a name ends as "model-1000" does. */
static bool has_step(const char *prefix) {
  const char *dash = strrchr(name_in(prefix), '-');
  return dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")];
}

/* A .meta file is often written once, for all the checkpoints that follow. */
TfoError *location_checkpoint(const Location *location, GraphForm form, Path *prefix) {
  *prefix = location->checkpoint;
  if (*prefix->text || !*location->file.text) return NULL;
  if (form == FORM_SAVED_MODEL) return path_join(location->folder.text, VARIABLES_PREFIX, prefix);
  const char *file = location->file.text, *ending = strstr(name_in(file), ".meta");
  if (!ending) ending = strrchr(name_in(file), '.');
  if (ending) *prefix = path_format("%.*s", (int)(ending - file), file);
  if (ending &&
      (exists(prefix->text, ".index") ||
       (form == FORM_META_GRAPH && (checkpoint_exists(prefix->text) || has_step(prefix->text)))))
    return NULL;
  Path recorded;
  TRY(recorded_checkpoint(location->folder.text, &recorded));
  if (*recorded.text || form == FORM_GRAPH_DEF) *prefix = recorded;
  return NULL;
}

static bool may_hold_graph(const char *name) {
  return (path_ends_with(name, ".pb") || path_ends_with(name, ".pbtxt")) &&
         !describes_saved_model(name);
}

static void note_name(Path first[2], const char *name) {
  size_t at = 0;
  while (at < 2 && *first[at].text && strcmp(first[at].text, name) < 0) at++;
  if (at == 0) first[1] = first[0];
  if (at < 2) first[at] = path_format("%s", name);
}

static int64_t version_number(const char *name) {
  if (!*name || name[strspn(name, "0123456789")]) return -1;
  errno = 0;
  int64_t number = strtoll(name, NULL, 10);
  return errno ? -1 : number;
}

static TfoError *note_entry(const char *folder, const char *name, void *user);

/* TensorFlow writes saved_model.pb last, so a version without a graph is not finished. */
static TfoError *note_version(Contents *contents, const char *path, int64_t number) {
  if (number < contents->number ||
      (number == contents->number && strcmp(path, contents->version.text) < 0))
    return NULL;
  Contents *inner = calloc(1, sizeof *inner);
  if (!inner) return error_no_memory();
  TfoError *error = folder_each(path, note_entry, inner);
  if (*inner->graphs[0].text || *inner->metas[0].text) {
    contents->version = path_format("%s", path);
    contents->number = number;
  }
  free(inner);
  if (tfo_error_code(error) != TFO_NOT_FOUND) return error;
  tfo_error_free(error); /* an old version may be removed at any time */
  return NULL;
}

static TfoError *note_entry(const char *folder, const char *name, void *user) {
  Contents *contents = user;
  Path path;
  TRY(path_join(folder, name, &path));
  if (*name == '.') return NULL;
  if (is_folder(path.text)) {
    int64_t number = contents->has_versions ? version_number(name) : -1;
    return number < 0 ? NULL : note_version(contents, path.text, number);
  }
  if (path_ends_with(name, ".meta")) note_name(contents->metas, name);
  if (may_hold_graph(name)) note_name(contents->graphs, name);
  return NULL;
}

static TfoError *choose_file(const char *folder, const Contents *contents, Location *location) {
  const Path *found = *contents->metas[0].text ? contents->metas : contents->graphs;
  if (!*found[0].text) return folder_refusal(folder);
  if (*found[1].text)
    return error_invalid("%s holds several graphs, such as %s and %s; give the path of one", folder,
                         found[0].text, found[1].text);
  return path_join(folder, found[0].text, &location->file);
}

/* A checkpoint in the old format, in several files, has "-?????-of-00002" after its name. */
static bool take_checkpoint(const char *prefix, Location *location) {
  const char *pattern = strstr(prefix, "-?????");
  Path meta = path_format("%.*s.meta", (int)(pattern ? (size_t)(pattern - prefix) : strlen(prefix)),
                          prefix);
  if (!*prefix || !exists(meta.text, "")) return false;
  location->file = meta;
  location->checkpoint = path_format("%s", prefix);
  return true;
}

static TfoError *search_folder(const char *folder, Contents *contents, Location *location) {
  static const char *const names[] = {MODEL_FILE, TEXT_MODEL_FILE};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (path_has(folder, names[i])) return path_join(folder, names[i], &location->file);
  Path recorded;
  TRY(recorded_checkpoint(folder, &recorded));
  if (take_checkpoint(recorded.text, location)) return NULL;
  TRY(folder_each(folder, note_entry, contents));
  return *contents->version.text ? NULL : choose_file(folder, contents, location);
}

static TfoError *locate_in_folder(const char *folder, Location *location) {
  Contents *contents = calloc(2, sizeof *contents);
  if (!contents) return error_no_memory();
  contents->has_versions = true;
  TfoError *error = search_folder(folder, contents, location);
  if (!error && *contents->version.text) {
    location->number = contents->number;
    error = search_folder(contents->version.text, contents + 1, location);
  }
  free(contents);
  return error;
}

static TfoError *locate(const char *path, Location *location) {
  if (is_folder(path)) return locate_in_folder(path, location);
  if (strcmp(name_in(path), "checkpoint") == 0 && exists(path, ""))
    return locate_in_folder(path_parent(path).text, location);
  Path prefix = without_checkpoint_ending(path);
  if (!may_hold_graph(name_in(path)) && take_checkpoint(prefix.text, location)) return NULL;
  if (exists(prefix.text, ".index") || file_is_table(path)) return checkpoint_refusal(path);
  if (!exists(path, "")) {
    if (!strstr(path, "://")) return error_from_errno("%s", path);
    return error_new(TFO_NOT_FOUND, "%s is a URL, and a model's path is local: download it", path);
  }
  location->file = path_format("%s", path);
  return NULL;
}

TfoError *model_locate(const char *path, Location *location) {
  *location = (Location){.number = -1};
  TRY(check_path(path, "model"));
  TRY(locate(path, location));
  TRY(make_absolute(&location->file));
  if (*location->checkpoint.text) TRY(make_absolute(&location->checkpoint));
  location->folder = path_parent(location->file.text);
  location->stamp = stamp_of(location->file.text);
  return NULL;
}

TfoError *tfo_model_latest(const char *path, int64_t *version) {
  if (!version) return error_invalid("the place for the version is NULL");
  Location location;
  TfoError *error = model_locate(path, &location);
  *version = error ? -1 : location.number;
  return error;
}
