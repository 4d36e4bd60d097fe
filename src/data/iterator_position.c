/* Saving and restoring an iterator's position. The engine trusts the state that it is given, so the
 * file carries a checksum and a description of its dataset. */
#include <inttypes.h>
#include <string.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/message.h"
#include "data/iterator.h"
#include "data/iterator_state.h"
#include "data/released/position.h"
#include "position.pb-c.h"
#include "tensor/tensor.h"

static const char format[] = "tfops iterator position";
enum { VERSION = 2, MOST_ATTEMPTS = 100 };

/* Where an iterator of a shuffle saves its generator's count, and how many it takes as it opens. */
static const char draws_key[] = "epoch_num_random_samples";
enum { DRAWS_OF_OPENING = 2 };

/* An iterator in one session, and the memory of one save or restore. */
typedef struct Job {
  TfoDataIterator *iterator;
  TfoSession *session;
  Arena arena;
} Job;

typedef VECTOR(int64_t) Draws;

static TfoError *ask(Job *job, Request request) {
  return iterator_serve(job->iterator, job->session, request, TFO_NO_FEEDS, NULL);
}

/* The results last as long as the job. */
static TfoError *fetch(Job *job, Request request, TfoTensor **results, size_t count) {
  TRY(iterator_serve(job->iterator, job->session, request, TFO_NO_FEEDS, results));
  bool is_kept = true;
  for (size_t i = 0; i < count; i++)
    is_kept &= arena_defer(&job->arena, tensor_release, results[i]);
  return is_kept ? NULL : error_no_memory();
}

static TfoError *feed(Job *job, Request request, TfoOutput placeholder, TfoTensor *value) {
  TfoError *error =
      iterator_serve(job->iterator, job->session, request, TFO_FEEDS({placeholder, value}), NULL);
  tfo_tensor_free(value);
  return error;
}

static TfoBytes bytes_of(ProtobufCBinaryData field) { return (TfoBytes){field.data, field.len}; }

static ProtobufCBinaryData field_of(TfoBytes bytes) {
  return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static TfoError *too_large(void) {
  return error_new(TFO_RESOURCE_EXHAUSTED, "the iterator's buffers exceed 2 GiB");
}

static TfoError *save_track(Job *job, Track track, ProtobufCBinaryData *state) {
  TfoTensor *tensor;
  TRY(fetch(job, SAVE + track, &tensor, 1));
  *state = field_of(tfo_tensor_string(tensor, 0));
  return state->len ? NULL : too_large();
}

static TfoError *restore_track(Job *job, Track track, TfoBytes state) {
  TfoTensor *tensor;
  TRY(tfo_tensor_from_bytes(TFO_SCALAR, &state, &tensor));
  return feed(job, RESTORE + track, job->iterator->state, tensor);
}

static TfoError *parse_draws(Job *job, IteratorState **state) {
  ProtobufCBinaryData serialized;
  TRY(save_track(job, DRAWS, &serialized));
  TfoError *error = state_parse(&job->arena, bytes_of(serialized), state);
  if (!error) return NULL;
  tfo_error_free(error);
  return error_no_memory(); /* the engine has just written it, so it is not damaged */
}

static TfoError *read_draws(Job *job, Draws *draws) {
  *draws = (Draws){0};
  if (!job->iterator->tracks[DRAWS].op) return NULL;
  IteratorState *state;
  TRY(parse_draws(job, &state));
  for (size_t i = 0; i < state_entry_count(state); i++) {
    const char *path = state_entry_path(state, i);
    int64_t count = state_int(state, path, draws_key, 0, INT64_MIN);
    if (count != INT64_MIN && !vector_push_in(&job->arena, draws, count)) return error_no_memory();
  }
  return draws->count == job->iterator->outline.probe_counts[DRAWS] ? NULL : error_no_memory();
}

static TfoError *write_draws(Job *job, TfoInts draws) {
  if (!draws.count) return NULL;
  IteratorState *state;
  TRY(parse_draws(job, &state));
  for (size_t i = 0, used = 0; i < state_entry_count(state) && used < draws.count; i++) {
    const char *path = state_entry_path(state, i);
    if (state_has(state, path, draws_key))
      state_set_int(state, path, draws_key, draws.data[used++]);
  }
  TfoBytes serialized;
  TRY(state_serialize(state, &serialized));
  TfoError *error = restore_track(job, DRAWS, serialized);
  tfo_bytes_free(&serialized);
  return error;
}

static bool probes_caches(const Job *job) {
  return job->iterator->tracks[CACHES].op &&
         !(iterator_condition(job->iterator, job->session) & IS_UNGUARDED);
}

static TfoError *open_probes(Job *job) {
  if (probes_caches(job)) TRY(ask(job, OPEN + CACHES));
  if (job->iterator->tracks[DRAWS].op) TRY(ask(job, OPEN + DRAWS));
  Draws draws;
  TRY(read_draws(job, &draws));
  for (size_t i = 0; i < draws.count; i++) draws.data[i] -= DRAWS_OF_OPENING;
  return write_draws(job, (TfoInts){draws.data, draws.count});
}

TfoError *iterator_open_probes(TfoDataIterator *it, TfoSession *session) {
  Job job = {.iterator = it, .session = session};
  TfoError *error = open_probes(&job);
  arena_free(&job.arena);
  return error;
}

static bool ints_equal(const int64_t *a, const int64_t *b, size_t count) {
  return !count || memcmp(a, b, count * sizeof *a) == 0;
}

/* A step that reads ahead may begin another pass over a shuffle meanwhile, until its buffer is
 * full.
 */
static TfoError *capture_tracks(Job *job, Pb__Progress *progress) {
  Draws before, after;
  TRY(read_draws(job, &after));
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    before = after;
    TRY(save_track(job, ELEMENTS, &progress->elements));
    if ((progress->has_caches = probes_caches(job)))
      TRY(save_track(job, CACHES, &progress->caches));
    TRY(read_draws(job, &after));
    progress->draws = after.data;
    progress->n_draws = after.count;
    if (ints_equal(before.data, after.data, after.count)) return NULL;
  }
  return error_new(TFO_ABORTED, "the iterator kept moving while its position was being saved");
}

