#include "snapshot/epoch.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "snapshot/manifest.h"
#include "snapshot/metadata.h"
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
                   .draft = -1,
                   .first = -1};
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

void epoch_let_go(Epoch *epoch) {
  shard_reader_free(epoch->reader);
  epoch->reader = NULL;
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
  epoch_let_go(epoch);
  if (epoch->action == ACTION_WRITE && !epoch->ended)
    report_event(epoch->report, TFO_SNAPSHOT_DROPPED);
  json_decref(epoch->fingerprints);
  tfo_error_free(epoch->failure);
  tfo_error_free(epoch->flaw);
  arena_free(&epoch->arena);
  free(epoch);
}

void epoch_fail(Epoch *epoch, TfoError *error) {
  TfoError *none = NULL;
  if (error && !atomic_compare_exchange_strong(&epoch->failure, &none, error))
    tfo_error_free(error);
}

void epoch_spoil(Epoch *epoch, TfoError *flaw) {
  if (epoch->flaw)
    tfo_error_free(flaw);
  else
    epoch->flaw = flaw;
}

static bool mode_is(const Epoch *epoch, const char *mode) {
  return strcmp(epoch->request.mode, mode) == 0;
}

TfoError *epoch_named(const Epoch *epoch, TfoError *error) {
  return error_prefix(error, "snapshot %s", epoch->path ? epoch->path : epoch->request.write_root);
}

static bool knows_tables(const Epoch *epoch) {
  TfoInts tables = epoch->origin.tables;
  for (size_t i = 0; i < tables.count; i++)
    if (tables.data[i] == TABLE_UNFILLED) return false;
  return tables.count;
}

/* Gives a snapshot from another writer a manifest, and one from release 1.0 the tables as they are
 * now, so that later changes show. It can be read without, as it must be where the folder is
 * read-only. */
static void adopt(Epoch *epoch, const char *root, const char *name) {
  const json_t *manifest = epoch->verified.manifest;
  if (manifest && (json_object_get(manifest, "tables") || !knows_tables(epoch))) return;
  Workshop workshop;
  json_t *sources = json_incref(json_object_get(manifest, "sources"));
  TfoError *error = workshop_open(&epoch->arena, root, name, &workshop);
  if (!error && !manifest && epoch->origin.sources.count)
    error = inventory_take(AT_FDCWD, epoch->origin.sources, NULL, &sources);
  Contents contents = {epoch->verified.files, sources,
                       knows_tables(epoch) ? epoch->origin.tables : TFO_NO_INTS,
                       manifest_number(manifest, "edition"), manifest_number(manifest, "recipe")};
  if (!error && file_is_at(epoch->verified.folder, epoch->path))
    error = manifest_write(epoch->path, &epoch->request, &contents);
  tfo_error_free(error);
  json_decref(sources);
  workshop_close(&workshop);
}

static uint64_t hash_ints(uint32_t hash, TfoInts numbers) {
  if (numbers.count)
    hash = checksum_extend(hash, numbers.data, numbers.count * sizeof *numbers.data);
  return UINT64_C(1) << 32 | hash;
}

static Mark mark_of_reading(const Epoch *epoch) {
  const json_t *files = epoch->verified.files;
  uint32_t shards = inventory_digest(files, json_array_size(files) - 1);
  return (Mark){epoch->read_order ? 0 : manifest_number(epoch->verified.manifest, "edition"),
                hash_ints(shards, TFO_INTS(epoch->read_order))};
}

static Mark mark_of_making(const Epoch *epoch) {
  if (!epoch->is_replayable || epoch->origin.pipe) return (Mark){0};
  uint32_t hash =
      checksum_extend(inventory_digest(epoch->fingerprints, epoch->origin.sources.count),
                      (const void *)epoch->folder_name, strlen(epoch->folder_name));
  return (Mark){hash_ints(hash_ints(hash, epoch->origin.tables), epoch->origin.seeds), 0};
}

/* The hash of an unnamed snapshot covers the paths that patterns matched. Where they match none, it
 * is found by its recipe. */
static const char *name_under(Epoch *epoch, const char *root) {
  const Origin *origin = &epoch->origin;
  const char *found = origin->recipe && origin->lists_files && !origin->sources.count
                          ? folder_with_recipe(&epoch->arena, root, origin->recipe)
                          : NULL;
  return found ? found : epoch->folder_name;
}

