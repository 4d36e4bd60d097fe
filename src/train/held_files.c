/* The engine reads through a file system of ours. A prefix lists the descriptors and then the path,
 * as in "tfops.held://7,8,/run/model", and the engine adds a file's ending to that. */
#include "train/held_files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_kind.h"
#include "engine/filesystem_abi.h"
#include "train/checkpoint_index.h"

#define SCHEME "tfops.held"
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

enum { OPEN_ATTEMPTS = 16, NUMBER_SIZE = 12 };

static void report(TF_Status *status, TfoError *error) {
  TF_SetStatus(status, (TF_Code)tfo_error_code(error), tfo_error_message(error));
  tfo_error_free(error);
}

/* A descriptor of the caller's own, or -1. */
static int open_uri(const char *uri, TF_Status *status) {
  const char *list = uri + strlen(SCHEME "://"), *path = strchrnul(list, '/');
  const char *ending = strrchr(path, '.');
  bool is_data = ending && strncmp(ending, ".data-", strlen(".data-")) == 0;
  long position = is_data ? 1 + strtol(ending + strlen(".data-"), NULL, 10) : 0;
  for (; position > 0 && list < path; position--) list += strcspn(list, ",/") + 1;
  int held = list < path ? (int)strtol(list, NULL, 10) : -1;
  int descriptor = held < 0 ? open(path, OPEN_FLAGS) : fcntl(held, F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) report(status, error_from_errno("%s", path));
  return descriptor;
}

static void open_to_read(const Slot *system, const char *uri, Slot *file, TF_Status *status) {
  (void)system;
  int descriptor = open_uri(uri, status);
  if (descriptor < 0) return;
  file->state = malloc(sizeof descriptor);
  if (file->state) {
    *(int *)file->state = descriptor;
  } else {
    close(descriptor);
    report(status, error_no_memory());
  }
}

static void close_file(Slot *file) {
  close(*(int *)file->state);
  free(file->state);
}

static int64_t read_file(const Slot *file, uint64_t offset, size_t size, char *bytes,
                         TF_Status *status) {
  size_t done = 0;
  while (done < size) {
    ssize_t step = TEMP_FAILURE_RETRY(
        pread(*(int *)file->state, bytes + done, size - done, (off_t)(offset + done)));
    if (step <= 0) {
      report(status, step ? error_from_errno("cannot read a file")
                          : error_new(TFO_OUT_OF_RANGE, "a file ends too soon"));
      break;
    }
    done += step;
  }
  return (int64_t)done;
}

static int64_t size_of(const Slot *system, const char *uri, TF_Status *status) {
  (void)system;
  int descriptor = open_uri(uri, status);
  if (descriptor < 0) return -1;
  struct stat info = {0};
  if (fstat(descriptor, &info) != 0) report(status, error_from_errno("%s", uri));
  close(descriptor);
  return info.st_size;
}

/* The engine asks only whether anything matches the index's name. */
static int match_index(const Slot *system, const char *pattern, char ***uris, TF_Status *status) {
  (void)system, (void)pattern, (void)status;
  static char name[] = "index";
  static char *names[] = {name};
  *uris = names;
  return 1;
}

static char *keep_whole(const Slot *system, const char *uri) {
  (void)system;
  return (char *)uri;
}

static void skip_init(Slot *system, TF_Status *status) { (void)system, (void)status; }
static void skip_cleanup(Slot *system) { (void)system; }

/* The engine copies whatever it is given, and none of that is allocated. */
static void release(void *memory) { (void)memory; }

static void register_scheme(void) {
  static char name[] = SCHEME;
  static ReaderTable reader = {close_file, read_file};
  static SystemTable system = {.init = skip_init,
                               .cleanup = skip_cleanup,
                               .open_to_read = open_to_read,
                               .size = size_of,
                               .translate = keep_whole,
                               .match = match_index};
  static Scheme scheme = {.name = name,
                          .system = {.size = sizeof system, .table = &system},
                          .reader = {.size = sizeof reader, .table = &reader}};
  register_plugin(&(Plugin){1, &scheme, malloc, release});
}

/* `shard_count` is NULL for a table that is no index. */
static TfoError *check_table(int descriptor, const char *name, int *shard_count) {
  TfoBytes contents;
  TRY(file_read_open(descriptor, name, SIZE_MAX / 2, &contents));
  TfoError *error = index_check(contents, shard_count);
  tfo_bytes_free(&contents);
  return error;
}

