/* Each source was a FlatMap over a TensorSlice of paths. For one file it made these steps, of which
 * those in brackets were not always there:
 *
 *   records  TFRecord
 *   lines    [Unbatch::Map::BatchV2::] [Concatenate[n]::...] [FiniteSkip::] TextLine
 *   CSV      Unbatch::Scan::Concatenate[0]::BatchV2:: and then as for lines */
#include "data/released/position.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/checksum.h"
#include "base/path.h"
#include "data/read/open_file.h"

_Static_assert(sizeof(ReleasedCursor) != sizeof(Cursor), "the size tells them apart");

/* How many lines went through a function at once. */
enum { MOST_HELD = 1024 };

/* The parts of the CSV parser's first state tensor. */
enum { PROGRESS_LINE, PROGRESS_OPEN_LINE };

static uint32_t with_number(uint32_t lineage, int64_t number) {
  return checksum_extend(lineage, &number, sizeof number);
}

static uint32_t with_step(uint32_t lineage, const char *type, TfoDTypes dtypes) {
  lineage = checksum_extend(lineage, type, strlen(type));
  for (size_t i = 0; i < dtypes.count; i++) lineage = with_number(lineage, dtypes.data[i]);
  return lineage;
}

static uint32_t with_text_step(uint32_t lineage, const char *type) {
  return with_step(lineage, type, TFO_DTYPES(TFO_STRING));
}

static uint32_t lineage_of_file(const ReadSettings *settings) {
  if (settings->flags.format == FORMAT_RECORDS) return with_text_step(0, "TFRecordDataset");
  uint32_t all = with_text_step(0, "TextLineDataset"), lines = with_text_step(all, "SkipDataset");
  if (!settings->flags.skip_lines) {
    uint32_t first = with_text_step(with_text_step(all, "TakeDataset"), "MapDataset");
    lines =
        with_text_step(with_number(with_text_step(first, "ConcatenateDataset"), lines), "Gather");
  }
  uint32_t batches = with_text_step(lines, "BatchDatasetV2");
  if (settings->flags.format == FORMAT_LINES)
    return settings->flags.skip_blank
               ? with_text_step(with_text_step(batches, "MapDataset"), "UnbatchDataset")
               : lines;
  batches = with_number(with_text_step(batches, "ConcatenateDataset"),
                        with_text_step(0, "TensorDataset"));
  return with_step(with_step(batches, "ScanDataset", settings->dtypes), "UnbatchDataset",
                   settings->dtypes);
}

uint32_t released_lineage(const ReadSettings *settings) {
  uint32_t paths = with_text_step(0, "TensorSliceDataset");
  return with_number(with_step(paths, "FlatMapDataset", settings->dtypes),
                     lineage_of_file(settings));
}

static bool is_step(const char *path, const char *name) {
  const char *colon = strrchr(path, ':');
  return colon && strcmp(colon + 1, name) == 0;
}

static ReleasedCursor at_start_of(int64_t file) { return (ReleasedCursor){.file = file}; }

/* A file with a byte order mark had two readers. A step drops its reader at the end of the file. */
static int64_t offset_under(IteratorState *state, const char *prefix) {
  int64_t offset = -1;
  for (size_t i = 0; i < state_entry_count(state); i++) {
    const char *path = state_entry_path(state, i);
    const char *key = is_step(path, "TextLine") ? "current_pos" : "offset";
    if (strncmp(path, prefix, strlen(prefix)) != 0 || !state_has(state, path, "current_file_index"))
      continue;
    bool has_ended = state_int(state, path, "current_file_index", 0, 0) > 0;
    int64_t here = has_ended ? INT64_MAX : state_int(state, path, key, 0, 0);
    if (here > offset) offset = here;
  }
  return offset < 0 ? INT64_MAX : offset;
}

static ReleasedCursor inside_file(IteratorState *state, const char *flat_map, int64_t file) {
  Path prefix = path_format("%s[%" PRId64 "]::", flat_map, file);
  Path unbatch = path_format("%sUnbatch", prefix.text),
       scan = path_format("%s::Scan", unbatch.text);
  ReleasedCursor cursor = {file, .offset = offset_under(state, prefix.text), .line = INT64_MAX};
  cursor.held = state_int(state, unbatch.text, "n", 0, 0) -
                state_int(state, unbatch.text, "current_index", 0, 0);
  if (!state_has(state, scan.text, "state[0]"))
    return cursor.offset == INT64_MAX && !cursor.held ? at_start_of(file + 1) : cursor;

  /* The parser may have stopped short of the offset, at a bad or unfinished record. */
  int64_t open_line = state_int(state, scan.text, "state[0]", PROGRESS_OPEN_LINE, 0);
  cursor.line =
      open_line ? open_line - 1 : state_int(state, scan.text, "state[0]", PROGRESS_LINE, 0);
  return cursor;
}

