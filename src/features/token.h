/* Tokens: strings, or integers of any dtype, which are all taken as int64. */
#ifndef FEATURES_TOKEN_H
#define FEATURES_TOKEN_H

#include "features/operand.h"

static inline TfoDType token_dtype(TfoDType given) {
  return given == TFO_STRING ? TFO_STRING : TFO_INT64;
}

/* The caller's strings or integers, as tokens. */
TfoOutput tokens_of(TfoScope *s, const char *call, const char *name, TfoOutput given);

/* The same where they must have one of the two dtypes. */
TfoOutput tokens_as(TfoScope *s, const char *call, const char *name, TfoOutput given,
                    TfoDType dtype);

/* One token, of which only one half is set. It borrows its text. */
typedef struct Token {
  TfoBytes text;
  int64_t number;
} Token;

/* The token that an option's text stands for. */
bool token_parse(TfoScope *s, const char *call, const char *name, const char *text, TfoDType dtype,
                 Token *token);

Token token_at(const TfoTensor *tokens, size_t index);
int token_compare(Token a, Token b);

/* A scalar. */
TfoOutput token_constant(TfoScope *s, TfoDType dtype, Token token);

/* A vector of `count` tokens. With a `stride` of 0 it repeats the first. */
TFO_MUST_USE TfoError *token_vector(TfoDType dtype, const Token *tokens, size_t count,
                                    size_t stride, TfoTensor **vector);

/* For messages, cut short if long. Use as token_text(token).text within one call. */
typedef struct TokenText {
  char text[96];
} TokenText;
TokenText token_text(Token token);

#endif