static TfoError *capture_facts(Job *job, Pb__Progress *progress) {
  const Outline *outline = &job->iterator->outline;
  unsigned condition = iterator_condition(job->iterator, job->session);
  *progress = (Pb__Progress)PB__PROGRESS__INIT;
  progress->layout = outline->layout;
  progress->folded = job->iterator->data->folded;
  progress->has_folded = progress->folded != 0;
  progress->has_is_unfinal = progress->is_unfinal = (condition & IS_UNFINAL) != 0;
  progress->has_is_unguarded = progress->is_unguarded = (condition & IS_UNGUARDED) != 0;
  if (!outline->seed_count && !outline->setting_names.count) return NULL;
  TfoTensor *facts[2];
  TRY(fetch(job, FACTS, facts, COUNT_OF(facts)));
  progress->seeds = tensor_contents(facts[0]);
  progress->n_seeds = tfo_tensor_count(facts[0]);
  progress->settings = tensor_contents(facts[1]);
  progress->n_settings = tfo_tensor_count(facts[1]);
  return NULL;
}

static TfoError *pack_position(const Job *job, const Pb__Progress *progress, TfoBytes *contents) {
  if (pb__progress__get_packed_size(progress) > MESSAGE_LIMIT - 64) return too_large();
  TfoBytes state;
  TRY(message_append((TfoBytes){0}, &progress->base, &state));
  Pb__Position position = PB__POSITION__INIT;
  position.format = (char *)format;
  position.version = VERSION;
  position.lineage = job->iterator->data->lineage;
  position.state = field_of(state);
  position.checksum = checksum_of(state.data, state.size);
  TfoError *error = message_append((TfoBytes){0}, &position.base, contents);
  tfo_bytes_free(&state);
  return error;
}

static TfoError *save(Job *job, TfoBytes *position) {
  if (job->iterator->data->has_snapshot)
    return error_new(TFO_UNIMPLEMENTED,
                     "a position inside the plain snapshot op cannot be saved; "
                     "use tfo_data_snapshot");
  if (iterator_condition(job->iterator, job->session) & IS_BROKEN) return iterator_broken();
  Pb__Progress progress;
  TRY(capture_facts(job, &progress));
  TRY(capture_tracks(job, &progress));
  return pack_position(job, &progress, position);
}

TfoError *tfo_data_save_bytes(TfoDataIterator *it, TfoSession *session, TfoBytes *position) {
  if (!position) return error_invalid("tfo_data_save_bytes: position is NULL");
  *position = (TfoBytes){0};
  TRY(iterator_check(it, session));
  Job job = {.iterator = it, .session = session};
  TfoError *error = save(&job, position);
  arena_free(&job.arena);
  return error;
}

TfoError *tfo_data_save(TfoDataIterator *it, TfoSession *session, const char *path) {
  if (!path) return error_invalid("tfo_data_save: the path is NULL");
  TfoBytes position;
  TRY(tfo_data_save_bytes(it, session, &position));
  TfoError *error = file_replace(path, position);
  tfo_bytes_free(&position);
  return error;
}

static TfoError *other_steps(void) {
  return error_invalid("saved from a dataset with other steps");
}

static TfoError *check_fit(const Outline *outline, const Pb__Progress *saved,
                           const Pb__Progress *now) {
  if (saved->layout != now->layout || saved->n_settings != now->n_settings ||
      (saved->is_unguarded && !outline->has_guards))
    return other_steps();
  if (saved->folded != now->folded)
    return error_invalid("saved from a dataset that takes or batches a file's records otherwise");
  if (saved->n_seeds != now->n_seeds)
    return error_invalid("saved from a dataset in which other steps have seeds");
  for (size_t i = 0; i < now->n_settings; i++)
    if (saved->settings[i] != now->settings[i])
      return error_invalid("saved from a dataset in which a step's %s is %" PRId64 ", not %" PRId64,
                           outline->setting_names.data[i], saved->settings[i], now->settings[i]);
  return NULL;
}

