/* A profile in the Trace Event Format: a process for each device, and an event for each call. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "profile/private.h"

enum { DIGITS = 14 };

/* JSON cannot hold a text that is not UTF-8, as the name of a source file may be. */
static json_t *text_or_blank(const char *text) {
  json_t *value = json_string(text);
  return value ? value : json_string("");
}

static json_t *device_event(const TfoProfile *profile, size_t device) {
  return json_pack("{ss ss sI s{so}}", "ph", "M", "name", "process_name", "pid", (json_int_t)device,
                   "args", "name", text_or_blank(profile->devices.data[device]));
}

/* Times are in microseconds. */
static json_t *span_event(const Span *span, int64_t origin) {
  const TfoProfileOp *op = &span->node->op;
  return json_pack("{ss so si sI sf sf s{so so}}", "ph", "X", "name", text_or_blank(op->type),
                   "pid", span->device, "tid", (json_int_t)span->thread, "ts",
                   1e-3 * (double)(span->start - origin), "dur", 1e-3 * (double)span->duration,
                   "args", "name", text_or_blank(op->name), "line", text_or_blank(op->line));
}

static json_t *all_events(const TfoProfile *profile) {
  int64_t origin = INT64_MAX;
  for (size_t i = 0; i < profile->spans.count; i++)
    if (profile->spans.data[i].start < origin) origin = profile->spans.data[i].start;
  json_t *events = json_array();
  bool is_whole = true;
  for (size_t i = 0; is_whole && i < profile->devices.count; i++)
    is_whole = json_array_append_new(events, device_event(profile, i)) == 0;
  for (size_t i = 0; is_whole && i < profile->spans.count; i++)
    is_whole = json_array_append_new(events, span_event(&profile->spans.data[i], origin)) == 0;
  if (is_whole) return events;
  json_decref(events);
  return NULL;
}

TfoError *tfo_profile_save_trace(const TfoProfile *profile, const char *path) {
  if (!profile) return error_invalid("the profile is NULL");
  json_t *trace = json_pack("{so}", "traceEvents", all_events(profile));
  char *text = json_dumps(trace, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
  json_decref(trace);
  TfoError *error = text ? file_replace(path, (TfoBytes){text, strlen(text)}) : error_no_memory();
  free(text);
  return error;
}
