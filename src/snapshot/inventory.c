#include "snapshot/inventory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/checksum.h"

/* File times are coarse, so a file this fresh could change again without a change of its stamp. */
enum { SETTLE_SECONDS = 2 };

TfoError *paths_add(Arena *arena, Paths *paths, const char *text, size_t size) {
  const char *copy = arena_text(arena, text, size);
  return copy && vector_push_in(arena, paths, copy) ? NULL : error_no_memory();
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void paths_sort(Paths *paths) {
  if (!paths->count) return;
  qsort(paths->data, paths->count, sizeof *paths->data, compare_paths);
  size_t kept = 1;
  for (size_t i = 1; i < paths->count; i++)
    if (strcmp(paths->data[i], paths->data[kept - 1]) != 0) paths->data[kept++] = paths->data[i];
  paths->count = kept;
}

/* Text that changes when a file is written to. With `strict`, also when its time is set back. */
typedef struct Stamp {
  char text[96];
} Stamp;

static Stamp stamp_of(const struct stat *info, bool strict) {
  struct timespec time = strict ? info->st_ctim : info->st_mtim;
  Stamp stamp;
  snprintf(stamp.text, sizeof stamp.text, "%ju:%jd:%jd.%09ld", (uintmax_t)info->st_ino,
           (intmax_t)info->st_size, (intmax_t)time.tv_sec, time.tv_nsec);
  return stamp;
}

const char *entry_path(const json_t *entry) {
  return json_string_value(json_object_get(entry, "path"));
}

int64_t entry_size(const json_t *entry) {
  return json_integer_value(json_object_get(entry, "size"));
}

/* JSON holds only UTF-8, so in any other path the bytes past ASCII are spelt %XX. */
static json_t *path_text(const char *path) {
  json_t *text = json_string(path);
  char *spelt = text ? NULL : malloc(3 * strlen(path) + 1);
  if (!spelt) return text;
  size_t size = 0;
  for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
    size += snprintf(spelt + size, 4, *byte < 0x80 ? "%c" : "%%%02X", *byte);
  text = json_stringn(spelt, size);
  free(spelt);
  return text;
}

static TfoError *add_checksum(json_t *entry, int file, const char *path) {
  uint8_t block[1 << 16];
  uint32_t checksum = 0;
  json_int_t size = 0;
  for (ssize_t got; (got = read(file, block, sizeof block)) != 0;) {
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return error_from_errno("cannot read %s", path);
    checksum = checksum_extend(checksum, block, got);
    size += got;
  }
  if (json_object_set_new(entry, "size", json_integer(size)) ||
      json_object_set_new(entry, "crc32c", json_integer(checksum)))
    return error_no_memory();
  return NULL;
}

static bool set_stamp(json_t *entry, const char *key, const struct stat *info, bool strict) {
  return json_object_set_new(entry, key, json_string(stamp_of(info, strict).text)) == 0;
}

static TfoError *add_entry(json_t *inventory, int folder, const char *path) {
  /* Without O_NONBLOCK, a pipe in a file's place would hang the open. */
  int file = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return error_from_errno("cannot open %s", path);
  struct stat info;
  json_t *entry = json_pack("{s:o}", "path", path_text(path));
  TfoError *error = NULL;
  if (json_array_append_new(inventory, entry))
    error = error_no_memory();
  else if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode))
    error = error_new(TFO_DATA_LOSS, "%s is not a regular file", path);
  else {
    bool settled = info.st_ctime + SETTLE_SECONDS < time(NULL);
    error = add_checksum(entry, file, path);
    if (!error && (!set_stamp(entry, "written", &info, false) ||
                   (settled && !set_stamp(entry, "stamp", &info, true))))
      error = error_no_memory();
  }
  close(file);
  return error;
}