static TfoError *remake(Job *job, const Pb__Progress *to) {
  TfoTensor *seeds;
  TRY(tfo_tensor_new(TFO_INT64, TFO_SHAPE((int64_t)to->n_seeds), to->seeds, &seeds));
  TRY(feed(job, to->is_unguarded ? REMAKE_AS_RELEASED : REMAKE, job->iterator->seeds, seeds));
  iterator_change(job->iterator, job->session, IS_UNGUARDED, to->is_unguarded ? IS_UNGUARDED : 0);
  return open_probes(job);
}

/* Opening first stops the old pass, whose threads and locks would get in the new one's way. The
 * draws come last, since each iterator that is opened or restored makes some. */
static TfoError *move(Job *job, const Pb__Progress *from, const Pb__Progress *to) {
  iterator_change(job->iterator, job->session, 0, IS_BROKEN);
  if (from->is_unguarded != to->is_unguarded || !ints_equal(from->seeds, to->seeds, to->n_seeds))
    TRY(remake(job, to));
  TRY(ask(job, to->is_unfinal ? OPEN_AS_RELEASED : OPEN + ELEMENTS));
  if (to->has_caches && probes_caches(job)) TRY(restore_track(job, CACHES, bytes_of(to->caches)));
  TRY(restore_track(job, ELEMENTS, bytes_of(to->elements)));
  if (job->iterator->tracks[DRAWS].op) TRY(write_draws(job, (TfoInts){to->draws, to->n_draws}));
  iterator_change(job->iterator, job->session, IS_BROKEN | IS_UNFINAL,
                  to->is_unfinal ? IS_UNFINAL : 0);
  return NULL;
}

/* An iterator that cannot go back either stays broken. */
static TfoError *move_or_go_back(Job *job, Pb__Progress *now, const Pb__Progress *saved) {
  bool can_go_back = !(iterator_condition(job->iterator, job->session) & IS_BROKEN);
  TfoError *unsaved = can_go_back ? capture_tracks(job, now) : NULL;
  if (unsaved && !(iterator_condition(job->iterator, job->session) & IS_STARTED)) return unsaved;
  tfo_error_free(unsaved);
  TfoError *error = move(job, now, saved);
  if (error && can_go_back && !unsaved) tfo_error_free(move(job, saved, now));
  return error_prefix(error, "the position does not fit");
}

/* Version 1 has the engine's state alone, for the steps as release 1.0 built them. */
static TfoError *restore_released(Job *job, Pb__Progress *now, ProtobufCBinaryData bytes) {
  IteratorState *state;
  TfoBytes migrated;
  TRY(state_parse(&job->arena, bytes_of(bytes), &state));
  released_readers_migrate(state);
  TRY(state_serialize(state, &migrated));
  Pb__Progress saved = *now;
  saved.elements = field_of(migrated);
  saved.is_unfinal = true;
  saved.is_unguarded = job->iterator->outline.has_guards;
  TfoError *error = move_or_go_back(job, now, &saved);
  tfo_bytes_free(&migrated);
  return error;
}

static TfoError *restore(Job *job, const Pb__Position *position) {
  if (!position || strcmp(position->format, format) != 0)
    return error_new(TFO_DATA_LOSS, "not an iterator's position, or a damaged one");
  if (position->version < 1 || position->version > VERSION)
    return error_new(TFO_UNIMPLEMENTED, "format version %u is not known", position->version);
  if (position->checksum != checksum_of(position->state.data, position->state.len))
    return error_new(TFO_DATA_LOSS, "damaged: the checksum does not match");
  if (position->lineage != job->iterator->data->lineage) return other_steps();
  Pb__Progress now;
  TRY(capture_facts(job, &now));
  if (position->version == 1) return restore_released(job, &now, position->state);
  Pb__Progress *saved = pb__progress__unpack(NULL, position->state.len, position->state.data);
  if (!saved) return error_new(TFO_DATA_LOSS, "damaged: its state cannot be parsed");
  TfoError *error = check_fit(&job->iterator->outline, saved, &now);
  if (!error) error = move_or_go_back(job, &now, saved);
  pb__progress__free_unpacked(saved, NULL);
  return error;
}

TfoError *tfo_data_restore_bytes(TfoDataIterator *it, TfoSession *session, TfoBytes bytes) {
  TRY(iterator_check(it, session));
  Pb__Position *position = bytes.data ? pb__position__unpack(NULL, bytes.size, bytes.data) : NULL;
  Job job = {.iterator = it, .session = session};
  TfoError *error = restore(&job, position);
  arena_free(&job.arena);
  pb__position__free_unpacked(position, NULL);
  return error;
}

TfoError *tfo_data_restore(TfoDataIterator *it, TfoSession *session, const char *path) {
  TRY(iterator_check(it, session));
  if (!path) return error_invalid("tfo_data_restore: the path is NULL");
  TfoBytes contents;
  TRY(file_read(path, MESSAGE_LIMIT, &contents));
  TfoError *error = tfo_data_restore_bytes(it, session, contents);
  tfo_bytes_free(&contents);
  return error_prefix(error, "%s", path);
}
