/* Turning lines into CSV records. The engine's parsers stop at a blank line, or at a line break in
 * quotes, and their errors say neither which file nor which record. */
#ifndef DATA_CSV_H
#define DATA_CSV_H

#include "graph/kernel_op.h"

/* The op takes the state of a file, a batch of its lines and the format, and gives the new state
 * and a vector for each column. An empty batch marks the end of the file. */
extern const Kernel csv_kernel;

typedef enum CsvInput {
  CSV_PROGRESS, /* int64: a CsvProgress, then the column of each component */
  CSV_PENDING,  /* the lines so far of a record whose quote is open */
  CSV_FAULT,    /* an error that waits until the records before it have been read */
  CSV_LINES,
  CSV_PATH,
  CSV_DIALECT,  /* int64: a CsvDialect */
  CSV_NAMES,    /* of each component's column, or none */
  CSV_DEFAULTS, /* for each component; empty where there is none */
  CSV_MISSING,
  CSV_STATE_COUNT = CSV_LINES
} CsvInput;

typedef struct CsvProgress {
  int64_t line;      /* lines read */
  int64_t open_line; /* where the pending record starts, or 0 */
  int64_t width;     /* fields in the first record, or 0 before it */
} CsvProgress;

typedef struct CsvDialect {
  int64_t separator, quotes, header, all_columns;
} CsvDialect;

#define CSV_PROGRESS_COUNT (sizeof(CsvProgress) / sizeof(int64_t))
#define CSV_DIALECT_COUNT (sizeof(CsvDialect) / sizeof(int64_t))

/* Without the spaces and tabs around it. */
TfoBytes csv_trim(TfoBytes text);

/* Whether a quote is open after a line, given whether one was before it. */
bool csv_ends_in_quotes(const CsvDialect *dialect, TfoBytes line, bool open);

/* Takes the field at `*cursor` from a whole record, unquoting it in place, and moves past it: to
 * NULL after the last. False if text follows the closing quote. */
bool csv_take_field(const CsvDialect *dialect, char **cursor, char *end, TfoBytes *field);

/* Stores a float, double, int32 or int64. Returns NULL, or what is wrong with the text. */
const char *csv_number(TfoBytes text, TfoDType dtype, void *number);

#endif
