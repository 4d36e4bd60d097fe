/* Telling text from other bytes. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <jansson.h>
#include <stdbool.h>

/* False for NULL. */
static inline bool is_utf8(const char *text) {
  json_t *checked = json_string(text);
  bool is_text = checked;
  json_decref(checked);
  return is_text;
}

#endif
