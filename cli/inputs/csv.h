/* The parts of reading an input from CSV. */
#ifndef CLI_INPUTS_CSV_H
#define CLI_INPUTS_CSV_H

#include "reader.h"

typedef struct CsvSettings {
  TfoDataCsvOptions options;
  bool has_header_flag; /* the user has said whether there is a header */
  const char *fallback; /* the text of a missing field, or NULL */
} CsvSettings;

/* Reads each OPTION=VALUE of --csv. */
TFO_MUST_USE TfoError *csv_settings_read(TfoStrings texts, CsvSettings *settings);

/* Where the numbers in a file are, which the library's reader must be told. */
typedef struct CsvSurvey {
  int64_t skip_lines; /* those of the title and the header too */
  int64_t first_column;
  int64_t width; /* from the first column on */
} CsvSurvey;

TFO_MUST_USE TfoError *csv_survey(const char *path, const CsvSettings *settings, CsvSurvey *survey);

#endif
