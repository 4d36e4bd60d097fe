/* From tensors to an answer's JSON. It is written as text, since jansson holds no NaN or Infinity,
 * and would give a float the digits of a double. */
#ifndef SERVE_JSON_WRITE_H
#define SERVE_JSON_WRITE_H

#include <jansson.h>
#include <tfops/tensor.h>

/* A JSON string. If the text is not UTF-8, it gets a '?' for each byte past ASCII. */
json_t *text_value(const char *text);

/* Writes any value, and frees it. */
void write_value(json_t *value, FILE *out);

typedef struct Result {
  const char *key;
  const TfoTensor *tensor;
  TfoShape shape; /* to write it in, which has as many elements */
} Result;

/* Writes a result as nested lists, or one entry of its first axis. Strings are in base64 if the key
 * ends in "_bytes", or if they are not UTF-8. */
TfoError *write_whole(const Result *result, FILE *out);
TfoError *write_row(const Result *result, size_t row, FILE *out);

#endif
