/* The words of calls. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "sweep.h"

typedef struct Hint {
  const char *types; /* shell patterns, joined with | */
  const char *name;
  const char *text;
} Hint;

enum { MAX_HINTS = 8192 };
static Hint hints[MAX_HINTS];
static int hint_count;

/* `a,b=text` stands for two words. */
static void add_hints(const char *types, char *word) {
  char *text = strchr(word, '=');
  if (!text) abort();
  *text++ = '\0';
  for (char *name; (name = strsep(&word, ",")) && hint_count < MAX_HINTS;)
    hints[hint_count++] = (Hint){types, name, text};
}

void words_load(void) {
  static char *contents;
  size_t size = 0;
  FILE *file = fopen(SOURCE_DIR "/tests/sweep/calls.txt", "r");
  if (!file || getdelim(&contents, &size, '\0', file) < 0) abort();
  fclose(file);
  const char *types = NULL;
  for (char *rest = contents, *line; (line = strsep(&rest, "\n"));) {
    if (*line == '#' || !*line) continue;
    char *start = strsep(&line, " ");
    if (*start && asprintf((char **)&types, "@(%s)", start) < 0) abort();
    for (char *word; (word = strsep(&line, " "));)
      if (*word) add_hints(types, word);
  }
}

const char *word_find(const Call *call, const OpDef *def, const char *name) {
  char full[sizeof call->words->name];
  snprintf(full, sizeof full, "%s.%s", def->type, name);
  for (int i = 0; i < call->count; i++)
    if (strcmp(call->words[i].name, full) == 0) return call->words[i].text;
  for (int i = hint_count; i--;)
    if (*hints[i].name == *name && strcmp(hints[i].name, name) == 0 &&
        fnmatch(hints[i].types, def->type, FNM_EXTMATCH) == 0)
      return strcmp(hints[i].text, "?") == 0 ? NULL : hints[i].text;
  return NULL;
}

const char *word_for_input(const Call *call, const OpDef *def, const ArgDef *input) {
  const char *text = word_find(call, def, input->name);
  if (text) return text;
  if (input->dtype == TFO_RESOURCE) return "var[2,2]";
  return input->count_attr == NO_ATTR ? "[2,2]" : "[2,2]+[2,2]";
}

static const char *plain_dtype(const AttrDef *attr) {
  static const TfoDType liked[] = {TFO_FLOAT, TFO_INT32, TFO_INT64, TFO_QUINT8};
  if (attr->fallback.kind == TFO_ATTR_DTYPE) return tfo_dtype_name(attr->fallback.dtype);
  if (!attr->allowed.kind) return "float";
  TfoDTypes allowed = attr->allowed.dtypes;
  for (size_t i = 0; i < sizeof liked / sizeof *liked; i++)
    for (size_t k = 0; k < allowed.count; k++)
      if (allowed.data[k] == liked[i]) return tfo_dtype_name(liked[i]);
  return tfo_dtype_name(allowed.data[0]);
}

const char *word_for_attr(const Call *call, const OpDef *def, const AttrDef *attr) {
  const char *text = word_find(call, def, attr->name);
  if (text) return text;
  if (attr->kind == TFO_ATTR_DTYPE) return plain_dtype(attr);
  if (attr->fallback.kind) return NULL;
  switch (attr->kind) {
    case TFO_ATTR_DTYPES: return plain_dtype(attr);
    case TFO_ATTR_STRING: return attr->allowed.kind ? attr->allowed.strings.data[0] : "a";
    case TFO_ATTR_SHAPE:
    case TFO_ATTR_SHAPES: return "[2,2]";
    case TFO_ATTR_INTS: return "1,1,1,1";
    case TFO_ATTR_FUNCTION:
    case TFO_ATTR_FUNCTIONS: return "int64>int64";
    case TFO_ATTR_INT: return "2";
    case TFO_ATTR_BOOL: return "0";
    default: return "1";
  }
}

static void set(Call *call, const char *type, const char *name, const char *text) {
  Word word;
  snprintf(word.name, sizeof word.name, "%s%s%s", type, *type ? "." : "", name);
  snprintf(word.text, sizeof word.text, "%s", text);
  int at = 0;
  while (at < call->count && strcmp(call->words[at].name, word.name) != 0) at++;
  if (at == MAX_WORDS) return;
  call->words[at] = word;
  call->count += at == call->count;
}

void word_set(Call *call, const OpDef *def, const char *name, const char *text) {
  set(call, def->type, name, text);
}

bool call_read(char *line, Call *call) {
  call->count = 0;
  tfo_error_free(def_find(strsep(&line, " \n"), &call->def));
  for (char *text; call->def && (text = strsep(&line, " \n")) && *text;) {
    const char *name = strsep(&text, "=");
    if (!text) return false;
    set(call, strchr(name, '.') ? "" : call->def->type, name, text);
  }
  return call->def;
}

void call_print(const Call *call, FILE *file) {
  fputs(call->def->type, file);
  size_t length = strlen(call->def->type);
  for (const Word *word = call->words; word < call->words + call->count; word++) {
    bool is_own = strncmp(word->name, call->def->type, length) == 0 && word->name[length] == '.';
    fprintf(file, " %s=%s", word->name + (is_own ? length + 1 : 0), word->text);
  }
}

void parts_read(const char *text, const char *separator, Parts *parts) {
  snprintf(parts->text, sizeof parts->text, "%s", strcmp(text, "-") == 0 ? "" : text);
  parts->count = 0;
  for (char *rest = parts->text; rest && *rest && parts->count < MAX_ITEMS;)
    parts->at[parts->count++] = strsep(&rest, separator);
}
