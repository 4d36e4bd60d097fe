#include "manifest.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "tool.h"

const char *entry_text(const json_t *entry, const char *key) {
  return json_string_value(json_object_get(entry, key));
}

json_t *manifest_parse(const char *text, const char *source) {
  json_t *manifest = tool_keep(json_object());
  for (int line = 1; *text; line++) {
    size_t size = strcspn(text, "\n");
    if (strspn(text, " \t\r") < size) {
      json_error_t error;
      json_t *entry = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
      if (!entry) tool_fail("%s:%d: %s", source, line, error.text);
      const char *type = entry_text(tool_keep(entry), "op");
      if (!type) tool_fail("%s:%d: the line has no \"op\"", source, line);
      if (json_object_get(manifest, type)) tool_fail("%s:%d: %s comes twice", source, line, type);
      json_object_set(manifest, type, entry);
    }
    text += size + (text[size] == '\n');
  }
  return manifest;
}

json_t *manifest_load(const char *path) { return manifest_parse(tool_read(path), path); }

static int compare_texts(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **manifest_types(json_t *manifest) {
  const char **types = (const char **)tool_allocate(json_object_size(manifest), sizeof *types);
  size_t count = 0;
  for (void *at = json_object_iter(manifest); at; at = json_object_iter_next(manifest, at)) {
    types[count++] = json_object_iter_key(at);
  }
  qsort((void *)types, count, sizeof *types, compare_texts);
  return types;
}

const char *manifest_spell(const json_t *value) {
  const size_t flags =
      JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(FLT_DECIMAL_DIG);
  size_t size = json_dumpb(value, NULL, 0, flags);
  char *text = tool_allocate(size + 1, 1);
  json_dumpb(value, text, size, flags);
  return text;
}

void manifest_save(json_t *manifest, const char *path) {
  Draft draft;
  FILE *file = draft_open(&draft);
  const char **types = manifest_types(manifest);
  for (size_t i = 0; i < json_object_size(manifest); i++) {
    fprintf(file, "%s\n", manifest_spell(json_object_get(manifest, types[i])));
  }
  draft_commit(&draft, path);
}
