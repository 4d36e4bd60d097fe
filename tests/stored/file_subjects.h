/* Pipelines over files of the numbers from 0 up, which are long enough to be read in several
 * pieces. A release saved positions in them, and a graph that reads them. */
#ifndef TESTS_STORED_FILE_SUBJECTS_H
#define TESTS_STORED_FILE_SUBJECTS_H

#include "support/support.h"

enum { NUMBERS_PER_FILE = 1200, FILE_SUBJECT_COUNT = 5, STOP_COUNT = 4 };

/* Writes two files of each kind to the current folder. */
void write_number_files(void);

/* Element i has `batch` numbers from `batch` * i on, short of 2 * NUMBERS_PER_FILE. */
typedef struct FileSubject {
  const char *name;
  TfoData *(*build)(TfoScope *s);
  int batch;
} FileSubject;

extern const FileSubject file_subjects[FILE_SUBJECT_COUNT];

/* How many elements were asked for before a position was saved: from none to more than all. */
int elements_before(const FileSubject *subject, int stop, int stop_count);

/* "<name>-<stop>.position". The text lasts until the next call. */
const char *stop_file(const FileSubject *subject, int stop);

#endif