static Path shard_name(const char *prefix, int shard, int count) {
  return path_format("%s.data-%05d-of-%05d", prefix, shard, count);
}

static TfoError *open_version(const Place *place, const char *index, HeldFiles *files) {
  TRY(file_refuse_stand_in(index));
  int descriptor = open(index, OPEN_FLAGS);
  if (descriptor < 0) return error_from_errno("cannot open '%s'", index);
  files->descriptors[files->count++] = descriptor;
  TRY(check_table(descriptor, index, &files->shard_count));
  for (int i = 0; i < files->shard_count && i < MAX_HELD_SHARDS; i++) {
    Path shard = shard_name(place->prefix.text, i, files->shard_count);
    TRY(file_refuse_stand_in(shard.text));
    files->descriptors[files->count++] = open(shard.text, OPEN_FLAGS);
  }
  return NULL;
}

/* A save leaves an index's data files alone for as long as that index is in place. */
static TfoError *open_whole_version(const Place *place, HeldFiles *files) {
  Path index = path_format("%s.index", place->prefix.text);
  for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
    TRY(open_version(place, index.text, files));
    if (file_is_at(files->descriptors[0], index.text)) return NULL;
    held_files_close(files);
  }
  return error_new(TFO_ABORTED, "it is replaced faster than it can be opened");
}

static TfoError *spell_prefix(const char *folder, const char *base, HeldFiles *files) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_scheme);
  size_t size =
      sizeof SCHEME ":///" + (size_t)files->count * NUMBER_SIZE + strlen(folder) + strlen(base);
  char *text = files->prefix = malloc(size);
  if (!text) return error_no_memory();
  size_t used = snprintf(text, size, SCHEME "://");
  for (int i = 0; i < files->count; i++)
    used += snprintf(text + used, size - used, "%d,", files->descriptors[i]);
  snprintf(text + used, size - used, "%s/%s", folder, base);
  return NULL;
}

static TfoError *close_after(TfoError *error, HeldFiles *files) {
  if (error) held_files_close(files);
  return error;
}

TfoError *held_files_open(const Place *place, HeldFiles *files) {
  *files = (HeldFiles){0};
  Path folder;
  TfoError *error = open_whole_version(place, files);
  if (!error && !realpath(place->folder.text, folder.text))
    error = error_from_errno("%s", place->folder.text);
  return close_after(error ? error : spell_prefix(folder.text, place->base.text, files), files);
}

static TfoError *open_all_with(const char *prefix, FileOpener open_file, void *user,
                               HeldFiles *files) {
  Path index = path_format("%s.index", prefix);
  TRY(open_file(index.text, files->descriptors, user));
  TRY(check_table(files->descriptors[files->count++], index.text, &files->shard_count));
  if (files->shard_count > MAX_HELD_SHARDS)
    return error_new(TFO_UNIMPLEMENTED, "it has %d data files, and may have %d", files->shard_count,
                     MAX_HELD_SHARDS);
  for (int i = 0; i < files->shard_count; i++, files->count++)
    TRY(open_file(shard_name(prefix, i, files->shard_count).text, &files->descriptors[1 + i],
                  user));
  return spell_prefix("/dev/null", "variables", files);
}

TfoError *held_files_open_with(const char *prefix, FileOpener open_file, void *user,
                               HeldFiles *files) {
  *files = (HeldFiles){0};
  return close_after(open_all_with(prefix, open_file, user, files), files);
}

TfoError *held_files_open_table(const char *path, HeldFiles *files) {
  *files = (HeldFiles){.descriptors = {open(path, OPEN_FLAGS)}, .count = 1};
  if (files->descriptors[0] < 0) return error_from_errno("cannot open '%s'", path);
  TfoError *error = check_table(files->descriptors[0], path, NULL);
  if (!error && asprintf(&files->prefix, "/proc/self/fd/%d", files->descriptors[0]) < 0) {
    files->prefix = NULL;
    error = error_no_memory();
  }
  return close_after(error, files);
}

void held_files_close(HeldFiles *files) {
  for (int i = 0; i < files->count; i++)
    if (files->descriptors[i] >= 0) close(files->descriptors[i]);
  free(files->prefix);
  *files = (HeldFiles){0};
}
