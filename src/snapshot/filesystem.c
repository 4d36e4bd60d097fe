#include "snapshot/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/filesystem_abi.h"
#include "snapshot/manifest.h"

enum { BUFFER_SIZE = 1 << 18, PATH_SIZE = 64 };

typedef struct File {
  Epoch *epoch;
  char path[PATH_SIZE]; /* in the snapshot's folder; "" if it is no shard */
  int descriptor;       /* -1 for a file that is made up, thrown away or has failed */
  const json_t *entry;  /* of a shard that is read */
  uint64_t start;       /* where in the file the bytes that a reader holds begin */
  const char *held;
  size_t count; /* of bytes held, or waiting in the buffer to be written */
  char buffer[BUFFER_SIZE];
} File;

static Epoch *find_pass(const char *uri, TF_Status *status) {
  Epoch *epoch = epoch_find(strtoll(uri + strlen(PASS_SCHEME "://"), NULL, 10));
  if (!epoch) TF_SetStatus(status, TF_FAILED_PRECONDITION, "this pass over a snapshot has ended");
  return epoch;
}

static bool find_shard(const char *uri, size_t *number, char path[PATH_SIZE]) {
  if (!shard_number(strrchr(uri, '/') + 1, number)) return false;
  snprintf(path, PATH_SIZE, RUN_FOLDER "/" SHARD_FORMAT, *number);
  return true;
}

static File *open_file(const char *uri, Slot *slot, TF_Status *status) {
  Epoch *epoch = find_pass(uri, status);
  File *file = epoch ? calloc(1, sizeof *file) : NULL;
  if (file) {
    file->epoch = epoch;
    file->descriptor = -1;
  } else if (epoch) {
    /* A file without state reads as empty, and swallows what is written. */
    epoch_fail(epoch, error_no_memory());
    epoch_release(epoch);
  }
  slot->state = file;
  return file;
}

static void give_up(File *file, TfoError *error) {
  epoch_fail(file->epoch, error);
  if (file->descriptor >= 0) close(file->descriptor);
  file->descriptor = -1;
  file->count = 0;
}

static void free_file(Slot *slot) {
  File *file = slot->state;
  if (!file) return;
  give_up(file, NULL);
  epoch_release(file->epoch);
  free(file);
}

static void open_to_read(const Slot *system, const char *uri, Slot *slot, TF_Status *status) {
  (void)system;
  File *file = open_file(uri, slot, status);
  size_t number;
  if (!file) return;
  if (!find_shard(uri, &number, file->path)) {
    file->held = file->epoch->metadata.data;
    file->count = file->epoch->metadata.size;
    return;
  }
  const Verified *verified = &file->epoch->verified;
  file->entry = json_array_get(verified->files, number);
  if (!file->entry) return;
  file->descriptor = openat(verified->folder, file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->descriptor < 0) give_up(file, error_from_errno("cannot open %s", file->path));
}

/* Looking at the stamp after the read keeps changed bytes from the engine. */
static bool refill(File *file, uint64_t offset) {
  if (file->descriptor < 0 || atomic_load(&file->epoch->failure)) return false;
  ssize_t got = TEMP_FAILURE_RETRY(pread(file->descriptor, file->buffer, BUFFER_SIZE, offset));
  file->start = offset;
  file->held = file->buffer;
  file->count = got;
  TfoError *error = got < 0 ? error_from_errno("cannot read %s", file->path)
                            : entry_check_unwritten(file->entry, file->descriptor);
  if (error) give_up(file, error);
  return file->count > 0;
}

static int64_t read_file(const Slot *slot, uint64_t offset, size_t size, char *bytes,
                         TF_Status *status) {
  File *file = slot->state;
  size_t done = 0;
  while (file && done < size) {
    uint64_t position = offset + done;
    if (position - file->start >= file->count && !refill(file, position)) break;
    size_t skipped = position - file->start, part = file->count - skipped;
    if (part > size - done) part = size - done;
    memcpy(bytes + done, file->held + skipped, part);
    done += part;
  }
  if (done < size) TF_SetStatus(status, TF_OUT_OF_RANGE, "the end of the file");
  return (int64_t)done;
}

static void open_to_write(const Slot *system, const char *uri, Slot *slot, TF_Status *status) {
  (void)system;
  File *file = open_file(uri, slot, status);
  size_t number;
  if (!file || !find_shard(uri, &number, file->path)) return;
  file->descriptor =
      openat(file->epoch->draft, file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file->descriptor < 0) give_up(file, error_from_errno("cannot create %s", file->path));
}

