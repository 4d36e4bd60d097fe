#include "snapshot/epoch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "snapshot/manifest.h"
#include "snapshot/report.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list, and `references` */
static Epoch *epochs;

/* Ids are random, so that one in a saved position finds nothing in another process. */
Epoch *epoch_new(void) {
  int64_t id;
  Epoch *epoch = getentropy(&id, sizeof id) == 0 ? malloc(sizeof *epoch) : NULL;
  if (!epoch) return NULL;
  *epoch = (Epoch){.id = id & INT64_MAX,
                   .references = 1,
                   .action = ACTION_PASS,
                   .verified.folder = -1,
                   .workshop.lock = -1,
                   .draft = -1};
  pthread_mutex_lock(&lock);
  epoch->next = epochs;
  epochs = epoch;
  pthread_mutex_unlock(&lock);
  return epoch;
}

Epoch *epoch_find(int64_t id) {
  pthread_mutex_lock(&lock);
  Epoch *epoch = epochs;
  while (epoch && epoch->id != id) epoch = epoch->next;
  if (epoch) epoch->references++;
  pthread_mutex_unlock(&lock);
  return epoch;
}

static void let_go(Epoch *epoch) {
  verified_release(&epoch->verified);
  if (epoch->draft >= 0) close(epoch->draft);
  epoch->draft = -1;
  workshop_close(&epoch->workshop);
}

void epoch_release(Epoch *epoch) {
  pthread_mutex_lock(&lock);
  bool is_last = --epoch->references == 0;
  Epoch **link = &epochs;
  while (is_last && *link != epoch) link = &(*link)->next;
  if (is_last) *link = epoch->next;
  pthread_mutex_unlock(&lock);
  if (!is_last) return;
  let_go(epoch);
  if (epoch->action == ACTION_WRITE && !epoch->ended)
    report_event(epoch->report, TFO_SNAPSHOT_DROPPED);
  json_decref(epoch->fingerprints);
  tfo_error_free(epoch->failure);
  arena_free(&epoch->arena);
  free(epoch);
}

void epoch_fail(Epoch *epoch, TfoError *error) {
  TfoError *none = NULL;
  if (error && !atomic_compare_exchange_strong(&epoch->failure, &none, error))
    tfo_error_free(error);
}

static bool mode_is(const Epoch *epoch, const char *mode) {
  return strcmp(epoch->request.mode, mode) == 0;
}

static TfoError *named(const Epoch *epoch, TfoError *error) {
  return error_prefix(error, "snapshot %s", epoch->path);
}

/* Gives a snapshot from another writer a manifest, so that later damage shows. It can be read
 * without one, as it must be where the folder is read-only. */
static void adopt(Epoch *epoch, const char *root) {
  Workshop workshop;
  json_t *sources = NULL;
  TfoError *error = workshop_open(&epoch->arena, root, epoch->folder_name, &workshop);
  if (!error && epoch->sources.count) error = inventory_of_sources(epoch->sources, NULL, &sources);
  if (!error && file_is_at(epoch->verified.folder, epoch->path))
    error = manifest_write(epoch->path, &epoch->request, epoch->verified.files, sources);
  tfo_error_free(error);
  json_decref(sources);
  workshop_close(&workshop);
}

static TfoError *begin_reading(Epoch *epoch, const char *root) {
  epoch->path = path_join_in(&epoch->arena, root, epoch->folder_name);
  if (!epoch->path) return error_no_memory();
  TRY(named(epoch,
            snapshot_verify(epoch->path, &epoch->request, epoch->sources, &epoch->verified)));
  if (!epoch->verified.has_manifest) adopt(epoch, root);
  epoch->action = ACTION_READ;
  return NULL;
}

/* Whether writing the snapshot anew is the cure. */
static bool is_curable(const TfoError *error) {
  TfoCode code = tfo_error_code(error);
  return code == TFO_NOT_FOUND || code == TFO_DATA_LOSS || code == TFO_FAILED_PRECONDITION;
}

