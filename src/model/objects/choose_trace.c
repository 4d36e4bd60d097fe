/* From a name such as "encoder.embed(training=True)", and a caller's inputs, to one trace. */
#include <string.h>
#include <strings.h>

#include "model/model.h"
#include "model/objects/objects.h"
#include "tensor/shape.h"

/* The object that the first `size` bytes name. A child's name may hold dots itself. */
static size_t find_object(const Objects *objects, const char *path, size_t size) {
  size_t id = 0, start = 0;
  for (size_t end = 0; end <= size; end++) {
    if (end < size && path[end] != '.') continue;
    size_t child = objects_child(objects, id, path + start, end - start);
    if (child == NO_OBJECT) continue;
    id = child;
    start = end + 1;
  }
  return start > size ? id : NO_OBJECT;
}

static const char *after_spaces(const char *text) { return text + strspn(text, " "); }

/* What follows `word` and any spaces, or NULL if `text` is NULL or does not start with it. */
static const char *after(const char *text, const char *word) {
  return text && strncmp(text, word, strlen(word)) == 0 ? after_spaces(text + strlen(word)) : NULL;
}

static bool is_keyword(const char *value) {
  return strcmp(value, "True") == 0 || strcmp(value, "False") == 0 || strcmp(value, "None") == 0;
}

/* The comma or parenthesis after "key=value", or NULL. The value may be in quotes, and Python's
 * keywords in any case. */
static const char *after_setting(const char *text, const Setting *setting) {
  text = after(after(text, setting->key), "=");
  if (!text) return NULL;
  size_t size = strlen(setting->value);
  bool is_quoted = (*text == '\'' || *text == '"') && *text != *setting->value;
  const char *value = text + is_quoted;
  if ((is_keyword(setting->value) ? strncasecmp : strncmp)(value, setting->value, size) != 0 ||
      (is_quoted && value[size] != *text))
    return NULL;
  const char *end = after_spaces(value + size + is_quoted);
  return *end == ',' || *end == ')' ? end : NULL;
}

static bool is_implied(const Setting *setting, const char *training) {
  if (training && strcmp(setting->key, "training") == 0)
    return strcmp(setting->value, training) == 0;
  return setting->is_implied;
}

/* Whether `text`, which is "" or a list in parentheses, holds only settings of the trace, and has
 * `needed` among them unless that is NULL. */
static bool spells(const char *text, const Trace *trace, const Setting *needed) {
  if (*text == '(' && after(after(text, "("), ")")) text = after(after(text, "("), ")");
  for (char opener = '('; *text == opener; opener = ',') {
    const char *end = NULL;
    const Setting *setting = trace->settings;
    for (; !end && setting < trace->settings + trace->setting_count; setting++)
      end = after_setting(after_spaces(text + 1), setting);
    if (!end) return false;
    if (setting - 1 == needed) needed = NULL;
    text = *end == ')' ? after(end, ")") : end;
    if (*end == ')') break;
  }
  return !*text && !needed;
}

static bool has_settings(const Trace *trace, const char *text, const char *training) {
  for (size_t i = 0; i < trace->setting_count; i++)
    if (!is_implied(&trace->settings[i], training) && !spells(text, trace, &trace->settings[i]))
      return false;
  return spells(text, trace, NULL);
}

typedef bool (*ShapeTest)(TfoShape given, TfoShape wanted);

static bool takes_inputs(const Trace *trace, const Wish *wish, ShapeTest fits) {
  TfoListedPorts ports = trace->parameters;
  if (trace->obstacle || ports.count != wish->input_count) return false;
  for (size_t i = 0; i < ports.count; i++) {
    TfoListedPort given = wish->input(wish->inputs, i);
    size_t at = 0;
    while (at < ports.count && strcmp(ports.data[at].key, given.key) != 0) at++;
    if (at == ports.count || given.spec.dtype != ports.data[at].spec.dtype ||
        !fits(given.spec.shape, ports.data[at].spec.shape))
      return false;
  }
  return true;
}

/* A trace that stands alone is taken whatever the inputs, so that the call names what is wrong. */
static const Trace *best_trace(Traces all, const Wish *wish, const char *text, const char *training,
                               size_t *candidates) {
  const Trace *last = NULL, *sure = NULL, *possible = NULL;
  *candidates = 0;
  for (const Trace *trace = all.data; trace < all.data + all.count; trace++) {
    if (!has_settings(trace, text, training)) continue;
    ++*candidates;
    last = trace;
    if (wish->input && !sure && takes_inputs(trace, wish, shape_implies)) sure = trace;
    if (wish->input && !possible && takes_inputs(trace, wish, shape_is_compatible))
      possible = trace;
  }
  if (*candidates == 1) return last;
  return sure ? sure : possible;
}

static TfoError *no_trace(Traces all, const Wish *wish, size_t candidates) {
  char text[2048] = "";
  FILE *file = fmemopen(text, sizeof text - 1, "w");
  if (!file) return error_no_memory();
  for (const Trace *trace = all.data; trace < all.data + all.count; trace++) {
    fprintf(file, "%s%s", trace == all.data ? "" : "; ", trace->shown.key);
    for (size_t i = 0; i < trace->parameters.count; i++)
      fprintf(file, "%s%s: %s", i ? ", " : " takes ", trace->parameters.data[i].key,
              spec_text(trace->parameters.data[i].spec).text);
  }
  fclose(file);
  if (!candidates)
    return error_new(TFO_NOT_FOUND, "'%s' was not traced with those arguments. Its traces: %s",
                     wish->name, text);
  return error_invalid(wish->input ? "no trace of '%s' takes those inputs. Its traces: %s"
                                   : "'%s' has several traces, so name one: %s",
                       wish->name, text);
}

TfoError *trace_choose(const Objects *objects, const Wish *wish, const Trace **trace) {
  *trace = NULL;
  size_t size = strcspn(wish->name, "(#"), id = find_object(objects, wish->name, size);
  if (id == NO_OBJECT || !objects->traces[id].data) return NULL;
  Traces all = objects->traces[id];
  if (!all.count)
    return error_new(
        TFO_FAILED_PRECONDITION,
        "'%s' was saved with no trace; in Python, call it before saving, or give it an "
        "input_signature",
        wish->name);
  const char *text = wish->name + size;
  for (size_t i = 0; i < all.count && (!wish->input || strchr(text, '#')); i++)
    if (strcmp(all.data[i].suffix, text) == 0) *trace = &all.data[i];
  size_t candidates = 0;
  if (!*trace && wish->training) *trace = best_trace(all, wish, text, wish->training, &candidates);
  if (!*trace && !candidates) *trace = best_trace(all, wish, text, NULL, &candidates);
  if (!*trace) return no_trace(all, wish, candidates);
  if (!(*trace)->obstacle) return NULL;
  return error_new(TFO_UNIMPLEMENTED, "%s takes or returns %s, which tfops cannot pass",
                   (*trace)->shown.key, (*trace)->obstacle);
}
