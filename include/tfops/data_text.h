/* Datasets of text and CSV files.
 *
 * `files` is a string scalar or vector of local paths, which are read in order and once for each
 * pass. A path may be a pipe, such as /dev/stdin. A file may be gzipped, be UTF-8, UTF-16 or UTF-32
 * with a byte order mark, end its lines with LF, CRLF or CR, and lack the last ending. Binary data
 * and a damaged gzip file are errors that name the file. An error comes after the elements before
 * it, and the next read gives the next element that can be read, if need be from the next file. */
#ifndef TFOPS_DATA_TEXT_H
#define TFOPS_DATA_TEXT_H

#include <tfops/data.h>

TFO_BEGIN_

typedef struct TfoDataLinesOptions {
  int field_count TFO_INIT_(4);
  int64_t skip_lines TFO_INIT_();   /* at the start of each file, such as a header */
  bool skip_blank TFO_INIT_();      /* leave out lines of nothing but white space */
  const char *encoding TFO_INIT_(); /* to turn into UTF-8, such as "CP1252"; NULL keeps the bytes */
} TFO_NAMED_ TfoDataLinesOptions;

#define TFO_DATA_LINES_FIELDS_ (.field_count = 4, .encoding = NULL)
#define TFO_DATA_LINES_DEFAULTS TFO_DEFAULTS_(TFO_DATA_LINES_FIELDS_)

/* A string scalar for each line, without its ending. */
TFO_API TfoData *tfo_data_lines_with(TfoScope *scope, TfoOutput files,
                                     const TfoDataLinesOptions *options);
#define tfo_data_lines(...) TFO_DATA_LINES_(__VA_ARGS__, )
#define TFO_DATA_LINES_(scope, files, ...)         \
  TFO_CALL_(                                       \
      tfo_data_lines_with(TFO_HERE_(scope), files, \
                          TFO_OPTIONS_(TfoDataLinesOptions, TFO_DATA_LINES_FIELDS_, __VA_ARGS__)))

/* The longest CSV record that spans lines, which bounds what an unclosed quote can swallow. */
#define TFO_DATA_MAX_CSV_BYTES (1 << 22)

typedef struct TfoDataCsvOptions {
  int field_count TFO_INIT_(14);
  char separator TFO_INIT_(',');   /* ';' and a tab are tried too, if ',' does not fit a file */
  bool quotes TFO_INIT_(true);     /* a field in double quotes may hold separators and lines */
  int64_t skip_lines TFO_INIT_();  /* at the start of each file, such as a title above the header */
  bool header TFO_INIT_();         /* the first record of each file names the columns */
  TfoStrings names TFO_INIT_();    /* the columns to read, found in each file's header */
  TfoInts columns TFO_INIT_();     /* or by position, from 0; with neither, all are read */
  TfoStrings defaults TFO_INIT_(); /* for each component, the text of a missing field, or NULL */
  const char *missing TFO_INIT_(); /* what marks a field as missing, as being empty does: "NA" */
  bool skip_empty_rows TFO_INIT_(); /* leave out records of nothing but separators */
  bool trim TFO_INIT_();            /* drop the spaces around every field, outside its quotes */
  char decimal TFO_INIT_(); /* '.' or ','; with 0, a file not split at ',' may have either */
  const char *thousands TFO_INIT_(); /* what may stand between groups of three digits: "," */
  const char *encoding TFO_INIT_();  /* as for lines */
} TFO_NAMED_ TfoDataCsvOptions;

#define TFO_DATA_CSV_FIELDS_ (.field_count = 14, .separator = ',', .quotes = true, .encoding = NULL)
#define TFO_DATA_CSV_DEFAULTS TFO_DEFAULTS_(TFO_DATA_CSV_FIELDS_)

/* An element for each record, with a scalar for each of `dtypes`: float, double, int32, int64 or
 * string. The components have the `names`, if those are given. A name also finds a column in
 * another case, and a header under a title. Blank lines are left out. A missing number without a
 * default, a field that is not of its dtype, and a record with another number of fields than the
 * file's first are errors that name the file, the line and the column. */
TFO_API TfoData *tfo_data_csv_with(TfoScope *scope, TfoOutput files, TfoDTypes dtypes,
                                   const TfoDataCsvOptions *options);
#define tfo_data_csv(...) TFO_DATA_CSV_(__VA_ARGS__, )
#define TFO_DATA_CSV_(scope, files, dtypes, ...)               \
  TFO_CALL_(tfo_data_csv_with(TFO_HERE_(scope), files, dtypes, \
                              TFO_OPTIONS_(TfoDataCsvOptions, TFO_DATA_CSV_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
