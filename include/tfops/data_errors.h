/* Going on after a bad record, image or file, with an account of what was left out. */
#ifndef TFOPS_DATA_ERRORS_H
#define TFOPS_DATA_ERRORS_H

#include <tfops/data.h>

TFO_BEGIN_

/* The errors that were ignored, over all passes and sessions, by the steps that were given the log.
 * Steps run ahead of their reader, so it may be ahead too. Any thread may read it. */
typedef struct TfoDataErrorLog TfoDataErrorLog;

/* A log counts all errors, and keeps the first so many. */
#define TFO_DATA_MAX_LOGGED 1000

/* The root scope owns it. NULL after an error. */
TFO_API TfoDataErrorLog *tfo_data_error_log(TfoScope *scope);

/* 0 for NULL. */
TFO_API int64_t tfo_data_error_count(const TfoDataErrorLog *log);

/* Error number `index`, from 0, which stays the log's; NULL if it has none. The message starts with
 * the element's number in its pass. After maps it also shows the short strings, such as a path,
 * that the first of them was given. */
TFO_API const TfoError *tfo_data_error_at(const TfoDataErrorLog *log, int64_t index);

typedef struct TfoDataIgnoreErrorsOptions {
  int field_count TFO_INIT_(3);
  TfoDataErrorLog *log TFO_INIT_();
  int64_t most_in_a_row TFO_INIT_(10000); /* a later one is an error, as the input may never work */
} TFO_NAMED_ TfoDataIgnoreErrorsOptions;

#define TFO_DATA_IGNORE_ERRORS_FIELDS_ (.field_count = 3, .most_in_a_row = 10000)
#define TFO_DATA_IGNORE_ERRORS_DEFAULTS TFO_DEFAULTS_(TFO_DATA_IGNORE_ERRORS_FIELDS_)

/* The elements of `input` that do not fail. Put it before a batch, which fails as a whole. It
 * ignores the codes that bad data gives: INVALID_ARGUMENT, DATA_LOSS, NOT_FOUND, PERMISSION_DENIED
 * and UNKNOWN. Any other, such as a cancel or a lack of memory, stays an error. */
TFO_API TfoData *tfo_data_ignore_errors_with(TfoScope *scope, const TfoData *input,
                                             const TfoDataIgnoreErrorsOptions *options);
#define tfo_data_ignore_errors(...) TFO_DATA_IGNORE_ERRORS_(__VA_ARGS__, )
#define TFO_DATA_IGNORE_ERRORS_(scope, input, ...) \
  TFO_CALL_(tfo_data_ignore_errors_with(           \
      TFO_HERE_(scope), input,                     \
      TFO_OPTIONS_(TfoDataIgnoreErrorsOptions, TFO_DATA_IGNORE_ERRORS_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
