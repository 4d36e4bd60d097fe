#include "compile/write/definitions.h"

#include <string.h>

static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

typedef struct Token {
  const char *start;
  size_t length;
} Token;

/* Passes over spaces, comments and the preprocessor's lines. */
static const char *skip_blanks(const char *at) {
  for (;;) {
    at += strspn(at, " \n");
    if (at[0] == '/' && at[1] == '*')
      at = strstr(at + 2, "*/") + 2;
    else if (at[0] == '#')
      do at = strchrnul(at + 1, '\n');
      while (at[-1] == '\\');
    else
      return at;
  }
}

static Token token_after(Token token) {
  const char *start = skip_blanks(token.start + token.length);
  if (*start == '"') return (Token){start, (size_t)(strchr(start + 1, '"') + 1 - start)};
  size_t length = strspn(start, word_characters);
  return (Token){start, length ? length : *start != '\0'};
}

static bool token_is(Token token, const char *text) {
  return strlen(text) == token.length && strncmp(token.start, text, token.length) == 0;
}

static bool is_name(Token token) {
  return token.length && strchr(word_characters, *token.start) &&
         !strchr("_0123456789", *token.start) && !token_is(token, "enum") &&
         !token_is(token, "struct") && !token_is(token, "union");
}

static bool add_name(Arena *arena, Token token, Definitions *names) {
  for (size_t i = 0; i < names->count; i++)
    if (token_is(token, names->data[i])) return true;
  const char *name = arena_text(arena, token.start, token.length);
  return name && vector_push_in(arena, names, name);
}

/* Outside all brackets. In `void (*Name)(int)`, `void` does not. */
static bool ends_declarator(Token next) {
  if (token_is(next, "(")) return !token_is(token_after(next), "*");
  return next.length && (strchr("[{=,;", *next.start) || token_is(next, "__attribute__"));
}

bool definitions_add(Arena *arena, const char *text, Definitions *names) {
  int depth = 0;
  bool is_in_enum = false;
  Token earlier = {text, 0}, before = earlier, token = token_after(before);
  for (Token next; token.length; earlier = before, before = token, token = next) {
    next = token_after(token);
    bool starts_item = is_in_enum && strchr("{,", *before.start);
    bool names_pointer = token_is(earlier, "(") && token_is(before, "*");
    bool is_defined =
        depth == 0 ? ends_declarator(next) : depth == 1 && (starts_item || names_pointer);
    if (is_defined && is_name(token) && !add_name(arena, token, names)) return false;
    depth += (strchr("([{", *token.start) != NULL) - (strchr(")]}", *token.start) != NULL);
    if (depth == 0 && (token_is(token, "enum") || *token.start == '}'))
      is_in_enum = *token.start != '}';
  }
  return true;
}
