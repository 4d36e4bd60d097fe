/* An event file is a TFRecord file of Event messages, which grows while TensorBoard reads it. */
#ifndef IO_EVENT_FILE_H
#define IO_EVENT_FILE_H

#include <tfops/events.h>

#include "event.pb-c.h"

/* Stamps the event with the step and the time, and appends it. `events` may be NULL, which is an
 * error. */
TFO_MUST_USE TfoError *event_append(TfoEvents *events, int64_t step, Pb__Event event);

#endif
