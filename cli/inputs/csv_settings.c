/* --csv OPTION=VALUE. The options have the names of the library's, which its errors mention. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "csv.h"

typedef enum Form { CHARACTER, TRUTH, COUNT, TEXT } Form;

typedef struct Setting {
  const char *name;
  Form form;
  size_t offset;
} Setting;

#define SETTING(name, form) \
  { #name, form, offsetof(CsvSettings, options.name) }

static const Setting known[] = {
    SETTING(separator, CHARACTER),
    SETTING(decimal, CHARACTER),
    SETTING(thousands, TEXT),
    SETTING(missing, TEXT),
    {"defaults", TEXT, offsetof(CsvSettings, fallback)},
    SETTING(encoding, TEXT),
    SETTING(skip_lines, COUNT),
    SETTING(header, TRUTH),
    SETTING(quotes, TRUTH),
    SETTING(trim, TRUTH),
};

static const char *const form_names[] = {[CHARACTER] = "one character, or tab",
                                         [TRUTH] = "true or false",
                                         [COUNT] = "a number of lines"};

static bool store(Form form, const char *value, void *field) {
  char *end;
  switch (form) {
    case CHARACTER:
      if (strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0) value = "\t";
      *(char *)field = *value;
      return strlen(value) == 1;
    case TRUTH: return (*(bool *)field = strcmp(value, "true") == 0) || strcmp(value, "false") == 0;
    case COUNT:
      *(int64_t *)field = strtoll(value, &end, 10);
      return end > value && !*end && *(int64_t *)field >= 0 && *(int64_t *)field <= INT32_MAX;
    default: *(const char **)field = value; return true;
  }
}

static TfoError *read_setting(const char *text, CsvSettings *settings) {
  for (const Setting *setting = known; setting < known + COUNT_OF(known); setting++) {
    size_t size = strlen(setting->name);
    if (strncmp(text, setting->name, size) != 0 || text[size] != '=') continue;
    settings->has_header_flag |= strcmp(setting->name, "header") == 0;
    if (store(setting->form, text + size + 1, (char *)settings + setting->offset)) return NULL;
    return cli_invalid("--csv %s takes %s, not '%s'", setting->name, form_names[setting->form],
                       text + size + 1);
  }
  return cli_invalid(
      "--csv takes OPTION=VALUE, not '%s'; the options are separator, decimal, thousands, missing, "
      "defaults, encoding, skip_lines, header, quotes and trim",
      text);
}

TfoError *csv_settings_read(TfoStrings texts, CsvSettings *settings) {
  *settings = (CsvSettings){.options = TFO_DATA_CSV_DEFAULTS};
  settings->options.skip_empty_rows = true;
  for (size_t i = 0; i < texts.count; i++) TRY(read_setting(texts.data[i], settings));
  return NULL;
}