static TfoError *begin_reading(Epoch *epoch, const char *root) {
  const char *name = name_under(epoch, root);
  epoch->path = path_join_in(&epoch->arena, root, name);
  if (!epoch->path) return error_no_memory();
  if (epoch->origin.pipe && mode_is(epoch, "auto") && !report_has_written(epoch->report))
    return epoch_named(
        epoch, error_new(TFO_FAILED_PRECONDITION, "stale: %s is a pipe", epoch->origin.pipe));
  json_t *known = report_recall(epoch->report);
  TfoError *error =
      snapshot_verify(epoch->path, &epoch->request, &epoch->origin, known, &epoch->verified);
  json_decref(known);
  TRY(epoch_named(epoch, error));
  report_remember(epoch->report, epoch->verified.files);
  adopt(epoch, root, name);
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

static TfoError *begin_writing(Epoch *epoch) {
  const Request *request = &epoch->request;
  TRY(folder_check_replaceable(epoch->path, request));
  TRY(workshop_open(&epoch->arena, request->write_root, epoch->folder_name, &epoch->workshop));
  TRY(workshop_draft(&epoch->arena, &epoch->workshop, epoch->id, &epoch->draft));
  epoch->action = ACTION_WRITE;
  return NULL;
}

/* The sources are fingerprinted before they are read, and looked at again afterwards. */
static TfoError *begin_making(Epoch *epoch) {
  epoch->path = path_join_in(&epoch->arena, epoch->request.write_root, epoch->folder_name);
  if (!epoch->path) return error_no_memory();
  TRY(epoch_named(epoch,
                  inventory_take(AT_FDCWD, epoch->origin.sources, NULL, &epoch->fingerprints)));
  TfoError *error = epoch_named(epoch, begin_writing(epoch));
  if (mode_is(epoch, "write") || tfo_error_code(error) != TFO_ABORTED) return error;
  report_miss(epoch->report, error);
  return NULL;
}

static TfoError *choose(Epoch *epoch) {
  if (mode_is(epoch, "passthrough")) return NULL;
  if (!mode_is(epoch, "read")) workshops_clear(epoch->request.write_root);
  if (!mode_is(epoch, "write")) {
    TfoError *miss = find_readable(epoch);
    if (mode_is(epoch, "read") || !is_curable(miss)) return miss;
    report_miss(epoch->report, miss);
  }
  return begin_making(epoch);
}

TfoError *epoch_begin(Epoch *epoch) {
  TRY(metadata_pack(&epoch->arena, &epoch->request, &epoch->metadata));
  TRY(choose(epoch));
  if (epoch->action == ACTION_READ) epoch->mark = mark_of_reading(epoch);
  if (epoch->fingerprints) epoch->mark = mark_of_making(epoch);
  if (epoch->action == ACTION_READ) report_event(epoch->report, TFO_SNAPSHOT_READ);
  if (epoch->action == ACTION_PASS) report_event(epoch->report, TFO_SNAPSHOT_PASSED);
  return NULL;
}

/* The engine writes any variant, but cannot parse some, such as a dataset. */
static TfoError *check_readable(const Epoch *epoch, const json_t *files) {
  bool has_variants = false;
  for (size_t i = 0; i < epoch->request.specs.count; i++)
    has_variants |= epoch->request.specs.data[i].dtype == TFO_VARIANT;
  TfoError *error = has_variants ? shards_check(epoch->draft, files, &epoch->request) : NULL;
  if (tfo_error_code(error) != TFO_DATA_LOSS) return error;
  tfo_error_free(error);
  return error_invalid("a variant, such as a window, could not be read back, so nothing is kept");
}

static TfoError *seal_draft(Epoch *epoch) {
  const char *metadata = path_join_in(&epoch->arena, epoch->workshop.draft, METADATA_FILE);
  TRY(metadata ? file_replace(metadata, epoch->metadata) : error_no_memory());
  json_t *files;
  TfoError *error = folder_inventory(epoch->draft, NULL, &files);
  int64_t size = 0;
  for (size_t i = 0; i + 1 < json_array_size(files); i++)
    size += entry_size(json_array_get(files, i));
  if (!error && (json_array_size(files) < 2 || size != epoch->bytes_written))
    error = error_new(TFO_DATA_LOSS, "its shards were changed while they were being written");
  if (!error) error = check_readable(epoch, files);
  Contents contents = {files, epoch->fingerprints, epoch->origin.tables, epoch->mark.edition,
                       epoch->origin.sources.count ? epoch->origin.recipe : 0};
  if (!error) error = manifest_write(epoch->workshop.draft, &epoch->request, &contents);
  json_decref(files);
  return error;
}

static TfoError *publish(Epoch *epoch) {
  if (epoch->flaw) return error_copy(epoch->flaw);
  TRY(inventory_check_unwritten(epoch->origin.sources, epoch->fingerprints));
  TRY(seal_draft(epoch));
  TRY(folder_check_replaceable(epoch->path, &epoch->request));
  return workshop_publish(&epoch->workshop, epoch->request.write_root, epoch->path);
}

TfoError *epoch_end(Epoch *epoch) {
  if (epoch->ended) return NULL;
  epoch->ended = true;
  TfoError *error = atomic_exchange(&epoch->failure, NULL);
  if (!error && epoch->action == ACTION_WRITE) error = publish(epoch);
  epoch_let_go(epoch);
  if (epoch->action == ACTION_WRITE)
    report_event(epoch->report, error ? TFO_SNAPSHOT_DROPPED : TFO_SNAPSHOT_WRITTEN);
  error = epoch_named(epoch, error);
  /* The pass was flawed, or a writer other than tfops has begun meanwhile. */
  if (!mode_is(epoch, "auto") || tfo_error_code(error) != TFO_ABORTED) return error;
  report_miss(epoch->report, error);
  return NULL;
}
