/* Reading datasets as text, in either mode: "1:"a" 2:"b"" is two elements of two components. */
#ifndef TESTS_DATA_READER_H
#define TESTS_DATA_READER_H

#include "support/support.h"

enum { MAX_COMPONENTS = 16, EVERYTHING = -1 };

typedef struct Reader {
  TfoDataIterator *iterator;
  TfoSession *session; /* NULL in an eager scope */
  const TfoData *data;
} Reader;

/* An iterator that has not started, and one that has. Free `session` when done. */
Reader reader_new(TfoScope *scope, const TfoData *data);
Reader reader_start(TfoScope *scope, const TfoData *data);

/* Reads up to `limit` elements, or to an error. The caller frees the text. */
TfoError *reader_text(Reader reader, int limit, char **text);

#define assert_next(reader, limit, text) check_next(reader, limit, text, TFO_OK, "", WHERE)
#define assert_next_fails(reader, before, code, message) \
  check_next(reader, EVERYTHING, before, code, message, WHERE)
void check_next(Reader reader, int limit, const char *expected, TfoCode code, const char *message,
                const char *file, int line);

/* The same for one whole pass. `before` is what comes before the error. */
#define assert_elements(scope, data, text) check_pass(scope, data, text, TFO_OK, "", WHERE)
#define assert_pass_fails(scope, data, before, code, message) \
  check_pass(scope, data, before, code, message, WHERE)
void check_pass(TfoScope *scope, const TfoData *data, const char *expected, TfoCode code,
                const char *message, const char *file, int line);

/* A build call that must give NULL, and leave an INVALID_ARGUMENT error. */
#define assert_refused(scope, call, message)                  \
  do {                                                        \
    assert_null(call);                                        \
    assert_scope_fails(scope, TFO_INVALID_ARGUMENT, message); \
  } while (0)

/* 0, 1 and so on, short of `count`. */
TfoData *numbers(TfoScope *scope, int64_t count);

/* Callbacks on an int64 scalar n: n * n; whether n is odd; the dataset of n copies of n. */
void square(TfoScope *scope, TfoOutputs element, void *user);
void is_odd(TfoScope *scope, TfoOutputs element, void *user);
void copies(TfoScope *scope, TfoOutputs element, void *user);

/* Generates 0, 10, 20 and so on: as many as the int64_t at `count`. */
TfoError *tens(int64_t index, TfoTensor **values, void *count);

/* Writes a scratch file, and returns a constant of its path. */
TfoOutput text_file(TfoScope *scope, const char *name, const char *text);

#endif
