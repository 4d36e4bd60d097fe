/* What write.c stores and the tests open again. A release has written files from each of these, so
 * none may change. Paths are relative, since positions hold them: run in the files' folder. */
#ifndef TESTS_STORED_SUBJECTS_H
#define TESTS_STORED_SUBJECTS_H

#include "support/support.h"

/* The squares of 0 to 11, and the same drawn from a buffer of 6. */
enum { SQUARE_COUNT = 12 };
TfoData *squares(TfoScope *scope);
TfoData *shuffled_squares(TfoScope *scope);

/* The five words "one" to "five", from two files of which the second starts at "three". The CSV
 * files have each word's number before it. */
TfoData *words_in_lines(TfoScope *scope);
TfoData *words_in_csv(TfoScope *scope);
TfoData *words_in_records(TfoScope *scope);

/* How many elements were read before a position was saved. */
enum { ELEMENTS_BEFORE = 3 };

/* The file for a position: "lines-graph.position". The text lasts until the next call. */
const char *position_file(TfoScope *scope, const char *subject);

/* A table [[1, 2], [3, 4]] for each rule, under its name in `rule_names`. */
enum { RULE_COUNT = TFO_EMBEDDING_FTRL + 1 };
extern const char *const rule_names[RULE_COUNT];

typedef struct Tables {
  TfoEmbedding *embedding;
  TfoOp *step; /* gives row 1 of each table the gradient [2, 4], at the rate 0.5 */
  TfoSession *session;
} Tables;

/* In a graph. The caller frees the session. */
Tables tables_new(TfoScope *scope);
void tables_step(Tables tables);

#endif
