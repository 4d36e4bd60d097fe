/* Event files, which TensorBoard reads. A folder of them is one run in its charts.
 *
 * Each call appends to the file before it returns, so a kill loses nothing that was written. One
 * that fails leaves the file as it was. Any number of threads may share a writer. A tag names a
 * chart, and is UTF-8; TensorBoard groups tags by the part before their first "/". */
#ifndef TFOPS_EVENTS_H
#define TFOPS_EVENTS_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

typedef struct TfoEvents TfoEvents;

/* Begins a new file in a local folder, which it makes if need be. Older files there stay. */
TFO_API TFO_MUST_USE TfoError *tfo_events_new(const char *folder, TfoEvents **events);
TFO_API void tfo_events_free(TfoEvents *events);

/* The value is stored as a float. */
TFO_API TFO_MUST_USE TfoError *tfo_events_scalar(TfoEvents *events, const char *tag, int64_t step,
                                                 double value);

/* The elements of a bool, integer or floating tensor, in 30 buckets of one width. A NaN or an
 * infinity among them is an error. */
TFO_API TFO_MUST_USE TfoError *tfo_events_histogram(TfoEvents *events, const char *tag,
                                                    int64_t step, const TfoTensor *values);

/* One image of shape [height, width] or [height, width, channels], or several of shape [count,
 * height, width, channels], with 1 to 4 channels. Floating values run from 0 to 1, and are clipped
 * to that; uint8 values run from 0 to 255. */
TFO_API TFO_MUST_USE TfoError *tfo_events_images(TfoEvents *events, const char *tag, int64_t step,
                                                 const TfoTensor *images);

/* UTF-8 text. It is stored as it is, and TensorBoard shows it as Markdown. */
TFO_API TFO_MUST_USE TfoError *tfo_events_text(TfoEvents *events, const char *tag, int64_t step,
                                               const char *text);

/* The scope's graph, without the values of constants of over 4 KiB. Not to be called while another
 * thread builds. */
TFO_API TFO_MUST_USE TfoError *tfo_events_graph(TfoEvents *events, const TfoScope *scope);

/* Says that a run begins, or begins again, at `step`. TensorBoard then hides what the folder has
 * from that step on, such as what a killed run wrote after its last checkpoint. Call it at the
 * run's first beginning too. */
TFO_API TFO_MUST_USE TfoError *tfo_events_begin_at(TfoEvents *events, int64_t step);

TFO_END_

#endif
