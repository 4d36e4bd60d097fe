/* One file of a source, read record by record from a given place. */
#ifndef DATA_READ_OPEN_FILE_H
#define DATA_READ_OPEN_FILE_H

#include "data/read/csv.h"
#include "io/text_stream.h"

typedef enum Found { FOUND_ROW, FOUND_NOTHING, FOUND_END } Found;

/* The fields are for the formats. */
typedef struct OpenFile {
  const ReadSettings *settings;
  char *path;
  Stream *stream;
  size_t stage; /* how far the opening has come */
  Place from;
  int64_t line, mode; /* as in a Place */
  int64_t blamed;     /* the line or record that an error is about, counted from 0; or -1 */

  Text text;
  VECTOR(char) scratch;
  CsvParser csv;
  int64_t layout_line; /* the CSV record that showed the layout */
} OpenFile;

/* `patience` is as for stream_open. Close the file after an error too. */
TFO_MUST_USE TfoError *file_open(OpenFile *file, const ReadSettings *settings, TfoBytes path,
                                 Place from, const int *patience);

/* Leaves it zeroed, and takes a zeroed one. */
void file_close(OpenFile *file);

/* Adds at most one row. After an error `found` tells whether the file has ended, or can be read on.
 * Errors name the file and the place, but for a stall. */
TFO_MUST_USE TfoError *file_next(OpenFile *file, Rows *rows, Found *found);

/* Where the file stands, after a row or a bad record. */
Place file_place(const OpenFile *file);

/* What each format provides. All can be called again after a stall. A `next` consumes one line or
 * record at most. If it fails after consuming something, the file can be read on. */
TFO_MUST_USE TfoError *lines_begin(OpenFile *file);
TFO_MUST_USE TfoError *lines_next(OpenFile *file, Rows *rows, Found *found);
TFO_MUST_USE TfoError *csv_begin(OpenFile *file);
TFO_MUST_USE TfoError *csv_next(OpenFile *file, Rows *rows, Found *found);

/* The CSV record that starts `start` bytes into what the stream holds. */
typedef struct CsvRecord {
  TfoBytes text; /* without its ending */
  size_t end;    /* in the held bytes, after its ending; `start` at the end of the file */
  int64_t line_count;
  size_t first_line_end;
  bool is_open; /* a quote is not closed by the end of the file, or within the limit */
} CsvRecord;

TFO_MUST_USE TfoError *csv_peek(OpenFile *file, size_t start, CsvRecord *record);

/* Splits it into the parser's fields. */
TFO_MUST_USE TfoError *csv_split_record(OpenFile *file, const CsvRecord *record);

#endif
