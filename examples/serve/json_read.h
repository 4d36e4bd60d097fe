/* From a request's JSON to tensors. */
#ifndef SERVE_JSON_READ_H
#define SERVE_JSON_READ_H

#include <jansson.h>
#include <tfops/model.h>
#include <tfops/tensor.h>

/* Parses JSON, which may also have the bare words NaN, Infinity and -Infinity. */
TfoError *parse_body(TfoBytes body, json_t **value);

/* Whether a value is {"b64": "..."}. */
bool is_base64(const json_t *value);

/* Makes a tensor for an input, of a value or of nested lists. It is the caller's to free, also
 * after an error. The lists may leave out the input's last axis if that has size 1, which sets
 * `is_flat`. */
TfoError *read_tensor(const json_t *value, const TfoPort *input, TfoTensor **tensor, bool *is_flat);

#endif
