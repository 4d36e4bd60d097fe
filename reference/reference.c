#include "reference.h"

#include "generator/builtin.h"
#include "generator/tool.h"
#include "header_reader.h"
#include "texts.h"
#include "words.h"

/* Cuts off a table's next line that is neither blank nor a comment. NULL at the end. */
static char *next_row(char **text) {
  while (*text) {
    char *line = strsep(text, "\n");
    if (*line && *line != '#') return line;
  }
  return NULL;
}

static void read_summaries(json_t *summaries, char *text) {
  for (char *row; (row = next_row(&text));) {
    const char *type = strsep(&row, " ");
    json_object_set_new(summaries, type, json_string(row));
  }
}

static void read_python_names(json_t *python, char *text) {
  for (char *row; (row = next_row(&text));) {
    char *names = strsep(&row, ";");
    const char *note = row ? row + strspn(row, " ") : "";
    const char *c_name = strsep(&names, " ");
    while (names) {
      json_array_append_new(python, json_pack("{ss ss ss}", "name", strsep(&names, " "), "c_name",
                                              c_name, "note", note));
    }
  }
}

/* A checkout may have CRLF. */
static char *without_returns(const char *text) {
  char *copy = tool_allocate(strlen(text) + 1, 1);
  for (char *to = copy; *text; text++) {
    if (*text != '\r') *to++ = *text;
  }
  return copy;
}

Reference reference_builtin(void) {
  Reference reference = {.api = api_of(builtin_manifest(), "tfo"),
                         .headers = tool_keep(json_array()),
                         .declared = tool_keep(json_object()),
                         .summaries = tool_keep(json_object()),
                         .python = tool_keep(json_array())};
  for (const char *name = reference_texts; *name;) {
    const char *stored = name + strlen(name) + 1;
    char *text = without_returns(stored);
    if (!strcmp(name, "op_summaries.txt")) {
      read_summaries(reference.summaries, text);
    } else if (!strcmp(name, "python_names.txt")) {
      read_python_names(reference.python, text);
    } else {
      json_array_append_new(reference.headers, header_read(name, text, reference.declared));
    }
    name = stored + strlen(stored) + 1;
  }
  return reference;
}