/* The entry of an unchanged file. `next` moves through `known` as the sorted paths come. */
static json_t *find_unchanged(const json_t *known, size_t *next, int folder, const char *path) {
  json_t *entry;
  while ((entry = json_array_get(known, *next)) && strcmp(entry_path(entry), path) < 0) ++*next;
  const char *stamp = json_string_value(json_object_get(entry, "stamp"));
  struct stat info;
  if (!stamp || strcmp(entry_path(entry), path) != 0 || fstatat(folder, path, &info, 0) != 0)
    return NULL;
  return strcmp(stamp, stamp_of(&info, true).text) == 0 ? entry : NULL;
}

TfoError *inventory_take(int folder, Paths paths, const json_t *known, json_t **inventory) {
  *inventory = json_array();
  TfoError *error = *inventory ? NULL : error_no_memory();
  size_t next = 0;
  for (size_t i = 0; i < paths.count && !error; i++) {
    json_t *entry = find_unchanged(known, &next, folder, paths.data[i]);
    if (!entry)
      error = add_entry(*inventory, folder, paths.data[i]);
    else if (json_array_append(*inventory, entry))
      error = error_no_memory();
  }
  if (error) {
    json_decref(*inventory);
    *inventory = NULL;
  }
  return error;
}

TfoError *entry_check_unwritten(const json_t *entry, int file) {
  struct stat info;
  if (fstat(file, &info) != 0) return error_from_errno("cannot read %s", entry_path(entry));
  if (strcmp(stamp_of(&info, false).text, json_string_value(json_object_get(entry, "written"))) ==
      0)
    return NULL;
  return error_new(TFO_DATA_LOSS, "%s changed while it was being read", entry_path(entry));
}

TfoError *inventory_check_unwritten(Paths paths, const json_t *before) {
  json_t *after;
  TfoError *error = inventory_take(AT_FDCWD, paths, before, &after);
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  const char *changed = error ? "a source" : NULL;
  tfo_error_free(error);
  for (size_t i = 0; !changed && i < paths.count; i++) {
    const json_t *old = json_array_get(before, i), *now = json_array_get(after, i);
    if (!json_equal(json_object_get(old, "written"), json_object_get(now, "written")) ||
        !json_equal(json_object_get(old, "crc32c"), json_object_get(now, "crc32c")))
      changed = paths.data[i];
  }
  json_decref(after);
  return changed ? error_new(TFO_ABORTED, "%s changed while it was being read", changed) : NULL;
}

uint32_t inventory_digest(const json_t *inventory, size_t count) {
  uint32_t digest = 0;
  for (size_t i = 0; i < count; i++) {
    const json_t *entry = json_array_get(inventory, i);
    int64_t facts[] = {entry_size(entry), json_integer_value(json_object_get(entry, "crc32c"))};
    digest = checksum_extend(digest, facts, sizeof facts);
  }
  return digest;
}

bool inventory_is_sound(const json_t *inventory) {
  for (size_t i = 0; i < json_array_size(inventory); i++) {
    const json_t *entry = json_array_get(inventory, i);
    if (!entry_path(entry) || !json_is_integer(json_object_get(entry, "size")) ||
        !json_is_integer(json_object_get(entry, "crc32c")))
      return false;
  }
  return json_is_array(inventory);
}

TfoError *inventory_compare(const json_t *expected, const json_t *found, TfoCode code) {
  for (size_t i = 0; i < json_array_size(expected) || i < json_array_size(found); i++) {
    const json_t *old = json_array_get(expected, i);
    const json_t *now = json_array_get(found, i);
    int order = !old ? 1 : !now ? -1 : strcmp(entry_path(old), entry_path(now));
    if (order < 0) return error_new(code, "%s is missing", entry_path(old));
    if (order > 0) return error_new(code, "%s is not in the manifest", entry_path(now));
    if (entry_size(old) != entry_size(now))
      return error_new(code, "%s has changed from %lld to %lld bytes", entry_path(now),
                       (long long)entry_size(old), (long long)entry_size(now));
    if (!json_equal(json_object_get(old, "crc32c"), json_object_get(now, "crc32c")))
      return error_new(code, "%s has changed", entry_path(now));
  }
  return NULL;
}
