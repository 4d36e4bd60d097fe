#include "compile/write/names.h"

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

/* <ctype.h> follows the locale. */
static bool is_digit(int c) { return c >= '0' && c <= '9'; }
static bool is_capital(int c) { return c >= 'A' && c <= 'Z'; }
static bool is_small(int c) { return c >= 'a' && c <= 'z'; }
static bool is_letter(int c) { return is_capital(c) || is_small(c); }
static bool is_printable(int c) { return c >= ' ' && c <= '~'; }

TfoError *name_check_prefix(const char *prefix) {
  if (!prefix) return error_invalid("the name is NULL");
  bool is_fit = is_letter(prefix[0]) && strlen(prefix) <= LONGEST_NAME;
  for (const char *c = prefix; *c; c++)
    is_fit &= is_letter(*c) || is_digit(*c) || (*c == '_' && c[1] && c[1] != '_');
  if (is_fit) return NULL;
  return error_invalid(
      "the name '%.60s' cannot start a C identifier: it takes a letter, and then letters and "
      "digits "
      "with single underscores between them, up to %d in all",
      prefix, LONGEST_NAME);
}

/* The other parameters, the keywords of C and C++, and lower-case macros that take no arguments. */
static const char reserved_words[] =
    " batch threads weights workspace"
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum explicit export extern false float"
    " for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator"
    " or or_eq private protected public register reinterpret_cast requires restrict return short"
    " signed sizeof static static_assert static_cast struct switch template this thread_local throw"
    " true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void"
    " volatile while xor xor_eq"
    " basename cdecl complex d_fileno emit environ errno far h_addr h_errno hyper i386 imaginary"
    " interface linux math_errhandling mips near nil noreturn pascal pixel powerpc s_addr s6_addr"
    " sched_priority signals slots small sparc stderr stdin stdout sun unix vector ";

/* POSIX keeps these for the macros that stand for fields, such as st_mtime and sa_handler. */
static const char *const reserved_starts[] = {"ifa_", "ifc_",   "ifr_", "sa_",
                                              "si_",  "sigev_", "st_"};

static bool is_reserved(const char *name, const char *prefix) {
  char word[sizeof(Name) + LONGEST_NAME];
  snprintf(word, sizeof word, " %s ", name);
  if (strstr(reserved_words, word) || strstr(word, "_t ")) return true;
  for (size_t i = 0; i < COUNT_OF(reserved_starts); i++)
    if (strncmp(name, reserved_starts[i], strlen(reserved_starts[i])) == 0) return true;
  if (strncmp(name, prefix, strlen(prefix)) != 0) return false;
  return !strcmp(name + strlen(prefix), "_weights") || !strcmp(name + strlen(prefix), "_threads");
}

static bool is_taken(const char *name, const Name *taken, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcmp(taken[i].text, name) == 0) return true;
  return false;
}

Name name_for_port(const char *key, const char *role, const char *prefix, const Name *taken,
                   size_t taken_count) {
  char words[LONGEST_NAME + 1] = "";
  size_t length = 0;
  for (; *key && length < LONGEST_NAME; key++) {
    if (is_letter(*key) || is_digit(*key))
      words[length++] = (char)(is_capital(*key) ? *key - 'A' + 'a' : *key);
    else if (length && words[length - 1] != '_')
      words[length++] = '_';
  }
  if (length && words[length - 1] == '_') words[length - 1] = '\0';
  Name name;
  if (is_letter(words[0]) && !is_reserved(words, prefix))
    snprintf(name.text, sizeof name.text, "%s", words);
  else
    snprintf(name.text, sizeof name.text, "%s%s%s", role, *words ? "_" : "", words);
  length = strlen(name.text);
  for (unsigned number = 2;
       is_taken(name.text, taken, taken_count) || is_reserved(name.text, prefix); number++)
    snprintf(name.text + length, sizeof name.text - length, "_%u", number);
  return name;
}

Name name_in_capitals(const char *name) {
  Name capitals = {""};
  for (size_t i = 0; name[i] && i + 1 < sizeof capitals.text; i++)
    capitals.text[i] = (char)(is_small(name[i]) ? name[i] - 'a' + 'A' : name[i]);
  return capitals;
}

/* A star could end the comment or seem to start one, and a question mark could be a trigraph's. */
void write_comment_text(const char *text, FILE *file) {
  enum { LONGEST = 200 };
  const unsigned char *bytes = (const unsigned char *)text;
  for (size_t i = 0; bytes[i] && i < LONGEST; i++)
    fprintf(file, is_printable(bytes[i]) && !strchr("*?\\", bytes[i]) ? "%c" : "\\x%02x", bytes[i]);
  if (strnlen(text, LONGEST + 1) > LONGEST) fputs("...", file);
}

/* An octal escape is as short as the byte after it allows. */
static char *spell_byte(char *to, unsigned char byte, bool precedes_digit) {
  if (is_printable(byte) && byte != '"' && byte != '\\' && byte != '?') {
    *to++ = (char)byte;
    return to;
  }
  *to++ = '\\';
  if (byte >= 64 || precedes_digit) *to++ = (char)('0' + byte / 64);
  if (byte >= 8 || precedes_digit) *to++ = (char)('0' + byte / 8 % 8);
  *to++ = (char)('0' + byte % 8);
  return to;
}

void write_string_literal(const void *bytes, size_t size, FILE *file) {
  enum { LINE_BYTES = 960 }; /* C promises lines of 4095 characters */
  const unsigned char *from = bytes;
  for (size_t first = 0; first < size; first += LINE_BYTES) {
    char line[4 * LINE_BYTES + 3], *to = line;
    size_t end = size - first < LINE_BYTES ? size : first + LINE_BYTES;
    *to++ = '\n';
    *to++ = '"';
    for (size_t i = first; i < end; i++)
      to = spell_byte(to, from[i], i + 1 < end && is_digit(from[i + 1]));
    *to++ = '"';
    fwrite(line, 1, (size_t)(to - line), file);
  }
}
