/* How a source reads its files. Stored graphs and positions hold these numbers in this order. */
#ifndef DATA_READ_SETTINGS_H
#define DATA_READ_SETTINGS_H

#include <tfops/types.h>

typedef enum FileFormat { FORMAT_LINES, FORMAT_CSV, FORMAT_RECORDS, FORMAT_COUNT } FileFormat;

typedef struct ReadFlags {
  int64_t format;
  int64_t skip_lines;
  int64_t skip_blank; /* in CSV, rows of only separators */
  int64_t separator, quotes, header, all_columns, decimal, trim;
} ReadFlags;

/* The lists have an item for each component, or for names and columns none. */
typedef struct ReadSettings {
  ReadFlags flags;
  TfoDTypes dtypes;
  TfoInts columns;
  TfoStrings names;
  TfoStrings defaults;                        /* "" where there is none */
  const char *encoding, *missing, *thousands; /* the same */
} ReadSettings;

/* A take and a batch that follow the source, and are done by its kernel. */
typedef struct FoldedSteps {
  int64_t limit; /* or -1 */
  int64_t batch; /* or 0 */
  int64_t drop_remainder;
} FoldedSteps;

/* A point between two records of a file. All zeros is its start. */
typedef struct Place {
  int64_t offset;      /* in the inflated and recoded bytes */
  int64_t fingerprint; /* of the bytes just before it */
  int64_t line;        /* how many lines or records come before it */
  int64_t mode;        /* what the format has learnt on the way */
} Place;

/* All that a saved position holds of a source. */
typedef struct Cursor {
  int64_t file;
  int64_t taken; /* elements so far, which count towards the limit */
  Place place;
} Cursor;

/* Such a struct as a list, and the length of that. */
#define NUMBER_COUNT(type_or_value) (sizeof(type_or_value) / (sizeof(int64_t)))
#define AS_NUMBERS(value) ((TfoInts){(const int64_t *)&(value), NUMBER_COUNT(value)})

#endif
