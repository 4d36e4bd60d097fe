#include "data/read/block_reader.h"

#include "data/read/open_file.h"

/* A block ends with the first element that reaches either. */
enum { BLOCK_ROWS = 1024, BLOCK_FILE_BYTES = 1 << 18 };

/* How long to wait for a pipe, before giving the engine a chance to cancel the read. */
enum { PATIENCE_MS = 50 };

struct BlockReader {
  Arena arena;
  ReadSettings settings;
  FoldedSteps steps;
  size_t element_rows;

  int64_t file_index, taken;
  Place from; /* where to open the file */
  OpenFile file;
  int patience;

  /* The rows before `given` are gone, and those from `whole` on are less than an element. */
  Rows rows;
  size_t given, whole;
  int64_t bytes;   /* that those rows took in their files */
  Cursor settled;  /* at `whole` */
  TfoError *fault; /* which comes after the rows */
};

TfoError *block_reader_new(Arena *arena, const ReadSettings *settings, FoldedSteps steps,
                           Cursor from, BlockReader **result) {
  BlockReader *reader = *result = malloc(sizeof *reader);
  if (!reader) {
    arena_free(arena);
    return error_no_memory();
  }
  *reader = (BlockReader){.arena = *arena,
                          .settings = *settings,
                          .steps = steps,
                          .element_rows = steps.batch ? steps.batch : 1,
                          .file_index = from.file,
                          .taken = from.taken,
                          .from = from.place,
                          .settled = from};
  TfoError *error = rows_begin(&reader->rows, settings->dtypes);
  if (!error) return NULL;
  block_reader_free(reader);
  *result = NULL;
  return error;
}

void block_reader_free(void *object) {
  BlockReader *reader = object;
  file_close(&reader->file);
  rows_free(&reader->rows);
  tfo_error_free(reader->fault);
  arena_free(&reader->arena);
  free(reader);
}

static void settle(BlockReader *reader) {
  Place place = reader->file.stream ? file_place(&reader->file) : reader->from;
  reader->settled = (Cursor){reader->file_index, reader->taken, place};
  reader->whole = reader->rows.count;
}

static bool has_ended(const BlockReader *reader, const TfoTensor *files) {
  return (uint64_t)reader->file_index >= tfo_tensor_count(files) ||
         (reader->steps.limit >= 0 && reader->taken >= reader->steps.limit);
}

static bool is_full(const BlockReader *reader) {
  return reader->whole == reader->rows.count && reader->whole &&
         (reader->whole >= BLOCK_ROWS || reader->bytes >= BLOCK_FILE_BYTES);
}

static TfoError *read_row(BlockReader *reader, const TfoTensor *files, Found *found) {
  OpenFile *file = &reader->file;
  *found = FOUND_END;
  if (!file->stream)
    TRY(file_open(file, &reader->settings, tfo_tensor_string(files, reader->file_index),
                  reader->from, &reader->patience));
  int64_t start = stream_offset(file->stream);
  TRY(file_next(file, &reader->rows, found));
  if (*found != FOUND_ROW) return NULL;
  reader->bytes += stream_offset(file->stream) - start;
  reader->taken++;
  if (reader->rows.count - reader->whole == reader->element_rows) settle(reader);
  return NULL;
}

static void gather(BlockReader *reader, const TfoTensor *files) {
  while (!reader->fault && !has_ended(reader, files) && !is_full(reader)) {
    reader->patience = reader->whole > reader->given ? 0 : PATIENCE_MS;
    Found found;
    TfoError *error = read_row(reader, files, &found);
    if (found == FOUND_END) {
      file_close(&reader->file);
      reader->file_index++;
      reader->from = (Place){0};
    }
    if (error && stream_stalled(error)) {
      tfo_error_free(error);
      return;
    }
    reader->fault = error;
  }
}

/* As in the engine's batch, a fault takes the rows of the unfinished batch with it. */
TfoError *block_reader_next(BlockReader *reader, const TfoTensor *files, Block *block,
                            TfoTensor **components) {
  *block = (Block){0};
  gather(reader, files);
  int64_t shape[] = {(int64_t)((reader->whole - reader->given) / reader->element_rows),
                     reader->steps.batch};
  if (!shape[0] && (reader->fault || has_ended(reader, files))) {
    int64_t left = (int64_t)(reader->rows.count - reader->whole);
    if (left && !reader->fault && !reader->steps.drop_remainder) shape[0] = 1, shape[1] = left;
    block->is_end = !shape[0] && !reader->fault;
    block->fault = reader->fault;
    reader->fault = NULL;
    settle(reader);
  }
  block->after = reader->settled;
  size_t first = reader->given;
  reader->given = reader->whole;
  TRY(rows_to_tensors(&reader->rows, first, (TfoShape){shape, reader->steps.batch ? 2 : 1},
                      components));
  if (reader->given == reader->rows.count)
    reader->rows.count = reader->given = reader->whole = reader->bytes = 0;
  return NULL;
}
