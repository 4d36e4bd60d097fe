#include "train/checkpoint_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define SHARD_DIGITS "[0-9][0-9][0-9][0-9][0-9]"

enum { PREFIX_LIMIT = PATH_MAX - 128 };

TfoError *place_of(const char *prefix, Place *place) {
  if (!prefix || !*prefix) return error_invalid("the checkpoint's prefix is NULL or empty");
  if (strlen(prefix) > PREFIX_LIMIT)
    return error_invalid("the checkpoint's prefix is longer than %d bytes", PREFIX_LIMIT);
  if (strstr(prefix, "://"))
    return error_invalid("'%s': a checkpoint's prefix is a local path, not a URL", prefix);
  place->prefix = path_format("%s%s", *prefix == '/' ? "" : "./", prefix);
  const char *text = place->prefix.text, *slash = strrchr(text, '/');
  if (!slash[1])
    return error_invalid("'%s' is a folder; a prefix ends in a name, as in '%smodel'", prefix,
                         prefix);
  place->folder = path_parent(text);
  place->base = path_format("%s", slash + 1);
  return NULL;
}

TfoError *data_files_remove(const Place *place, const char *spared) {
  DIR *folder = opendir(place->folder.text);
  if (!folder) return error_from_errno("cannot list '%s'", place->folder.text);
  size_t length = strlen(place->base.text);
  TfoError *error = NULL;
  for (const struct dirent *entry; !error && (entry = readdir(folder));) {
    if (strncmp(entry->d_name, place->base.text, length) != 0) continue;
    const char *ending = entry->d_name + length;
    if (fnmatch(".data-" SHARD_DIGITS "-of-" SHARD_DIGITS, ending, 0) != 0) continue;
    if (spared && strcmp(ending, spared) == 0) continue;
    if (unlinkat(dirfd(folder), entry->d_name, 0) != 0 && errno != ENOENT)
      error = error_from_errno("cannot remove '%s%s'", place->prefix.text, ending);
  }
  closedir(folder);
  return error;
}
