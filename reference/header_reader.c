#include "header_reader.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "generator/tool.h"
#include "words.h"

enum { LINE_WIDTH = 96 };

typedef struct Reader {
  const char *header;
  const char *text;
  const char *bare; /* the text with spaces for its comments */
  json_t *declared;
  json_t *sections;

  /* The section that is being read. */
  json_t *section;
  const char *comment;
  const char *code;
  bool has_items; /* even if none is public */
} Reader;

static const char *without_comments(const char *text) {
  char *bare = tool_text("%s", text);
  for (char *at = bare; (at = strstr(at, "/*"));) {
    const char *end = strstr(at, "*/");
    if (!end) tool_fail("a header's comment has no end");
    memset(at, ' ', (size_t)(end + 2 - at));
  }
  return bare;
}

/* A comment without its marks. */
static const char *prose(const char *comment, const char *end) {
  char *text = tool_allocate((size_t)(end - comment), 1);
  char *to = text;
  for (const char *at = comment + strlen("/* "); at < end - strlen("*/"); at++) {
    *to++ = *at;
    if (*at == '\n') at += starts_with(at, "\n * ") ? 3 : 2;
  }
  while (to > text && isspace((unsigned char)to[-1])) *--to = '\0';
  return text;
}

static const char *word_at(const char *at) {
  return tool_text("%.*s", (int)strspn(at, WORD_CHARACTERS), at);
}

static const char *word_before(const char *start, const char *at) {
  while (at > start && strchr(WORD_CHARACTERS, at[-1])) at--;
  return word_at(at);
}

/* False for a name that is not public, or was met before, as in another branch of an #if. */
static bool declare(Reader *reader, const char *name, const char *kind) {
  if (strncasecmp(name, "tfo", 3) != 0 || starts_with(name, "TFOPS_") || ends_with(name, "_") ||
      json_object_get(reader->declared, name))
    return false;
  json_object_set_new(
      reader->declared, name,
      json_pack("{ss ss sO}", "kind", kind, "header", reader->header, "section", reader->section));
  json_array_append_new(json_object_get(reader->section, "names"), json_string(name));
  return true;
}

static void add_code(Reader *reader, const char *code) {
  reader->code = tool_text("%s%s%s", reader->code, *reader->code ? "\n" : "", code);
}

static void begin_section(Reader *reader, const char *comment) {
  reader->section = tool_keep(json_pack("{s[]}", "names"));
  reader->comment = comment;
  reader->code = "";
  reader->has_items = false;
}

static void end_section(Reader *reader) {
  if (!*reader->code && (reader->has_items || !*reader->comment)) return;
  json_object_set_new(reader->section, "comment", json_string(reader->comment));
  json_object_set_new(reader->section, "declaration", json_string(reader->code));
  size_t count = json_array_size(reader->sections);
  if (count && starts_with(reader->comment, "The same"))
    json_object_set(reader->section, "follows", json_array_get(reader->sections, count - 1));
  json_array_append(reader->sections, reader->section);
}

/* A macro in lower case stands for a function, which is shown in its place. */
static void read_macro(Reader *reader, const char *code) {
  const char *name = word_at(code + strlen("#define "));
  if (islower((unsigned char)*name) || !declare(reader, name, "macro")) return;
  const char *body = code + strlen("#define ") + strlen(name);
  if (*body == '(') body = strchr(body, ')') + 1;
  bool is_machinery = strstr(body, "_(") || strchr(body, '\n');
  add_code(reader, is_machinery ? tool_text("%.*s", (int)(body - code), code) : code);
}

/* Writes `int n TFO_INIT_(3);` as `int n = 3;`. */
static const char *plain_field(const char *line) {
  const char *named = strstr(line, "TFO_NAMED_ ");
  if (named) return tool_text("%.*s%s", (int)(named - line), line, named + strlen("TFO_NAMED_ "));
  const char *mark = strstr(line, " TFO_INIT_(");
  const char *end = mark ? strstr(mark, ");") : NULL;
  if (!end) return line;
  const char *value = mark + strlen(" TFO_INIT_(");
  return tool_text("%.*s%s%.*s%s", (int)(mark - line), line, value < end ? " = " : "",
                   (int)(end - value), value, end + 1);
}

/* The length of the code before a comment on its line; 0 if there are not both. */
static int commented_length(const char *line) {
  const char *end = strstr(line, " /*");
  while (end && end > line && end[-1] == ' ') end--;
  return end ? (int)(end - line) : 0;
}

/* The fields get shorter, so the comments after them are lined up anew. */
static void add_fields(Reader *reader, const char *code) {
  int column = 0;
  for (char *lines = tool_text("%s", code); lines;) {
    int length = commented_length(plain_field(strsep(&lines, "\n")));
    if (length > column) column = length;
  }
  for (char *lines = tool_text("%s", code); lines;) {
    const char *line = plain_field(strsep(&lines, "\n"));
    int length = commented_length(line);
    add_code(reader,
             length ? tool_text("%-*.*s%s", column, length, line, strstr(line, " /*")) : line);
  }
}

