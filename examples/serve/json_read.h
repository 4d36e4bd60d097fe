/* From a request's JSON to tensors. */
#ifndef SERVE_JSON_READ_H
#define SERVE_JSON_READ_H

#include <jansson.h>
#include <tfops/tensor.h>

/* Parses JSON, which may also have the bare words NaN, Infinity and -Infinity. */
TfoError *parse_body(TfoBytes body, json_t **value);

/* Whether a value is {"b64": "..."}. */
bool is_base64(const json_t *value);

/* Makes a tensor of a value, or of nested lists. `key` is for errors. The tensor is the caller's to
 * free, also after an error. */
TfoError *read_tensor(const json_t *value, TfoDType dtype, const char *key, TfoTensor **tensor);

#endif
