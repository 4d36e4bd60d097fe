#include "snapshot/epoch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "snapshot/manifest.h"
#include "snapshot/report.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list, and `references` */
static Pass *passes;

/* Ids are random, so that one in a saved position finds nothing in another process. */
Pass *pass_new(void) {
  int64_t id;
  Pass *pass = getentropy(&id, sizeof id) == 0 ? malloc(sizeof *pass) : NULL;
  if (!pass) return NULL;
  *pass = (Pass){.id = id & INT64_MAX,
                 .references = 1,
                 .action = ACTION_PASS,
                 .verified.folder = -1,
                 .workshop.lock = -1,
                 .draft = -1};
  pthread_mutex_lock(&lock);
  pass->next = passes;
  passes = pass;
  pthread_mutex_unlock(&lock);
  return pass;
}

Pass *pass_find(int64_t id) {
  pthread_mutex_lock(&lock);
  Pass *pass = passes;
  while (pass && pass->id != id) pass = pass->next;
  if (pass) pass->references++;
  pthread_mutex_unlock(&lock);
  return pass;
}

static void let_go(Pass *pass) {
  verified_release(&pass->verified);
  if (pass->draft >= 0) close(pass->draft);
  pass->draft = -1;
  workshop_close(&pass->workshop);
}

void pass_release(Pass *pass) {
  pthread_mutex_lock(&lock);
  bool is_last = --pass->references == 0;
  Pass **link = &passes;
  while (is_last && *link != pass) link = &(*link)->next;
  if (is_last) *link = pass->next;
  pthread_mutex_unlock(&lock);
  if (!is_last) return;
  let_go(pass);
  if (pass->action == ACTION_WRITE && !pass->ended)
    report_event(pass->report, TFO_SNAPSHOT_DROPPED);
  json_decref(pass->fingerprints);
  tfo_error_free(pass->failure);
  arena_free(&pass->arena);
  free(pass);
}

void pass_fail(Pass *pass, TfoError *error) {
  TfoError *none = NULL;
  if (error && !atomic_compare_exchange_strong(&pass->failure, &none, error)) tfo_error_free(error);
}

static bool mode_is(const Pass *pass, const char *mode) {
  return strcmp(pass->request.mode, mode) == 0;
}

static TfoError *named(const Pass *pass, TfoError *error) {
  return error_prefix(error, "snapshot %s", pass->path);
}

/* Gives a snapshot from another writer a manifest, so that later damage shows. It can be read
 * without one, as it must be where the folder is read-only. */
static void adopt(Pass *pass, const char *root) {
  Workshop workshop;
  json_t *sources = NULL;
  TfoError *error = workshop_open(&pass->arena, root, pass->folder_name, &workshop);
  if (!error && pass->sources.count) error = inventory_of_sources(pass->sources, NULL, &sources);
  if (!error && folder_is_at(pass->verified.folder, pass->path))
    error = manifest_write(pass->path, &pass->request, pass->verified.files, sources);
  tfo_error_free(error);
  json_decref(sources);
  workshop_close(&workshop);
}

static TfoError *begin_reading(Pass *pass, const char *root) {
  pass->path = path_join(&pass->arena, root, pass->folder_name);
  if (!pass->path) return error_no_memory();
  TRY(named(pass, snapshot_verify(pass->path, &pass->request, pass->sources, &pass->verified)));
  if (!pass->verified.has_manifest) adopt(pass, root);
  pass->action = ACTION_READ;
  return NULL;
}

/* Whether writing the snapshot anew is the cure. */
static bool is_curable(const TfoError *error) {
  TfoCode code = tfo_error_code(error);
  return code == TFO_NOT_FOUND || code == TFO_DATA_LOSS || code == TFO_FAILED_PRECONDITION;
}

