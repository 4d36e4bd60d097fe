#include "train/checkpoint_files.h"
#include "base/file.h"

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

typedef struct Removal {
  const Place *place;
  const char *spared;
} Removal;

static TfoError *remove_if_data(const char *folder, const char *name, void *user) {
  const Removal *removal = user;
  const char *base = removal->place->base.text;
  if (strncmp(name, base, strlen(base)) != 0) return NULL;
  const char *ending = name + strlen(base);
  if (fnmatch(".data-" SHARD_DIGITS "-of-" SHARD_DIGITS, ending, 0) != 0) return NULL;
  if (removal->spared && strcmp(ending, removal->spared) == 0) return NULL;
  Path path;
  TRY(path_join(folder, name, &path));
  if (unlink(path.text) == 0 || errno == ENOENT) return NULL;
  return error_from_errno("cannot remove '%s%s'", removal->place->prefix.text, ending);
}

TfoError *data_files_remove(const Place *place, const char *spared) {
  return folder_each(place->folder.text, remove_if_data, &(Removal){place, spared});
}
