#include "io/event_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "io/tfrecord_format.h"

enum { SESSION_START = 1 };

struct TfoEvents {
  Path path;
  int file;
  pthread_mutex_t lock; /* guards `size`, and the end of the file */
  off_t size;           /* of the whole records */
};

static TfoError *frame(const Pb__Event *event, TfoBytes *record) {
  size_t size = pb__event__get_packed_size(event);
  if (size > TFO_MAX_RECORD_BYTES) return error_invalid("an event holds less than 2 GiB");
  uint32_t checksum;
  uint8_t *bytes = malloc(HEADER_BYTES + size + sizeof checksum);
  if (!bytes) return error_no_memory();
  record_header(size, bytes);
  pb__event__pack(event, bytes + HEADER_BYTES);
  checksum = record_checksum(bytes + HEADER_BYTES, size);
  memcpy(bytes + HEADER_BYTES + size, &checksum, sizeof checksum);
  *record = (TfoBytes){bytes, HEADER_BYTES + size + sizeof checksum};
  return NULL;
}

/* A reader never gets past a torn record, so one that fails is cut off again. */
static TfoError *write_record(TfoEvents *events, TfoBytes record) {
  for (size_t done = 0; done < record.size;) {
    ssize_t count = TEMP_FAILURE_RETRY(pwrite(events->file, (const char *)record.data + done,
                                              record.size - done, events->size + (off_t)done));
    if (count < 0) {
      TfoError *error = error_from_errno("cannot write %s", events->path.text);
      return ftruncate(events->file, events->size) ? error_prefix(error, "a record is torn")
                                                   : error;
    }
    done += (size_t)count;
  }
  events->size += (off_t)record.size;
  return NULL;
}

TfoError *event_append(TfoEvents *events, int64_t step, Pb__Event event) {
  if (!events) return error_invalid("the event writer is NULL");
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  event.wall_time = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  event.step = step;
  TfoBytes record = {0};
  TRY(frame(&event, &record));
  pthread_mutex_lock(&events->lock);
  TfoError *error = write_record(events, record);
  pthread_mutex_unlock(&events->lock);
  tfo_bytes_free(&record);
  return error;
}

/* TensorBoard reads the files that have "tfevents" in their names, in the order of the names. */
static TfoError *create_file(TfoEvents *events, const char *folder) {
  do {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    Path name =
        path_format("events.out.tfevents.%010lld.%09ld", (long long)now.tv_sec, now.tv_nsec);
    TRY(path_join(folder, name.text, &events->path));
    events->file = open(events->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (events->file < 0 && errno == EEXIST);
  if (events->file < 0) return error_from_errno("cannot create %s", events->path.text);
  Pb__Event first = PB__EVENT__INIT;
  first.file_version = "brain.Event:2";
  TfoError *error = event_append(events, 0, first);
  if (error) unlink(events->path.text);
  return error;
}

TfoError *tfo_events_new(const char *folder, TfoEvents **events) {
  if (!events) return error_invalid("tfo_events_new: 'events' is NULL");
  *events = NULL;
  if (!folder || !*folder) return error_invalid("the folder of events is NULL or empty");
  if (strstr(folder, "://"))
    return error_invalid("'%s': the folder of events is a local path, not a URL", folder);
  TRY(folder_make(folder));
  TfoEvents *made = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  made->file = -1;
  pthread_mutex_init(&made->lock, NULL);
  TfoError *error = create_file(made, folder);
  if (error)
    tfo_events_free(made);
  else
    *events = made;
  return error;
}

void tfo_events_free(TfoEvents *events) {
  if (!events) return;
  if (events->file >= 0) close(events->file);
  pthread_mutex_destroy(&events->lock);
  free(events);
}

TfoError *tfo_events_begin_at(TfoEvents *events, int64_t step) {
  Pb__Event__SessionLog log = PB__EVENT__SESSION_LOG__INIT;
  log.status = SESSION_START;
  Pb__Event event = PB__EVENT__INIT;
  event.session_log = &log;
  return event_append(events, step, event);
}