static TfoError *find_readable(Pass *pass) {
  const Request *request = &pass->request;
  TfoError *first = begin_reading(pass, request->read_root);
  if (!is_curable(first) || strcmp(request->read_root, request->write_root) == 0) return first;
  TfoError *second = begin_reading(pass, request->write_root);
  bool second_tells_more = tfo_error_code(second) != TFO_NOT_FOUND;
  tfo_error_free(second_tells_more ? first : second);
  return second_tells_more ? second : first;
}

/* The sources are fingerprinted before they are read, so an edit meanwhile makes the result stale.
 */
static TfoError *begin_writing(Pass *pass) {
  const Request *request = &pass->request;
  TRY(folder_check_replaceable(pass->path, request));
  TRY(workshop_open(&pass->arena, request->write_root, pass->folder_name, &pass->workshop));
  TRY(inventory_of_sources(pass->sources, NULL, &pass->fingerprints));
  TRY(workshop_draft(&pass->arena, &pass->workshop, pass->id, &pass->draft));
  pass->action = ACTION_WRITE;
  return NULL;
}

static TfoError *choose(Pass *pass) {
  if (mode_is(pass, "passthrough")) return NULL;
  if (!mode_is(pass, "write")) {
    TfoError *miss = find_readable(pass);
    if (mode_is(pass, "read") || !is_curable(miss)) return miss;
    report_miss(pass->report, miss);
  }
  pass->path = path_join(&pass->arena, pass->request.write_root, pass->folder_name);
  TfoError *error = pass->path ? named(pass, begin_writing(pass)) : error_no_memory();
  if (mode_is(pass, "write") || tfo_error_code(error) != TFO_ABORTED) return error;
  report_miss(pass->report, error);
  return NULL;
}

TfoError *pass_begin(Pass *pass) {
  TRY(metadata_pack(&pass->arena, &pass->request, &pass->metadata));
  TRY(choose(pass));
  if (pass->action == ACTION_READ) report_event(pass->report, TFO_SNAPSHOT_READ);
  if (pass->action == ACTION_PASS) report_event(pass->report, TFO_SNAPSHOT_PASSED);
  return NULL;
}

static TfoError *seal_draft(Pass *pass) {
  const char *metadata = path_join(&pass->arena, pass->workshop.draft, METADATA_FILE);
  TRY(metadata ? file_replace(metadata, pass->metadata) : error_no_memory());
  json_t *files;
  TfoError *error = folder_inventory(pass->draft, &files);
  int64_t size = 0;
  for (size_t i = 0; i + 1 < json_array_size(files); i++)
    size += entry_size(json_array_get(files, i));
  if (!error && (json_array_size(files) < 2 || size != pass->bytes_written))
    error = error_new(TFO_DATA_LOSS, "its shards were changed while they were being written");
  if (!error)
    error = manifest_write(pass->workshop.draft, &pass->request, files, pass->fingerprints);
  json_decref(files);
  return error;
}

static TfoError *publish(Pass *pass) {
  if (pass->undelivered > 1)
    return error_new(TFO_CANCELLED, "an element failed, so the pass ends here and keeps nothing");
  TRY(seal_draft(pass));
  TRY(folder_check_replaceable(pass->path, &pass->request));
  return workshop_publish(&pass->workshop, pass->request.write_root, pass->path);
}

TfoError *pass_end(Pass *pass) {
  if (pass->ended) return NULL;
  pass->ended = true;
  TfoError *error = atomic_exchange(&pass->failure, NULL);
  if (!error && pass->action == ACTION_WRITE) error = publish(pass);
  let_go(pass);
  if (pass->action == ACTION_WRITE)
    report_event(pass->report, error ? TFO_SNAPSHOT_DROPPED : TFO_SNAPSHOT_WRITTEN);
  error = named(pass, error);
  /* A writer other than tfops has begun meanwhile, and the folder is left to it. */
  if (!mode_is(pass, "auto") || tfo_error_code(error) != TFO_ABORTED) return error;
  report_miss(pass->report, error);
  return NULL;
}