static TfoError *find_readable(Epoch *epoch) {
  const Request *request = &epoch->request;
  TfoError *first = begin_reading(epoch, request->read_root);
  if (!is_curable(first) || strcmp(request->read_root, request->write_root) == 0) return first;
  TfoError *second = begin_reading(epoch, request->write_root);
  bool second_tells_more = tfo_error_code(second) != TFO_NOT_FOUND;
  tfo_error_free(second_tells_more ? first : second);
  return second_tells_more ? second : first;
}

/* The sources are fingerprinted before they are read, so an edit meanwhile makes the result stale.
 */
static TfoError *begin_writing(Epoch *epoch) {
  const Request *request = &epoch->request;
  TRY(folder_check_replaceable(epoch->path, request));
  TRY(workshop_open(&epoch->arena, request->write_root, epoch->folder_name, &epoch->workshop));
  TRY(inventory_of_sources(epoch->sources, NULL, &epoch->fingerprints));
  TRY(workshop_draft(&epoch->arena, &epoch->workshop, epoch->id, &epoch->draft));
  epoch->action = ACTION_WRITE;
  return NULL;
}

static TfoError *choose(Epoch *epoch) {
  if (mode_is(epoch, "passthrough")) return NULL;
  if (!mode_is(epoch, "write")) {
    TfoError *miss = find_readable(epoch);
    if (mode_is(epoch, "read") || !is_curable(miss)) return miss;
    report_miss(epoch->report, miss);
  }
  epoch->path = path_join_in(&epoch->arena, epoch->request.write_root, epoch->folder_name);
  TfoError *error = epoch->path ? named(epoch, begin_writing(epoch)) : error_no_memory();
  if (mode_is(epoch, "write") || tfo_error_code(error) != TFO_ABORTED) return error;
  report_miss(epoch->report, error);
  return NULL;
}

TfoError *epoch_begin(Epoch *epoch) {
  TRY(metadata_pack(&epoch->arena, &epoch->request, &epoch->metadata));
  TRY(choose(epoch));
  if (epoch->action == ACTION_READ) report_event(epoch->report, TFO_SNAPSHOT_READ);
  if (epoch->action == ACTION_PASS) report_event(epoch->report, TFO_SNAPSHOT_PASSED);
  return NULL;
}

static TfoError *seal_draft(Epoch *epoch) {
  const char *metadata = path_join_in(&epoch->arena, epoch->workshop.draft, METADATA_FILE);
  TRY(metadata ? file_replace(metadata, epoch->metadata) : error_no_memory());
  json_t *files;
  TfoError *error = folder_inventory(epoch->draft, &files);
  int64_t size = 0;
  for (size_t i = 0; i + 1 < json_array_size(files); i++)
    size += entry_size(json_array_get(files, i));
  if (!error && (json_array_size(files) < 2 || size != epoch->bytes_written))
    error = error_new(TFO_DATA_LOSS, "its shards were changed while they were being written");
  if (!error)
    error = manifest_write(epoch->workshop.draft, &epoch->request, files, epoch->fingerprints);
  json_decref(files);
  return error;
}

static TfoError *publish(Epoch *epoch) {
  if (epoch->undelivered > 1)
    return error_new(TFO_CANCELLED, "an element failed, so the pass ends here and keeps nothing");
  TRY(seal_draft(epoch));
  TRY(folder_check_replaceable(epoch->path, &epoch->request));
  return workshop_publish(&epoch->workshop, epoch->request.write_root, epoch->path);
}

TfoError *epoch_end(Epoch *epoch) {
  if (epoch->ended) return NULL;
  epoch->ended = true;
  TfoError *error = atomic_exchange(&epoch->failure, NULL);
  if (!error && epoch->action == ACTION_WRITE) error = publish(epoch);
  let_go(epoch);
  if (epoch->action == ACTION_WRITE)
    report_event(epoch->report, error ? TFO_SNAPSHOT_DROPPED : TFO_SNAPSHOT_WRITTEN);
  error = named(epoch, error);
  /* A writer other than tfops has begun meanwhile, and the folder is left to it. */
  if (!mode_is(epoch, "auto") || tfo_error_code(error) != TFO_ABORTED) return error;
  report_miss(epoch->report, error);
  return NULL;
}
