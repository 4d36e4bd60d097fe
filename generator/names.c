#include "names.h"

#include <ctype.h>
#include <string.h>

#include "tool.h"

static const char keywords[] =
    /* C */
    "alignas alignof asm auto bool break case char const constexpr continue default do double else "
    "enum extern false float for goto if inline int long nullptr register restrict return short "
    "signed sizeof static static_assert struct switch thread_local true typedef typeof union "
    "unsigned void volatile while "
    /* C++ */
    "and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield "
    "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public "
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual "
    "wchar_t xor xor_eq "
    /* Macros and types of the standard headers and of compilers */
    "EOF FILE I NULL complex errno imaginary int64_t linux noreturn stderr stdin stdout unix";

static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* Whether a word starts at `at`, which is not the first character. */
static bool starts_word(const char *at) {
  if (!isupper(at[0]) || !isalnum(at[-1])) return false;
  if (islower(at[-1]) || islower(at[1])) return true;
  if (isdigit(at[-1])) return at[0] != 'D';
  return at[0] == 'V' && isdigit(at[1]);
}

char *name_snake(const char *op_type) {
  char *snake = tool_allocate(2 * strlen(op_type) + 1, 1);
  char *end = snake;
  for (const char *at = op_type; *at; at++) {
    if (at > op_type && starts_word(at)) *end++ = '_';
    *end++ = (char)(*at == '>' ? '_' : tolower(*at));
  }
  return snake;
}

char *name_upper(const char *name) {
  char *upper = tool_text("%s", name);
  for (char *at = upper; *at; at++) *at = (char)toupper(*at);
  return upper;
}

char *name_camel(const char *op_type) {
  char *camel = tool_allocate(strlen(op_type) + 1, 1);
  for (char *end = camel; *op_type; op_type++) {
    if (*op_type != '>') *end++ = *op_type;
  }
  return camel;
}

bool name_is_valid(const char *name) {
  return isalpha((unsigned char)name[0]) && !name[strspn(name, word_characters)];
}

static bool is_listed(const char *name, const char *words) {
  size_t size = strlen(name);
  for (const char *at = words; (at = strstr(at, name)); at++) {
    if ((at == words || at[-1] == ' ') && (!at[size] || at[size] == ' ')) return true;
  }
  return false;
}

const char *name_member(const char *name, const char *reserved) {
  return is_listed(name, keywords) || is_listed(name, reserved) ? tool_text("%s_", name) : name;
}

/* A header may use generated names, so a word counts only where it is being declared. */
static bool is_declaration(const char *word, const char *next, int depth) {
  next += strspn(next, " \r\n");
  if (!strncmp(word, "tfo_", 4)) return depth == 0;
  if (!strncmp(word, "Tfo", 3)) return *next == ';' || *next == '{' || !strncmp(next, ")(", 2);
  return !strncmp(word, "TFO_", 4) && *next && strchr("=,}", *next);
}

static const char *skip_directive(const char *at) {
  while (*at && *at != '\n') at += at[0] == '\\' && at[1] ? (at[1] == '\r' && at[2] ? 3 : 2) : 1;
  return at;
}

static void scan_header(json_t *taken, const char *path) {
  int depth = 0;
  for (const char *at = tool_read(path); at && *at;) {
    size_t size = strspn(at, word_characters);
    if (!strncmp(at, "/*", 2)) {
      at = strstr(at, "*/");
    } else if (!strncmp(at, "//", 2)) {
      at = strchr(at, '\n');
    } else if (*at == '#') {
      if (!strncmp(at, "#define ", 8)) {
        json_object_setn_new(taken, at + 8, strspn(at + 8, word_characters),
                             json_string(basename(path)));
      }
      at = skip_directive(at);
    } else if (size) {
      if (is_declaration(at, at + size, depth)) {
        json_object_setn_new(taken, at, size, json_string(basename(path)));
      }
      at += size;
    } else {
      depth += (*at == '{') - (*at == '}');
      at++;
    }
  }
}

json_t *names_in_headers(char *const *paths, int count) {
  json_t *taken = tool_keep(json_object());
  for (int i = 0; i < count; i++) scan_header(taken, paths[i]);
  return taken;
}