static void read_type(Reader *reader, const char *code, const char *bare) {
  const char *opening = strpbrk(bare, "({");
  bool is_function = opening && *opening == '(';
  declare(reader, is_function ? word_at(opening + 2) : word_before(bare, strrchr(bare, ';')),
          "type");
  if (starts_with(bare, "typedef enum") || starts_with(bare, "enum")) {
    for (const char *at = opening; at; at = strchr(at + 1, ','))
      declare(reader, word_at(at + 1 + strspn(at + 1, " \n")), "constant");
  }
  add_fields(reader, code);
}

/* Breaks a one-line declaration after commas. */
static const char *wrapped(const char *line, int indent) {
  const char *comma = NULL;
  if (strlen(line) + indent > LINE_WIDTH) comma = memrchr(line, ',', LINE_WIDTH - indent);
  if (!comma) return tool_text("%*s%s", indent, "", line);
  return tool_text("%*s%.*s,\n%s", indent, "", (int)(comma - line), line, wrapped(comma + 2, 4));
}

static const char *on_one_line(const char *code) {
  char *line = tool_allocate(strlen(code) + 1, 1);
  char *to = line;
  for (; *code; code++) {
    if (!isspace((unsigned char)*code)) {
      *to++ = *code;
    } else if (to > line && !strchr(" (*", to[-1])) {
      *to++ = ' ';
    }
  }
  return line;
}

/* tfo_x_with(a, options) with a macro tfo_x is shown as tfo_x(a, ...) too. */
static void read_function(Reader *reader, const char *code) {
  code = on_one_line(code + strlen("TFO_API "));
  const char *parameters = strchr(code, '(');
  if (!parameters) return;
  const char *name = word_before(code, parameters);
  if (ends_with(name, "_with")) {
    const char *macro = tool_text("%.*s", (int)(strlen(name) - strlen("_with")), name);
    const char *last = memrchr(parameters, ',', strcspn(parameters, ";"));
    if (strstr(reader->bare, tool_text("#define %s(", macro)) && declare(reader, macro, "call")) {
      add_code(
          reader,
          wrapped(tool_text("%.*s%.*s%s...);", (int)(parameters - code - strlen("_with")), code,
                            last ? (int)(last - parameters) : 1, parameters, last ? ", " : ""),
                  0));
    }
  }
  if (declare(reader, name, "call")) add_code(reader, wrapped(code, 0));
}

/* The end of the last line of a directive, a declaration, or a word that stands alone. */
static const char *item_end(const char *bare) {
  const char *at = bare + strspn(bare, WORD_CHARACTERS);
  if (*bare == '#') {
    while (*at && (*at != '\n' || at[-1] == '\\')) at++;
  } else if (*at != '\n') {
    for (int depth = 0; *at && (depth || (*at != ';' && !starts_with(at - 1, "}\n"))); at++)
      depth += (*at == '{') - (*at == '}');
  }
  return strchrnul(at, '\n');
}

static size_t read_item(Reader *reader, size_t at) {
  int size = (int)(item_end(reader->bare + at) - (reader->bare + at));
  const char *code = tool_text("%.*s", size, reader->text + at);
  reader->has_items = true;
  if (starts_with(code, "#define ")) {
    read_macro(reader, code);
  } else if (starts_with(code, "typedef ") || starts_with(code, "enum ")) {
    read_type(reader, code, tool_text("%.*s", size, reader->bare + at));
  } else if (starts_with(code, "TFO_API ")) {
    read_function(reader, code);
  }
  return at + size;
}

json_t *header_read(const char *name, const char *text, json_t *declared) {
  Reader reader = {.header = name,
                   .text = text,
                   .bare = without_comments(text),
                   .declared = declared,
                   .sections = tool_keep(json_array())};
  const char *about = "";
  begin_section(&reader, "");
  for (size_t at = 0; text[at]; at += text[at] == '\n') {
    if (text[at] == '\n') {
      /* The macro of an option struct's defaults stays with the struct. */
      if (ends_with(reader.code, "Options;") && starts_with(text + at, "\n#define ")) continue;
      end_section(&reader);
      begin_section(&reader, "");
    } else if (starts_with(text + at, "/*")) {
      const char *end = strstr(text + at, "*/") + strlen("*/");
      const char *comment = prose(text + at, end);
      if (at == 0) {
        about = comment;
      } else if (!starts_with(comment, "clang-format")) {
        end_section(&reader);
        begin_section(&reader, comment);
      }
      at = (size_t)(end - text);
    } else {
      at = read_item(&reader, at);
    }
  }
  end_section(&reader);
  return json_pack("{ss ss sO}", "name", name, "about", about, "sections", reader.sections);
}