static void flush_file(const Slot *slot, TF_Status *status) {
  (void)status;
  File *file = slot->state;
  if (!file) return;
  for (size_t done = 0; done < file->count;) {
    ssize_t put =
        TEMP_FAILURE_RETRY(write(file->descriptor, file->buffer + done, file->count - done));
    if (put < 0) give_up(file, error_from_errno("cannot write %s", file->path));
    done += put < 0 ? 0 : put;
  }
  file->epoch->bytes_written += (int64_t)file->count;
  file->count = 0;
}

static void append(const Slot *slot, const char *bytes, size_t size, TF_Status *status) {
  File *file = slot->state;
  for (size_t done = 0; file && file->descriptor >= 0 && done < size;) {
    size_t part = BUFFER_SIZE - file->count < size - done ? BUFFER_SIZE - file->count : size - done;
    memcpy(file->buffer + file->count, bytes + done, part);
    file->count += part;
    done += part;
    if (file->count == BUFFER_SIZE) flush_file(slot, status);
  }
}

static void close_file(const Slot *slot, TF_Status *status) {
  flush_file(slot, status);
  File *file = slot->state;
  if (!file || file->descriptor < 0) return;
  give_up(file,
          fsync(file->descriptor) == 0 ? NULL : error_from_errno("cannot write %s", file->path));
}

/* The engine asks only after the metadata, and writes a snapshot if there is none. */
static void exists(const Slot *system, const char *uri, TF_Status *status) {
  (void)system;
  Epoch *epoch = find_pass(uri, status);
  if (!epoch) return;
  if (epoch->action != ACTION_READ) TF_SetStatus(status, TF_NOT_FOUND, uri);
  epoch_release(epoch);
}

/* Asked of a shard that is being written, to learn how well it compresses. */
static int64_t size_of(const Slot *system, const char *uri, TF_Status *status) {
  (void)system;
  Epoch *epoch = find_pass(uri, status);
  if (!epoch) return 0;
  char path[PATH_SIZE];
  size_t number;
  struct stat info;
  bool found = find_shard(uri, &number, path) && fstatat(epoch->draft, path, &info, 0) == 0;
  epoch_release(epoch);
  return found ? info.st_size : 0;
}

/* Done beforehand, since the engine crashes if it reads on after a listing has failed. */
TfoError *filesystem_list_shards(Epoch *epoch) {
  size_t count = epoch->action == ACTION_READ ? json_array_size(epoch->verified.files) - 1 : 0;
  epoch->shard_uris = arena_alloc(&epoch->arena, count, sizeof *epoch->shard_uris);
  char *texts = arena_alloc(&epoch->arena, count, PATH_SIZE);
  if (!epoch->shard_uris || !texts) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    epoch->shard_uris[i] = texts + i * PATH_SIZE;
    snprintf(epoch->shard_uris[i], PATH_SIZE, PASS_SCHEME "://%" PRId64 "/" SHARD_FORMAT, epoch->id,
             i);
  }
  epoch->shard_count = count;
  return NULL;
}

static int list_shards(const Slot *system, const char *pattern, char ***uris, TF_Status *status) {
  (void)system;
  Epoch *epoch = find_pass(pattern, status);
  if (!epoch) return -1;
  *uris = epoch->shard_uris;
  int count = (int)epoch->shard_count;
  epoch_release(epoch);
  return count;
}

static char *keep_whole(const Slot *system, const char *uri) {
  (void)system;
  return (char *)uri;
}

static void skip_init(Slot *system, TF_Status *status) { (void)system, (void)status; }
static void skip_cleanup(Slot *system) { (void)system; }

static void skip_folders(const Slot *system, const char *uri, TF_Status *status) {
  (void)system, (void)uri, (void)status;
}

static void skip_rename(const Slot *system, const char *from, const char *to, TF_Status *status) {
  (void)system, (void)from, (void)to, (void)status;
}

static char scheme_name[] = PASS_SCHEME;
static ReaderTable reader_table = {free_file, read_file};
static WriterTable writer_table = {free_file, append, NULL, flush_file, flush_file, close_file};
static SystemTable system_table = {
    .init = skip_init,
    .cleanup = skip_cleanup,
    .open_to_read = open_to_read,
    .open_to_write = open_to_write,
    .open_to_append = open_to_write,
    .make_folders = skip_folders,
    .rename = skip_rename,
    .exists = exists,
    .size = size_of,
    .translate = keep_whole,
    .match = list_shards,
};
static Scheme scheme = {
    .name = scheme_name,
    .system = {.size = sizeof system_table, .table = &system_table},
    .reader = {.size = sizeof reader_table, .table = &reader_table},
    .writer = {.size = sizeof writer_table, .table = &writer_table},
};

/* The engine copies whatever it is given, and all of that is static or belongs to an epoch. */
static void release(void *memory) { (void)memory; }

/* If this fails, the engine says of the first epoch that it does not know the scheme. */
static void register_once(void) { register_plugin(&(Plugin){1, &scheme, malloc, release}); }

void filesystem_register(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_once);
}
