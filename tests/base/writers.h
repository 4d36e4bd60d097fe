/* Every call that writes files, behind one interface. Each can write two versions of its data. */
#ifndef TESTS_BASE_WRITERS_H
#define TESTS_BASE_WRITERS_H

#include "support/support.h"

typedef struct Writer {
  const char *name;
  TfoError *(*write)(const char *path, int version); /* 1 or 2; all its files start with `path` */
  int (*read)(const char *path);                     /* the version, which must be whole */
  int share;                                         /* of every hundred faults */
  bool is_undone_by_error;                           /* after an error, the old data is there */
  bool moves_several_files; /* so the old data can be put back only while renames work */
} Writer;

/* It ends on a row of zeros. */
extern const Writer writers[];

/* For cmocka_run_group_tests. */
int set_up_writers(void **state);
int tear_down_writers(void **state);

#endif