static bool of_flat_map(IteratorState *state, const char *path, ReleasedCursor *cursor) {
  if (!state_has(state, path, NULL)) return false;
  *cursor = at_start_of(INT64_MAX);
  if (state_int(state, path, "exhausted", 0, 0)) return true;
  int64_t begun = state_int(state, path, "element_index", 0, 0);
  bool is_between = state_int(state, path, "current_element_iterator_uninitialized", 0, 0);
  *cursor = is_between ? at_start_of(begun) : inside_file(state, path, begun - 1);
  return state_has(state, path_format("%s::TensorSlice", path).text, NULL);
}

static bool has_ended(IteratorState *state, const char *path, ReleasedCursor *cursor) {
  *cursor = at_start_of(INT64_MAX);
  return state_int(state, path, "input_impl_empty", 0, 0);
}

/* Today a batch, and a take before it, are a part of the source. */
static bool of_batch(IteratorState *state, const char *path, ReleasedCursor *cursor) {
  Path take = path_format("%s::FiniteTake", path);
  if (has_ended(state, path, cursor) || has_ended(state, take.text, cursor)) return true;
  bool takes = state_has(state, take.text, NULL);
  if (!of_flat_map(state, path_format("%s::FlatMap", takes ? take.text : path).text, cursor))
    return false;
  cursor->taken = state_int(state, take.text, "i", 0, 0);
  return true;
}

/* In the place of the step at `path`, and with no block yet. */
static void add_source(IteratorState *state, const char *path, ReleasedCursor cursor) {
  Path unbatch = path_format("%.*sUnbatch", (int)(strrchr(path, ':') + 1 - path), path);
  Path until_end = path_format("%s::Map::TakeWhile", unbatch.text);
  Path scan = path_format("%s::Scan", until_end.text);
  state_set_int(state, unbatch.text, "input_impl_empty", false);
  state_set_int(state, unbatch.text, "current_index", 0);
  state_set_int(state, unbatch.text, "n", 0);
  state_set_int(state, until_end.text, "input_impl_empty", false);
  state_set_int(state, scan.text, "state_size", 1);
  state_set_ints(state, scan.text, "state[0]", AS_NUMBERS(cursor));
  state_set_int(state, path_format("%s::Range", scan.text).text, "next", 0);
}

void released_readers_migrate(IteratorState *state) {
  for (size_t i = 0, count = state_entry_count(state); i < count; i++) {
    const char *path = state_entry_path(state, i);
    ReleasedCursor cursor;
    if (is_step(path, "FlatMap") ? of_flat_map(state, path, &cursor)
                                 : is_step(path, "BatchV2") && of_batch(state, path, &cursor))
      add_source(state, path, cursor);
  }
}

/* `places` is a ring with the place after each of the last rows, or at first the file's start. */
static TfoError *replay(OpenFile *file, Rows *rows, ReleasedCursor old, Place *places,
                        Place *place) {
  int64_t count = 0;
  for (bool is_there = false; !is_there;) {
    Found found;
    rows->count = 0;
    TRY(file_next(file, rows, &found));
    Place here = file_place(file);
    if (found == FOUND_ROW && here.offset <= old.offset && here.line <= old.line)
      places[++count % (old.held + 1)] = here;
    is_there = here.offset >= old.offset || here.line >= old.line;
    if (found == FOUND_END && !is_there && old.offset != INT64_MAX) count = -1;
    is_there |= found == FOUND_END;
  }
  if (count < old.held)
    return error_new(TFO_FAILED_PRECONDITION,
                     "%s: the file has changed since the position was saved", file->path);
  *place = places[(count - old.held) % (old.held + 1)];
  return NULL;
}

TfoError *released_cursor_convert(const ReadSettings *settings, const TfoTensor *files,
                                  ReleasedCursor old, Cursor *cursor) {
  *cursor = (Cursor){old.file, .taken = old.taken};
  if (!old.offset || old.line <= settings->flags.skip_lines ||
      (uint64_t)old.file >= tfo_tensor_count(files))
    return NULL;
  if (old.held < 0 || old.held > MOST_HELD) return error_invalid("the position is malformed");
  Place *places = calloc(old.held + 1, sizeof *places);
  if (!places) return error_no_memory();
  OpenFile file = {0};
  Rows rows;
  TfoError *error = rows_begin(&rows, settings->dtypes);
  if (!error)
    error = file_open(&file, settings, tfo_tensor_string(files, old.file), (Place){0}, NULL);
  if (!error) error = replay(&file, &rows, old, places, &cursor->place);
  file_close(&file);
  rows_free(&rows);
  free(places);
  return error;
}
