#include "model/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static TfoError *explain_file(const char *path) {
  static const struct {
    const char *magic;
    const char *what;
  } kinds[] = {
      {"PK\3\4", "is a zip archive, such as a .keras file, and not a SavedModel; " EXPORT_ADVICE},
      {"\x89HDF", "is an HDF5 file, such as Keras's .h5, and not a SavedModel; " EXPORT_ADVICE},
  };
  char start[4] = {0};
  int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  bool readable = file >= 0 && pread(file, start, sizeof start, 0) > 0;
  if (file >= 0) close(file);
  for (size_t i = 0; readable && i < COUNT_OF(kinds); i++)
    if (memcmp(start, kinds[i].magic, sizeof start) == 0)
      return error_invalid("%s %s", path, kinds[i].what);
  return error_invalid("%s is a file, and a SavedModel is a folder that holds " MODEL_FILE
                       "; for a Keras model, " EXPORT_ADVICE,
                       path);
}

static TfoError *explain_folder(const char *path) {
  if (path_has(path, TEXT_MODEL_FILE))
    return error_new(TFO_UNIMPLEMENTED, "%s is a SavedModel in text form; save it as binary", path);
  if (path_has(path, "config.json"))
    return error_invalid(
        "%s holds config.json, as a Keras model does, and no " MODEL_FILE "; " EXPORT_ADVICE, path);
  DIR *folder = opendir(path);
  if (!folder) return error_from_errno("%s", path);
  TfoError *error = NULL;
  for (const struct dirent *entry; !error && (entry = readdir(folder));) {
    char inner[NAME_MAX + sizeof "/" MODEL_FILE];
    snprintf(inner, sizeof inner, "%s/" MODEL_FILE, entry->d_name);
    if (entry->d_name[0] != '.' && path_has(path, inner))
      error = error_new(TFO_NOT_FOUND, "%s holds no " MODEL_FILE ", but %s/%s does", path, path,
                        entry->d_name);
  }
  closedir(folder);
  return error ? error
               : error_new(TFO_NOT_FOUND, "%s is not a SavedModel: it holds no " MODEL_FILE, path);
}

TfoError *folder_locate(const char *path, Path *folder) {
  if (!path || !*path) return error_invalid("the model's path is NULL or empty");
  struct stat status;
  if (stat(path, &status) != 0) return error_from_errno("%s", path);
  Path given = path_format("%s", path);
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  bool is_folder = S_ISDIR(status.st_mode);
  if (!is_folder && strcmp(name, MODEL_FILE) != 0) return explain_file(path);
  if (!realpath(is_folder ? path : dirname(given.text), folder->text))
    return error_from_errno("%s", path);
  return path_has(folder->text, MODEL_FILE) ? NULL : explain_folder(path);
}

Version folder_version(const char *folder) {
  struct stat info;
  if (stat(path_format("%s/" MODEL_FILE, folder).text, &info) != 0) return (Version){0};
  return (Version){info.st_ino, info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec};
}

bool folder_has_version(const char *folder, Version version) {
  Version now = folder_version(folder);
  return now.inode == version.inode && now.modified == version.modified;
}

TfoError *folder_with_prefix(const char *folder, PathUser use, void *user) {
  Path prefix;
  TRY(path_join(folder, VARIABLES_PREFIX, &prefix));
  return use(prefix.text, user);
}
