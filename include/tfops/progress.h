/* The parts of a training loop that need no model: a progress bar, early stopping, and Ctrl-C. */
#ifndef TFOPS_PROGRESS_H
#define TFOPS_PROGRESS_H

#include <stdio.h>
#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

/* The value of a loss or a metric. */
typedef struct TfoScore {
  const char *name;
  double value;
} TfoScore; /* frozen */

typedef struct TfoScores {
  const TfoScore *data;
  size_t count;
} TfoScores;

#define TFO_SCORES(...) TFO_LIST_(TfoScores, TfoScore, __VA_ARGS__)
#define TFO_NO_SCORES TFO_EMPTY_(TfoScores, TfoScore)

/* A progress bar with the time left, for one thread at a time. A terminal gets one line, redrawn at
 * most ten times a second. Any other file gets a plain line every ten seconds. The text is for
 * people, and its form may change. Each call takes a NULL bar, and then does nothing. */
typedef struct TfoProgress TfoProgress;

/* `file` must outlive the bar. Errors in writing to it are ignored. */
TFO_API TFO_MUST_USE TfoError *tfo_progress_new(FILE *file, TfoProgress **progress);

/* Clears a bar that has not ended. */
TFO_API void tfo_progress_free(TfoProgress *progress);

/* Begins a stretch of `total` steps, such as an epoch; -1 is an unknown number. */
TFO_API void tfo_progress_begin(TfoProgress *progress, const char *title, int64_t total);

/* Notes that `done` of the steps are taken. It is cheap enough to call after each. */
TFO_API void tfo_progress_update(TfoProgress *progress, int64_t done, TfoScores scores);

/* Replaces the bar with a line that stays. */
TFO_API void tfo_progress_end(TfoProgress *progress, int64_t done, TfoScores scores);

/* Writes a line of the caller's own, above the bar. */
TFO_API void tfo_progress_note(TfoProgress *progress, const char *text);

/* Early stopping, as in Keras. Set the first three fields, and start the rest as zeros. */
typedef struct TfoEarlyStop {
  int64_t patience TFO_INIT_(); /* values in a row without a new best; 0 never stops */
  double min_delta TFO_INIT_(); /* by how much a value must beat the best */
  bool maximize TFO_INIT_();
  bool has_best TFO_INIT_();
  double best TFO_INIT_();
  int64_t waited TFO_INIT_(); /* values since the best */
} TfoEarlyStop;               /* frozen */

/* Notes a value, and tells whether it is the new best. A NaN never is. */
TFO_API bool tfo_early_stop_note(TfoEarlyStop *stop, double value);
TFO_API bool tfo_early_stop_is_due(const TfoEarlyStop *stop);

/* Between these two calls SIGINT and SIGTERM are only noted, unless the program ignores them, so
 * that a loop can save and stop. Another such signal, a second or more after the first, does what
 * it did before. The pairs nest, on any threads, and the last end puts the old handlers back. */
TFO_API void tfo_interrupt_begin(void);
TFO_API void tfo_interrupt_end(void);

/* The signal that was noted, or 0. It is 0 again after the last end. */
TFO_API int tfo_interrupt_signal(void);

TFO_END_

#endif
